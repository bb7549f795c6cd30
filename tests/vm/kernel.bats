# A machine is broken under a real kernel, with the real smartctl and ipmitool. faults.sh does that in one boot.
load ../cli/helpers

setup_file() { "$ROOT/tests/lab/with-vm" "$BATS_FILE_TMPDIR" "$BATS_TEST_DIRNAME/faults.sh" "$BUILD"; }
setup() { cd "$BATS_FILE_TMPDIR" || return; }

# checked NAME CODE: the guest's check of that name ended so. Its findings become the output.
checked() {
    output=$(jq -r '.groups[0].findings[] | "\(.status) \(.layer) \(.message)"' "$1.json")
    [[ $(<"$1.status") == "$2" ]] || { echo "exit status $(<"$1.status"), not $2: $output"; return 1; }
}

@test "a healthy machine passes, with its log, disks, BMC and RDMA port seen" {
    checked healthy 0
    says "pass kernel the kernel log shows no fault" "pass disk its file systems answer" "its disks are healthy, by SMART" \
        "pass chassis" "pass rdma"
    never_says overwritten
}

@test "an Xid in the log and an unplugged RDMA port each fail" {
    checked unplugged 1
    says "fail hardware GPU 0000:3b:00: Xid 79" "fail rdma rxe0"
}

@test "a user is told what was denied, and still sees the port" {
    checked denied 1
    says "unknown kernel reading the kernel log was denied" "unknown disk SMART: smartctl cannot open the device" \
        "unknown chassis the BMC's sensors: ipmitool cannot open the device" "fail rdma rxe0"
    never_says "shows no fault"
}

@test "the node passes again once the cable is back and --since leaves the Xid out" {
    checked since 0
    says "the kernel log shows no fault within --since"
}

@test "a snapshot outlasts a hung mount, and shows each fault of the host" {
    exits 1 seatrial check --from broken.snapshot
    says "/run/hung (fuse) is hung" "/run/lost (nfs) is in /etc/fstab, and is not mounted" "/run/full is full" \
        "ext4 on nvme0n1 has had 1 error, the last since the boot" "array md0 is degraded" "1 of its 2 CPUs is offline" \
        "(serial WORN) is failing, by smartctl: Critical Warning: 0x04" 'the BMC logged "Memory #0x53: Uncorrectable ECC"'
    never_says "cut short"
    never_says /run/linked
    grep -E '^(read blocked processes =|\|) [0-9]+ [0-9]+ touch$' broken.snapshot
}

@test "the kernel's own messages are found in every form that dmesg writes" {
    for file in broken.snapshot *.dmesg; do
        exits 1 seatrial check --from "$file"
        says "Xid 79" "nvme0n1: it is damaged" "nvme0n1: errors made it read-only" "disk sdb: it has bad sectors" \
            "disk sdb: I/O errors" "warn kernel tasks hung"
    done
}
