# A made-up machine: tree/ is its /sys, /dev and /run, and its two GPUs are the NVML stand-in's.

put() { mkdir -p "tree/${1%/*}" && echo "$2" >"tree/$1"; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SEATRIAL_SYSROOT=$PWD/tree NVML_STATE=$PWD/state LD_LIBRARY_PATH=$BUILD/stand-ins/nvml
    unset CUDA_VISIBLE_DEVICES
    put dev/nvidia0 ""
    put dev/nvidia1 ""
    touch state
}

# suite TOP WORKLOAD: one run of the workload "w". Both are the inside of a YAML mapping.
suite() { echo "{repeat: 1, ${1:+$1,} workloads: {w: {$2}}}" >suite.yaml; }

runs() { exits "$1" seatrial run suite.yaml -o run "${@:2}"; }
