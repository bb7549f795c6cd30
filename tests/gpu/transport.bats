#!/usr/bin/env bats
# Which network carried a collective, on simulated nodes of a stand-in for Slurm.
# shellcheck disable=SC2016,SC2030,SC2031 # the dollars are for jq, and each test sets its own NODES
load ../cli/helpers
load ../cli/devices
load ../cli/gpu-machine

# ports NODE COUNT [RATE]
ports() {
    local i port
    for ((i = 0; i < $2; i++)); do
        port=$1/sys/class/infiniband/mlx5_$i/ports/1
        mkdir -p "$port"
        echo '4: ACTIVE' >"$port/state"
        echo "${3:-400} Gb/sec (4X NDR)" >"$port/rate"
        echo InfiniBand >"$port/link_layer"
    done
}

# describe NODE LINE...: adds to its description.
describe() { printf '%s\n' "${@:2}" >>"$1.ini"; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    need_cuda_kernels
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    for node in a b c d; do
        ports $node 2
        nvidia_machine $node 2
        printf '[gpu]\ncount=2\n[nccl]\n' >$node.ini
    done
    STAND_IN_NODES=$(jq -cn --arg dir "$PWD" --arg libraries "$BUILD/stand-ins/cuda" '["a", "b", "c", "d"] | map({name: .,
        gres: "gpu:2", env: {STAND_IN_NODE: "\($dir)/\(.).ini", SEATRIAL_SYSROOT: "\($dir)/\(.)", LD_LIBRARY_PATH: $libraries}})')
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs STAND_IN_NODES
    suite
}

# suite [KEYS]: a fleet's pairs, and then all its nodes.
suite() {
    cat >suite.yaml <<END
engine: {type: slurm, parallel: 4}
fleet: {skip_snapshots: true}
levels: {quick: {rounds: 1}}
level: quick
repeat: 1
telemetry: false
workloads:
  pairs: &pairs
    builtin: collective
    span: 2
    each_gpu: ${EACH_GPU:-together}
    args: [--device, auto, --op, all_gather, --per-rank, 64K, -n, 2]
    metrics: {busbw: {min: 0.001}}
    ${1:-}
  all: {<<: *pairs, span: all}
END
}

runs() { rm -rf run && exits "$1" seatrial run suite.yaml -o run --nodes "${NODES:-a,b,c,d}" "${@:2}"; }
suspects_are() { holds "[.fleet.suspects[].name] == $1" run/result.json; }
claims() { holds "[.. | objects | select(.state? == \"$1\") | .text] | any(contains(\"$2\"))" run/result.json; }

# team NODES ARGUMENT...: the workload alone, with a rank for each GPU of those nodes.
team() {
    local nodes port i pids=() status=0
    read -ra nodes <<<"$1"
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    for i in "${!nodes[@]}"; do
        STAND_IN_NODE=$PWD/${nodes[i]}.ini SEATRIAL_SYSROOT=$PWD/${nodes[i]} RANK=$i GROUP_RANK=$i \
            WORLD_SIZE=${#nodes[@]} MASTER_ADDR=127.0.0.1 MASTER_PORT=$port \
            fake_cuda none seatrial-workload collective --device cuda -g "${GPUS:-2}" -n 2 "${@:2}" &
        pids+=($!)
    done
    for i in "${pids[@]}"; do wait "$i" || status=$?; done
    return $status
}

@test "a healthy fleet proves its transport, and keeps each rank's log" {
    runs 0
    claims held "NCCL used IB on 2 NICs, with GPUDirect"
    holds '.cases[-1].attempts[0].notes.transport | length == 4 and
        all(.network == "IB" and .nics == ["mlx5_0", "mlx5_1"] and .gpudirect == "on" and .rdma_ports == 2)' run/result.json
    [[ $(grep -rl 'Using network IB' run/attempts/all* --include 'nccl-*.log' | wc -l) == 8 ]]
}

@test "the node that fell back to sockets is the suspect, and its partner is tested afresh" {
    # What a node's own nccl.conf says is no excuse.
    describe c NCCL_IB_DISABLE=1
    runs 1
    suspects_are '["c"]'
    says "on c, NCCL fell back to sockets" "/etc/nccl.conf"
    holds '[.cases[] | select(.workload == "pairs" and .verdict == "pass") | .attempts[].node] | unique == ["a", "b", "d"]' run/result.json
    holds '.fleet.acceptance.accepted == ["a", "b", "d"]' run/result.json
}

@test "of two nodes, the one that cannot use RDMA is named, with the cause" {
    while IFS='|' read -r line message; do
        printf '[gpu]\ncount=2\n[nccl]\n%s\n' "$line" >b.ini
        NODES=a,b runs 1 </dev/null
        suspects_are '["b"]'
        says "$message"
    done <<'END'
fault=no-verbs|could not load libibverbs
fault=sockets|NCCL found no RDMA device
fault=memlock|make 'ulimit -l' unlimited
gpudirect=0|GPUDirect RDMA was off, though similar nodes have it
END
}

@test "a whole fleet on sockets fails with one message, unless the suite asks for them" {
    for node in a b c d; do describe $node fault=sockets; done
    runs 1
    suspects_are '[]'
    says "on all 4 nodes, NCCL fell back to sockets" "--sockets"
    runs 0 --sockets
    claims held "NCCL used Socket, as the suite asks"
    claims not-covered "RDMA, since the suite asks for sockets"
    suite 'env: {NCCL_IB_DISABLE: 1}'
    NODES=a,b runs 0
    suite
    rm -r {a,b}/sys/class
    NODES=a,b runs 0
    claims held "where no two nodes show RDMA ports"
}

@test "what is not shown is not passed over" {
    export NODES=a,b
    for node in a b; do describe $node gpudirect=0; done
    runs 0
    says "NCCL ran without GPUDirect RDMA"
    describe b fault=mute
    runs 3
    says "b has RDMA ports, and NCCL's log does not show that it used them"
    EACH_GPU=no suite
    runs 0
    claims not-covered "collectives over RDMA, since those of CPUs use TCP"
}

@test "nccl-tests is held to the same, by the lines that it prints" {
    cat >suite.yaml <<END
engine: {type: slurm, parallel: 4}
repeat: 1
telemetry: false
workloads:
  tests:
    span: 2
    reader: nccl-tests
    env: {NCCL_DEBUG: INFO}
    command: unset SEATRIAL_RESULTS; $BUILD/seatrial-workload collective --device cuda -e 4K -n 1
END
    export NODES=a,b
    runs 0
    claims held "NCCL used IB on 2 NICs, with GPUDirect"
    describe b fault=sockets
    runs 1
    says "on b, NCCL fell back to sockets"
}

@test "busbw is held to the network only where its NICs can be filled" {
    expects() { exits 0 team "$1" --per-rank 64M --json "${@:3}" && output=$(sed -n '/^{/,/^}/p' <<<"$output") && holds ".report.expect.busbw == $2"; }
    expects "a b" '{figure: "network", link: 100}' --op all_gather --latency
    holds '.report."wl-scores" | keys == ["busbw", "latency"] and (.busbw | round) == 90 and (.latency | round) == 18'
    # The slower node counts, and a NIC beyond one for each GPU does not.
    ports b 4 200
    expects "a b" '{figure: "network", link: 50}' --op reduce_scatter
    expects "a b" null --op all_reduce
    expects a '{figure: "all_reduce_few"}'
    describe c gpudirect=0
    expects "a c" '{figure: "network"}' --op all_gather
    for node in a d; do describe $node mnnvl=1; done
    expects "a d" '{figure: "network"}' --op all_gather
    printf '[path 2 5]\nrate=185\n' >c.ini
    GPUS=8 expects c '{figure: "all_reduce"}'
    holds '.report."wl-scores".busbw | floor == 237'
    exits 0 team a -e 1K --json
    never_says '"expect"'
}

@test "the logs of old and new releases are read alike" {
    for version in 21304 21803 22105 23004; do
        for node in a b; do printf '[nccl]\nversion=%s\n' $version >$node.ini; done
        exits 0 team "a b" --op all_gather --per-rank 64M
        says "and 1 more, NCCL used IB on 2 NICs, with GPUDirect"
    done
}

@test "a GPU that hangs is named before the ranks that wait for it give up" {
    describe b '[gpu 1]' fault=hang
    exits 1 team "a b" --timeout 2s -e 4K
    says "rank 3 on $HOSTNAME: preparing cuda:1: not done after 2 s" "rank 3 on $HOSTNAME ended"
}

@test "wrong data is the reason that is given, and not the ranks that then lost touch" {
    describe b fault=corrupt
    exits 1 seatrial run suite.yaml --only pairs --json
    holds '[.fleet.suspects[].name] == ["b"] and all(.cases[] | select(.verdict == "fail"); .reason | test("wrong element"))'
}

@test "two ranks may share a card if NCCL takes them for different hosts, and are then held to no figure" {
    nvidia_machine one 1
    export SEATRIAL_SYSROOT=$PWD/one
    cat >suite.yaml <<'END'
repeat: 1
telemetry: false
workloads:
  shared:
    builtin: collective
    launcher: torchrun
    copies: 2
    env: {NCCL_HOSTID: "host{{rank}}"}
    args: [--device, "cuda:0", --per-rank, 512K, -n, 1]
END
    exits 0 fake_cuda none seatrial run suite.yaml -o run
    holds '.report | .expect == null and .transport[0].network == "Socket"' run/attempts/shared/1/results/summary.json
    sed -i /NCCL_HOSTID/d suite.yaml
    exits 1 fake_cuda none seatrial run suite.yaml -o refused
    says "Duplicate GPU detected"
}

@test "ports that only a snapshot shows count too, since a pod may not see them" {
    mkdir bare
    sed -i 's/skip_snapshots: true/enabled: true/; /^  all:/d' suite.yaml
    sed -i "s|^    span: 2|&\n    env: {SEATRIAL_SYSROOT: $PWD/bare}|" suite.yaml
    NODES=a,b runs 1
    says "on all 2 nodes, NCCL fell back to sockets"
}

@test "sockets are no proof of a fleet whose InfiniBand has never come up" {
    local port
    for port in {a,b}/sys/class/infiniband/*/ports/1; do
        echo '1: DOWN' >"$port/state"
        echo '2: Polling' >"$port/phys_state"
    done
    for node in a b; do describe $node fault=sockets; done
    sed -i 's/skip_snapshots: true/enabled: true/; /^  all:/d' suite.yaml
    NODES=a,b runs 3
    says "a has RDMA NICs with no active port" "--sockets"
    NODES=a,b runs 0 --sockets
}

@test "on AMD's GPUs the collective is not judged, and rccl-tests' table and log are read" {
    STAND_IN_NODES=$(jq -c 'map(.gres = "gpu:mi300x:2")' <<<"$STAND_IN_NODES")
    NODES=a,b runs 3
    says "which has no collectives" "run rccl-tests with 'reader: nccl-tests'"
    # As its src/common.cu prints it.
    cat >rccl.log <<'END'
# nThread 1 nGpus 1 minBytes 1073741824 maxBytes 1073741824 step: 1048576(bytes) warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0
#
rccl-tests: Version develop:0000000
# Using devices
#   Rank  0 Pid     11 on          a device  0 [0000:05:00.0] AMD Instinct MI300X
#   Rank  1 Pid     12 on          b device  0 [0000:05:00.0] AMD Instinct MI300X
a:11:21 [0] NCCL INFO Using network IB
b:12:22 [0] NCCL INFO Using network IB
a:11:21 [0] NCCL INFO Channel 00/0 : 1[5000] -> 0[5000] [receive] via NET/IB/0/GDRDMA comm 0x1f00 nRanks 02
b:12:22 [0] NCCL INFO Channel 00/0 : 0[5000] -> 1[5000] [receive] via NET/IB/0/GDRDMA comm 0x1f00 nRanks 02
#
#                                                              out-of-place                       in-place
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
  1073741824     134217728     float    none      -1    11930   90.00   45.00      0    11930   90.00   45.00      0
# Errors with asterisks indicate errors that have exceeded the maximum threshold.
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 45
#
END
    rm -r run
    exits 0 seatrial import rccl.log -o run
    holds '.cases[0].metrics.busbw_1GiB.value == 45' run/result.json
    claims held "NCCL used IB, with GPUDirect"
    sed -i '/^b:/ {s/network IB/network Socket/; /Channel/d}' rccl.log
    exits 1 seatrial import rccl.log -o mixed
    says "on b, NCCL fell back to sockets"
}
