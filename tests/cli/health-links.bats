# The rules for RDMA ports, PCIe links and Ethernet, on one node. tests/unit/health-links.c has those that need two
# snapshots.
load helpers
load made-up-snapshot

SEEDS=$ROOT/tests/fuzz/seeds/check-saved
PORT=ib/mlx5_3/ports/1
DOWN="$PORT/state=1: DOWN; $PORT/phys_state=2: Polling"
UNUSED="-$PORT/counters; $PORT/lid=0xffff; $PORT/sm_lid=0x0"
ROCE=ib/mlx5_9/ports/1
VM="~amx_tile~hypervisor"

@test "a healthy server passes without a warning, and its like are one group" {
    "$ROOT/tests/made_up_snapshot.py" --count 3 >fleet
    exits 0 seatrial check --from fleet
    says "gpu0001, gpu0002, gpu0003: 8 x" "10 of 10 ports are active: 8 at 400 Gb/s, 2 at 100 Gb/s" \
        "8 GPUs (32 GT/s x16), 10 RDMA NICs, 2 NICs, 8 disks" "3 Ethernet ports are up" "it lacks nothing"
    never_says warn
}

@test "an RDMA port that is down fails if anything shows that it has been up" {
    each_case rdma <<EOF
fail|$DOWN|mlx5_3 port 1 (0000:5c:00.0) is down (DOWN, Polling), though it has carried packets
fail|$DOWN; $UNUSED; $PORT/counters/link_downed=1|link_downed shows that it has been up
fail|$DOWN; -$PORT/counters|a subnet manager has reached it before
fail|$PORT/state=1: DOWN; $PORT/phys_state=4: PortConfigurationTraining; $UNUSED|it has a cable
warn|$DOWN; $UNUSED|shows no sign of ever having been up, but 7 like it are active
fail|$PORT/state=2: INIT; $UNUSED|has a link, but no subnet manager has made it active
clean|$DOWN; ib/mlx5_3/device/physfn@=../0000:14:00.0|9 of 9 ports
fail|$ROCE/state=1: DOWN; -$ROCE/counters; -net/ens1f1/statistics|its interface has had a carrier
warn|$ROCE/state=1: DOWN; net/ens1f1/flags=0x1002|mlx5_9 port 1 (0000:07:00.1) is down
clean|$ROCE/state=1: DOWN; -$ROCE/counters; -net/ens1f1|9 of 10 ports
fail|-ib/mlx5_3/; -pci/5c:00.0/driver@|RDMA NIC 0000:5c:00.0 is bound to no driver, though others like it have one
fail|ib/mlx5_9/device/driver@=../efa; -$ROCE/counters; net/ens1f1/carrier=0|is down (ens1f1 has no carrier)
clean|ib/mlx5_9/device/driver@=../efa; net/ens1f1/flags=0x1002; -net/ens1f1/carrier|10 of 10 ports
EOF
    altered node "~read .*mlx5_3/ports/1/state = .*~failed $PORT/state = Input/output error" >snapshot
    exits 3 seatrial check --from snapshot
    says "the state of mlx5_3 port 1 (0000:5c:00.0) cannot be read: Input/output error"
}

@test "RDMA rates, totals, firmware, GPUDirect and locked memory" {
    each_case rdma <<EOF
warn|$PORT/rate=200 Gb/sec (2X NDR)|mlx5_3 port 1 (0000:5c:00.0) runs at 200 Gb/s, where mlx5_0
clean|$PORT/rate=200 Gb/sec (2X NDR); $PORT/sm_lid=0x7|7 at 400 Gb/s, 1 at 200 Gb/s
warn|$ROCE/rate=25 Gb/sec (1X EDR)|runs at 25 Gb/s
warn|~400 Gb/sec .4X NDR.~10 Gb/sec (4X SDR)|what a bad link falls back to
warn|$PORT/counters/link_downed=12|the link flaps: link_downed is 12 in all
clean|$PORT/counters/link_downed=1; $PORT/counters/symbol_error=N/A (no PMA)|
warn|$PORT/counters/symbol_error=65535|symbol_error has stopped at its maximum
warn|ib/mlx5_3/fw_ver=28.39.1002|has firmware 28.39.1002, where mlx5_0, which is like it, has 28.41.1000
clean|-nvidia_peermem|GPUDirect RDMA can use DMA-BUF
warn|-nvidia_peermem; ~Open Kernel~x86_64 Kernel|GPUDirect RDMA is off
warn|-nvidia_peermem; ~6.8.0-60~5.4.0-60|GPUDirect RDMA is off
EOF
    each_case ulimits <<EOF
warn|~memory +unlimited~memory   65536|locked memory, which RDMA needs, is limited to 64 KiB
clean|~memory +unlimited~memory   65536; -infiniband|
EOF
}

@test "a PCIe link is held to the lesser of its two ends, all along the path" {
    local width=current_link_width speed=current_link_speed asleep="~State : P0~State : P8"
    each_case pcie <<EOF
fail|pci/13:00.0/$width=8|GPU 0000:13:00.0: the link to 0000:12:00.0 runs at 32 GT/s x8, though both ends can do 32 GT/s x16
fail|pci/13:00.0/$speed=16.0 GT/s PCIe; $asleep|runs at 16 GT/s x16
fail|pci/13:00.0/$speed=2.5 GT/s PCIe|runs at 2.5 GT/s x16
warn|pci/13:00.0/$speed=2.5 GT/s PCIe; $asleep|it may only be idle
clean|pci/13:00.0/$speed=2.5 GT/s PCIe; pci/13:00.0/device=0x27b8; $asleep|the speed of an idle GPU's link
fail|pci/11:00.0/$speed=2.5 GT/s PCIe; $asleep|bridge 0000:11:00.0, above GPU 0000:13:00.0: the link to 0000:10:01.0
fail|pci/14:00.0/$width=4|RDMA NIC 0000:14:00.0: the link
fail|pci/15:00.0/$width=2|disk 0000:15:00.0: the link
warn|pci/03:00.0/$width=1; pci/02:01.0/$width=1; pci/03:00.1/$width=1|NIC 0000:03:00.0: the link
warn|pci/13:00.0/$width=8; pci/12:00.0/$width=8; pci/12:00.0/max_link_width=8|its path to the CPU allows 32 GT/s x8
clean|pci/13:00.0/$width=8; pci/13:00.0/device=0x1eb8|
clean|pci/13:00.0/$width=1; pci/13:00.0/power_state=D3cold|
fail|pci/13:00.0/$width=63; pci/13:00.0/$speed=Unknown|GPU 0000:13:00.0 is listed, but does not answer
clean|pci/12:01.0/vendor=0x1002; pci/14:00.0/$width=1|
clean|$VM; pci/12:00.0/$width=1; pci/12:00.0/$speed=2.5 GT/s PCIe|no link is degraded
fail|$VM; pci/13:00.0/$width=8|runs at 32 GT/s x8 of 32 GT/s x16, where others like it do better
clean|$VM; -link_|the link of a GPU or an RDMA NIC is not shown
EOF
}

@test "AER totals and ACS" {
    each_case pcie <<EOF
fail|pci/10:01.0/aer_dev_fatal=TOTAL_ERR_FATAL 1|bridge 0000:10:01.0, above GPU 0000:13:00.0: 1 fatal PCIe error
warn|pci/14:00.0/aer_dev_nonfatal=TOTAL_ERR_NONFATAL 2|RDMA NIC 0000:14:00.0: 2 uncorrected PCIe errors
clean|pci/13:00.0/aer_dev_correctable=TOTAL_ERR_COR 200|
warn|pci/13:00.0/aer_dev_correctable=TOTAL_ERR_COR 5000|5000 corrected PCIe errors since the boot
fail|pci/13:00.0/aer_dev_correctable=TOTAL_ERR_COR 90000|90000 corrected PCIe errors in
fail|~001f 0000~001f 001d|ACS is on at bridge 0000:12:00.0, above GPU 0000:13:00.0, and at 32 more
warn|pci/10:01.0/config:acs=001f 001d|ACS is on at bridge 0000:10:01.0
clean|pci/12:02.0/config:acs=001f 001d|
clean|$VM; ~001f 0000~001f 001d|
unknown|~read .*12:00.0/config:acs.*~denied pci/12:00.0/config:acs|only root can read
EOF
}

@test "Ethernet: carrier, duplex, bonds, speed and MTU" {
    local bond="net/bond0/bonding/slaves=ens1f0 ens1f1; net/ens1f0/master@=../bond0; net/ens1f1/master@=../bond0"
    each_case network <<EOF
fail|net/eno1/carrier=0|eno1 (0000:03:00.0) has lost its carrier
clean|net/eno1/flags=0x1002; -net/eno1/carrier|2 Ethernet ports are up
warn|net/eno1/carrier=0; net/wlan0/phy80211@=../phy0; net/wlan0/carrier=1|has lost its carrier
clean|net/eno1/carrier=0; net/eno1/device@=../../../1-14.3:1.0|
fail|net/eno1/duplex=half|runs at half duplex
warn|net/eno1/speed=100|runs at only 100 Mb/s
clean|$bond|3 Ethernet ports are up
fail|$bond; net/ens1f1/carrier=0|bond0 has lost a member: ens1f1 (0000:07:00.1) has no carrier
fail|$bond; net/ens1f1/speed=25000|runs at 25 Gb/s, where ens1f0, in the same bond, runs at 100
warn|net/ens1f1/speed=25000|which is like it, runs at 100
warn|net/eno1/device@=../0000:07:00.0; net/eno1/speed=100000|has an MTU of 1500, where ens1f1, which is like it, has 9000
warn|net/eno1/statistics/rx_crc_errors=40000|rx_crc_errors is 40000 in all
EOF
}

put() { mkdir -p "$(dirname "root/sys/$1")" && echo "$2" >"root/sys/$1"; }

@test "the collector finds a narrow bridge, and Soft-RoCE's interface, in a tree of files" {
    local path=devices/pci0000:00 part address
    mkdir -p root/sys/bus/pci/devices
    for part in 00:01.0=0x060400=4 01:00.0=0x060400=4 02:00.0=0x060400=16 03:00.0=0x020700=16; do
        address=0000:${part%%=*}
        path+=/$address
        put "$path/class" "${part:8:8}"
        put "$path/current_link_width" "${part##*=}"
        put "$path/max_link_width" 16
        ln -s "../../../$path" "root/sys/bus/pci/devices/$address"
    done
    put class/infiniband/rxe0/parent veth0
    put class/infiniband/rxe0/ports/1/state "1: DOWN"
    put class/net/veth0/carrier_up_count 1
    put class/net/veth1/carrier_up_count 1
    seatrial-shim seatrial:snapshot --root=root >snapshot
    grep -q class/net/veth0 snapshot
    run ! grep -q class/net/veth1 snapshot
    exits 1 seatrial check --root root
    says "bridge 0000:01:00.0, above RDMA NIC 0000:03:00.0: the link to 0000:00:01.0 runs at x4, though both ends can do x16" \
        "rxe0 port 1 is down (DOWN), though its interface has had a carrier"
}

@test "pastes of ibstat and lspci are judged, even of several machines, or cut off" {
    exits 0 seatrial check --from "$SEEDS/ibstat.txt" --from "$SEEDS/lspci.txt"
    says "2 of 3 ports are active" "1 GPU (16 GT/s x16)"
    { echo 'admin@gpu07:~$ ibstat' && cat "$SEEDS/ibstat.txt" && sed 's/State: Active/State: Initializing/' "$SEEDS/ibstat.txt"; } |
        sed 's/$/\r/' >two
    exits 1 seatrial check --from two
    says "mlx5_0#2 port 1 has a link, but no subnet manager"
    sed '0,/Rate: 200/s//Rate: 100/' "$SEEDS/ibstat.txt" >slow
    exits 0 seatrial check --from slow
    says "mlx5_0 port 1 runs at 100 Gb/s, where mlx5_1"
    head -n 16 "$SEEDS/ibstat.txt" >short
    exits 3 seatrial check --from short
    says "the state of mlx5_1 port 1 cannot be read"
    sed '/^3b:00.0/,$s/Width x16 (ok)/Width x8 (downgraded)/' "$SEEDS/lspci.txt" >narrow
    exits 1 seatrial check --from narrow
    says "GPU 0000:3b:00.0: the link to 0000:3a:00.0 runs at 16 GT/s x8"
    grep '^[0-9]' "$SEEDS/lspci.txt" >bare
    exits 3 seatrial check --from bare
    says "the link of a GPU or an RDMA NIC is not shown"
}

@test "real samples get their right readings, and none fails" {
    need_data health/sysfs
    exits 0 seatrial check --from "$DATA/health/ibstat/h100-all-active.txt" --from "$DATA/health/ibstat/h100-some-down.txt"
    says "12 of 12 ports are active" "9 of 12 ports are active: 8 at 400 Gb/s, 1 at 100 Gb/s"
    never_says warn
    exits 0 seatrial check --from "$DATA/health/lspci/four-devices.txt"
    says "ACS is on at bridge 0000:82:00.0: it" "1 GPU (32 GT/s x16)" "0000:17:03.0 runs at 16 GT/s x16 of 32 GT/s x16"
    mkdir h100 procfs
    ln -s "$DATA/health/sysfs/h100" h100/sys
    exits 0 seatrial check --root h100
    says "3 of 3 ports are active: 2 at 400 Gb/s, 1 at 200 Gb/s" "mlx5_1 port 1: link_downed has stopped at its maximum of 255"
    cp -r "$DATA/health/sysfs/procfs" procfs/sys
    chmod -R u+w procfs
    mkdir -p procfs/sys/bus/pci/devices
    ln -s ../../../devices/pci0000:00/0000:00:03.0 procfs/sys/bus/pci/devices
    echo 0x060400 >procfs/sys/devices/pci0000:00/0000:00:03.0/class
    exits 0 seatrial check --root procfs --json
    finds rdma clean "1 at 100 Gb/s, 1 at 40 Gb/s"
    finds pcie clean ""
}
