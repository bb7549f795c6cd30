# apptainer_with_devices DIR: puts an apptainer in PATH that sees DIR as /dev/infiniband. Apptainer binds into /dev only
# what the host has at the same path, so it runs in a mount namespace with a /dev of its own. The shell stays
# in that namespace, since apptainer loses its own files once the last process has left.
apptainer_with_devices() {
    mkdir -p wrappers new-dev
    cat >wrappers/apptainer <<END
#!/bin/sh
exec unshare --mount sh -ec '
    mount -t tmpfs tmpfs "\$0" && cp -ax /dev/. "\$0" && rm -rf "\$0/infiniband" && cp -a "$1" "\$0/infiniband"
    for dir in pts shm; do mount --bind /dev/\$dir "\$0/\$dir"; done
    mount --rbind "\$0" /dev
    "\$@"; exit' "$PWD/new-dev" "$(command -v apptainer)" "\$@"
END
    chmod +x wrappers/apptainer
    PATH=$PWD/wrappers:$PATH
}
