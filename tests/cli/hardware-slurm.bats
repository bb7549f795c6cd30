#!/usr/bin/env bats
# What a job really gets on made-up Slurm nodes, and on nodes whose GPUs Slurm does not manage.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016 # single-quoted text is for jq and the workloads
load helpers
load gpu-machine

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs SEATRIAL_SYSROOT=$PWD/tree
    put tree/sys/bus/pci/devices/0000:00:00.0/vendor 0x8086
    unset CUDA_VISIBLE_DEVICES
}

# nodes FILTER: the cluster's nodes, as a jq expression.
nodes() { STAND_IN_NODES=$(jq -cn "$1") && export STAND_IN_NODES; }

# suite TOP WORKLOAD
suite() { echo "{engine: slurm, repeat: 1, ${1:+$1,} workloads: {w: {$2}}}" >suite.yaml; }
runs() { rm -rf run && exits "$1" seatrial run suite.yaml -o run "${@:2}"; }

need_two_cpus() { (($(nproc) >= 2)) || skip "this machine has one CPU"; }

@test "a whole node is scored on all of its CPUs, though srun would inherit one" {
    need_two_cpus
    nodes '[{name: "a"}]'
    suite "" "command: 'echo cpus \$(nproc)', metrics: {cpus: {match: 'cpus (.*)'}}"
    runs 0
    says "granted $(nproc) CPUs and"
    holds ".cases[0] | .metrics.cpus.value == $(nproc) and .granted.cpus == $(nproc)" run/result.json
}

@test "a job that gets less than the whole node that Slurm promised is not judged" {
    need_two_cpus
    nodes '[{name: "a"}, {name: "b", env: {SLURM_CPUS_PER_TASK: "1"}}]'
    suite "nodes: all" "command: 'true'"
    runs 3
    says "it got 1 of the $(nproc) CPUs that its node offers" "set resources.cpus"
    holds '[.cases[] | [.verdict, .granted.cpus, .metrics != {}]] == [["pass", '"$(nproc)"', true], ["not-judged", 1, false]]' run/result.json
    suite "nodes: all" "command: 'true', resources: {cpus: 1}"
    runs 0
}

@test "each node of a team is held to what it was promised" {
    need_two_cpus
    nodes '[{name: "a", cpus: 1}, {name: "b", env: {SLURM_CPUS_PER_TASK: "1"}}]'
    suite "nodes: all" "command: 'true', span: 2"
    runs 3
    holds '[.cases[0].attempts[] | [.node, .outcome]] == [["a", "ok"], ["b", "unstarted"]]' run/result.json
}

@test "a feature that names a GPU keeps a node without GRES from being accepted on its CPUs" {
    for feature in gpu h100 rack1,a100-80gb gpu=mi300x dgx-h100 hasgpu; do
        nodes '[{name: "a", features: "'$feature'"}]'
        exits 1 seatrial check acceptance -e slurm --only matmul
        says "Slurm has no GRES gpu there"
        run seatrial run acceptance -e slurm --only matmul --dry-run --json
        holds '.cases | length == 1 and all(.params.device != "cpu" and (.error | test("no GRES gpu")))'
    done
    nodes '[{name: "a", features: "nogpu,amd,avx512"}]'
    exits 0 seatrial run acceptance -e slurm --only matmul --dry-run --json
    holds '.cases[0].params.device == "cpu"'
}

@test "GPUs of which Slurm shows no sign are found from inside the job" {
    nvidia_machine with-gpus 8
    nodes '[{name: "a"}, {name: "b", env: {SEATRIAL_SYSROOT: "'"$PWD"'/with-gpus"}}]'
    suite "nodes: all" "command: 'true', each_gpu: auto"
    runs 3
    says "it ran on the CPU, though its node has 8 GPUs that the engine does not show" "--sweep device=cpu"
    holds '[.cases[].verdict] == ["pass", "not-judged"]' run/result.json
    runs 0 --sweep device=cpu
}

@test "a node with fewer GPUs than its GRES is not judged" {
    nvidia_machine four 4
    nvidia_machine three 3
    nodes '[{name: "a", tree: "four"}, {name: "b", tree: "three"}] | map(.gres = "gpu:h100:4" | .env.SEATRIAL_SYSROOT = "'"$PWD"'/\(.tree)")'
    for ask in "each_gpu: together" "resources: {gpus: all}"; do
        suite "nodes: all, telemetry: false" "command: 'true', $ask"
        runs 3
        holds '[.cases[].verdict] == ["pass", "not-judged"]' run/result.json
    done
    says "it got 3 of the 4 GPUs that it asked for"
}

@test "a node that has none of the GPUs of its GRES does not pass" {
    amd_machine amd
    nodes '[{name: "a", gres: "gpu:1"}]'
    suite "fleet: true, telemetry: false" "command: 'true', resources: {gpus: 1}"
    runs 3
    says "nothing but CUDA_VISIBLE_DEVICES shows that its machine has a GPU"
    suite "telemetry: false" "command: 'true', resources: {gpus: 1}"
    SEATRIAL_SYSROOT=$PWD/amd runs 3
    says "it got 0 of the 1 GPU" "set resources.gpu_vendor"
    nodes '[{name: "a", gres: "gpu:1", unnamed: true}]'
    runs 3
    says "it got 0 of the 1 GPU"
}

@test "no GPU is put back where Slurm has left the variable empty" {
    nvidia_machine tree 2
    nodes '[{name: "a", gres: "gpu:2", env: {CUDA_VISIBLE_DEVICES: ""}}]'
    suite "telemetry: false" "command: 'echo \"[\$CUDA_VISIBLE_DEVICES]\"', resources: {gpus: 1}"
    runs 3
    says "it got 0 of the 1 GPU that it asked for"
    [[ $(cat run/attempts/w/1/output.log) == "[]" ]]
}
