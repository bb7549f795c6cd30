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

setup() { need_cuda_kernels; }

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    has_cuda_kernels || return 0
    local started=()
    simulate count=2 rest=50
    start healthy cuda:1 --only={matmul,memory,patterns,copies,one-rank,two-ranks}
    simulate count=1 rest=50 stuck_bit=0.9
    start faulty cuda:0 --only={burn,patterns,copies}
    nvidia_machine tree 2
    sed "s/GPU-0[0-]*1</$(uuid_of 1)</" "$ROOT/tests/stand-ins/nvml/two-gpus.xml" >machine.xml
    simulate count=2 rest=50 name='NVIDIA A100-SXM4-80GB' fp64=17500 fp32=18000 fp16=250000 bf16=250000 \
        memory_rate=1750 to_device=25 from_device=25 '[gpu 0]' uuid="$(uuid_of 0)" '[gpu 1]' uuid="$(uuid_of 1)"
    SEATRIAL_SYSROOT=$PWD/tree NVML_MACHINE=$PWD/machine.xml start whole cuda:0 --only=acceptance --output=run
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

@test "gpu-check accepts this machine as a fleet of one" {
    exits 0 cat "$BATS_FILE_TMPDIR/whole.log"
    says "burn's bf16 is held to the floor" gpu_to_gpu "verdict pass" "exit 0"
}
