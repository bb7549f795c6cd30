#!/usr/bin/env bats
load helpers
load devices

SMALL=(seatrial-workload matmul --size 40 --duration 20ms --resultsdir .)

# faulty_blas FAULT CALL ARGUMENT...
faulty_blas() {
    STAND_IN_FAULT=$1 STAND_IN_CALL=$2 "${SMALL[@]}" --threads 1 --blas "$BUILD/stand-ins/cblas/libcblas.so" "${@:3}"
}

@test "the CPU multiplies in both precisions and names its BLAS and kernel" {
    exits 0 "${SMALL[@]}" --size 301 --threads 6 --seed 9
    says "device: cpu" "blas: OpenBLAS" ", kernel " "of the FMA peak" "fp64: " "fp32: " GFLOP/s
    holds '.app | .device_id == "cpu" and (.blas | startswith("OpenBLAS 0.")) and
        ([.name, .platform, .kernel] | all(length > 0))' summary.json
    holds '.run_info.size == 301 and .run_info.seed == 9 and (.report["wl-scores"] | keys == ["fp32", "fp64"])' summary.json
    holds '[.report.fp64, .report.fp32] | all(.products > 1 and .residual > 0 and .residual < 0.5)' summary.json
}

@test "more threads than rows still give the right product" {
    exits 0 "${SMALL[@]}" --size 16 --threads 17 --precision FP32 --json
    holds '.report["wl-scores"] | keys == ["fp32"]'
}

@test "OpenCL multiplies matrices that do not fill their last tile" {
    exits 0 "${SMALL[@]}" --device opencl --size 133 --json
    holds '.app.device_id == "opencl:0" and .app.blas == "own" and (.report["wl-scores"] | keys == ["fp32", "fp64"])'
}

@test "a sound library passes, and one wrong entry in its first product gives no score" {
    exits 1 faulty_blas entry 1 --precision fp32 --seed 4
    says "cpu: wrong answer in fp32 product 1" "1 of its 40 rows failed the check; row 5 is off by" "--seed 4"
    gave_no_score
    exits 0 faulty_blas none 1
    says "blas: $(realpath "$BUILD/stand-ins/cblas/libcblas.so")"
}

@test "a library that multiplies FP32 as TF32 is caught" {
    exits 1 faulty_blas coarse 1 --precision fp32
    says "wrong answer in fp32 product 1"
}

@test "a burn-in stops at the last bit of one entry of a later product" {
    exits 1 faulty_blas bit 50 --duration 10m
    says "wrong answer in fp64 product 50" "row 5, column 7 is" "in the first product"
    gave_no_score
}

@test "a library that stops doing the work is caught" {
    exits 1 faulty_blas idle 1
    says "40 of its 40 rows failed the check; row 0 was not all written"
    exits 1 faulty_blas idle 2
    says "wrong answer in fp64 product 2" "is unwritten or not finite"
}

@test "a library that crashes is named" {
    exits 1 faulty_blas crash 2
    says "a worker ended with signal 9" libcblas.so
}

@test "a falling rate is reported, and fails past --max-fall" {
    exits 0 faulty_blas slow 6 --size 16 --precision fp64 --duration 700ms
    says "THE RATE FELL BY"
    holds '.report.fp64 | .falling and .fall > 0.1 and .rates[0] > .rates[-1]' summary.json
    rm summary.json
    exits 1 faulty_blas slow 6 --size 16 --precision fp64 --duration 700ms --max-fall 10%
    says "the fp64 rate of cpu fell by" "--max-fall allows 10%"
    gave_no_score
}

@test "--max-fall fails when there is too little to judge by" {
    exits 1 faulty_blas slow 1 --max-fall 10%
    says "a fall in the rate cannot be seen" "longer --duration"
}

@test "an OpenBLAS that takes the CPU for a Pentium 4 is corrected, unless it was told to" {
    grep -qw avx2 /proc/cpuinfo || skip "no AVX2"
    unset OPENBLAS_CORETYPE
    exits 0 faulty_blas none 1 --json
    holds '.app.kernel | . == "Haswell" or . == "SkylakeX"'
    OPENBLAS_CORETYPE=Prescott exits 0 faulty_blas none 1
    says "kernel Prescott"
}

@test "a device that skips one product, or the comparison, is caught" {
    exits 1 faulty_opencl drop:product_fp64 4 "${SMALL[@]}" --device opencl --duration 10m
    says "opencl:0: wrong answer in fp64 product 4" "is unwritten or not finite"
    exits 1 faulty_opencl drop:compare 0 "${SMALL[@]}" --device opencl
    says "does not run the kernel that verifies products"
    gave_no_score
}

@test "a GPU that computes nothing gets no score" {
    need_cuda_kernels
    exits 1 fake_cuda none "${SMALL[@]}" --device cuda:1 --blas own
    says "device: cuda:1, Stand-in 1" "cuda:1: wrong answer in fp64 product 1"
    gave_no_score
}

@test "cuBLAS is asked for the right product in every precision" {
    need_cuda_kernels
    # The stand-in runs no kernels, which is noticed only once the first product has passed its check.
    for precision in fp64 fp32 tf32 fp16 bf16; do
        exits 1 fake_cuda none "${SMALL[@]}" --device cuda --precision "$precision" --size 101
        says "blas: cuBLAS 12.4.5" "does not run the kernel that verifies products"
    done
}

@test "what the device cannot do is refused before starting" {
    exits 2 "${SMALL[@]}" --precision fp64,bf16
    says "cpu cannot multiply in bf16: it needs --device cuda"
    exits 2 fake_cuda none "${SMALL[@]}" --device cuda:1 --precision tf32
    says "cuda:1 cannot multiply in tf32: the hardware lacks it"
    exits 2 fake_cuda none "${SMALL[@]}" --device cuda --size 2048
    says "matrices of 2048 rows need 128" "cuda:0 has 64" "smaller --size"
    exits 2 "${SMALL[@]}" --precision fp46
    says "unknown precision 'fp46'"
    exits 2 "${SMALL[@]}" --blas own
    says "cpu cannot use --blas own"
}

@test "a library that is missing, or is no BLAS, is named" {
    exits 1 "${SMALL[@]}" --blas ./absent.so
    says "cannot load a CBLAS: ./absent.so" "install OpenBLAS"
    exits 1 "${SMALL[@]}" --blas libm.so.6
    says "undefined symbol: cblas_dgemm"
    exits 1 fake_cuda none "${SMALL[@]}" --device cuda --blas ./absent.so
    says "cannot start cuBLAS: ./absent.so" "--blas own"
}
