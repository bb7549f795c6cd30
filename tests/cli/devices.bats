#!/usr/bin/env bats
load helpers
load devices

@test "devices lists the CPU and OpenCL's device, and runs a kernel on it" {
    exits 0 seatrial-workload devices --test
    says "DEVICE TYPE UNITS MEMORY NAME (PLATFORM)" "cpu cpu" "opencl:0 builds and runs kernels"
}

@test "each GPU is listed with the identifiers that nvidia-smi uses" {
    exits 0 fake_cuda none seatrial-workload devices --json
    holds '.report.devices[-1] == {device_id: "cuda:1", name: "Stand-in 1", platform: "CUDA", type: "gpu",
        driver: "12.4", uuid: "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1", pci: "0000:01:00.0",
        compute_units: 100, memory_bytes: 67108864}'
}

@test "a kind of device that is missing is listed with the cause" {
    mkdir vendors
    OCL_ICD_VENDORS=$PWD/vendors CUDA_VISIBLE_DEVICES=7 exits 0 fake_cuda hidden seatrial-workload devices
    says "no opencl device: no OpenCL driver offers a device" /etc/OpenCL/vendors \
        "no cuda device: cuInit" "CUDA_VISIBLE_DEVICES is '7'"
}

@test "an absent device is an error for every workload, never a fall-back" {
    mkdir vendors
    for name in matmul memory risk track; do
        exits 2 fake_cuda none seatrial-workload "$name" --device cuda:2 -w .
        says "there is no device cuda:2" "this machine has cuda:0 (Stand-in 0), cuda:1 (Stand-in 1)"
        CUDA_VISIBLE_DEVICES='' exits 2 seatrial-workload "$name" --device cuda -w .
        says "there is no device cuda:0"
        OCL_ICD_VENDORS=$PWD/vendors exits 2 seatrial-workload "$name" --device OpenCL -w .
        says "there is no device opencl:0"
        gave_no_score
    done
}

@test "a malformed device is refused" {
    for device in gpu cuda: cuda:-1 cuda:0:1 opencl:first cpu:1 ''; do
        exits 2 seatrial-workload devices --device "$device"
        says "'$device' is not a device" "cpu, opencl[:N] or cuda[:N]"
    done
}

@test "a kernel that does not compile shows the compiler's words" {
    exits 1 faulty_opencl refuse 0 seatrial-workload devices --test
    says "cannot build reverse of check.kernel for opencl:0" "the stand-in refuses"
}

@test "a device that skips its kernel, or faults, fails the test" {
    exits 1 faulty_opencl drop:reverse 0 seatrial-workload devices --test
    says "opencl:0 gave a wrong answer"
    exits 1 faulty_opencl fault 0 seatrial-workload devices --test
    says "opencl:0 failed while running: a kernel: CL_OUT_OF_RESOURCES" dmesg
}

@test "CUDA names a fault, a toolkit that is too new, or one that the build lacked" {
    exits 1 fake_cuda fault seatrial-workload memory --device cuda:1 --size 1Mi
    if has_cuda_kernels; then
        says "cuda:1 failed while running" CUDA_ERROR_STAND_IN
        exits 1 fake_cuda old seatrial-workload memory --device cuda --size 1Mi
        says cuModuleLoadData "too new for the driver"
    else
        says "built without the CUDA toolkit" "use --device opencl"
    fi
}
