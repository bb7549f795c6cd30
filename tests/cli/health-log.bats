# The kernel log in its saved forms, in snapshots and in a recorded tree. tests/unit/log-and-host.c has the rules.
load helpers

XID='NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.'
NOISE='usb 1-1: new high-speed USB device number 2'

# judged CODE [OPTION...]: judges standard input.
judged() { cat >log.txt && exits "$1" seatrial check --from log.txt "${@:2}"; }

# snapshot ITEM...: of a node that was up for a day at noon on 1 June 2025.
snapshot() { printf '%s\n' 'seatrial snapshot 1 n1' 'read date = 1748779200' 'read /proc/uptime = 86400' "$@" 'end of snapshot'; }

@test "every saved form fails with the Xid, and passes without it" {
    while IFS='|' read -r prefix _; do
        judged 1 <<<"$prefix$XID"
        says "GPU 0000:3b:00: Xid 79, it fell off the bus (1 line in the log): \"$XID\""
        judged 0 <<<"$prefix$NOISE"
        says "pass kernel the saved lines of the kernel log show no fault"
    done <<'END'
[ 7613.900000] |
[Sun Feb  2 16:24:18 2025] |
kern  :err   : [ 7613.900000][ T1234] |
<3>[1237613.900000] |
2025-02-02T16:24:18,283302-06:00 |
[  +0.000123] |
3,812,7613900000,-,caller=T1;|
Feb 02 16:24:18 gpu7 kernel: |
Feb  2 16:24:18.123456 gpu7.example.org kernel: [ 7613.900000] |
2025-02-02T16:24:18+0100 gpu7 kernel: |
2025-02-02T16:24:18.123456+01:00 gpu7 kernel: |
Sun 2025-02-02 16:24:18 CET gpu7 kernel: |
1738513458.123456 gpu7 kernel: |
[ 7613.900000] gpu7 kernel: |
/var/log/kern.log.1:Feb  2 16:24:18 gpu7 kernel: |
gpu7: [ 7613.900000] |
END
}

@test "a log without times is read, with any line ends and a line that starts like JSON" {
    printf '\xef\xbb\xbf$ dmesg -t\r\npci 0000:00:01.0: enabled\r\n{1}[Hardware Error]: event severity: corrected\r\n%s\r\n' "$XID" >saved
    judged 1 <saved
    says "Xid 79" "warn memory the firmware reports corrected"
    judged 0 <<<'pci 0000:00:01.0: enabled'
}

@test "other programs' logs are not taken for a clean kernel log" {
    while IFS= read -r line; do
        judged 2 <<<"$line"
        says "there is nothing in it to check"
    done <<'END'
Feb  2 16:24:18 gpu7 sshd[12]: Accepted publickey for ada
[    12.345] (II) Loading a module
[Sun Feb 02 16:24:18 2025] [error] File does not exist
2025-02-02T16:24:18.123Z INFO trainer: step 1
1,2,3,4;5
-- No entries --
END
    judged 3 <<<'Feb  2 16:24:18 gpu7 systemd-networkd[12]: ib0: Lost carrier'
    says "the saved log has no line from the kernel"
    judged 0 <<<'[Feb 25 2025 13:59:45] [INFO] [tid 1808] multicast group 0 is freed.'
    says "pass fabric" "the saved log has no line from the kernel"
}

@test "a log of several hosts names each, and a flood hides no other kind of fault" {
    {
        for host in {1..30}; do echo "Feb  2 16:24:18 gpu$host kernel: $XID"; done
        echo "Feb  2 16:24:19 gpu31 kernel: watchdog: BUG: soft lockup - CPU#7 stuck for 23s! [a:1]"
    } >saved
    judged 1 <saved
    says "on gpu2, GPU 0000:3b:00: Xid 79" "on gpu31, a CPU locked up" "the log has 11 more findings"
}

@test "--since holds a saved log's dates to UTC, whatever the local zone, and counts what it cannot place" {
    export TZ=Pacific/Kiritimati
    while IFS='|' read -r code doubt prefix; do
        judged "$code" --since 2025-02-02T12:00 <<<"$prefix $XID"
        if ((doubt)); then says "cannot be compared with \`seatrial check --since"; else never_says "cannot be compared with"; fi
    done <<'END'
0|0|2025-02-02T12:30:00,000000+01:00
1|0|2025-02-02T11:30:00,000000-01:00
0|0|[Sat Feb  1 23:00:00 2025]
1|1|[Sun Feb  2 01:00:00 2025]
1|0|[Mon Feb  3 03:00:00 2025]
1|1|[ 7613.900000]
1|1|
END
}

@test "a duration counts back from a saved log's end, and an earlier boot is not mistaken for it" {
    judged 0 --since 1h <<<"[  100.000000] $XID"$'\n'"[ 9000.000000] $NOISE"
    says "no fault within --since"
    judged 1 --since 1h <<<"[90000.000000] $NOISE"$'\n'"[  100.000000] $XID"
    never_says "cannot be compared with"
    judged 1 --since 1h <<<"[  100.000000] $XID"$'\n'"[    1.000000] $NOISE"
    says "cannot be compared with \`seatrial check --since"
    judged 1 <<<"Feb  2 16:24:18 a kernel: $XID"$'\n-- Boot 0f --\n'"Feb  2 19:00:00 a kernel: Linux version 6.1"
    exits 0 seatrial check --from log.txt --since 1h
}

@test "--since places a snapshot's lines by its uptime" {
    snapshot 'read /dev/kmsg' '| 6,0,0,-;start' "| 12,1,79200000000,-;$XID" >saved # two hours before
    for since in 3h 2025-06-01T09:59; do judged 1 --since $since <saved; done
    for since in 1h 2025-06-01T10:01; do judged 0 --since $since <saved; done
}

@test "a log that was not seen, or not all of it, is not called clean" {
    journal='journalctl -k -b -q --no-pager -o short-monotonic'
    for shown in '' ' = -- No entries --'; do
        snapshot 'denied /dev/kmsg' 'denied syslog(2)' "read $journal$shown" >saved
        judged 0 <saved
        says "unknown kernel reading the kernel log was denied"
        never_says "shows no fault"
    done
    judged 1 < <(snapshot 'denied /dev/kmsg' "read $journal = [    0.000000] n1 kernel: $XID")
    judged 0 < <(snapshot 'absent /dev/kmsg' 'read syslog(2) = <6>[    0.000000] Starting gVisor...')
    says "unknown kernel no kernel log was to be had"
    judged 0 < <(snapshot 'timed-out /dev/kmsg')
    says "unknown kernel the kernel log was not read in time"
    judged 0 < <(snapshot 'absent /dev/kmsg' "read syslog(2) = <6>[  500.000000] $NOISE")
    says "the start of the kernel log has been overwritten"
    judged 0 < <(snapshot "read /dev/kmsg = 6,900,500000000,-;$NOISE")
    says "the start of the kernel log has been overwritten"
    exits 0 seatrial check --from log.txt --since 1h
    never_says overwritten
}

@test "a recorded tree's log is read" {
    mkdir -p tree/dev
    echo "4,0,1000,-;$XID" >tree/dev/kmsg
    OCL_ICD_VENDORS=$PWD/tree exits 1 seatrial check -e native --root tree
    says "the lowest broken layer is hardware: GPU 0000:3b:00: Xid 79"
}

@test "an Xid that seatrial does not know keeps the node from passing" {
    judged 3 <<<"${XID/79,/999,}"
    says "Xid 999, an error that seatrial does not know"
}

@test "real logs get their right readings" {
    need_data health/kernel-log
    while IFS='|' read -r -a row; do
        exits "${row[1]}" seatrial check --from "$DATA/health/${row[0]}.txt"
        says "${row[@]:2}"
    done <<'END'
kernel-log/xid-119.dmesg-T|1|GPU 0000:9b:00: Xid 119, its GSP firmware hung or failed (5 lines|reset the GPU
kernel-log/xid-13-43-oom.dmesg-iso|0|GPU 0000:38:00: Xid 13, an application's error and no hardware fault (16 lines|Xid 43|ran out of memory
kernel-log/healthy.kmsg|0|pass kernel
kernel-log/peermem.kmsg|0|warn rdma nvidia-peermem met an invalid context (7 lines
kernel-log/ib-flap.syslog|1|fail rdma interface ib6: its link is flapping (6 lines
kernel-log/amdgpu-made-up.dmesg-iso|1|0000:01:00.0: it used corrupt data|0000:02:00.0: it has too many bad pages|fail pcie device 0000:11:01.0|0000:03:00.0: it logged a machine check
fabric-manager/fabricmanager|0|warn fabric NVSwitch 00000000:86:00.0: SXid 12028, a non-fatal error (1 line|port 61
END
}
