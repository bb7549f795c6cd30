#!/bin/bash
# faults.sh BUILD: runs in with-vm's guest. It breaks one thing after another, and saves what seatrial then says.
set -euo pipefail
[[ -e /run/start && $(</sys/class/dmi/id/sys_vendor) == QEMU ]] || { echo "this is only for with-vm's guest"; exit 1; }
cp "$1"/seatrial{,-shim,-workload} /run/bin
export OCL_ICD_VENDORS=/run/none

# check NAME COMMAND...
check() {
    local status=0
    "${@:2}" -e native --timeout 300 --json >"$1.json" || status=$?
    echo "$status" >"$1.status"
}
until_true() { for _ in {1..600}; do if "$@"; then return; else sleep 0.1; fi; done; return 1; }
port_is() { grep -q "$1" /sys/class/infiniband/rxe0/ports/1/state; }
logged() { [[ $(dmesg) == *"$1"* ]]; }

echo 1 >/sys/bus/pci/devices/0000:00:11.0/remove # the worn disk comes back later
modprobe -a crc32c_generic nvme ata_piix sd_mod ext4 fuse ipmi_si ipmi_devintf raid1
modprobe brd rd_nr=2 rd_size=8192
until_true test -b /dev/nvme0n1 -a -b /dev/sda
mkdir /run/{scratch,frozen,full,hung,lost}
ln -s scratch /run/linked
mkfs.ext4 -q /dev/nvme0n1
mount -o errors=remount-ro /dev/nvme0n1 /run/scratch
echo '/dev/nvme0n1 /run/linked/ ext4 defaults' >/run/fstab
until_true port_is ACTIVE
check healthy seatrial check --deep

echo 'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.' >/dev/kmsg
ip link set cable down
until_true port_is DOWN
check unplugged seatrial check --deep
check denied setpriv --reuid 65534 --regid 65534 --clear-groups seatrial check --deep
ip link set cable up
until_true port_is ACTIVE
sleep 2
check since seatrial check --since 1s

echo test >/sys/fs/ext4/nvme0n1/trigger_fs_error
echo 'server:/data /run/lost nfs defaults' >>/run/fstab
echo 0 >/sys/devices/system/cpu/cpu1/online
echo 1 >/sys/bus/pci/rescan
ipmitool raw 0x0a 0x44 0 0 2 0 0 0 0 0x20 0 4 0x0c 0x53 0x6f 1 0xff 0xff &>/dev/null # an uncorrectable ECC event
mdadm --create --quiet --run --assume-clean /dev/md0 --level 1 --raid-devices 2 /dev/ram{0,1}
mdadm --quiet /dev/md0 --fail /dev/ram1
mkfs.ext4 -q /dev/md0
mount /dev/md0 /run/full
cat /dev/zero >/run/full/zeros 2>/dev/null || :
modprobe scsi_debug opts=2 # whose sector 4660 is bad
until_true test -b /dev/sdb -a -b /dev/nvme1n1
dd if=/dev/sdb of=/dev/null bs=512 skip=4660 count=1 2>/dev/null || :
mkfs.ext4 -q /dev/sda
mount /dev/sda /run/frozen
fsfreeze --freeze /run/frozen
echo 1 >/proc/sys/kernel/hung_task_timeout_secs
touch /run/frozen/file &
until_true logged 'task touch'
echo 0 >/proc/sys/kernel/hung_task_timeout_secs
exec {fuse}<>/dev/fuse # which nothing reads
mount -i -t fuse -o "fd=$fuse,rootmode=40000,user_id=0,group_id=0" hung /run/hung
seatrial-shim seatrial:snapshot --seconds=300 >broken.snapshot
dmesg >plain.dmesg
for option in -T -x -r -t -H -d --time-format=iso; do dmesg --nopager "$option" >"saved$option.dmesg"; done
