#!/usr/bin/env bats
# The GPU workloads on a simulated node and on PoCL, where that takes too long for tests/cli/gpu-node.bats.
load ../cli/helpers
load ../cli/devices

# card PATH SPEED WIDTH [NUMA_NODE]: a device or a bridge in a made-up /sys.
card() {
    local folder=tree/sys/devices/$1
    mkdir -p "$folder" tree/sys/bus/pci/devices
    echo "$2 GT/s PCIe" >"$folder/max_link_speed"
    echo "$3" >"$folder/max_link_width"
    echo "${4:-0}" >"$folder/numa_node"
    ln -s "../../../devices/$1" tree/sys/bus/pci/devices/
}

@test "two addresses that share a cell are found" {
    simulate '[gpu 0]' alias=0.9
    exits 1 on_node patterns --device cuda --duration 1ms
    says "cuda:0 (GPU-" "address 0x33"
}

@test "patterns that cannot have its memory is a fault of the set-up" {
    simulate
    SEATRIAL_TELL_FAULTS=1 exits 2 on_node patterns --device cuda --size 8Mi
    says "that are free could be allocated, and the test needs 8"
    exits 2 on_node patterns --device cuda --size 1Gi
    says "less than --size 1Gi"
}

@test "patterns runs on PoCL, where a skipped sweep is caught" {
    local small=(seatrial-workload patterns --device opencl --size 1Mi --duration 1ms)
    exits 0 "${small[@]}" --json
    holds '.run_info.tested_bytes == 1048576 and .report.passes >= 1 and .report["wl-scores"].coverage < 1'
    exits 1 faulty_opencl drop:sweep_cells 40 "${small[@]}"
    says "opencl:0 (" "at least 16 cells were wrong"
    exits 1 faulty_opencl drop:sweep_cells 0 "${small[@]}"
    says "does not run the kernel"
    exits 2 seatrial-workload patterns --device opencl
    says "would starve the host" --size
}

@test "copies through OpenCL measures the link to the host alone" {
    exits 0 seatrial-workload copies --device opencl --duration 1ms --json
    holds '.report | (.["wl-scores"] | keys == ["from_device", "to_device"]) and .parts.to_device[0].name == "GPU 0"'
}

@test "a link is the least of its hops, and paths are told apart by what they cross" {
    simulate count=4 to_device=20 from_device=20 '[path]' atomics=0 rate=22 '[path 0 3]' access=0 \
        '[gpu 0]' pci=0000:0A:00.0 '[gpu 1]' pci=0000:0B:00.0 '[gpu 2]' pci=0000:41:00.0 '[gpu 3]' pci=0000:81:00.0
    local switch=pci0000:00/0000:00:01.0/0000:08:00.0
    card "${switch%/*}" 32.0 16
    card $switch 32.0 16
    card $switch/0000:09:00.0 32.0 16
    card $switch/0000:09:00.0/0000:0a:00.0 32.0 16
    card $switch/0000:09:01.0 16.0 16
    card $switch/0000:09:01.0/0000:0b:00.0 32.0 16
    card pci0000:40/0000:40:01.0 32.0 8
    card pci0000:40/0000:40:01.0/0000:41:00.0 32.0 16
    card pci0000:80/0000:80:01.0 16.0 1 1
    card pci0000:80/0000:80:01.0/0000:81:00.0 16.0 1 1
    SEATRIAL_SYSROOT=$PWD/tree exits 0 on_node copies --device cuda --duration 1ms --json
    holds '.report.parts.to_device | map(.link // 0 | floor) == [63, 31, 31, 0]'
    holds '.report.parts.gpu_to_gpu[:3] | map(.kind) == ["PCIe, rank 0, across one PCIe switch",
        "PCIe, rank 0, across host bridges", "host memory, rank 0, across NUMA nodes"]'
    holds '.report.expect.gpu_to_gpu.figure == "gpu_link_few"'

    mkdir tree/proc && echo "flags : fpu hypervisor sse" >tree/proc/cpuinfo
    SEATRIAL_SYSROOT=$PWD/tree exits 0 on_node copies --device cuda --duration 1ms --json
    holds '.report.parts.to_device | all(has("link") | not)'
}

@test "copies takes the visible GPUs, or the one that is numbered" {
    simulate '[gpu 6]' uuid=GPU-66666666-0000-0000-0000-000000000000 from_device=7
    CUDA_VISIBLE_DEVICES=GPU-6666,1 exits 0 on_node copies --device cuda --duration 1ms --json
    holds '.report.parts | (.from_device | map(.value | round)) == [7, 55] and (.gpu_to_gpu | length) == 2'
    exits 0 on_node copies --device cuda:6 --duration 1ms --json
    holds '.report["wl-scores"] | map_values(round) == {to_device: 55, from_device: 7}'
}

@test "a bit that flips on the way to the host names the GPU" {
    simulate '[gpu 4]' fault=corrupt
    exits 1 on_node copies --device cuda --duration 1ms
    says "GPU 4 (GPU-" "wrong answer after a transfer"
}

@test "memory is timed by the GPU's clock, in arrays that fit it" {
    simulate memory_rate=1500
    exits 0 on_node memory --device cuda --duration 1ms --json
    holds '.report["wl-scores"] | map_values(round) == {copy: 1500, triad: 1500, to_device: 55, from_device: 55}'
}

@test "our own kernel is held to its own figures" {
    simulate
    exits 0 on_node matmul --device cuda --blas own --duration 1ms --json
    holds '.report.expect | map_values(.figure) == {fp64: "fp64_own", fp32: "fp32_own"}'
    exits 0 on_node matmul --device cuda --duration 1ms --json
    holds '.report | (has("expect") | not) and (.["wl-scores"] | length) == 5'
}

@test "through OpenCL there are no 16-bit products, and the hint gives the way round" {
    exits 2 seatrial-workload matmul --device opencl --precision 'bf16|fp16'
    says "opencl:0 cannot multiply in bf16 or fp16" "--precision fp32" rocblas-bench
    exits 2 seatrial-workload matmul --device opencl --overlap
    says "cannot copy beside its products"
}

@test "an occasional wrong product is caught" {
    simulate wrong_every=100
    exits 1 on_node matmul --device cuda --precision bf16 --duration 10m
    says "cuda:0: wrong answer in bf16 product 100"
}

@test "a GPU may lose rate as it first heats up, but not go on losing it" {
    simulate rest=20 fall=0.5 '[gpu 0]' fall_seconds=0.3 '[gpu 1]' fall_seconds=600
    exits 0 on_node matmul --device cuda:0 --precision bf16 --duration 2s --max-fall 0.01% --json
    holds '.report["wl-scores"].bf16 | round == 332500'
    exits 1 on_node matmul --device cuda:1 --precision bf16 --duration 2s --max-fall 0.01%
    says "the bf16 rate of cuda:1 fell by"
}

@test "--pulse finds a GPU that faults when its load swings" {
    simulate '[gpu 1]' fault=swings
    exits 0 on_node matmul --device cuda:0 --precision bf16 --duration 1ms --pulse --json
    holds '.report | .bf16.swings == 6 and (.["wl-scores"] | keys) == ["bf16"]'
    exits 0 on_node matmul --device cuda:1 --precision bf16 --duration 1ms
    exits 1 on_node matmul --device cuda:1 --precision bf16 --duration 1ms --pulse
    says "from idle to full load: cuda:1 failed while running"
}

@test "--overlap finds a GPU that is slow only beside copies" {
    simulate overlap=0.4
    exits 0 on_node matmul --device cuda --precision bf16 --duration 1ms --overlap --json
    holds '.report["wl-scores"] | map_values(round) == {bf16: 665000, overlap: 40}'
}

@test "a driver that does not start is the fault of the GPU that it was given" {
    simulate '[gpu 2]' fault=init
    CUDA_VISIBLE_DEVICES=2 SEATRIAL_GPU=2 SEATRIAL_TELL_FAULTS=1 exits 1 on_node patterns --device cuda
    says cuInit
}

@test "a CPU that crawls gets small matrices, and its answers are still checked" {
    simulate '[cpu]' speed=3
    exits 0 on_node matmul --precision fp64 --duration 1ms
    says "too slow for the default size" "240 x 240"
    simulate '[cpu]' speed=3 fault=entry
    exits 1 on_node matmul --precision fp64 --duration 1ms
    says "cpu: wrong answer in fp64 product 1"
}
