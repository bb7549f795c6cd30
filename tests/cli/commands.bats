#!/usr/bin/env bats
# A command's failure, or its figure, is not lost on the way to the verdict.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

@test "the README's example fails when gzip does, or when it writes nothing" {
    mkdir bin
    for status in 1 0; do
        printf '#!/bin/sh\nexit %s\n' $status >bin/gzip
        chmod +x bin/gzip
        PATH=$PWD/bin:$PATH exits 1 seatrial run "$ROOT/examples/compress.yaml" --runs 1 --json
        holds 'all(.cases[]; .verdict == "fail")'
    done
    exits 0 seatrial run "$ROOT/examples/compress.yaml" --runs 1 --sweep level=1
}

@test "no example and no built-in suite hides a failure in a pipe" {
    for suite in "$ROOT"/examples/*.yaml "$ROOT"/suites/*.yaml*; do
        [[ $suite != *.in ]] || suite=$(basename "$suite" .yaml.in)
        exits 0 seatrial validate "$suite"
        never_says "a pipe hides"
    done
}

@test "a pipe that hides a failure is warned of before the run and in its reports" {
    printf 'repeat: 1\nworkloads:\n  w: {command: "false | tee out.txt"}\n  endless: {command: yes | head -n 1}\n' >suite.yaml
    exits 0 seatrial run suite.yaml -o out --json
    says "suite.yaml:3:7: a pipe hides failures: if 'false' fails" pipefail
    holds '[.warnings[] | select(contains("pipe"))] | length == 1 and (.[0] | startswith("w: a pipe hides failures"))'
    exits 0 seatrial report out
    says "w: a pipe hides failures"
    exits 1 seatrial run -- bash -o pipefail -c 'false | cat'
    never_says "a pipe hides"
}

@test "a pipe is told from the shell's other bars, wherever it stands" {
    python3 - >suite.yaml <<'END'
import json
hiding = ['a0 2>&1 | tee log', 'echo "$(seq 9 | a1 -9 | wc -c) bytes"', 'X=1 timeout 5 a2 \\\n  -v |\n cat',
          'echo `a3 | cat`', "taskset 1 sh -ec 'a4 | cat'", ["/bin/bash", "-c", "a5 |& cat"],
          'case x in p|q) a6 | cat ;; esac', 'cat <<E\nx | y\nE\nif a7 | cat; then :; fi']
sound = ['yes | head -n 5 | wc -l', 'a || b', 'echo "a | b" \'c | d\' e\\|f # g | h', 'head -c 9 /dev/zero | b',
         'case x in p | q|r) b ;; esac', 'b $((1 | 2)) ${x%|*} >| file', 'set -o pipefail; a | b', ["grep", "-c", "a|b"],
         "python3 - <<'E'\nprint(a | b)\nE", '"$(' * 99, 'a <']
print(json.dumps({"workloads": {f"w{i}": {"command": c} for i, c in enumerate(hiding + ['(a; b) | cat'] + sound)}}))
END
    exits 0 seatrial validate suite.yaml
    # shellcheck disable=SC2154 # bats sets stderr
    [[ $(sed -n 's/.*hides failures: if \(.*\) fails.*/\1/p' <<<"$stderr" | xargs) == "a0 a1 a2 a3 a4 a5 a6 a7 a group of commands" ]]
}

@test "a pattern that takes part of a number fails, and the last figure counts on a line of any length" {
    cat >suite.yaml <<'END'
repeat: 1
workloads:
  comma: {command: 'echo 1,234 fps', metrics: {fps: {match: '([0-9.]+) fps'}}}
  exponent: {command: 'echo rate 1.2e-03', metrics: {rate: {match: 'rate ([0-9.]+)', min: 1}}}
  long: {command: 'echo rate 100; head -c 2000000 /dev/zero; echo rate 5', metrics: {rate: {match: 'rate (\d+)', min: 50}}}
END
    exits 1 seatrial run suite.yaml --json
    holds 'all(.cases[]; .verdict == "fail") and .cases[2].metrics.rate.value == 5'
    says "took only part of a number: '234' of '1,234'" "'1.2' of '1.2e-03'"
}
