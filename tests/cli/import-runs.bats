#!/usr/bin/env bats
# `seatrial import` of seatrial's own runs, which become a fleet, and of the real hyperfine.
load helpers

# as NAME RATE: the run in first/, as the node NAME would have left it had it measured RATE.
as() {
    cp -r first "$1"
    jq -c --arg name "$1" --argjson rate "$2" '(.cases[]?.target.name) = $name |
        (.attempts[]?.metrics.rate) = $rate' first/journal.jsonl >"$1/journal.jsonl"
}

@test "a native retest clears a node of an imported fleet, unless it has another CPU" {
    printf '%s\n' 'repeat: 1' 'telemetry: false' 'workloads:' \
        "  w: {command: echo rate 100, metrics: {rate: {match: 'rate (.*)'}}}" >suite.yaml
    exits 0 seatrial run suite.yaml -o first
    as a 100 && as b 101 && as c 99 && as "$HOSTNAME" 50
    exits 1 seatrial import a b c "$HOSTNAME" -o fleet
    exits 0 seatrial run --retest fleet -o again
    says "1 of 1 retested node accepted"

    sed -i 's/"model":"[^"]*"/"model":"Other"/' {a,b,c,"$HOSTNAME"}/journal.jsonl
    exits 1 seatrial import a b c "$HOSTNAME" -o others
    exits 1 seatrial run --retest others -o odd
    says "where 4 others have Other"
}

@test "an import that needs more runs does not suggest resume, which would refuse it" {
    log() { jq -n --argjson times "$1" '{results: [{command: "w", times: $times, exit_codes: [$times[] | 0]}]}'; }
    log '[0.9, 1.0, 1.1, 1.2, 1.3]' >noisy.json
    log '[1.0]' >single.json
    echo 'workloads: {w: {reader: hyperfine, metrics: {seconds: {max: 1.2}}}}' >suite.yaml
    exits 4 seatrial import noisy.json --suite suite.yaml -o noisy
    says "straddles its max of 1.2 s" "import the results into a new directory"
    never_says "seatrial resume"
    exits 0 seatrial import single.json --suite suite.yaml -o single
    exits 0 seatrial compare single noisy
    says "one run cannot show its noise" "import the results into a new directory"
    never_says "seatrial resume"
}

@test "nodes that were tested one by one are judged as a fleet, and runs that do not belong together are refused" {
    printf '%s\n' 'repeat: 1' 'telemetry: false' 'workloads:' \
        "  w: {command: echo rate 100, metrics: {rate: {match: 'rate (.*)'}}}" >suite.yaml
    exits 0 seatrial run suite.yaml -o first
    as a 100 && as b 101 && as c 99 && as d 50
    exits 0 seatrial import a b c -o sound
    says "3 of 3 nodes accepted" "the network between the nodes of different runs"
    exits 1 seatrial import a b c d -o fleet
    says "suspect node d" "3 of 4 nodes accepted"
    seatrial report fleet -f json | cmp - fleet/result.json
    cmp d/attempts/w/1/output.log "fleet/$(jq -r '.cases[3].attempts[0].log' fleet/result.json)"

    exits 0 seatrial run suite.yaml --min w.rate=1 -o gated
    sed -i '$d' b/journal.jsonl
    sed -i 's/"gpus":0/"gpus":8/' d/journal.jsonl
    exits 2 seatrial import a ./a b d gated sound -o refused
    says "both runs of the node 'a'" "the run in b is unfinished" "differ in workloads.w.metrics.rate.min" "sound is an import"
    says "the run in d found GPUs"
    [[ ! -e refused ]]
}

@test "each time of the real hyperfine is a sample, and an exit code that it ignored fails" {
    hyperfine -N -i -r 3 --export-json times.json true false >/dev/null 2>&1
    exits 1 seatrial import times.json --json
    holds '[.cases[] | [.params.command, .verdict]] == [["true", "pass"], ["false", "fail"]]'
    holds ".cases[0].metrics.seconds.samples == $(jq -c '.results[0].times' times.json)"
}
