#!/usr/bin/env bats
# bench/gpu-check on a simulated node, so that it is not broken when a real GPU is at hand. The stand-in does not
# run the kernels of track and risk.
load ../cli/helpers
load ../cli/devices

gpu_check() {
    STAND_IN_NODE=$PWD/node.ini LD_LIBRARY_PATH=$BUILD/stand-ins/cuda BUILD=$BUILD "$ROOT/bench/gpu-check" "$@"
}

@test "gpu-check passes a healthy GPU" {
    simulate count=2 rest=50
    exits 0 gpu_check cuda:1 --only={matmul,memory,patterns,copies,one-rank,two-ranks}
    says "matmul, own kernel: fp32" "patterns: coverage" "paths through NVLink" "sendrecv, one rank" "sendrecv, two ranks" "0 failed"
}

@test "gpu-check goes on after a failure, and names it" {
    simulate count=1 rest=50 stuck_bit=0.9
    exits 1 gpu_check cuda:0 --only={burn,patterns,copies}
    says "burn: fall" "burn: overlap" "cuda:0 patterns: FAILED" "wrong bits" "copies: to_device" "1 failed"
}
