#!/usr/bin/env bats
# The GPU workloads on a simulated node. tests/gpu/workloads.bats has the slower cases.
load helpers
load devices

@test "patterns covers the free memory, and names a stuck bit that memory does not reach" {
    simulate '[gpu 1]' uuid=GPU-01234567-89ab-cdef-0123-456789abcdef stuck_bit=0.9
    exits 0 on_node patterns --device cuda:0 --duration 1ms --json
    holds '.report["wl-scores"].coverage > 97 and .report.passes >= 1 and .run_info.buffers > 10'
    exits 0 on_node memory --device cuda:1 --duration 1ms
    exits 1 on_node patterns --device cuda:1 --duration 1ms -w .
    says "cuda:1 (GPU-01234567-89ab-cdef-0123-456789abcdef): address 0x" "(wrong bits 0000000000000020)" ECC
    gave_no_score
}

@test "patterns gives no score where its kernel does not run" {
    simulate '[gpu 0]' fault=idle
    exits 1 on_node patterns --device cuda
    says "does not run the kernel that verifies its memory"
}

@test "patterns and copies refuse what is no GPU" {
    for name in patterns copies; do
        exits 2 seatrial-workload "$name"
        says "cpu is not one" "--device cuda or opencl"
    done
    exits 2 seatrial-workload patterns --size 1
    says "less than the least"
}

@test "copies names the slow path and the slow link to the host" {
    simulate '[path 2 5]' rate=90 '[gpu 3]' to_device=12
    exits 0 on_node copies --device cuda --duration 1ms -w .
    says "slowest path: GPU 2 to GPU 5 (NVLink, rank 0)"
    holds '.report["wl-scores"] | map_values(round) == {to_device: 12, from_device: 55, gpu_to_gpu: 90}' summary.json
    holds '.report.parts.gpu_to_gpu | length == 56 and (map(.gpus) | unique | length) == 56 and
        map(select(.value < 369).name) == ["GPU 2 to GPU 5", "GPU 5 to GPU 2"]' summary.json
    holds '.report.parts | .to_device[3].value < 13 and .to_device[2].gpus[0] == .gpu_to_gpu[18].gpus[0]' summary.json
    holds '.report.expect | map_values(.figure) == {to_device: "host_link", from_device: "host_link", gpu_to_gpu: "gpu_link"}' summary.json
    holds '.app | has("uuid") | not' summary.json
}

@test "a copy between GPUs that changes a bit names both" {
    simulate '[path 1 2]' corrupt=1
    exits 1 on_node copies --device cuda --duration 1ms -w .
    says "GPU 1 to GPU 2 (GPU-" "(wrong bits 0000000000000001)" NVLink
    [[ ! -e summary.json ]]
}

@test "matmul takes the first precision that a GPU has, and its clock" {
    simulate '[gpu 1]' capability=75 fp16=40000
    exits 0 on_node matmul --device cuda:0 --precision 'bf16|fp16' --duration 1ms --json
    holds '.report["wl-scores"] | map_values(round) == {bf16: 665000}'
    exits 0 on_node matmul --device cuda:1 --precision 'bf16|fp16' --duration 1ms --json
    holds '.report["wl-scores"] | map_values(round) == {fp16: 40000}'
    exits 2 on_node matmul --device cuda:1 --precision 'bf16|tf32'
    says "cuda:1 cannot multiply in bf16 or tf32: the hardware lacks it"
    exits 2 on_node matmul --device cuda --precision 'fp32|fp46'
    says "unknown precision 'fp46'"
}
