# `seatrial check` on one machine, and the checks before a run. The GPUs are the stand-in's, and tree/ is /.
load helpers
load check-objects
load devices

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export NVML_STATE=$PWD/state OCL_ICD_VENDORS=$PWD/tree LD_LIBRARY_PATH=$BUILD/stand-ins/nvml
    put proc/loadavg "0.00 0.00 0.00 1/100 42"
}

put() { mkdir -p "tree/${1%/*}" && echo "$2" >"tree/$1"; }

# card ADDRESS VENDOR [DRIVER]
card() {
    put "sys/bus/pci/devices/$1/class" 0x030200
    put "sys/bus/pci/devices/$1/vendor" "$2"
    [[ -z ${3:-} ]] || ln -s "../../drivers/$3" "tree/sys/bus/pci/devices/$1/driver"
}

without_nvidia() {
    unset LD_LIBRARY_PATH
    [[ $(seatrial check-nvml | jq .absent) == true ]] || skip "this machine has NVIDIA's library"
}

checked() { exits "$1" seatrial check -e native --root tree "${@:2}"; }

@test "the real machine is checked, with its engines" {
    exits 0 seatrial check --json
    holds '[.groups[0].findings[].layer] | contains(["opencl", "load", "governor", "quota", "disk", "ulimits", "engine"])'
    holds '.groups[0].findings[] | select(.layer == "engine") | .message | startswith("native")'
}

@test "healthy GPUs pass, and OpenCL is seen to lack them" {
    echo all/nvlinks=111111 >state
    checked 0
    says "2 x NVIDIA A100-SXM4-80GB (80 GiB), driver 550.90.07" "all 6 NVLinks are up" "the machine is quiet" \
        "warn opencl no platform offers a GPU" "/etc/OpenCL/vendors"
}

@test "each fault of a GPU is named with its layer" {
    while IFS='|' read -r code changes message; do
        tr ';' '\n' <<<"$changes" >state
        checked "$code"
        says "$message"
    done <<'END'
1|1/ecc_errors/volatile/dram_uncorrectable=1|layer is ecc: GPU 1 (0000:37:00.0): 1 uncorrected memory error since
0|1/ecc_errors/aggregate/sram_uncorrectable=2|warn ecc GPU 1 (0000:37:00.0): 2 uncorrected memory errors in its lifetime
1|0/remapped_rows/remapped_row_pending=Yes|a bad memory row waits to be remapped
1|0/remapped_rows/remapped_row_failure=Yes|could not be remapped (serial 1650000000000) fix: replace the GPU
1|0/retired_pages/pending_retirement=Yes|a bad memory page waits to be retired
1|all/clocks_event_reasons/clocks_event_reason_hw_thermal_slowdown=Active|layer is clocks: throttled by the hardware for heat (0000:17:00.0, serial 1650000000000; 0000:37:00.0, serial 1650000000001)
0|all/clocks_event_reasons/clocks_event_reason_sw_power_cap=Active|pass clocks not throttled
0|0/gpu_power_readings/current_power_limit=250 W|the power limit is 250 W, below the default of 400 W
0|1/pci/pci_gpu_link_info/link_widths/current_link_width=4x|warn pcie GPU 1 (0000:37:00.0): the link is x4 of x16
1|0/nvlinks=1111;1/nvlinks=1101|3 of 4 NVLinks are up, where another GPU has 4; down: link 2
1|all/nvlinks=000000000000|layer is fabric: no NVLink is up
1|0/fabric/state=In Progress|has not finished, so CUDA cannot start (serial 1650000000000) fix: install and start nvidia-fabricmanager
0|1/processes/process_info/pid=77;1/processes/process_info/process_name=train|in use by train (pid 77)
1|1/nvmlDeviceGetHandleByIndex_v2=15|layer is hardware: GPU 1 has fallen off the bus
1|all/nvmlInit_v2=18|layer is driver: the NVIDIA driver does not start: Driver/library version mismatch
1|0/nvmlDeviceGetMemoryInfo=crash|the NVIDIA driver gave no answer: the process that asked it ended with signal 9
END
}

@test "a driver that hangs is given up on" {
    echo all/nvmlInit_v2=hang >state
    checked 1 --timeout 200ms
    says "the NVIDIA driver gave no answer" "200 ms" "a driver that hangs needs a reboot"
}

@test "load, a governor, a quota and low limits only warn" {
    put proc/loadavg "9000.00 0.00 0.00 9001/9100 42"
    for cpu in /sys/devices/system/cpu/cpu[0-9]*; do put "${cpu#/}/cpufreq/scaling_governor" powersave; done
    put proc/self/cgroup 0::/job
    put proc/self/mountinfo "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw"
    put sys/fs/cgroup/job/cpu.max "50000 100000"
    ulimit -n 256
    checked 0
    says "warn load other processes keep" "under the powersave governor" "allows the time of 0.5 of" \
        "the number of open files is limited to 256"
}

@test "a card without its driver fails" {
    without_nvidia
    card 0000:17:00.0 0x10de nouveau
    checked 1
    says "NVIDIA GPU 0000:17:00.0 is bound to nouveau" "blacklist nouveau"
}

@test "a card that the driver does not show is pointed out" {
    for bus in 17 37 57 77; do card "0000:$bus:00.0" 0x10de nvidia; done
    checked 0
    says "the driver shows 2 of the 4 NVIDIA GPUs on the bus"
}

@test "NVIDIA's library on a machine without its cards only warns" {
    card 0000:03:00.0 0x1a03 ast
    echo all/nvmlInit_v2=9 >state
    checked 0
    says "warn driver the NVIDIA driver does not start: Driver Not Loaded"
}

@test "AMD and Intel GPUs are found through sysfs, and count only if they can be opened" {
    without_nvidia
    card 0000:00:02.0 0x8086 i915
    card 0000:83:00.0 0x1002 amdgpu
    card 0000:03:00.0 0x1a03 ast
    put sys/bus/pci/devices/0000:83:00.0/product_name "Instinct MI210"
    put sys/bus/pci/devices/0000:83:00.0/mem_info_vram_total 68719476736
    suite 'require: {gpus: 1, gpu_model: MI210, gpu_memory: 64Gi}'
    checked 1 suite.yaml
    says "cannot be used without access to /dev/kfd" "gpus: needs 1, has 0"
    put dev/kfd ""
    checked 0 suite.yaml
    says "1 x Instinct MI210 (64 GiB)" "Intel GPU 0000:00:02.0 (integrated), driven by i915"
    never_says 0000:03:00.0
}

@test "a workload that takes more GPUs than there are fails the check" {
    suite '' 'resources: {gpus: 3}'
    checked 1 suite.yaml
    says "a workload takes 3 GPUs, and 2 can be used"
}

@test "a run starts nothing on a machine that misses require, or whose GPU is broken" {
    suite 'require: {cpus: 100000}'
    exits 1 seatrial run suite.yaml
    says "require: cpus: needs 100000, has"
    suite 'require: {gpus: 2, gpu_model: A100}'
    echo 0/remapped_rows/remapped_row_failure=Yes >state
    exits 1 seatrial run suite.yaml
    says "ecc: GPU 0 (0000:17:00.0): a bad memory row could not be remapped"
    [[ ! -e ran ]]
}

@test "a warning or an unknown blocks no run, and is kept with its result" {
    suite 'require: {gpus: 2, gpu_memory: 1Gi}'
    printf '%s\n' 0/processes/process_info/pid=77 all/nvmlDeviceGetMemoryInfo=3 >state
    exits 0 seatrial run suite.yaml --runs 1 --json
    holds '[.. | objects | select(.layer? | IN("processes", "require")) | .status] == ["warn", "unknown"]'
    [[ -e ran ]]
}

@test "a run that asks for no GPU never talks to the driver" {
    echo all/nvmlInit_v2=crash >state
    exits 0 seatrial run --runs 1 --json -- true
    never_says NVIDIA
}

@test "the OpenCL platforms are those that workloads see" {
    unset OCL_ICD_VENDORS LD_LIBRARY_PATH
    local platform
    platform=$(seatrial-workload devices --json |
        jq -r 'first(.report.devices[] | select(.device_id == "opencl:0") | .platform)')
    [[ $platform ]] || skip "no OpenCL platform"
    checked 0
    says "pass opencl $platform"
}

@test "--probe finds GPUs that look healthy and cannot compute" {
    need_cuda_kernels
    put dev/nvidiactl ""
    card 0000:07:00.0 0x10de nvidia
    put dev/nvidia0 ""
    checked 0
    STAND_IN_FAULT=hidden LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$BUILD/stand-ins/cuda SEATRIAL_SYSROOT=$PWD/tree \
        checked 1 --probe -o out
    says "the lowest broken layer is probe" "track on GPU 0: attempt 1: ended with exit code" "there is no device cuda:0"
    holds '.suite.name == "gpu-smoke" and (.cases | length) == 4' out/result.json
}

@test "--probe blames a node that gives its workloads no driver, but not one that only lacks cuBLAS" {
    need_cuda_kernels
    put dev/nvidiactl ""
    card 0000:07:00.0 0x10de nvidia
    put dev/nvidia0 ""
    # No stand-in runs the other builtins' kernels, so those only report.
    mkdir bin && cp "$BUILD"/seatrial{,-shim} bin/
    cat >bin/seatrial-workload <<END
#!/bin/sh
[ "\$1" != matmul ] || exec "$BUILD/seatrial-workload" "\$@" --size 64 --blas "$PWD/absent/libcublas.so"
echo '{"report": {"wl-scores": {"track": 1e9, "risk": 1e9, "copy": 1e9, "triad": 1e9}}}' >"\$SEATRIAL_RESULTS/summary.json"
END
    chmod +x bin/seatrial-workload
    export SEATRIAL_SYSROOT=$PWD/tree
    PATH=$PWD/bin:$PATH LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$BUILD/stand-ins/cuda checked 3 --probe -o lacking
    says "matmul on GPU 0" "cannot start cuBLAS" "seatrial image push --gpu"
    ldconfig -p | grep -qF libcuda.so.1 && return
    checked 1 --probe -o driverless
    says "the lowest broken layer is probe" libcuda.so.1
}

@test "--probe is no pass where there is no GPU, and needs a live machine" {
    without_nvidia
    checked 3 --probe
    says "nothing was run, since no node has GPUs"
    [[ ! -e seatrial-runs ]]
    exits 2 seatrial check --probe --from nodes.json
    says "--probe needs a live machine"
}
