# The host's own parts, from made-up snapshots and trees. tests/vm has the real kernel and the real tools.
load helpers

# judged CODE [OPTION...]: judges the items on standard input, of a node that was up for a day at noon on 1 June 2025.
judged() {
    { printf '%s\n' 'seatrial snapshot 1 n1' 'read date = 1748779200' 'read /proc/uptime = 86400' && cat && echo 'end of snapshot'; } >node.txt
    exits "$1" seatrial check --from node.txt "${@:2}"
}

# Each row is CODE|TEXT|ITEM;ITEM... TEXT must be said, or with ! before it must not. In an item, ~ stands for PREFIX.
rows() {
    local code text items
    while IFS='|' read -r code text items; do
        items=${items//\~/$1}
        judged "$code" <<<"${items//;/$'\n'}" || return
        if [[ $text == '!'* ]]; then never_says "${text:1}"; else says "$text"; fi || return
    done
}

put() { mkdir -p "tree/${1%/*}" && printf '%s\n' "${@:2}" >"tree/$1"; }

@test "EDAC's counts name the DIMM" {
    rows 'read /sys/devices/system/edac/mc/mc0/' <<'END'
0|pass memory EDAC|~ue_count = 0;~ce_count = 3;~dimm0/dimm_ce_count = 3
0|warn memory DIMM B2: 40 corrected errors since the boot|~ue_count = 0;~ce_count = 40;~dimm1/dimm_ce_count = 40;~dimm1/dimm_label = B2
1|rank0 of memory controller mc0: 9000 corrected|~ue_count = 0;~ce_count = 9000;~rank0/dimm_ce_count = 9000
1|DIMM B2: 1 uncorrected error|~ue_count = 1;~dimm1/dimm_ue_count = 1;~dimm1/dimm_label = B2
1|memory controller mc0: 2 uncorrected errors|~ue_count = 2;~dimm1/dimm_ue_count = 0
0|unknown memory EDAC's counts|denied /sys/devices/system/edac/mc/mc0/ue_count
END
}

@test "offline CPUs and uneven memory are found, and SMT, LXCFS and a GPU's memory are not mistaken for them" {
    rows 'read /sys/devices/system/' <<'END'
1|1 of its 64 CPUs is offline|~cpu/present = 0-63;~cpu/online = 0-6,8-63;~cpu/smt/control = on
0|!offline|~cpu/present = 0-63;~cpu/online = 0-31;~cpu/smt/control = off
1|33 of its 64 CPUs|~cpu/present = 0-63;~cpu/online = 0-30;~cpu/smt/control = off
0|!offline|~cpu/present = 0-63;~cpu/online = 0-2;~node/node0/cpulist = 0-63
0|node1 has CPUs and no memory|~node/node0/cpulist = 0;~node/node0/meminfo = Node 0 MemTotal: 9 kB;~node/node1/cpulist = 1;~node/node1/meminfo = Node 1 MemTotal: 0 kB
0|node1 has 480 GiB of memory, and node0 has 512 GiB|~node/node0/cpulist = 0;~node/node0/meminfo = MemTotal: 536870912;~node/node1/cpulist = 1;~node/node1/meminfo = MemTotal: 503316480
0|!NUMA|~node/node0/cpulist = 0;~node/node0/meminfo = MemTotal: 62000000;~node/node1/cpulist = 1;~node/node1/meminfo = MemTotal: 65000000;~node/node2/cpulist;~node/node2/meminfo = MemTotal: 0
END
}

@test "file systems that are read-only, full or hung fail, and those of a container or a desktop do not" {
    rows 'read /proc/self/mountinfo = 30 1 8:1 / ' <<'END'
0|pass disk its file systems answer|~/a rw - ext4 /dev/sda1 rw;read statvfs /a = 1e12 5e11 1e6 5e5
1|/a b (ext4) has become read-only|~/a\040b rw,relatime shared:1 - ext4 /dev/sda1 ro,errors=remount-ro
1|has become read-only|~/a rw - ext4 /dev/sda1 rw,emergency_ro
1|has become read-only|~/a ro - xfs /dev/sda1 ro;read /etc/fstab = - /a xfs defaults
1|ext4 on sda1 has had 2 errors, the last since the boot|~/a rw - ext4 /dev/sda1 rw;read /sys/fs/ext4/sda1/errors_count = 2;read /sys/fs/ext4/sda1/last_error_time = 1748779000
0|the last before the boot|~/a rw - ext4 /dev/sda1 rw;read /sys/fs/ext4/sda1/errors_count = 2;read /sys/fs/ext4/sda1/last_error_time = 1700000000
0|pass disk|~/a ro - xfs /dev/sda1 ro;read /etc/fstab = - /a xfs defaults,ro;read statvfs /a = 1e12 0 1e6 0
0|pass disk|~/a ro - ext4 /dev/sda1 rw,errors=remount-ro;read statvfs /a = 1e12 5e11 1e6 5e5
1|/a is full: under 1 GiB of its|~/a rw - ext4 /dev/sda1 rw;read statvfs /a = 1e12 1e8 1e6 5e5
0|/a is over 97% full|~/a rw - ext4 /dev/sda1 rw;read statvfs /a = 1e12 2e10 1e6 5e5
0|warn disk /boot is full|~/boot rw - ext4 /dev/sda1 rw;read statvfs /boot = 1e9 0 1e6 5e5
1|/a has run out of inodes|~/a rw - ext4 /dev/sda1 rw;read statvfs /a = 1e12 5e11 1e6 3
0|pass disk|~/a rw - btrfs /dev/sda1 rw;read statvfs /a = 1e12 5e11 0 0
1|/a (nfs4) is hung|~/a rw - nfs4 s:/a rw;read statvfs /a = 1e12 5e11 0 0;timed-out statvfs /a
1|/a (nfs4) cannot be used: Stale file handle|~/a rw - nfs4 s:/a rw;failed statvfs /a = Stale file handle
0|warn disk /a (fuse.sshfs) cannot be used|~/a rw - fuse.sshfs s: rw,user_id=1000;failed statvfs /a = Transport endpoint is not connected
END
}

@test "what fstab asks for must be mounted, but not in a container, and its passwords stay out" {
    put etc/fstab '# a comment' 'UUID=1 / ext4 defaults 0 1' 'UUID=2 none swap sw' '/dev/sr0 /media/cd iso9660 noauto' \
        's:/home /home/ nfs x-systemd.automount' 'UUID=3 /spare ext4 nofail' '//s/d /data cifs nofail,password=hunter2'
    put proc/self/mountinfo '1 0 8:1 / / ro - ext4 /dev/sda1 rw' '2 1 0:9 / /home rw - autofs systemd-1 rw'
    mkdir tree/data
    seatrial-shim seatrial:snapshot --root=tree >node.txt
    exits 1 grep hunter2 node.txt
    exits 1 seatrial check --from node.txt --json
    holds '[.groups[0].findings[] | select(.message | contains("fstab")) | .status + " " + .message[:6]] == ["fail /data ", "warn /spare"]'
    echo '3 1 8:1 /var/lib/x/hosts /etc/hosts rw - ext4 /dev/sda1 rw' >>tree/proc/self/mountinfo
    seatrial-shim seatrial:snapshot --root=tree >node.txt
    exits 0 seatrial check --from node.txt
}

@test "only a user's process in uninterruptible sleep is listed" {
    put proc/41/status $'Name:\tls' $'State:\tD (disk sleep)' $'VmSize:\t9 kB' $'voluntary_ctxt_switches:\t7'
    put proc/42/status $'Name:\tkworker' $'State:\tD (disk sleep)' $'voluntary_ctxt_switches:\t7'
    put proc/43/status $'Name:\tsh' $'State:\tS (sleeping)' $'VmSize:\t9 kB' $'voluntary_ctxt_switches:\t7'
    seatrial-shim seatrial:snapshot --root=tree | grep -x 'read blocked processes = 41 7 ls'
}

@test "degraded arrays and dead disks fail" {
    rows 'read /proc/mdstat;| md0 : ' <<'END'
0|!array|~active raid1 sdb[1] sda[0];|   1024 blocks super 1.2 [2/2] [UU]
1|array md0 is degraded, [U_]|~active raid1 sdb[1](F) sda[0];|   1024 blocks super 1.2 [2/1] [U_]
0|array md0 is being rebuilt|~active raid1 sdb[2] sda[0];|   1024 blocks [2/1] [U_];|   [=>...]  recovery = 8.1%
1|array md0 does not run|~inactive sda[0](S);|   1024 blocks super 1.2
0|!array|~inactive sda[0](S);|   1024 blocks super external:imsm
1|disk nvme1 (serial S64) is dead|read /sys/class/nvme/nvme1/state = dead;read /sys/class/nvme/nvme1/serial = S64
1|disk sdb is offline|read /sys/block/sdb/device/state = offline
0|!disk|read /sys/class/nvme/nvme1/state = live;read /sys/block/sdb/device/state = running
END
}

@test "SMART is read for ATA, SCSI and NVMe, and a disk that does not say is not called healthy" {
    rows 'smartctl -H -A -i /dev/sda' <<'END'
0|healthy, by SMART|read ~;| SMART overall-health self-assessment test result: PASSED;|   5 Reallocated_Sector_Ct 0x0033 100 100 010 Pre-fail Always - 0;| Critical Warning:  0x00;| Percentage Used:  3%
0|healthy, by SMART|read ~ = SMART Health Status: OK
1|disk /dev/sda (serial Z1) is failing|failed ~;| Serial number:  Z1;| SMART Health Status: FAILURE PREDICTION THRESHOLD EXCEEDED [asc=5d, ascq=0]
1|Critical Warning: 0x04|failed ~;| SMART overall-health self-assessment test result: FAILED!;| Critical Warning:  0x04
1|exit code 8, for a failing disk|failed ~;read exit code of ~ = 8
1|FAILING_NOW 4000|failed ~ =   5 Reallocated_Sector_Ct 0x0033 001 001 010 Pre-fail Always FAILING_NOW 4000
0|shows wear, by smartctl: 197 Current_Pending_Sector|read ~ = 197 Current_Pending_Sector 0x0012 100 100 000 Old_age Always - 8
0|shows wear, by smartctl: Percentage Used: 104%|read ~ = Percentage Used:   104%
0|unknown disk SMART: smartctl gave no reading|failed ~;read exit code of ~ = 137
0|unknown disk SMART: smartctl gave no reading|read ~ = SMART support is: Unavailable - device lacks SMART capability.
0|unknown disk SMART: smartctl is not installed|absent ~
0|smartctl cannot open the device|failed ~ = Smartctl open device: /dev/sda failed: Permission denied;read exit code of ~ = 2
0|SMART of some disks: smartctl was too slow|timed-out ~a;read ~ = SMART Health Status: OK
END
}

@test "the BMC's sensors count, and its events since the boot" {
    rows 'ipmitool sdr elist' <<'END'
0|pass chassis|read ~;| Fan1 | 30h | ok | 7.1 | 7560 RPM;| Fan2 | 31h | ns | 7.1 | Disabled;| PS1 | 62h | ok | 10.1 | Presence detected;| HDD | 70h | ok | 4.1 | Predictive Failure Deasserted;read ipmitool sel elist last 50
1|sensor Fan3 reads 0 RPM, which is critical|read ~ = Fan3 | 32h | lcr | 7.1 | 0 RPM
0|warn chassis the BMC's sensor Inlet reads 43 degrees C|read ~ = Inlet | 04h | unc | 7.1 | 43 degrees C
1|PS2 reads Presence detected, Power Supply AC lost|read ~ = PS2 | 63h | ok | 10.2 | Presence detected, Power Supply AC lost
0|unknown chassis the BMC's events: ipmitool was too slow|read ~ = Fan1 | 30h | ok | 7.1 | 7560 RPM;timed-out ipmitool sel elist last 50
0|unknown chassis the BMC's sensors: ipmitool is not installed|absent ~;read /sys/class/ipmi/ipmi0/dev = 240:0
0|!chassis|failed ~ = Could not open device at /dev/ipmi0 or /dev/ipmi/0 or /dev/ipmidev/0: No such file or directory
END
    rows 'read ipmitool sel elist last 50 = 1a |' <<'END'
0|!chassis|~ 01/05/2024 | 10:00:00 | Memory #0x53 | Uncorrectable ECC | Asserted
0|warn chassis|~ 05/31/2025 | 11:50:00 | Memory #0x53 | Uncorrectable ECC | Asserted
0|!chassis|~ 06/01/2025 | 10:00:00 | Power Supply PS2 | Failure detected | Deasserted
0|warn chassis|~ 06/01/2025 | 10:00:00 | Power Supply PS2 | Failure detected | Asserted
1|logged "Memory #0x53: Uncorrectable ECC"|~ 06/01/25 | 10:00:00 UTC | Memory #0x53 | Uncorrectable ECC | Asserted
END
    exits 0 seatrial check --from node.txt --since 1h
}
