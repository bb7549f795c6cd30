#!/usr/bin/env bats
# seatrial-workload rdma, on made-up ports and a stand-in for perftest. tests/vm has the real one.
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load rdma-nodes

# parts SCORE FILTER: the filter is true of that score's parts, as an object by name.
parts() { holds ".report.parts.$1 | INDEX(.name) | $2"; }

@test "each NIC is a part, with its serial number and link, and the score is the worst one's" {
    nic a mlx5_0 0000:1a:00.0 device/numa_node=0
    nic a mlx5_1 0000:9a:00.0 device/numa_node=1
    nic a mlx5_2 0000:aa:00.0 device/max_link_speed='16.0 GT/s PCIe' device/max_link_width=16 \
        ports/1/pkeys/0=0x7fff ports/1/pkeys/1=0x800b
    printf '\x82\x03\x00NIC\x90\x0d\x00PN\x02ABSN\x05MT123\x78' >a/sys/class/infiniband/mlx5_0/device/vpd
    printf '[nic]\nloopback=390\n[nic mlx5_1]\nloopback=150\nlatency=9\n' >a.ini
    exits 0 on a --json
    holds '.report["wl-scores"] | (.write_bw - 150 | fabs) < 1 and (.write_latency - 9 | fabs) < 0.2'
    holds '.report.expect == {write_bw: {figure: "rdma", link: 400}, write_latency: {figure: "latency_infiniband"}}'
    parts write_bw '.mlx5_0.serial == "MT123" and .mlx5_1.serial == "guid-a-mlx5_1" and .mlx5_0.value > 385 and
        (.mlx5_2.link | floor) == 252 and .mlx5_0.kind == .mlx5_1.kind and .mlx5_0.kind != .mlx5_2.kind'
    says '$ ib_write_bw -d mlx5_0 -i 1 -s 1048576 -q 4 -t 128 -n 11921 --report_gbits' "BW average[Gb/sec]" \
        "ib_write_lat -d mlx5_2 -i 1 --pkey_index=1"
    # The first two ran side by side, so the slow one was measured again alone.
    [[ $(grep -c 'ib_write_bw -d mlx5_0' <<<"$stderr") == 2 && $(grep -c 'ib_write_bw -d mlx5_1' <<<"$stderr") == 4 ]]
}

@test "every NIC that fails is named, and the others are still tested" {
    for i in 0 1 2 3; do nic a mlx5_$i 0000:${i}a:00.0; done
    printf '[nic mlx5_0]\nfault=completion\n[nic mlx5_1]\nfault=open\n[nic mlx5_2]\nloopback=0\n' >a.ini
    exits 1 on a -w .
    says "mlx5_0 (serial guid-a-mlx5_0): ib_write_bw failed: Failed status 11" \
        "mlx5_1 (serial guid-a-mlx5_1): ib_write_bw failed: Couldn't get context" \
        "mlx5_2 (serial guid-a-mlx5_2): ib_write_bw printed no figure" "mlx5_3 400 38"
    [[ ! -e summary.json ]]
}

@test "a NIC that hangs is ended and named" {
    nic a mlx5_0 0000:1a:00.0
    printf '[nic]\nfault=hang\n' >a.ini
    exits 1 on a --timeout 200ms
    says "mlx5_0 (serial guid-a-mlx5_0): ib_write_bw did not finish within 200 ms"
}

@test "ports that jobs do not use are listed, and --nic tests them" {
    nic a mlx5_0 0000:1a:00.0
    nic a mlx5_1 0000:2a:00.0 'ports/1/state=1: DOWN'
    nic a mlx5_2 0000:1a:00.1
    ln -s ../0000:1a:00.0 a/sys/class/infiniband/mlx5_2/device/physfn
    nic a mlx5_3 0000:3a:00.0
    rm a/dev/infiniband/uverbs-mlx5_3
    roce a mlx5_an0 0000:4a:00.0
    for i in 0 1 2 3; do nic a mlx5_1$i 0000:05:00.$i board_id=bridge; done
    exits 0 on a
    says "mlx5_1: it is not active" "mlx5_2: it is a virtual function of mlx5_0" "mlx5_an0: it seems to be for management" \
        "mlx5_3: /dev/infiniband/uverbs-mlx5_3 cannot be opened" "mlx5_13: it is one of the four functions"
    [[ $(grep -c 'ib_write_bw -d' <<<"$output") == 2 ]]
    exits 0 on a --nic mlx5_an0 --perftest-arg=--tclass=106 --json
    says "ib_write_bw -d mlx5_an0 -i 1 -x 3 " "--tclass=106 127.0.0.1"
    holds '(.report.parts.write_bw | map(.name)) == ["mlx5_an0"] and .report.expect.write_latency.figure == "latency_ethernet"'
    exits 2 on a --nic mlx5_an1
    says "there is no such port" "did you mean 'mlx5_an0'"
}

@test "EFA is tested with sends, and a bond is held to one member's rate" {
    nic a efa_0 0000:1a:00.0 ports/1/link_layer=Unknown
    exits 0 on a --json
    says "ib_send_bw -d efa_0 -i 1 -x 0 -c SRD -s 8192" ib_send_lat
    holds '.report.expect == {write_bw: {figure: "rdma"}, write_latency: {figure: "latency_efa"}}'
    for node in b c; do roce $node mlx5_bond_0 0000:1a:00.0 'ports/1/rate=200 Gb/sec (4X HDR)'; done
    exits 0 between b c --json
    parts write_bw '.mlx5_bond_0 | .link == 100 and .value == 100'
}

@test "a fault of the set-up exits 2, with the fix" {
    mkdir none
    exits 2 on none
    says "there is no RDMA device"
    nic a mlx5_0 0000:1a:00.0
    exits 2 env PATH="$BUILD" SEATRIAL_SYSROOT="$PWD/a" SEATRIAL_TELL_FAULTS=1 seatrial-workload rdma
    says "ib_write_bw is not installed" "install the package perftest"
    exits 2 on a --threads 1
    says "needs 2 CPUs"
    exits 2 on a --perftest-arg=--nonsense
    says "this perftest cannot run the test" "--nonsense"
    RANK=0 WORLD_SIZE=3 MASTER_ADDR=127.0.0.1 MASTER_PORT=1 exits 2 on a
    says "there are 3 ranks, and rdma takes one or two"
    # The clock serves as a counter that rises, which is much for so slow a port.
    nic busy mlx5_0 0000:1a:00.0 'ports/1/rate=0.000000001 Gb/sec'
    mkdir busy/sys/class/infiniband/mlx5_0/ports/1/counters
    ln -s /proc/uptime busy/sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data
    exits 2 on busy
    says "mlx5_0 is in use"
    printf '[nic]\nfault=clock\n' >a.ini
    exits 2 on a
    says "perftest could not calibrate its clock in 8 tests of mlx5_0"
    printf '[nic]\nfault=memlock\n' >a.ini
    ulimit -l 64
    exits 2 on a
    says "perftest may lock only 64 KiB" LimitMEMLOCK
    rm a/dev/infiniband/*
    exits 2 on a
    says "cannot be opened" "resources: {rdma: true}"
}

@test "two ranks test each rail in both directions, and match ports by slot when a missing card shifts the names" {
    for i in 0 1 2; do nic a mlx5_$i 0000:${i}a:00.0; done
    nic b mlx5_0 0000:0a:00.0
    nic b mlx5_1 0000:2a:00.0
    printf '[nic mlx5_2]\nfabric=last\nsend=200\n' >a.ini
    printf '[nic mlx5_0]\nsend=100\n[nic mlx5_1]\nfabric=last\n' >b.ini
    printf '[link a b]\nlatency=5\n' >fabric.ini
    exits 0 between a b --json
    parts write_bw 'map_values(.value / 10 | round) == {mlx5_0: 10, "mlx5_2 and mlx5_1": 20}'
    parts write_latency '.mlx5_0 | .value > 6 and (.serial | test("^guid-a-mlx5_0 on .*, guid-b-mlx5_0 on "))'
    holds '.report.not_tested | length == 1 and .[0].name == "mlx5_1" and (.[0].why | test("rails differ"))'
    [[ $(<second.status) == 0 && ! -s second.log ]]
}

@test "a dead rail fails, unless it is for storage" {
    for node in a b; do
        nic $node mlx5_0 0000:1a:00.0
        nic $node mlx5_1 0000:2a:00.0
        nic $node mlx5_2 0000:3a:00.0 board_id=storage
    done
    printf '[nic mlx5_2]\nfabric=other\n' >b.ini
    exits 0 between a b
    says "not tested: mlx5_2: its ends cannot reach each other"
    printf '[nic mlx5_1]\nfabric=other\n' >>b.ini
    exits 1 between a b
    says "seatrial-workload: mlx5_1 (serial" "Failed status 12" "check that rail's cables"
}

@test "both ranks say which node is not set up, and nodes with no rail in common are not judged" {
    nic a mlx5_0 0000:1a:00.0
    mkdir none
    exits 2 between a none
    says "there is no RDMA device"
    [[ $(<second.status) == 2 ]]
    roce b mlx5_0 0000:1a:00.0
    exits 2 between a b
    says "they have none in common"
}
