#!/usr/bin/env bats
# Sweeps, and the native engine's limits.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers
load redis-quota

# table KEY VALUE:RATE,RATE...: a suite whose runs at each VALUE of KEY print those rates in turn.
# METRIC may hold the metric's other keys.
table() {
    local row values=()
    for row in "${@:2}"; do
        values+=("${row%%:*}")
        tr , '\n' <<<"${row#*:}" >"rates-${row%%:*}"
    done
    cat >suite.yaml <<END
repeat: 3
telemetry: false
workloads:
  w:
    command: 'cd {{suite_dir}}; echo rate \$(head -n 1 rates-{{$1}}); sed -i 1d rates-{{$1}}'
    matrix: {$1: [$(IFS=, && echo "${values[*]}")]}
    metrics: {rate: {match: 'rate (\\S+)', ${METRIC:-}}}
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

@test "a point that may be enough is mentioned, and the one that is sure to be is recommended" {
    need_cgroups
    table cpus 250m:40,45,50 500m:92,94,96 1:100,100,100
    exits 0 seatrial run suite.yaml
    says "sure to be within 5% of the best is cpus=1. These runs cannot tell whether cpus=500m would do." "resources: cpus: 1"
}

@test "noise, or one run of each, gives no recommendation" {
    need_cgroups
    table cpus 250m:20,21,22 500m:85,101,120 1:90,100,110
    exits 0 seatrial run suite.yaml -o out
    says "No allocation is recommended, since these runs cannot tell: the noise hides any difference between cpus=500m and cpus=1."
    never_says resources:
    conforms result out/result.json
    holds '.sweeps[0] | [.obstacle, .recommended, .proven, .resources, .points[].contender] == ["noise", null, null, null, false, true, true]' out/result.json
    table cpus 500m:100 1:100
    exits 0 seatrial run suite.yaml --runs 1
    says "cpus=500m has too few runs"
}

@test "a larger point that failed or is unfinished may have been the best" {
    need_cgroups
    table cpus 250m:25,25,25 500m:50,50,50 1:100,none,100
    exits 1 seatrial run suite.yaml
    says "No allocation is recommended" "cpus=1 failed, and may be the best"

    table cpus 250m:50,50,50 500m:50,50,50 1:none
    exits 1 seatrial run suite.yaml
    says "the best is cpus=250m. That leaves out 1 point that did not pass."

    table cpus 250m:50,50,50 500m:50,50,50 1:100,100,100
    exits 0 seatrial run suite.yaml -o out
    head -n -3 out/journal.jsonl >journal && mv journal out/journal.jsonl
    exits 0 seatrial report out -f text
    says "cpus=1 was not judged, and may be the best"
}

# sensed FIGURES: reports on ./quiet, as if each attempt's telemetry had had those figures.
sensed() {
    rm -rf out && cp -R quiet out
    jq -c "(.attempts[]?.notes.telemetry) = {seconds: 0.5, cpus: 0.25, machine_cpus: 0.3, machine_cpus_total: 8} + {$1}" \
        quiet/journal.jsonl >out/journal.jsonl
    exits 0 seatrial report out -f text
}

@test "a sweep that was starved recommends nothing, but load with room to spare does no harm" {
    need_cgroups
    table cpus 250m:25,25,25 1:25,25,25
    exits 0 seatrial run suite.yaml -o quiet
    while IFS='|' read -r figures answer; do
        sensed "$figures"
        says "$answer"
    done <<'END'
machine_cpus: 8|cannot tell: while cpus=250m ran, other processes kept 7.8 CPUs busy
machine_cpus: 1, pressure_cpu: 0.9|other processes kept 0.75 CPUs busy
steal: 0.4|the hypervisor took 40% of the CPU time
seconds: 2, pressure_memory: 0.5|cannot tell: while cpus=250m ran, tasks waited for memory
machine_cpus: 4|the best is cpus=250m
machine_cpus: 4, pressure_cpu: 0.7, throttled: 0.35|the best is cpus=250m
machine_cpus: 8, cpus: 0.002|the best is cpus=250m
END
    sensed 'machine_cpus: 8'
    exits 0 seatrial report out -f json
    holds '.verdict == "pass" and (.sweeps[0] | .obstacle == "disturbed" and .resources == null and .points[1].disturbance != null)'
}

@test "a run that ends within one period of its quota gives no recommendation" {
    need_cgroups
    exits 0 seatrial run --runs 2 -o out --sweep cpus=250m,1 -- true
    jq -c '.attempts[]? |= (.metrics += {wall_time: 0.02, cpu_time: 0.02} | del(.notes.telemetry))' out/journal.jsonl >journal
    mv journal out/journal.jsonl
    exits 0 seatrial report out -f text
    says "cpus=250m ended before its quota could slow it"
}

@test "there is no winner among points that the runs cannot tell apart" {
    table cmd a:100,104,98 b:103,99,102 c:50,51,52
    exits 0 seatrial run suite.yaml -o out
    says "There is no winner, since these runs cannot tell: the noise hides any difference between cmd=a and cmd=b."
    holds '.sweeps[0] | .best == null and .obstacle == "noise"' out/result.json
    exits 1 grep '>best<' out/report.html
    table cmd a:7,7,7 b:7,7,7
    exits 0 seatrial run suite.yaml
    says "There is no winner"
    table cmd a:1,14 b:500,501
    exits 0 seatrial run suite.yaml --runs 2
    says "a 7.500 too few runs" "cmd=a has too few runs"
    METRIC='better: lower' table cmd a:0,0,0 b:3,3,3
    exits 0 seatrial run suite.yaml
    says "cmd=a has no figure above 0 to rank it by"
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
    exits 0 seatrial run suite.yaml
    says "score 2.000 (no interval from one run), over the whole matrix"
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
    holds '.sweeps[0] | .obstacle == "missing_point" and .recommended == null'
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

# A server whose answer is its own SIZE, and a client that reports that as its latency.
served() {
    cat >suite.yaml <<'END'
repeat: 2
workloads:
  load: {beside: [db.1], command: 'sleep 0.2; cat {{suite_dir}}/answer', metrics: {p99: {match: '(.+)', better: lower}}}
  db.1:
    support: true
    command: 'echo $((10 / {{threads}})) >{{suite_dir}}/answer; echo up; sleep 60'
    ready: up
END
}

@test "a server's resources are swept by its name, and the sizes that miss the gate are no failure" {
    need_cgroups
    (($(nproc) > 1)) || skip "needs two CPUs"
    served
    exits 0 seatrial run suite.yaml --sweep db.1.cpus=2,1 --max load.p99=5 -o out
    says "load db.1.cpus=1: missed" "meet the gates is db.1.cpus=2." "# for db.1 resources: cpus: 2"
    conforms result out/result.json
    holds '.sweeps[0] | .server == "db.1" and .resources == {cpus: "2"} and .points[1].server.enough' out/result.json
    holds '.cases[1] | .excused and .verdict == "fail" and [.attempts[].notes.granted.cpus][1] == 1' out/result.json
    for format in markdown html; do
        exits 0 seatrial report out -f "$format"
        says "shown to meet the gates is db.1.cpus=2" "CPUs used"
    done
}

@test "a server that loses a worker for lack of memory is too small, though it lives on" {
    need_cgroups
    served
    sed -i "s|'echo .*answer;|'echo 1 >{{suite_dir}}/answer; head -c 30000000 /dev/zero \\| tail >/dev/null;|" suite.yaml
    exits 0 seatrial run suite.yaml --sweep db.1.memory=16Mi,256Mi --max load.p99=5 --runs 1
    says "out of memory, with a limit of 16 MiB" "meet the gates is db.1.memory=256Mi. That rests on a single run."
}

@test "a sweep that could be taken for the server's is refused, or says whose it is" {
    served
    exits 2 seatrial run suite.yaml --sweep cpus=1,2
    says "could be that of the server 'db.1' or of its client 'load'" "--sweep db.1.cpus=..."
    exits 2 seatrial run suite.yaml --sweep db.cpus=1,2 --sweep db.1.copies=1,2 --sweep db.1.size=1,2
    says "this run has no workload 'db'" "runs as one copy" "'db.1' does not use {{size}}"
    exits 0 seatrial run suite.yaml --sweep load.cpus=1,2 --dry-run
    need_cgroups
    sed -i 's/sleep 0.2; cat {{suite_dir}}.answer/echo 1/; /ready:/d; s/^repeat: 2/&\ntelemetry: false/' suite.yaml
    exits 0 seatrial run suite.yaml --sweep cpus=500m,1
    says "That is what load itself needs, and says nothing of db.1" "# for load"
}

@test "two settings of a server are compared with --against" {
    served
    sed -i 's/{{threads}}/{{speed}}/; s/sleep 0.2; //' suite.yaml
    exits 0 seatrial run suite.yaml --sweep db.1.speed=1,2 --against db.1.speed=1 -o out
    holds '[.cases[].metrics.p99.value] == [10, 5] and (.sweeps | length) == 0' out/result.json
    exits 0 seatrial report out
    exits 1 seatrial run suite.yaml --sweep db.1.speed=1,2 --against db.1.speed=2 --fail-on-regression 3% --runs 2
}

@test "a server's matrix needs a client, and only one server of a client is sized" {
    echo '{workloads: {c: {command: [c], beside: [a, b]}, a: &s {command: [s], support: true, matrix: {cpus: [1, 2]}},
        b: *s, idle: *s}}' >suite.yaml
    exits 2 seatrial validate suite.yaml
    says "the resources of both 'a' and 'b' vary" "no workload has 'idle' beside it"
}

@test "the redis example sizes a real redis" {
    need_cgroups
    sizes_redis
}
