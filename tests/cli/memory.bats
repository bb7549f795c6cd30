#!/usr/bin/env bats
load helpers
load devices

SMALL=(seatrial-workload memory --size 1Mi --duration 30ms --resultsdir .)

# A machine of two nodes whose caches hold 40 MB.
TWO_NODES="pack:2 [numa] l3:1(size=19000000) l2:1(size=1000000) core:1 pu:1"

@test "the CPU gives copy and triad, with arrays of four times the caches" {
    HWLOC_SYNTHETIC=$TWO_NODES exits 0 seatrial-workload memory --threads 2 --duration 20ms -w .
    says "device: cpu" "node 0: 1 thread" "node 1: 1 thread" "verified: copy" "verified: triad" GB/s
    holds '.run_info | .cache_bytes == 40e6 and .array_bytes >= 160e6 and .array_bytes < 161e6' summary.json
    holds '.report | (.["wl-scores"] | keys == ["copy", "triad"] and all(. > 0)) and .in_cache == false' summary.json
    holds '.report.nodes | map(.local) == [null, null]' summary.json
}

@test "threads that do not divide the arrays are bound, and their pages are never on another node" {
    exits 0 "${SMALL[@]}" --threads 3 --json
    holds '.report.nodes | (map(.threads) | add) == 3 and all(.bound and .local != false)'
}

@test "arrays that fit in the caches are flagged" {
    HWLOC_SYNTHETIC=$TWO_NODES exits 0 "${SMALL[@]}"
    says "warning: arrays this small measure the caches"
    holds '.report.in_cache' summary.json
}

@test "too little memory to outgrow the caches is an error" {
    HWLOC_SYNTHETIC="l3:1(size=100TB) core:1 pu:1" exits 2 seatrial-workload memory
    says "too little for three arrays" "would fit in the caches"
}

@test "sizes that cannot work are refused" {
    exits 2 seatrial-workload memory --size 1Pi
    says "too little for three arrays" "smaller --size"
    exits 2 seatrial-workload memory --size 512
    says "--size 512 is less than the least, 1Mi"
    exits 2 seatrial-workload memory --size big
    says "--size: "
}

@test "a device also gives both directions of its link" {
    exits 0 "${SMALL[@]}" --device opencl --size 33Mi --json
    holds '.app.device_id == "opencl:0" and
        (.report["wl-scores"] | keys == ["copy", "from_device", "to_device", "triad"] and all(. > 0))'
}

@test "a device that skips one pass gets no score" {
    for kernel in copy triad; do
        exits 1 faulty_opencl "drop:$kernel" 3 "${SMALL[@]}" --device opencl
        says "opencl:0: wrong answer after $kernel: element 0 has the bits" ECC
        gave_no_score
    done
}

@test "one bit flipped on the link gets no score" {
    # Four reads verify copy and triad, and the fifth is the link's warm-up.
    exits 1 faulty_opencl flip 6 "${SMALL[@]}" --device opencl
    says "wrong answer after a transfer: byte 524288 went to the device as" PCIe
    gave_no_score
}

@test "a GPU that moves nothing gets no score" {
    need_cuda_kernels
    exits 1 fake_cuda none "${SMALL[@]}" --device cuda
    says "cuda:0: wrong answer after copy"
    gave_no_score
}
