#!/usr/bin/env bats
# Threads, batch slots, a site's power command, tags, and the score per core and per watt in each format.
# shellcheck disable=SC2016 # single-quoted text is for jq, the workloads and the power commands
load helpers

# scored COMMAND [KEYS]: a suite whose score is 10, if COMMAND succeeds. It runs in the test's directory.
scored() {
    echo "$1" >work
    echo "{repeat: 1, timeout: 1m, ${2:+$2,} workloads: {w: {command: 'sh work && echo rate 20', workdir: .,
           metrics: {rate: {match: 'rate (.*)', reference: 2}}}}}" >suite.yaml
}

# A reading has been taken in when the next begins, so this workload outlasts the first whatever the load.
METERED=': >readings; until [ $(wc -l <readings) -ge 2 ]; do sleep 0.02; done'
OFTEN='telemetry: {power_interval: 100ms}'

need_two_cpus() { (($(nproc) > 1)) || skip "only one CPU"; }

@test "every format has the score per core and per watt, what it was divided by, and the tags" {
    scored "$METERED" "$OFTEN"
    exits 0 seatrial run suite.yaml -o run --threads 1 --tag site=CERN --tag 'rack=<a "b">' \
        --power-command 'echo $SEATRIAL_NODE >>readings; echo 250 W'
    says "per core 10.00, over 1 core (the " "per watt 0.04000, over 250 W (the whole node by the power command)" "site=CERN"
    [[ $(head -n 1 readings) == "$(uname -n)" ]]
    conforms result run/result.json
    holds '[.score_per_core, .cores.value, .score_per_watt, .watts.value, .cases[0].cores.per_core.rate,
            .cases[0].power.per_watt.rate, .tags.site] | map(if type == "number" then . * 1000 | round else . end)
           == [10000, 1000, 40, 250000, 20000, 80, "CERN"]' run/result.json
    for format in html markdown; do
        exits 0 seatrial report run -f $format
        says "Score per core: 10.00, over 1 core" "Score per watt: 0.04000, over 250 W" site=CERN
        never_says '<a "b">'
    done
    exits 0 seatrial report run -f junit
    says 'name="score_per_core" value="10' 'name="watts" value="250' 'name="watts_basis"' 'name="tag_site" value="CERN"'
    exits 0 seatrial report run -f prometheus
    says 'seatrial_score_per_core{suite="suite",basis="the ' 'by the power command"} 0.04' 'tag_rack="<a \"b\">"'
    exits 0 seatrial report run -f csv
    says "sample,value,score,score_per_core,cores,cores_basis,score_per_watt,watts,watts_basis,date,run_id" \
        "by the power command,$(jq -r '.started + "," + .id' run/result.json)"
    seatrial report run -f ndjson --tag site=RAL | jq -s . >documents
    holds '.[0] | .kind == "run" and .cores == 1 and (.score_per_watt * 1000 | round) == 40' documents
    holds 'all(.tag_site == "RAL" and .tag_rack == "<a \"b\">")' documents
}

@test "a power command that fails, hangs or prints nonsense gives no figure, and says why" {
    scored "$METERED" 'telemetry: {power_interval: 100ms, power_timeout: 200ms}'
    exits 0 seatrial run suite.yaml -o hangs --power-command 'echo >>readings; sleep 600 & echo $! >>pids; wait'
    says "w has no watts: the power command did not finish within 200 ms"
    run ! kill -0 "$(head -n 1 pids)"
    scored "$METERED" "$OFTEN"
    for case in 'echo 250; echo no BMC >&2; exit 1|ended with exit code 1: no BMC' "echo n/a|printed 'n/a'"; do
        exits 0 seatrial run suite.yaml --json --power-command "echo >>readings; ${case%|*}"
        holds ".score_per_watt == null and (.watts.reason | contains(\"${case#*|}\"))"
    done
}

@test "the power command is no part of the suite's hash, and the threads are" {
    hash() { seatrial run quick --dry-run --json "$@" | jq -r .hash; }
    [[ $(hash) == "$(hash --power-command 'echo 1')" && $(hash) != "$(hash --threads 1)" ]]
}

@test "ndjson is flat, keeps each field to one type, and gives the same IDs each time" {
    echo '{repeat: 1, workloads: {a.b: {command: "echo {{n}}", matrix: {n: [2, 2.5]}, metrics: {x.y: {match: "(.+)"}}},
           bad: {command: "false"}}}' >suite.yaml
    exits 1 seatrial run suite.yaml -o run
    seatrial report run -o run.ndjson
    seatrial report run -f ndjson | cmp - run.ndjson
    python3 - <<'END'
import json
documents = [json.loads(line, parse_constant=lambda name: 1 / 0) for line in open("run.ndjson")]
assert len({document["id"] for document in documents}) == len(documents)
types = {}
for document in documents:
    assert document["@timestamp"].endswith("Z")
    for name, value in document.items():
        assert "." not in name and value is not None and not isinstance(value, dict), name
        assert types.setdefault(name, type(value)) is type(value), name
assert [(each["params"], each["value"]) for each in documents if each.get("metric") == "x.y"] == [(["n=2"], 2), (["n=2.5"], 2.5)]
assert [each["verdict"] for each in documents if each["kind"] != "metric"] == ["fail", "pass", "pass", "fail"]
END
    for tag in site a.b=1 =1 "long=$(printf %0257d 1)"; do
        exits 2 seatrial run --tag "$tag" -o never -- true
        says --tag
    done
    [[ ! -e never ]]
}

@test "a slot that nothing enforces sets the threads, and is what the score is divided by" {
    need_two_cpus
    echo 'Cpus = 1' >machine.ad
    scored 'echo $OMP_NUM_THREADS >told'
    _CONDOR_MACHINE_AD=$PWD/machine.ad exits 0 seatrial run suite.yaml -o run
    says "1 usable CPU)" 'per core 10.00, over 1 core (the batch slot that $_CONDOR_MACHINE_AD declares)'
    [[ $(<told) == 1 ]]
    SLURM_CPUS_PER_TASK=1 exits 0 seatrial run suite.yaml --threads 2
    says 'it loaded 2 CPUs, and $SLURM_CPUS_PER_TASK declares a slot of 1' "per core 5.000"
    SLURM_CPUS_PER_TASK=1 exits 0 seatrial-workload track --particles 8 --turns 1 --json
    holds '.run_info.threads == 1'
}

@test "a scan of threads reaches a builtin, and gives the efficiency and the number that is enough" {
    echo '{repeat: 1, workloads: {t: {builtin: track, args: [--particles, 8, --turns, 1]}}}' >suite.yaml
    exits 0 seatrial run suite.yaml --threads 1,3 --json
    holds '[.cases[].run_info.threads] == [1, 3]'
    exits 2 seatrial run suite.yaml --threads 1,x
    says "--threads: threads: expected a whole number"
    sed -i 's/--turns/--threads, 2, --turns/' suite.yaml
    exits 2 seatrial run suite.yaml --threads 1
    says "'t' has --threads among its args"

    echo '{repeat: 2, telemetry: false, workloads: {w: {metrics: {rate: {match: "(.+)"}},
           command: "echo $((OMP_NUM_THREADS > 2 ? 150 : 50 + 50 * OMP_NUM_THREADS))"}}}' >suite.yaml
    exits 0 seatrial run suite.yaml --sweep threads=4,1,2 -o run
    says "efficiency" "1.50 75%" "1.50 38%" "within 5% of the best is threads=2" "threads: 2"
}

# The journal is given the times, since a busy machine may not let a process have two CPUs.
@test "a workload that ignores its threads has no score per core, and its scan no answer" {
    need_two_cpus
    scored true
    seatrial run suite.yaml --threads 1 -o one
    seatrial run suite.yaml --threads 1,2 -o scan
    sed -i -E 's/"wall_time":[^,]*,"cpu_time":[^,]*/"wall_time":1,"cpu_time":2/' {one,scan}/journal.jsonl
    exits 0 seatrial report one -f json
    holds '.score.value > 0 and .score_per_core == null and any(.warnings[]; test("kept 2.0 CPUs busy, and not just 1"))'
    exits 0 seatrial report scan -f json
    holds '.sweeps[0] | .obstacle == "threads_ignored" and .recommended == null'
}
