#!/usr/bin/env bats
# On one machine: which GPUs a case is given, what it reads back, and which GPU is blamed.
# shellcheck disable=SC2016,SC2030,SC2031 # single-quoted text is for others, and each test has its own variables
load helpers
load gpu-machine
load devices

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SEATRIAL_SYSROOT=$PWD/tree
    unset CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES NVIDIA_VISIBLE_DEVICES
}

# suite TOP WORKLOAD
suite() { echo "{${1:-repeat: 1}, workloads: {w: {$2}}}" >suite.yaml; }
runs() { rm -rf run && exits "$1" seatrial run suite.yaml -o run "${@:2}"; }

# eight_gpus: the NVML stand-in has only two, so these are known by their files alone.
eight_gpus() { need_no_real_gpu && nvidia_machine tree 8; }
BLIND="repeat: 1, telemetry: false"
SHOW="command: 'echo \"[\$CUDA_VISIBLE_DEVICES]\"'"
shown() { cat run/attempts/*/*/output.log | xargs; }

@test "a visibility variable that leaves one GPU gives one, to check and to run" {
    eight_gpus
    export CUDA_VISIBLE_DEVICES=3
    suite "$BLIND" "$SHOW, resources: {gpus: 4}"
    runs 3
    says "it asks for 4 GPUs, and this machine has 1: CUDA_VISIBLE_DEVICES is '3', which leaves 1 of its 8"
    run seatrial check suite.yaml --json
    holds 'any(.groups[0].findings[]; .layer == "capacity" and .status == "fail")'
    for ask in "each_gpu: together" "each_gpu: singly, env: {N: '{{gpu}}'}" "resources: {gpus: all}"; do
        suite "$BLIND" "$SHOW, $ask"
        runs 0
        [[ $(shown) == "[3]" ]]
        holds '.cases[0].attempts[0].notes.granted | .gpus == 1 and .gpus_present == 8 and .gpu_uuids == ["'"$(uuid_of 3)"'"]' run/result.json
    done
}

@test "a list counts as CUDA counts it" {
    eight_gpus
    suite "$BLIND" "$SHOW, each_gpu: together"
    for pair in "5,2:[5] [2]" "1,1,2:[1]" "0,9,2:[0]" "4,-1,2:[4]" "GPU-00000006,0:[GPU-00000006] [0]"; do
        CUDA_VISIBLE_DEVICES=${pair%:*} runs 0
        [[ $(shown) == "${pair#*:}" ]]
    done
}

@test "a variable that hides every GPU is neither overridden nor a reason to take the CPU" {
    eight_gpus
    for value in "" -1 NoDevFiles; do
        for ask in "resources: {gpus: 1}" "resources: {gpus: all}" "each_gpu: auto"; do
            suite "$BLIND" "$SHOW, $ask"
            CUDA_VISIBLE_DEVICES=$value runs 3
            says "CUDA_VISIBLE_DEVICES is '$value', which leaves 0 of its 8"
        done
    done
}

@test "AMD's second variable counts too, and is not applied twice" {
    need_no_real_gpu
    amd_machine tree
    for i in 1 2 3; do card tree $i 0x1002 amdgpu; done
    suite "$BLIND" "command: 'true', resources: {gpus: 4}"
    HIP_VISIBLE_DEVICES=3 runs 3
    says "HIP_VISIBLE_DEVICES is '3', which leaves 1 of its 4"
    suite "$BLIND" "command: 'echo \"[\$ROCR_VISIBLE_DEVICES/\$HIP_VISIBLE_DEVICES]\"', each_gpu: together"
    ROCR_VISIBLE_DEVICES=1,2,3 HIP_VISIBLE_DEVICES=2,0 runs 0
    [[ $(shown) == "[3/] [1/]" ]]
}

@test "a run that is resumed with other GPUs visible does not take them for the first ones" {
    eight_gpus
    for ask in "each_gpu: singly, env: {N: '{{gpu}}'}|0,1|1,0|but GPU 0 was $(uuid_of 0) before" \
        "resources: {gpus: all}|3|0,1,2,3|it got 4 GPUs, and its first run had 1"; do
        IFS='|' read -r workload before after reason <<<"$ask"
        suite "repeat: 2, telemetry: false" "command: 'true', $workload"
        CUDA_VISIBLE_DEVICES=$before runs 0
        sed -i '/"event":"step"/q' run/journal.jsonl
        CUDA_VISIBLE_DEVICES=$after exits 3 seatrial resume run
        says "$reason"
        CUDA_VISIBLE_DEVICES=$before exits 0 seatrial resume run
    done
}

@test "a sweep of the device cannot put every GPU's case on one of them" {
    exits 2 seatrial run gpu-smoke --sweep device=cuda:0 --dry-run
    says "every run would take the same GPU" "replaces {{device}}"
}

@test "a card whose driver is not loaded is no reason to take the CPU" {
    need_no_real_gpu
    card tree 0 0x10de nouveau
    suite "$BLIND" "$SHOW, each_gpu: auto"
    run seatrial run suite.yaml -o run
    holds '.verdict != "pass" and .cases[0].params == {} and .cases[0].metrics == {}' run/result.json
}

@test "an attempt that finds fewer GPUs inside than it was given is not judged" {
    eight_gpus
    suite "$BLIND" "$SHOW, resources: {gpus: 4}, env: {CUDA_VISIBLE_DEVICES: 0}"
    runs 3
    says "it got 1 of the 4 GPUs that it asked for" "granted"
    conforms result run/result.json
    suite "$BLIND" "$SHOW, each_gpu: together, env: {CUDA_VISIBLE_DEVICES: 2}"
    runs 3
    says "copy 1: it shared $(uuid_of 2) with copy 0, so another GPU was not tested"
}

@test "each slice that the variable names is tested as the only one" {
    need_no_real_gpu
    nvidia_machine tree 1
    suite "$BLIND" "command: 'echo \"[\$CUDA_VISIBLE_DEVICES] {{gpu}}\"', each_gpu: singly"
    CUDA_VISIBLE_DEVICES=MIG-aa,MIG-bb runs 0
    [[ $(shown) == "[MIG-aa] 0 [MIG-bb] 0" ]]
    holds '[.cases[].metrics.wall_time.gpus | keys] == [["MIG-aa"], ["MIG-bb"]]' run/result.json
}

@test "the result states the CPUs and memory that each attempt got" {
    unset SEATRIAL_SYSROOT
    exits 0 taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" seatrial run --runs 2 -o run -- true
    says "granted 1 CPU and" "of memory to each attempt"
    holds '.cases[0] | .granted.cpus == 1 and .granted.gpus == null and all(.attempts[].notes.granted; .cpus == 1 and .memory > 1e8)' run/result.json
    conforms result run/result.json
    for format in html markdown; do seatrial report run -f $format | grep -q "1 CPU and .* of memory"; done
}

# confined FILE VALUE: the workload finds itself below a cgroup with that limit, of which the runner knows nothing.
confined() {
    rm -rf inside
    put inside/proc/self/cgroup 0::/pod/container
    put "inside/sys/fs/cgroup/pod/$1" "$2"
    put "inside/sys/fs/cgroup/pod/container/$1" max
}
INSIDE="command: 'true', env: {SEATRIAL_SYSROOT: '{{suite_dir}}/inside'}"

@test "a limit that the suite did not set is a warning, and in a fleet is not judged" {
    confined cpu.max "50000 100000"
    suite "repeat: 1" "$INSIDE"
    runs 0
    says "in 1 of 1 run, it got 0.5 of the $(nproc) CPU"
    holds '.cases[0].flags[0].kind == "shortfall"' run/result.json
    suite "repeat: 1, fleet: true" "$INSIDE"
    runs 3
    says "it got 0.5 of the $(nproc) CPU" "LimitRange"
    confined memory.max $((64 << 20))
    runs 3
    says "it got 64 MiB of the"
    holds '.fleet.suspects == []' run/result.json
}

@test "too few CPUs explain a timeout, but do not excuse a failure" {
    confined cpu.max "50000 100000"
    suite "repeat: 1, fleet: true, timeout: 0.1" "${INSIDE/true/sleep 60}"
    runs 3
    suite "repeat: 1, fleet: true" "${INSIDE/true/false}"
    runs 1
}

# A workload that is dealt another of eight GPUs in each run, as by the kubelet. GPU 5 has half the speed.
# Its summary names the GPU unless ANONYMOUS is set.
dealt_a_gpu() {
    cat >deal <<'END'
echo >>"$1/runs-$2"
gpu=$((($2 + $(wc -l <"$1/runs-$2")) % 8))
uuid=$(printf 'GPU-%08d-0000-0000-0000-000000000000' $gpu)
printf '{"run_info": {}, "app": {"uuid": "%s"}, "report": {"wl-scores": {"speed": %d}}}' \
    "${ANONYMOUS:-$uuid}" $((gpu == 5 ? 50 : 100)) >summary.json
END
    DEALT="command: [sh, '{{suite_dir}}/deal', '{{suite_dir}}', '{{copy}}']"
}

@test "a slow GPU that a different copy gets in each run is found, and named by its UUID" {
    eight_gpus
    dealt_a_gpu
    suite "repeat: 3, telemetry: false, fleet: {baseline: {\"w on $(nproc) CPUs, 8 GPUs\": {speed: {count: 10, median: 100, deviation: 1}}}}" \
        "$DEALT, each_gpu: together, metrics: {speed: {}}"
    runs 1
    says "speed of $(uuid_of 5) is 50.00, 50% below the median"
    holds '.cases[0].metrics.speed | all(.copies[]; .value == 100) and .gpus["'"$(uuid_of 5)"'"].samples == [50, 50, 50]' run/result.json
    holds '.fleet.suspects[0].evidence[0] | .gpu == "'"$(uuid_of 5)"'" and .copy == null' run/result.json
    conforms result run/result.json

    rm -r tree/proc runs-*
    ANONYMOUS=unknown runs 1
    says "speed of the worst copy in each run is 50"
}

@test "a GPU whose copy fails is the part that is blamed" {
    eight_gpus
    suite "repeat: 1, telemetry: false, fleet: true" "command: [test, '{{copy}}', '!=', '5'], each_gpu: together"
    runs 1
    holds '[.fleet.suspects[].parts[] | .kind, .uuid] == ["gpu", "'"$(uuid_of 5)"'"]' run/result.json
}

@test "a gate holds for each GPU that a single copy was given" {
    eight_gpus
    dealt_a_gpu
    suite "repeat: 7, telemetry: false" "$DEALT, resources: {gpus: 1}, metrics: {speed: {min: 75}}"
    runs 1
    says "speed of $(uuid_of 5) is 50.00, below its min of 75" "GPU-00000005 50.00"
    holds '.cases[0].metrics.speed.value == 100' run/result.json
}

@test "a failure names the GPU that it happened on" {
    eight_gpus
    suite "$BLIND" "command: 'test {{gpu}} != 6', each_gpu: singly"
    runs 1
    holds '[.cases[].reason // empty] == ["attempt 1: ended with exit code 1 (on '"$(uuid_of 6)"')"]' run/result.json
}

@test "a builtin's GPU is watched however --device is spelt" {
    nvidia_machine tree 2
    touch state
    export NVML_STATE=$PWD/state LD_LIBRARY_PATH=$BUILD/stand-ins/nvml
    for device in "--device cuda:1" "-d cuda:1" "-dcuda:1" "--device=CUDA:1" "-d cpu -d cuda:1"; do
        suite "repeat: 1" "builtin: memory, args: ['${device// /\', \'}']"
        exits 0 seatrial run suite.yaml -e podman --dry-run --json --builtin-image i
        holds '.cases[0].members[0] | index("--gpus=1") != null'
    done
}

@test "a GPU that cannot be watched is flagged, however brief the attempt" {
    need_no_real_gpu
    card tree 0 0x8086 xe
    suite "repeat: 1" "command: 'true', resources: {gpus: 1}"
    runs 0
    says "nothing shows that it used its GPU: seatrial cannot watch Intel's"
    holds '.cases[0] | .flags[0].kind == "gpu_unwatched" and .granted.gpus == 1' run/result.json
}

@test "a matrix key called retest is scored like any other, and one that the plan needs is refused" {
    suite "repeat: 1" "command: 'echo x {{retest}}', matrix: {retest: [1, 4]}, metrics: {x: {match: 'x (.*)', reference: 1}}"
    runs 0
    holds '.score.value - 2 | fabs < 1e-9' run/result.json
    eight_gpus
    suite "$BLIND" "command: 'echo {{gpu}}', each_gpu: singly, matrix: {gpu: [a]}"
    runs 3
    says "its matrix has the key 'gpu', which each_gpu: singly sets itself"
}

@test "{{device}} is what this build can drive, and --version and check say what that is" {
    local apis="OpenCL alone" device=opencl:1
    if has_cuda_kernels; then apis="CUDA and OpenCL" device=cuda:1; fi
    exits 0 seatrial --version
    says "drives GPUs through $apis"
    nvidia_machine tree 2
    touch state
    export NVML_STATE=$PWD/state LD_LIBRARY_PATH=$BUILD/stand-ins/nvml
    run seatrial check
    says "drives GPUs through $apis"
    exits 0 seatrial run gpu-smoke --only memory --dry-run --json
    holds '.cases[1].members[0] | index("'$device'") != null'
}

@test "a build without CUDA does not blame a GPU that OpenCL does not show" {
    if has_cuda_kernels; then skip "built with the CUDA toolkit"; fi
    nvidia_machine tree 2
    touch state
    NVML_STATE=$PWD/state LD_LIBRARY_PATH=$BUILD/stand-ins/nvml exits 3 seatrial run gpu-smoke -o run
    says "this build reaches NVIDIA's GPUs only through OpenCL" "build seatrial with nvcc"
}
