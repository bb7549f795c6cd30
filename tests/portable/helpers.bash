# Loaded by the tests of `make portable`, which they call. They run its tarball in other systems' roots.
# shellcheck disable=SC2016 # single-quoted text is for the shell inside
# shellcheck source=../cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"

LAB_TOOLS=${SEATRIAL_LAB_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/seatrial/lab-tools}
# shellcheck disable=SC2034 # used by the tests
DEBIAN_13=$LAB_TOOLS/debian-13 OLD=$BATS_FILE_TMPDIR/glibc-2.28 UNPACKED="$BATS_FILE_TMPDIR/opt/my tools"
PATH=$UNPACKED/bin:$PATH

# add_old_glibc ROOT: AlmaLinux 8's glibc 2.28, which the compiler's sysroot has.
add_old_glibc() {
    local tools=${XDG_CACHE_HOME:-$HOME/.cache}/seatrial/toolchains/portable
    mkdir -p "$1/lib64"
    cp -a "$tools"/*/sysroot/lib64/*.so* "$1/lib64/"
}

# bare_root ROOT: a static busybox, and no library.
bare_root() {
    mkdir -p "$1"/{bin,dev,etc,opt,proc,sys,tmp}
    cp /bin/busybox "$1/bin/"
    chroot "$1" /bin/busybox --install -s /bin
    echo '127.0.0.1 localhost' >"$1/etc/hosts"
}

# For setup_file: unpacks the tarball in $UNPACKED, and makes the root $OLD.
unpack() {
    umask 022
    make -sC "$ROOT" portable BUILD="$BUILD"
    mkdir -p "$UNPACKED"
    tar -C "$UNPACKED" --strip-components 1 -xf "$BUILD"/packages/seatrial-*-portable.tar.*
    ((EUID != 0)) || { bare_root "$OLD" && add_old_glibc "$OLD"; }
}

# inside ROOT [NAME=VALUE...] COMMAND...: as a user without root. The tarball is in /opt, and the current directory
# is /tmp.
inside() {
    chmod 1777 .
    unshare --mount --propagation private sh -ec 'opt=$0 root=$1 && shift
        mount --bind "$root" "$root" && mount -o remount,bind,ro "$root"
        for dir in proc sys dev; do mount --rbind /$dir "$root/$dir"; done
        mount --bind "$opt" "$root/opt" && mount --bind . "$root/tmp"
        exec unshare --root "$root" --wd /tmp --setgid 65534 --setuid 65534 \
            env -i HOME=/tmp PATH="/usr/bin:/bin:/opt/my tools/bin:/opt" "$@"' "${UNPACKED%/*}" "$@"
}

need_root() { ((EUID == 0)) || skip "needs root"; }
