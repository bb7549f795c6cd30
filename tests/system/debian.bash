# debian_root ARGUMENT...: mmdebstrap, reaching the packages in the way that this machine's apt does.
debian_root() {
    # shellcheck disable=SC2016 # expanded by mmdebstrap's shell
    mmdebstrap --quiet --skip=check/qemu --setup-hook='cp -r /etc/apt/apt.conf.d "$1/etc/apt"' "$@"
}
