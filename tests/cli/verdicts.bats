#!/usr/bin/env bats
# What a verdict is made of: claims, gates, whose fault a failure is, and what the reports say is covered.
# shellcheck disable=SC2016,SC2030,SC2031 # single-quoted text is for others, and each test has its own variables
load helpers
load devices
load gpu-machine

LOGS=$ROOT/tests/fixtures/readers

# suite TOP WORKLOAD [MORE-WORKLOADS]
suite() { echo "{$1, workloads: {w: {$2}${3:+, $3}}}" >suite.yaml; }
runs() { rm -rf run turn && exits "$1" seatrial run suite.yaml -o run "${@:2}"; }

# prints LINE...: a workload that prints the next of those in each run, and exits with 1 after one with "!".
prints() {
    printf '%s\n' "$@" >lines
    echo 'echo >>turn; line=$(sed -n "$(wc -l <turn)p" lines); echo "$line"; [ "${line%!}" = "$line" ]' >next
    NEXT="command: [sh, next], workdir: ."
}

# claims STATE TEXT: the run has such a claim.
claims() { holds 'any(.claims[]; .state == "'"$1"'" and (.text | contains("'"$2"'")))' run/result.json; }

@test "every report says what the verdict covers and what it does not" {
    suite "repeat: 2" "command: 'echo v 5', metrics: {v: {match: 'v (.*)', min: 1}}" "free: {command: 'true'}"
    runs 0
    says "covered ran to its end (2 cases)" "w's v meets min 1, with no run beyond it" "not covered" \
        "the speed of free, which no gate holds" "the kernel log"
    conforms result run/result.json
    claims held "meets min 1"
    claims not-covered "whether the answers of w and free are right"
    for format in html markdown junit; do
        exits 0 seatrial report run -f $format
        says "meets min 1" "the speed of free"
    done
    exits 0 seatrial report run -f prometheus
    says 'seatrial_claims{suite="suite",state="broken"} 0'
    exits 0 seatrial import "$LOGS/osu.log" -o imported
    says "not covered" "the machines that wrote the logs"
    exits 0 seatrial check
    says "covered" "not covered" "whether it computes correctly"
    exits 0 seatrial check --json
    holds '[.claims[].state] | unique == ["held", "not-covered"]'
}

@test "a share is never summed over copies" {
    for metric in "accuracy: {" "accuracy: {unit: top-1," "pass_rate: {" "gpu_util: {" "x: {unit: '%'," "x: {unit: accuracy," \
        "x: {combine: mean," "x: {combine: worst,"; do
        suite "repeat: 1" "command: 'echo got 50', copies: 2, metrics: {$metric match: 'got (.*)', min: 90}}"
        runs 1
        says "is 50.00"
    done
    suite "repeat: 1" "command: 'echo got 50 %', copies: 2, metrics: {x: {match: 'got ([0-9]+)', min: 90}}"
    runs 1
    suite "repeat: 1" "command: 'echo got 50%', copies: 2, metrics: {x: {match: 'got ([0-9]+)', unit: op/s, min: 90}}"
    runs 0
    says "w's x, summed over its copies, meets min 90"
}

@test "each side of a gate looks at the copy that is worst for it" {
    suite "repeat: 1" "command: 'echo lost \$(({{copy}} * 9))', copies: 2, metrics: {lost: {match: 'lost (.*)', unit: '%', max: 1}}"
    runs 1
    suite "repeat: 1" "command: 'echo t \$(({{copy}} * 9))', copies: 2, metrics: {t: {match: 't (.*)', better: lower, min: 1}}"
    runs 1
    suite "repeat: 1" "command: 'echo d \$(({{copy}} * 2 - 1))', copies: 2, metrics: {d: {match: 'd (.*)', max: 0}}"
    runs 1
}

@test "a gate of 0 is on every run, and a pass by the median says how many runs were beyond it" {
    # shellcheck disable=SC2046 # a word for each run
    prints $(for i in {1..20}; do echo $((i % 4 == 0 ? 3 : 0)); done)
    suite "repeat: 20" "$NEXT, metrics: {errors: {match: '(.+)', max: 0}}"
    runs 1
    says "errors is 3.000 at worst, above its max of 0, and 5 of its 20 runs were beyond that"
    suite "repeat: 20" "$NEXT, metrics: {errors: {match: '(.+)', max: 1}}"
    runs 0
    says "gate: max 1, pass; 5 of 20 runs beyond it" "by its median, with 5 of 20 runs beyond it"
    holds '.cases[0].metrics.errors | .runs_beyond_gate == 5 and .gate_on == "median"' run/result.json
    suite "repeat: 20" "$NEXT, metrics: {errors: {match: '(.+)', max: 1, gate: every-run}}"
    runs 1
    suite "repeat: 20" "$NEXT, metrics: {errors: {match: '(.+)', max: 0, gate: median}}"
    runs 0
}

@test "a gate that two unlike runs cannot settle says so, without an absurd interval" {
    prints 1 100
    suite "repeat: 2" "$NEXT, metrics: {v: {match: '(.+)', min: 5}}"
    runs 4
    says "there are too few runs to compare that with its min of 5"
}

@test "errors count in a warm-up, in an attempt that was retried, and in a run that is unfinished" {
    prints 2 0 0
    suite "repeat: {runs: 2, warmup: 1}" "$NEXT, metrics: {errors: {match: '([0-9]+)', max: 0}}"
    runs 1
    sed -i '/"event":"step"/q' run/journal.jsonl
    exits 0 seatrial report run -f json
    holds '.verdict == "fail" and .finished == false'
    prints 0 '2!' 0
    suite "repeat: 2, retries: 1" "$NEXT, metrics: {errors: {match: '([0-9]+)', max: 0}}"
    runs 1
    prints 0 '0!' 0
    runs 0
    claims not-covered "attempts that failed and were retried"
}

@test "a tool's wrong answer is never retried away, with a gate or without" {
    cp "$LOGS/nccl-tests.log" good.log
    awk '!done && $1 ~ /^[0-9]+$/ && $1 > 0 { $NF = 64; done = 1 } 1' good.log >bad.log
    echo 'echo >>turn; if [ "$(wc -l <turn)" = 2 ]; then cat bad.log; else cat good.log; fi' >next
    for metrics in "{wrong: {max: 0}}" "{}"; do
        suite "repeat: 3, retries: 2" "command: [sh, next], workdir: ., reader: nccl-tests, metrics: $metrics"
        runs 1
        says "attempt 2, which no retry can take back" "64 elements are wrong"
        holds '.cases[0].attempts | length == 2' run/result.json
        exits 1 seatrial import good.log bad.log good.log --suite suite.yaml -o "imported${#metrics}"
    done
}

@test "a builtin's wrong answer is never retried away" {
    suite "repeat: 1, retries: 3" "builtin: memory, args: [--device, opencl, --size, 1Mi, --duration, 10ms]"
    exits 1 faulty_opencl drop:triad 0 seatrial run suite.yaml -o run
    says "which no retry can take back"
    holds '.cases[0].attempts | length == 1' run/result.json
}

@test "a fault of the set-up is not judged, shows its last lines, and is tried again by a resume" {
    suite "repeat: 1, retries: 2" "builtin: matmul, args: [--sise, 64]"
    runs 3
    says "its set-up is at fault" "did you mean '--size'"
    holds '.cases[0].attempts | length == 1' run/result.json
    suite "repeat: 1" "builtin: memory, args: [--size, 100Ti]"
    runs 3
    says "too little for three arrays"
    suite "repeat: 1" "builtin: matmul, args: [--blas, /no/such/library.so, --size, 64]"
    runs 3
    says "/no/such/library.so"
    suite "repeat: 1" "command: [/usr/bin/python3, -c, import no_such_module]"
    runs 3
    says no_such_module
    suite "repeat: 1, fleet: true" "command: '{{suite_dir}}/program'"
    runs 3
    says "not found"
    never_says suspect
    printf '#!/bin/sh\n' >program
    chmod +x program
    exits 0 seatrial resume run
}

@test "a GPU that a builtin was given and cannot find is the machine's fault, but a missing driver library is not" {
    need_cuda_kernels
    need_no_real_gpu
    nvidia_machine tree 1
    export SEATRIAL_SYSROOT=$PWD/tree
    suite "repeat: 1, telemetry: false" "builtin: memory, each_gpu: singly, args: [-d, '{{device}}']"
    exits 1 fake_cuda hidden seatrial run suite.yaml -o hidden
    runs 3
    says "its set-up is at fault" libcuda
}

@test "validate checks a builtin's arguments, and asks nothing of this machine" {
    for mistake in "matmul, args: [--sise, 64]|did you mean '--size'" "matmul, args: [-d, cuda, -p, fp46]|unknown precision 'fp46'" \
        "memory, args: [-d, gpu]|'gpu' is not a device" "collective, args: [--op, all_redux]|all_reduce" \
        "risk, args: [--size, huge]|--size cannot be 'huge'" "track, args: [--simd, avx3]|unknown instruction set" \
        "track, args: [--turns, '{{n}}'], matrix: {n: [1, many]}|many" "track, args: [5]|unexpected argument '5'"; do
        suite "repeat: 1" "builtin: ${mistake%|*}"
        exits 2 seatrial validate suite.yaml
        says "suite.yaml:1:" "w: args:" "${mistake#*|}"
    done
    suite "repeat: 1" "builtin: matmul, args: [-d, 'cuda:7', -p, bf16, --size, 32768]" \
        "t: {builtin: track, each_gpu: singly, args: [-d, '{{device}}', --threads, '{{threads}}', --simd, neon, --lattice, /elsewhere]}"
    exits 0 seatrial validate suite.yaml
    exits 0 seatrial validate "$ROOT"/suites/*.yaml
}

@test "a gate that would never be applied is refused, and --only leaves a trace" {
    suite "repeat: 1" "command: 'true', beside: [s]" "bad: {command: 'true'}, s: {command: sleep 60, support: true}"
    runs 2 --only w --min bad.v=500
    says "'bad' is not measured in this run" "add it to --only"
    runs 2 --max s.wall_time=1
    runs 0 --only w
    says "bad, which --only left out"
    claims not-covered "bad, which --only left out"
    suite "repeat: 1" "command: 'true', beside: [s]" "s: {command: sleep 60, support: true, metrics: {wall_time: {max: 1}}}"
    exits 2 seatrial validate suite.yaml
    says "the gate on wall_time would never be applied"
    suite "repeat: 1" "command: 'true'" "w.x: {command: 'true'}"
    runs 1 --max w.x.wall_time=0
    holds '[.cases[].verdict] == ["pass", "fail"]' run/result.json
}

@test "a check that fails at a resume leaves alone the cases that had passed" {
    export SEATRIAL_SYSROOT=$PWD/tree
    need_no_real_gpu
    amd_machine tree
    suite "repeat: 1, order: sequence, require: {gpus: 1}" "command: 'true'" "later: {command: 'true'}"
    runs 0
    sed -i '/"event":"step"/q' run/journal.jsonl
    rm tree/dev/kfd
    exits 1 seatrial resume run
    holds '[.cases[].verdict] == ["pass", "fail"]' run/result.json
    put tree/dev/kfd ""
    exits 0 seatrial resume run
}

@test "a terminal shows warnings that are alike as one, the most pressing first, and five at most" {
    prints '1!' 1 9 1 9 1 9 1 9
    suite "repeat: 2, retries: 1, order: sequence" "$NEXT, matrix: {copies: [1], n: [1, 2, 3, 4]}, env: {N: '{{n}}'}, metrics: {v: {match: '([0-9]+)'}}"
    runs 0
    says "is noisy" "(and 3 more like it)"
    [[ $(grep -m1 ^warning <<<"$output") == *"failed attempt was retried"* ]]
    holds '[.warnings[] | select(test("is noisy"))] | length == 4' run/result.json
    jq -c 'if .event == "checks" then .findings = [("disk", "load", "quota", "ulimits", "governor", "driver") as $layer
        | {$layer, status: "warn", message: "\($layer): odd", nodes: []}] else . end' run/journal.jsonl >journal
    mv journal run/journal.jsonl
    exits 0 seatrial report run
    [[ $(grep -c ^warning <<<"$output") == 5 ]]
    says "lesser kinds of warning are in report.html"
}

@test "a gate is shown in the unit of its row, and the JSON keeps the metric's own" {
    echo "workloads: {w: {command: echo 0.02, metrics: {t: {match: '(.+)', unit: s, max: 100ms}}}}" >suite.yaml
    exits 0 seatrial run suite.yaml --runs 1 -o met
    says "gate: max 100 ms, pass" "w's t meets max 100 ms"
    exits 0 seatrial report met -f markdown
    says "| max 100 ms |"
    exits 0 seatrial report met -f json
    holds '.cases[0].metrics.t.gate.max == 0.1'
    exits 1 seatrial run suite.yaml --runs 1 --max w.t=7ms
    says "t is 20.00 ms, above its max of 7 ms"
}
