# Loaded, after helpers, by the tests that run on an OpenCL or CUDA device.

# faulty_opencl FAULT CALL COMMAND...: on the real OpenCL driver, behind tests/stand-ins/opencl.
faulty_opencl() {
    local loader
    loader=$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libOpenCL.so.1" { print $NF; exit }')
    STAND_IN_OPENCL=$loader STAND_IN_FAULT=$1 STAND_IN_CALL=$2 LD_LIBRARY_PATH=$BUILD/stand-ins/opencl "${@:3}"
}

# fake_cuda FAULT COMMAND...: on tests/stand-ins/cuda.
fake_cuda() { STAND_IN_FAULT=$1 LD_LIBRARY_PATH=$BUILD/stand-ins/cuda "${@:2}"; }

has_cuda_kernels() { grep -q '"check"' "$BUILD/workloads/kernel_images.c"; }
need_cuda_kernels() { has_cuda_kernels || skip "built without the CUDA toolkit"; }

gave_no_score() { never_says GFLOP/s && never_says GB/s && [[ ! -e summary.json ]]; }

# simulate LINE...: describes a node of healthy GPUs that never rest. The lines continue its [gpu] group.
simulate() {
    need_cuda_kernels
    printf '%s\n' '[gpu]' rest=0 "$@" >node.ini
}

# on_node ARGUMENT...: seatrial-workload, on that node.
on_node() {
    STAND_IN_NODE=$PWD/node.ini LD_LIBRARY_PATH=$BUILD/stand-ins/cuda:$BUILD/stand-ins/cblas seatrial-workload "$@"
}
