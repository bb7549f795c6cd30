#!/usr/bin/env bats
# Comparisons within one run. The figures are printed and not timed, so that no test depends on the machine's speed.
# shellcheck disable=SC2016 # single-quoted text is for the workloads' shell
load helpers

# suite TOP A B: two workloads that print those figures, of which lower is better.
suite() {
    local metrics="metrics: {t: {match: '(-?[0-9.]+)', better: lower, unit: ms}}"
    printf '%s\n' "$1" "workloads:" "  a: {command: '$2', workdir: ., $metrics}" "  b: {command: '$3', workdir: ., $metrics}" >suite.yaml
}

@test "commands take turns, each after its own prepare, and are named after their programs" {
    exits 0 seatrial run -c 'echo a >>order' -c 'X=1 echo b >>order' --prepare 'echo 1 >>order' --prepare 'echo 2 >>order' \
        --warmup 1 --runs 4 -o out
    [[ $(tr -d '\n' <order) == 1a2b1a2b2b1a1a2b2b1a ]]
    says "echo-2: X=1 echo b >>order" "starting them is much of their time"
    holds '.comparisons | length == 1 and .[0].rounds == 4 and .[0].metric == "wall_time" and .[0].gate == null' out/result.json
    conforms result out/result.json
}

@test "a regression fails in every format, and one within the gate passes" {
    suite "against: {workload: a}" "echo 100" "echo 104"
    exits 1 seatrial run suite.yaml --fail-on-regression 3% -o out
    says "t is 4% worse than that of a, and 3% is allowed" "b a t 1.040 1.040 to 1.040 REGRESSION"
    holds '.comparisons[0] | .rounds == 10 and .change == "worse" and .gate.verdict == "fail"' out/result.json
    for format in html markdown junit; do
        exits 0 seatrial report out -f $format
        says "4% worse than that of a"
    done
    exits 0 seatrial report out -f ndjson
    holds 'select(.kind == "comparison") | .base == "a" and .ratio == 1.04 and .verdict == "fail"'
    exits 0 seatrial report out -f prometheus
    [[ $output == *'seatrial_ratio{'*'metric="t"} 1.04'* ]]
    exits 0 seatrial run suite.yaml --fail-on-regression 4% --runs 2
    says "t of b is no more than 4% worse than the base's"
    never_says "which no gate holds"
}

@test "--against names the base among a sweep's values" {
    echo "workloads: {w: {command: 'echo {{n}}', metrics: {rate: {match: '([0-9]+)'}}}}" >suite.yaml
    exits 1 seatrial run suite.yaml --sweep n=90,100,120 --against n=100 --fail-on-regression 5% --runs 2 --json
    holds '[.comparisons[] | [.case, .base, .ratio.value, .change, .gate.verdict]] == [[0, 1, 0.9, "worse", "fail"], [2, 1, 1.2, "better", "pass"]]'
    holds '.sweeps == []'
}

@test "noise, one run, a rise from 0 and unlike units never pass" {
    suite "against: {workload: a}" "echo 100" 'echo >>n; echo $((80 + $(wc -l <n) % 2 * 40))'
    exits 4 seatrial run suite.yaml --fail-on-regression 3% --runs 4
    says "may be up to" UNDECIDED
    exits 4 seatrial run suite.yaml --fail-on-regression 50% --runs 1
    says "too few runs" "seatrial resume DIR --runs 5"
    suite "against: {workload: a}" "echo 0" "echo 1"
    exits 1 seatrial run suite.yaml --fail-on-regression 3% --runs 2 -o zero
    says "worse than the 0 of a"
    conforms result zero/result.json
    sed -i '$s/unit: ms/unit: s/' suite.yaml
    exits 3 seatrial run suite.yaml --runs 2
    says "its unit is not the base's"
}

@test "a limit on memory leaves the time in the comparison" {
    exits 0 seatrial run -c true -c : --max true.max_rss=1GiB --runs 2 --json
    holds '[.comparisons[].metric] | sort == ["max_rss", "wall_time"]'
}

@test "a command that fails drops out, and one that cannot start holds the rest until a resume" {
    exits 1 seatrial run -c true -c false -c : --precision 100% --json
    holds '[.cases[].verdict] == ["pass", "fail", "pass"] and [.comparisons[].case] == [2]'
    exits 3 seatrial run -c true -c ./later --runs 3 -o out
    says "it takes turns with later, which cannot be run"
    printf '#!/bin/sh\n' >later && chmod +x later
    exits 0 seatrial resume out --json
    holds '.comparisons[0].rounds == 3'
}

@test "a comparison that could compare nothing is refused" {
    refused() { exits 2 seatrial run "${@:2}" && says "$1"; }
    refused "there is no base from which to regress" -c true --fail-on-regression 3%
    refused "command 2 is empty" -c true -c ' '
    refused "-c takes the place of a suite" -c gzip big.log
    refused "no matrix has the key 'level'" -c true --against level=1
    refused "'3' is not one of the values" -c 'echo {{n}}' --sweep n=1,2 --against n=3
    refused "has only one value" -c 'echo {{n}}' --sweep n=1 --against n=1
    refused "the native engine runs no image" -c true --sweep image=a,b --against image=a
    refused "expected KEY=VALUE" -c true --against n
    refused "it cannot go with --runs" -c true --runs 3 --precision 1%
    refused "it is given 2 times, for 3 workloads" -c true -c true -c true --prepare a --prepare b
    suite "order: sequence" true true
    refused "must take turns" suite.yaml --against workload=a
    suite "" true true
    refused "'a' is not a workload that this run measures" suite.yaml --against workload=a --only b
    [[ ! -e seatrial-runs ]]
}

@test "long values that differ only near their end, or in their middle, can be told apart in the table" {
    local start=registry.example.org/a-team-with-a-long-name/a-project-with-a-long-name/server
    echo "workloads: {w: {command: 'echo 100 # {{build}}', metrics: {rate: {match: '^([0-9]+)'}}}}" >suite.yaml
    exits 0 seatrial run suite.yaml --runs 2 --sweep "build=$start:v1,$start:v2,$start:v3" --against "build=$start:v1"
    grep -E '^  buil.*server:v2 +reg.*server:v1 +rate' <<<"$output"
    grep -E '^  buil.*server:v3 +reg.*server:v1 +rate' <<<"$output"
    says "server:v2: pass" "server:v3: pass"
    exits 0 seatrial run suite.yaml --runs 2 --sweep "build=old,$start/red/$start,$start/blue/$start" --against build=old
    grep -E '^  buil.*/red.* old +rate' <<<"$output"
    grep -E '^  buil.*/blu.* old +rate' <<<"$output"
}
