#!/usr/bin/env bats
# seatrial-workload collective: over TCP and the real Open MPI, and over a stand-in for NCCL.
# Left out of `make test`, to keep that short.
load helpers
load devices

OPS=(all_reduce all_gather reduce_scatter alltoall broadcast sendrecv)
export SEATRIAL_RESULTS=.

collective() { seatrial-workload collective "$@"; }
need_mpi() { mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "no Open MPI"; }
free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

# on_mpi ARGUMENT...: mpirun, on this machine alone. Open MPI does not free what it allocates.
on_mpi() {
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0:verify_asan_link_order=0 mpirun --allow-run-as-root --oversubscribe \
        --bind-to none --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1 \
        --mca odls_base_sigkill_timeout 0 "$@"
}

# as_rank RANK SIZE ARGUMENT...: by the torchrun convention, on $PORT.
as_rank() { RANK=$1 WORLD_SIZE=$2 MASTER_ADDR=127.0.0.1 MASTER_PORT=$PORT collective "${@:3}"; }

no_score() { never_says busbw_ && [[ ! -e summary.json ]]; }

# adds_up OP RANKS: the summary in $output follows nccl-tests' arithmetic.
adds_up() {
    local factor="($2 - 1) / $2" blocks=$2
    case $1 in
    all_reduce) factor="2 * $factor" blocks=1 ;;
    broadcast | sendrecv) factor=1 blocks=1 ;;
    esac
    holds ".run_info.collective == \"$1\" and .run_info.ranks == $2 and (.report.ranks | length) == $2"
    holds ".report.sizes | length > 0 and all(.bytes == .count * 4 * $blocks and (.bytes as \$bytes |
        [.out_of_place, .in_place] | all((.algbw * .time_us * 1000 / \$bytes - 1 | fabs) < 1e-9 and
            (.busbw - .algbw * $factor | fabs) < 1e-9)))"
}

@test "every collective is right over TCP, among one, two and five ranks, at ragged sizes" {
    for op in "${OPS[@]}"; do
        for ranks in 1 2 5; do
            exits 0 collective --op "$op" -g "$ranks" -r $((ranks / 2)) -b 4 -e 3M -f 81 -n 2 --json
            adds_up "$op" "$ranks"
        done
    done
    # Blocks of two pieces and of one.
    exits 0 collective -b $((2 * 1024 * 1024 + 4)) -e 3M -n 1
}

@test "every collective is right over MPI" {
    need_mpi
    for op in "${OPS[@]}"; do
        exits 0 on_mpi -np 3 seatrial-workload collective --op "$op" --ranks 3 -r 2 -b 4 -e 1M -f 37 -n 3 --json
        adds_up "$op" 3
        holds '.app.library | startswith("Open MPI")'
    done
}

@test "every collective is right over NCCL, with a rank on each GPU" {
    need_cuda_kernels
    for op in "${OPS[@]}"; do
        exits 0 fake_cuda none collective --device cuda --op "$op" -r 1 -b 8 -e 1M -f 37 -n 12 --json
        adds_up "$op" 2
        holds '.app.library == "NCCL 2.21.5" and [.report.ranks[].name] == ["Stand-in 0", "Stand-in 1"]'
    done
}

@test "NCCL starts under mpirun and under the torchrun convention, each rank on its own GPU" {
    need_cuda_kernels
    PORT=$(free_port)
    LOCAL_RANK=1 fake_cuda none as_rank 1 2 --device cuda -e 1K --json >other &
    LOCAL_RANK=0 exits 0 fake_cuda none as_rank 0 2 --device cuda -e 1K --json
    wait $!
    holds '[.report.ranks[].name] == ["Stand-in 0", "Stand-in 1"]'
    [[ ! -s other ]]
    LOCAL_RANK=2 exits 2 fake_cuda none as_rank 2 3 --device cuda -e 1K
    says "ranks need 3 GPUs, and it has 2"
    need_mpi
    exits 0 fake_cuda none on_mpi -np 2 seatrial-workload collective --device cuda -e 1K --json
    holds '[.report.ranks[].name] == ["Stand-in 0", "Stand-in 1"]'
}

@test "scores are named after the size asked for, and the average is not among them" {
    exits 0 collective --op All-Gather -g 3 -b 8 -e 2M -f 64 -n 1
    says "# Collective test starting: all_gather_perf" "# Out of bounds values : 0 OK" "# Avg bus bandwidth" \
        " 0 0 float none -1 " " 480 40 float none -1 " "busbw_512B: "
    holds '.report."wl-scores" | keys_unsorted == ["busbw_512B", "busbw_32KiB", "busbw_2MiB", "busbw"]' summary.json
    holds '.report | ."wl-scores".busbw == .sizes[-1].out_of_place.busbw' summary.json
    conforms summary summary.json
}

@test "--per-rank grows with the ranks up to a share of the memory, and --latency adds the smallest message" {
    exits 0 collective --op all_gather -g 3 --per-rank 4K --latency -n 1 --json
    holds '.report | [.sizes[].bytes] == [48, 12288] and .units == {busbw: "GB/s", latency: "us"} and
        ."wl-scores" == {busbw: .sizes[1].out_of_place.busbw, latency: .sizes[0].out_of_place.time_us}'
    need_cuda_kernels
    exits 0 fake_cuda none collective --device cuda --per-rank 1G -n 1 -w 0 --json
    holds '[.report.sizes[].bytes] == [4194304]'
}

@test "NCCL's log is kept, and the user still gets what NCCL_DEBUG asks for" {
    need_cuda_kernels
    exits 0 fake_cuda none collective --device cuda -e 1K
    never_says "NCCL INFO"
    grep -q "Using network Socket" nccl-1.log
    NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=^INIT exits 0 fake_cuda none collective --device cuda -e 1K
    says "NCCL INFO Using network Socket"
    NCCL_DEBUG=WARN exits 1 fake_cuda none env NCCL_NET=IB seatrial-workload collective --device cuda -e 1K
    grep -q "NCCL WARN Error: network IB not found" nccl-[01].log
    never_says "NCCL INFO NET"
    unset SEATRIAL_RESULTS
    NCCL_DEBUG=INFO NCCL_DEBUG_FILE=mine.%p exits 0 fake_cuda none collective --device cuda -e 1K --json
    holds '.report.transport[0].network == "Socket"'
    [[ $(grep -l "Using network Socket" mine.[0-9]* | wc -l) == 2 ]]
}

@test "one flipped bit in any repetition fails, with no score" {
    need_cuda_kernels
    # A warm-up and three repetitions, out of place and then in place.
    for call in 1 2 3 4 5 6 7 8; do
        STAND_IN_CALL=$call exits 1 fake_cuda flip collective --device cuda -e 4K -n 3
        says "all_reduce of 4 KiB, $( ((call > 4)) && echo in || echo out of) place, gave rank 1 on $HOSTNAME 1 wrong element" \
            "Out of bounds values : 1 FAILED"
        no_score
    done
}

@test "a collective that delivers nothing fails" {
    need_cuda_kernels
    for op in "${OPS[@]}"; do
        for call in 2 4; do
            STAND_IN_CALL=$call exits 1 fake_cuda drop collective --device cuda --op "$op" -e 4K -w 0 -n 2
            says "wrong elements"
            no_score
        done
    done
    exits 1 fake_cuda idle collective --device cuda -e 4K
    says "does not run the kernel that checks"
}

@test "a bit that MPI flips fails" {
    need_mpi
    for call in 3 4 5; do # the untimed one that leads a batch, and the two that are timed
        exits 1 on_mpi -np 1 seatrial-workload collective -e 1M -n 4 : \
            -np 1 env STAND_IN_CALL=$call LD_PRELOAD="$BUILD/stand-ins/mpi/libflip.so" seatrial-workload collective -e 1M -n 4
        says "all_reduce of 1 MiB, out of place, gave rank 1 on $HOSTNAME 1 wrong element"
        no_score
    done
}

@test "a wrong count of ranks fails" {
    exits 1 collective --ranks 2
    says "there is 1 rank, but --ranks asks for 2" "start the ranks with mpirun"
    SEATRIAL_RANKS=3 exits 1 collective -g 2
    says "there are 2 ranks, but SEATRIAL_RANKS promises 3"
    no_score
    need_mpi
    WORLD_SIZE=3 exits 1 on_mpi -np 2 seatrial-workload collective
    says "there are 2 ranks, but WORLD_SIZE promises 3"
    exits 1 on_mpi -np 1 env OMPI_COMM_WORLD_SIZE=2 seatrial-workload collective
    says "there is 1 rank, but OMPI_COMM_WORLD_SIZE promises 2"
    no_score
}

@test "a rank that dies, hangs or loses the network ends the run, and is named" {
    need_cuda_kernels
    export STAND_IN_CALL=2
    exits 1 fake_cuda die collective --device cuda -e 4K
    says "all_reduce of 4 KiB, out of place: rank 1" "ended"
    exits 1 fake_cuda break collective --device cuda -e 4K
    says "rank 1 on $HOSTNAME" "there was a network error" NCCL_DEBUG
    exits 1 fake_cuda hang collective --device cuda -e 4K --timeout 1s
    says "not done after 1 s"
    no_score
}

@test "ranks that never come are named, and so is a rank 0 that does not answer" {
    PORT=$(free_port)
    exits 1 as_rank 0 3 --timeout 300ms
    says "no call yet from ranks 1, 2" "not done after 300 ms"
    exits 1 as_rank 1 3 --timeout 300ms
    says "calling rank 0 at 127.0.0.1, port $PORT"
}

@test "ranks that disagree are refused" {
    PORT=$(free_port)
    as_rank 1 2 -e 2K &>other &
    exits 1 as_rank 0 2 -e 1K
    says "rank 1 on $HOSTNAME runs 'all_reduce on the cpu -b 2048" "the same options"
    wait $! || grep -q "rank 0 at 127.0.0.1 ended" other
    as_rank 1 3 &>other &
    exits 1 as_rank 0 2
    says "rank 1 on $HOSTNAME counts 3 ranks, not 2"
    no_score
}

@test "each process may start several ranks, and a stray caller is dropped" {
    PORT=$(free_port)
    as_rank 0 2 -g 2 --ranks 4 -e 1K >table &
    # shellcheck disable=SC2016
    eventually bash -c 'printf "GET /healthz %0200d" 0 2>/dev/null >"/dev/tcp/127.0.0.1/$0"' "$PORT"
    exits 0 as_rank 1 2 -g 2 --ranks 4 -e 1K
    wait $!
    [[ -z $output ]]
    holds '.run_info.ranks == 4' summary.json
}

@test "--device auto follows what the suite asks for, and never what it finds" {
    exits 0 fake_cuda none collective --device auto -e 1K --json
    holds '.app.type == "cpu"'
    SEATRIAL_GPU=1 exits 2 fake_cuda hidden collective --device auto -e 1K
    if has_cuda_kernels; then says "there is no device cuda:0"; else says OpenCL; fi
}

@test "bad options are refused before anything starts" {
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086
        exits 2 collective $options
        says "$message"
    done <<'END'
--op allgater|did you mean 'all_gather'?
-b 1X|-b: expected a size from 1 to 1024G
-b 0|-b: expected a size
-b 2M -e 1M|-b 2M is more than -e 1M
-b 8 -e 1G|with -f 2
-b 1024G|too little for buffers
-n 0|--iters
--per-rank 1M -e 1G|--per-rank sets the size
END
    RANK=0 exits 2 collective
    says "RANK is set, but WORLD_SIZE is not"
    OMPI_COMM_WORLD_RANK=0 exits 2 collective -g 2
    says "-g must be 1"
}

@test "it runs in a suite, under a gate at a stated size" {
    cat >suite.yaml <<'END'
name: links
repeat: 1
workloads:
  links:
    builtin: collective
    args: [--device, auto, --op, "{{op}}", -b, 1K, -e, 1M, -f, 1024, -n, 2, --latency]
    matrix: {op: [all_reduce, alltoall]}
    metrics:
      busbw_1MiB: {min: 1e9}
END
    exits 1 seatrial run suite.yaml -o run --json
    holds '.cases | length == 2 and all(.attempts[0].outcome == "ok" and (.reason | contains("busbw_1MiB")))'
    holds '.cases[0].metrics.latency.better == "lower"'
}
