#!/usr/bin/env bats
# What a first suite, or a user of hyperfine, tends to run into.
# shellcheck disable=SC2016 # single-quoted text is for the workloads' shell
load helpers

# workload KEYS [TOP]
workload() { printf '%s\n' "repeat: 1" "${2:-}" "workloads: {w: {$1}}" >suite.yaml; }

@test "prepare runs where the command does, with its values, and none of its cost or output counts" {
    workload "command: 'cat made', matrix: {n: ['7 ; x']}, metrics: {v: {match: '([0-9]+)'}},
        prepare: 'echo {{n}} >made; echo 99; dd if=/dev/zero of=/dev/null bs=200M count=1; sleep 60 & echo \$! >pid'"
    exits 0 seatrial run suite.yaml -o out --json
    holds '.cases[0].metrics | .v.samples == [7] and .max_rss.samples[0] < 1e8'
    grep -x 99 out/attempts/*/1/results/prepare.log
    [[ ! -e /proc/$(cat out/attempts/*/1/results/pid) ]]
    workload "command: 'true', prepare: 'echo 99', metrics: {v: {match: '([0-9]+)'}}"
    exits 1 seatrial run suite.yaml
}

@test "a prepare that fails or hangs is a fault of the set-up" {
    exits 3 seatrial run -c 'touch ran' --prepare 'exit 7'
    says 'its `prepare` ended with exit code 7' prepare.log
    exits 3 seatrial run -c 'touch ran' --prepare 'sleep 60' --timeout 100ms
    says 'its `prepare` had not ended after 0.1 s'
    [[ ! -e ran ]]
}

@test "a gate's unit is converted, and gives the hash of the plain number" {
    workload "command: 'true', metrics: {wall_time: {max: 9ms}, cpu_time: {max: 1m}, max_rss: {max: 1.5 GiB}}"
    with_units=$(seatrial validate suite.yaml)
    workload "command: 'true', metrics: {wall_time: {max: 0.009}, cpu_time: {max: 60}, max_rss: {max: 1610612736}}"
    [[ $(seatrial validate suite.yaml) == "$with_units" ]]
    workload "command: 'true', metrics: {wall_time: {max: 1GB}, v: {match: '(.)', min: 1ms}, cpu_time: {min: 1s, max: 5ms}}"
    exits 2 seatrial validate suite.yaml
    says "the gate of wall_time is in GB, and its values are in s" "its values have no unit" "min (1 s) is above max (0.005 s)"
}

@test "a unit that only the workload knows is met when it has reported" {
    workload "builtin: memory, args: [--size, 1Mi, --duration, 1ms], metrics: {triad: {min: 1PB/s}}"
    exits 1 seatrial run suite.yaml -o out
    says "below its min of 1000000"
    exits 0 seatrial report out --min w.triad=1kbit/s
    exits 3 seatrial report out --min w.triad=1ms
    says "the gate of triad is in s, and its values are in GB/s"
}

@test "a file beside the suite is missed with the cause and the fix" {
    echo 'echo fine' >bench.sh
    for command in "'sh bench.sh'" "[sh, ./bench.sh]" "'cat <bench.sh'"; do
        workload "command: $command"
        exits 3 seatrial run suite.yaml
        says "it did not find bench.sh where it ran" 'add `workdir: .`' "{{suite_dir}}/bench.sh"
        exits 0 seatrial validate suite.yaml
        says "'w' will not find bench.sh"
    done
    touch module.py && workload "command: python3 -m module"
    exits 3 seatrial run suite.yaml
    says "it did not find module.py"
    workload "command: 'echo x > bench.sh; echo bench.sh is wrong; exit 1'"
    exits 1 seatrial run suite.yaml
    workload "command: 'sh bench.sh', workdir: ."
    exits 0 seatrial run suite.yaml
}

@test "keys that the engine ignores are reported, before the run and in its result" {
    workload "command: 'true', image: x, pod: {privileged: true}" "engine: {setup: [x.yaml], linger: 1h, partition: p}"
    exits 0 seatrial run suite.yaml --namespace n -o out
    says "suite.yaml:2:10: the native engine ignores engine.setup, engine.partition, image, pod, --namespace"
    holds 'any(.warnings[]; startswith("the native engine ignores engine.setup"))' out/result.json
    sed -i 's/engine: {/&type: kubernetes, /' suite.yaml
    exits 0 seatrial validate suite.yaml
    says "the kubernetes engine ignores engine.partition hint"
    exits 0 seatrial validate acceptance
    never_says ignores
}

@test "an output's name that promises another format is refused" {
    exits 0 seatrial run --runs 2 -o out -- true
    says "how well each figure repeated in this run"
    for name in x.pdf x.PNG x.xlsx; do
        exits 2 seatrial report out -o $name
        says "no format has a name like '$name'"
        [[ ! -e $name ]]
    done
    seatrial report out -o X.HTML && grep -q '<html' X.HTML
    seatrial report out -o x.log && grep -q '^verdict' x.log
    seatrial report out -f json -o x.pdf && holds '.verdict == "pass"' x.pdf
}

@test "no message names an option without a command that has it" {
    exits 0 "$ROOT/tests/cli/hints.py" seatrial "$ROOT/src"
    [[ -z $output ]]
    mkdir -p sample/engine sample/cli
    echo 'f("choose another engine " "with -e"); g("or use `seatrial check --plain-http`");' >sample/engine/x.c
    echo 'f("ask for it with --plain-http"); g("look inside with --deep");' >sample/cli/check.c
    exits 0 "$ROOT/tests/cli/hints.py" seatrial sample
    says "x.c:1: -e without its command" "x.c:1: check has no --plain-http" "check.c:1: --plain-http without"
    never_says "--deep"
}

@test "a file that starts with the mark of UTF-EBCDIC is refused like any that is not text" {
    printf '\xDD\x73\x66\x73name: x\n' >suite.yaml
    exits 2 seatrial validate suite.yaml
}
