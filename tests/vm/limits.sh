#!/bin/bash
# limits.sh BUILD: runs in the guest of with-vm --debian-13. It asks for limits as root and as three users, natively
# and under rootless podman, and saves what seatrial says. limits.bats has left the images and the suites here.
set -euo pipefail
[[ -e /start && $(</sys/class/dmi/id/sys_vendor) == QEMU ]] || { echo "this is only for with-vm's guest"; exit 1; }
cp "$1"/seatrial{,-shim,-workload} /usr/local/bin
ln -s /usr/lib/debian-12/* /usr/lib/x86_64-linux-gnu
install -m 644 ./*.tar ./*.yaml /srv
rm /usr/bin/dpkg{,-query} # `podman info` would spend twenty seconds on asking them for versions
printf '[containers]\nnetns = "none"\n' >/etc/containers/containers.conf

# ann has what a desktop gives, in a slice with a limit, as on a login node. bob has no subordinate IDs, and no
# controller that matters. cy never logs in.
useradd -m -u 1000 ann
useradd -m -u 1001 -K SUB_UID_COUNT=0 -K SUB_GID_COUNT=0 bob
useradd -m -u 1002 cy
mkdir /etc/systemd/system/user-{1000,1001}.slice.d
printf '[Slice]\nMemoryMax=600M\n' >/etc/systemd/system/user-1000.slice.d/limit.conf
printf '[Slice]\nDisableControllers=cpu memory\n' >/etc/systemd/system/user-1001.slice.d/limit.conf
mkdir -p /var/lib/systemd/linger
touch /var/lib/systemd/linger/{ann,bob} # or each login would start their systemd anew

# The shell stays, so that seatrial shares its cgroup as it does in a terminal.
login() { runuser -l "$1" -c "$(printf '%q ' "${@:2}"); exit"; }
without_login() { setpriv --reuid "$1" --regid "$1" --init-groups --reset-env env -C "/home/$1" "${@:2}"; }
in_scope() { systemd-run --quiet --scope -p Delegate=yes -p CPUQuota=50% env -C /home "$@"; }

# save NAME COMMAND...
save() {
    local status=0
    "${@:2}" >"$1.json" 2>"$1.log" || status=$?
    echo "$status" >"$1.status"
}
until_true() { for _ in {1..120}; do if "$@"; then return; else sleep 1; fi; done; return 1; }
our_cgroups() { find /sys/fs/cgroup -name 'seatrial-*' -o -name 'libpod-*'; }
none_left() { [[ -z $(our_cgroups) ]]; }

login ann podman load -qi /srv/busybox.tar
save podman login ann seatrial run /srv/podman.yaml --json
save podman-check login ann seatrial check /srv/podman.yaml --json
login ann podman ps -aq >podman.containers

login bob podman load -qi /srv/busybox.tar
save bare login bob seatrial run /srv/bare.yaml --json
save bare-check login bob seatrial check -e podman --json

without_login cy podman load -qi /srv/busybox.tar 2>/dev/null
save dropped without_login cy seatrial run /srv/dropped.yaml --json
save unshimmed without_login cy seatrial run /srv/unshimmed.yaml --json
our_cgroups >podman.cgroups

# The second CPU is needed only to tell it from the first, and slows the emulation.
echo 1 >/sys/devices/system/cpu/cpu1/online
save pinned without_login cy seatrial run /srv/native.yaml --json --only pinned
echo 0 >/sys/devices/system/cpu/cpu1/online

save root in_scope seatrial run /srv/native.yaml --json --only quota --only swapless --only below --only greedy
save user login ann seatrial run /srv/native.yaml --json --only quota --only swapless
save undelegated login bob seatrial run /srv/native.yaml --json --only quota --only swapless
save sessionless without_login cy seatrial run /srv/native.yaml --json --only quota

login ann seatrial run /srv/killed.yaml -o killed &>killed.log &
until_true test -e /home/ann/started
our_cgroups >running.cgroups
kill -KILL "$(pgrep -xu ann seatrial)"
wait $! || :
until_true none_left || :
our_cgroups >native.cgroups
