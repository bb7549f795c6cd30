# The odd one out, in fleets of made-up snapshots.
# Left out of `make test`, to keep that short.
load helpers
load made-up-snapshot

PORT=ib/mlx5_3/ports/1
NO_GPU="-pci/5b:00.0"

# fleet HEALTHY ODD EDITS [SHARED_EDITS]: writes the nodes ok1... and odd1... to the file "fleet".
fleet() {
    local i
    altered NAME "${4:-}" >ok
    altered NAME "$3; ${4:-}" >odd
    {
        for ((i = 1; i <= $1; i++)); do sed "1s/NAME/ok$i/" ok; done
        for ((i = 1; i <= $2; i++)); do sed "1s/NAME/odd$i/" odd; done
    } >fleet
}

# each_fleet [SHARED_EDITS]: each line of the input is HEALTHY+ODD|STATUS|EDITS|TEXT. Only odd nodes may stand out.
each_fleet() {
    local sizes wanted edits text code
    while IFS='|' read -r sizes wanted edits text; do
        echo "case: $sizes $edits"
        fleet "${sizes%+*}" "${sizes#*+}" "$edits" "${1:-}"
        [[ $wanted == fail ]] && code=1 || code=0
        exits "$code" seatrial check --from fleet --json
        finds peers "$wanted" "$text" odd1
        finds peers clean "" ok1
    done
}

@test "a node that lacks a part fails, and the part is named" {
    each_fleet <<EOF
3+1|fail|$NO_GPU|GPUs on the bus: 7, where 3 other nodes have 8; it lacks 0000:5b:00.0
2+3|fail|$NO_GPU|GPUs on the bus: 7, where 2 other nodes have 8
2+1|fail|~class = 0x030200~class = 0xff0000; -nvidia|GPUs on the bus: 0, where 2 other nodes have 8
2+2|fail|~0-223~0-111|CPUs: 112, where 2 other nodes have 224
3+1|fail|~8480C~8468|CPU model: Intel(R) Xeon(R) Platinum 8468, where 3 other nodes have Intel(R) Xeon(R) Platinum 8480C
3+3|fail|/proc/meminfo=MemTotal: 2047400000 kB|memory: 1953 GiB, where 3 other nodes have 2016 GiB
3+1|fail|-block/nvme3n1|disks: 7, where 3 other nodes have 8
3+1|fail|-pci/5c:00.0; -ib/mlx5_3/|RDMA NICs for 15b3:1021: 7, where 3 other nodes have 8; it lacks 0000:5c:00.0
3+1|fail|-infiniband|RDMA ports: none, where 3 other nodes have 10
1+1|fail|$PORT/state=1: DOWN; -$PORT/counters; -$PORT/.*lid|InfiniBand: 7, where 1 other node has 8; it lacks mlx5_3/1
3+1|fail|net/eno1/carrier=0; net/eno1/carrier_up_count=0; -net/eno1/stat|Ethernet ports with a carrier for 8086:1563: 0, where
EOF
}

@test "a rate, a setting or a placement that differs fails" {
    each_fleet <<EOF
2+1|fail|~400 Gb/sec~200 Gb/sec|rate of mlx5_0 port 1 (0000:14:00.0): 200 Gb/s, where 2 other nodes have 400 Gb/s
2+1|fail|net/eno1/speed=1000|speed of eno1 (0000:03:00.0): 1 Gb/s, where 2 other nodes have 10 Gb/s
2+1|fail|net/ens1f1/mtu=1500|MTU of ens1f1 (0000:07:00.1): 1500, where 2 other nodes have 9000
2+1|fail|~32.0 GT/s~16.0 GT/s|PCIe path of 0000:13:00.0: 16 GT/s x16, where 2 other nodes have 32 GT/s x16
2+1|fail|pci/13:00.0/numa_node=1|3 GPUs on node 0, 5 GPUs on node 1
2+1|fail|pci/14:00.0/@=../../../devices/pci0000:28/0000:28:01.0/0000:29:00.0/0000:2a:1f.0/0000:14:00.0|1 with 1 GPU and 2 NICs
EOF
    each_fleet "~Open Kernel~Kernel" <<<"2+1|fail|-nvidia_peermem|GPUDirect RDMA: off, where 2 other nodes have on"
}

@test "a version that differs names both, and firmware that was left behind fails" {
    each_fleet <<EOF
3+1|fail|~28.41.1000~28.39.1002|: 28.39.1002, where 3 other nodes have 28.41.1000
3+1|warn|~28.41.1000~28.100.1|: 28.100.1, where 3 other nodes have 28.41.1000
3+2|warn|~28.41.1000~28.39.1002|NIC firmware
3+1|fail|~96.00.99~96.00.8D|0000:13:00.0: 96.00.8D.00.01, where 3 other nodes have 96.00.99.00.01
3+1|fail|~580.105.08~580.95.05|GPU driver: 580.95.05, where 3 other nodes have 580.105.08
3+1|fail|/sys/class/dmi/id/bios_version=2.3.9|BIOS: 2.3.9, where 3 other nodes have 2.4.1
3+1|warn|~6.8.0-60~6.8.0-59|kernel: 6.8.0-59-generic, where 3 other nodes have 6.8.0-60-generic
3+1|warn|~0x2b000620~0x2b0005c0|microcode: 0x2b0005c0
EOF
}

@test "a mixed fleet is no fault, and neither are other addresses or what is unknown" {
    each_fleet <<EOF
3+3|clean|/proc/meminfo=MemTotal: 1056700000 kB|it lacks nothing
3+3|clean|~8480C~8468; ~0-223~0-191; ~2.4.1~1.1|it lacks nothing
3+1|unknown|~HGX-8~Login; ~0-223~0-31|no other node is of its model
3+1|clean|~0000:~0001:; ~mlx5_~ibp; /proc/meminfo=MemTotal: 2112400000 kB|it lacks nothing
3+1|clean|-dmi/; -cpuinfo; -^/proc/meminfo; -osrelease; -fw_ver; -numa_node|it lacks nothing
3+1|warn|net/eno2/carrier=1|Ethernet ports with a carrier for 8086:1563: 2, where 3 other nodes have 1
EOF
    each_fleet "~amx_tile~hypervisor" <<EOF
3+1|unknown|~0-223~0-111|no other node is of its model
3+1|warn|-block/nvme3n1|disks: 7
3+1|fail|$NO_GPU|GPUs on the bus: 7
EOF
    fleet 3 0 ""
    exits 0 seatrial check --from fleet --from "$ROOT/tests/fuzz/seeds/check-saved/ibstat.txt" --json
    finds peers clean ""
}

@test "of two nodes, the one that lacks a part fails, and a version warns on both" {
    each_fleet <<<"1+1|fail|$NO_GPU|GPUs on the bus: 7, where 1 other node has 8"
    fleet 1 1 "~28.41.1000~28.39.1002"
    exits 0 seatrial check --from fleet --json
    finds peers warn "28.39.1002, where 1 other node has 28.41.1000" odd1
    finds peers warn "28.41.1000, where 1 other node has 28.39.1002" ok1
}
