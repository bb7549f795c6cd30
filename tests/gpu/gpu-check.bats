#!/usr/bin/env bats
# bench/gpu-check on a simulated node, so that it is not broken when a real GPU is at hand. The stand-in does not
# run the kernels of track and risk.
load ../cli/helpers
load ../cli/devices
load ../cli/gpu-machine

# The checks mostly sleep, so they all run at once. start NAME ARGUMENT...: on the node that was last described.
start() {
    mkdir "$1" && mv node.ini "$1"
    (
        export STAND_IN_NODE=$PWD/$1/node.ini LD_LIBRARY_PATH=$BUILD/stand-ins/cuda:$BUILD/stand-ins/cblas:$BUILD/stand-ins/nvml
        "$ROOT/bench/gpu-check" "${@:2}" && echo "exit 0" || echo "exit $?"
    ) >"$1.log" 2>&1 &
    started+=($!)
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local started=()
    simulate count=2 rest=50
    start healthy cuda:1 --only={matmul,memory,patterns,copies,one-rank,two-ranks}
    simulate count=1 rest=50 stuck_bit=0.9
    start faulty cuda:0 --only={burn,patterns,copies}
    wait "${started[@]}"
}

@test "gpu-check passes a healthy GPU" {
    exits 0 cat "$BATS_FILE_TMPDIR/healthy.log"
    says "matmul, own kernel: fp32" "patterns: coverage" "paths through NVLink" "sendrecv, one rank" \
        "sendrecv, two ranks" "0 failed" "exit 0"
}

@test "gpu-check goes on after a failure, and names it" {
    exits 0 cat "$BATS_FILE_TMPDIR/faulty.log"
    says "burn: fall" "burn: overlap" "cuda:0 patterns: FAILED" "wrong bits" "copies: to_device" "1 failed" "exit 1"
}
