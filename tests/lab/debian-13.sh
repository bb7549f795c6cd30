# shellcheck shell=bash
# Makes $TOOLS/debian-13, a Debian 13 root with newer releases of what the lab runs. Tests only read it.
# shellcheck source-path=SCRIPTDIR source=../system/debian.bash
. "$HERE/../system/debian.bash"

DEBIAN_13=$TOOLS/debian-13
DEBIAN_13_PACKAGES=(
    slurmctld slurmd slurmdbd slurm-client munge mariadb-server
    podman crun runc uidmap passt slirp4netns fuse-overlayfs netavark nftables
    systemd systemd-sysv dbus-user-session libpam-systemd
    ca-certificates iproute2 jq procps
    # What seatrial links or loads.
    libglib2.0-0t64 libjansson4 libyaml-0-2 libxml2 libarchive13t64 libhwloc15 libcurl4t64 libopenblas0-serial
)

# The root is made again when the list of packages changes.
make_debian_13() (
    local part=$DEBIAN_13.part mirror
    umask 022
    mkdir -p "$TOOLS"
    exec 9>"$DEBIAN_13.lock"
    flock 9
    [[ $(cat "$DEBIAN_13/lab-packages" 2>/dev/null) != "${DEBIAN_13_PACKAGES[*]}" ]] || return 0
    # shellcheck disable=SC2016 # a field of apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    rm -rf --one-file-system "$part"
    debian_root --variant=apt --include="${DEBIAN_13_PACKAGES[*]}" --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/'{doc,locale,man}'/*' trixie "$part" "$mirror"

    # A seatrial that was built on Debian 12 also needs that release's ICU. The copy is off the loader's path, so
    # that it cannot hide a library that a package of ours forgot.
    mkdir "$part/usr/lib/debian-12"
    cp -L /usr/lib/*/libicu{uc,data}.so.72 "$part/usr/lib/debian-12/"

    echo "${DEBIAN_13_PACKAGES[*]}" >"$part/lab-packages"
    rm -rf --one-file-system "$DEBIAN_13"
    mv "$part" "$DEBIAN_13"
)
