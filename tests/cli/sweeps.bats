#!/usr/bin/env bats
# Sweeps, and the native engine's limits.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

# Where this user may make no cgroup, seatrial has to say so.
need_cgroups() {
    run seatrial run --runs 1 -o probe --sweep cpus=1 --sweep memory=64Mi -- true
    ((status != 0)) || return 0
    [[ $status == 3 ]]
    says "cannot limit"
    skip "no cgroup can be made here"
}

# table KEY VALUE:RATE,RATE...: a suite whose runs at each VALUE of KEY print those rates in turn.
table() {
    local row values=()
    for row in "${@:2}"; do
        values+=("${row%%:*}")
        tr , '\n' <<<"${row#*:}" >"rates-${row%%:*}"
    done
    cat >suite.yaml <<END
repeat: 3
workloads:
  w:
    command: 'cd {{suite_dir}}; echo rate \$(head -n 1 rates-{{$1}}); sed -i 1d rates-{{$1}}'
    matrix: {$1: [$(IFS=, && echo "${values[*]}")]}
    metrics: {rate: {match: 'rate (\\S+)'}}
END
}

@test "the answer is the smallest allocation within the tolerance, as a block to paste" {
    need_cgroups
    table cpus 1:100,100,100 250m:25,25,25 500m:96,96,96
    exits 0 seatrial run suite.yaml -o out
    says "within 5% of the best is cpus=500m" "resources: cpus: 500m"
    conforms result out/result.json
    holds '.sweeps[0] | .resources == {cpus: "500m"} and .best.params.cpus == "1" and .proven == .recommended' out/result.json
    holds '[.sweeps[0].points[] | .speedup.value, .efficiency | . * 100 | round] == [100, 100, 384, 192, 400, 100]' out/result.json

    table cpus 1:100,100,100 250m:25,25,25 500m:96,96,96
    exits 0 seatrial run suite.yaml --tolerance 2%
    says "within 2% of the best is cpus=1. It is the largest that was tried"
}

@test "a wide interval excuses a point that is near, with a caveat, and not one that is far" {
    need_cgroups
    table cpus 250m:40,70,130 500m:88,93,99 1:100,100,100
    exits 0 seatrial run suite.yaml
    says "the best is cpus=500m" "more runs would settle that, and cpus=1 is sure to do"
}

@test "a sweep over anything else names the best, and recommends no resources" {
    table level a:5,5,5 b:9,9,9 c:7,7,7
    exits 0 seatrial run suite.yaml -o out
    says "The best is level=b."
    holds '.sweeps[0] | .axes == ["level"] and .resources == null' out/result.json
}

@test "a sweep has no score, but a suite's own matrix and a single setting do" {
    scored() { echo "{repeat: 1, workloads: {w: {command: 'echo {{threads}} rate {{n}}', matrix: {$1}, metrics: {rate: {match: 'rate (.*)', reference: 2}}}}}" >suite.yaml; }
    scored 'n: [2, 8]'
    exits 0 seatrial run suite.yaml --json
    holds '.score.value == 2'
    exits 0 seatrial run suite.yaml --json --sweep n=8
    holds '.score.value == 4'
    exits 0 seatrial run suite.yaml --sweep n=2,32 -o out
    says "score none, since a sweep's points are alternatives"
    exits 0 seatrial report out -f json
    holds '.score == null and .score_per_watt == null'
    for key in copies threads; do
        scored "n: [2], $key: [1, 2]"
        exits 0 seatrial run suite.yaml --json
        holds '.score == null and .verdict == "pass"'
    done
}

@test "copies are reported singly and in sum" {
    printf 'repeat: 1\nworkloads: {w: {command: "echo rate 1{{copy}}", metrics: {rate: {match: "rate (.*)"}}}}' >suite.yaml
    exits 0 seatrial run suite.yaml --sweep copies=1,3 -o out
    says "rate 33.00 copy 0 10.00 copy 1 11.00 copy 2 12.00"
    holds '[.sweeps[0].points[].throughput.value] == [10, 33] and [.cases[1].metrics.rate.copies[].value] == [10, 11, 12]' out/result.json
}

@test "a quota throttles the workload, beneath our own cgroup, and sets its threads" {
    need_cgroups
    exits 0 seatrial run --runs 1 --json -o out --sweep cpus=100m -- \
        sh -c 'echo threads {{threads}}; cat /proc/self/cgroup; timeout 1.5 sh -c "while :; do :; done"; true'
    holds '.cases[0] | .metrics.cpu_time.value < 0.3 * .metrics.wall_time.value and .attempts[0].notes.telemetry.throttled > 0'
    grep -q 'threads 1$' out/attempts/sh*/1/output.log
    group=$(grep -m 1 /seatrial-run- out/attempts/sh*/1/output.log)
    [[ $group == *.scope/* ]] || grep -qxE "${group%/seatrial-run-*}/?" /proc/self/cgroup
    [[ -z $(find /sys/fs/cgroup -name "${group##*/}" 2>/dev/null) ]]
}

@test "a point that runs out of memory, or cannot be had, is that point's outcome" {
    need_cgroups
    exits 1 seatrial run --runs 1 -o out --sweep memory=16Mi,256Mi -- dd if=/dev/zero of=/dev/null bs=64M count=1
    says "the best is memory=256Mi"
    holds '[.sweeps[0].points[].outcome] == ["oom", "ok"]' out/result.json
    exits 3 seatrial run --runs 1 --json --sweep cpus=1,4000 -- true
    holds '[.cases[].verdict] == ["pass", "not-judged"] and (.cases[1].reason | test("asks for 4000 CPUs"))'
}

@test "a killed runner leaves no cgroup" {
    need_cgroups
    seatrial run --sweep cpus=500m -- sh -c 'touch begun; sleep 100' 3>&- &
    runner=$!
    eventually test -e begun
    groups() { find /sys/fs/cgroup -name "seatrial-run-$runner-[0-9a-f]*" 2>/dev/null; }
    [[ $(groups) ]]
    kill -KILL $runner
    none() { [[ -z $(groups) ]]; }
    eventually none
}

@test "--min and --max set gates" {
    exits 1 seatrial run --runs 1 --min true.wall_time=100 -- true
    exits 0 seatrial run --runs 1 --max true.wall_time=100 --json -- true
    holds '.cases[0].metrics.wall_time.gate == {min: null, max: 100, verdict: "pass"}'
    exits 2 seatrial run --min wall_time=1 --max true.wall_time=soon -- true
    says "--min: expected WORKLOAD.METRIC=VALUE" "--max" "soon"
}
