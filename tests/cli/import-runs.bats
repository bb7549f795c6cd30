#!/usr/bin/env bats
# `seatrial import` of seatrial's own runs, which become a fleet, and of the real hyperfine.
load helpers

# as NAME RATE: the run in first/, as the node NAME would have left it had it measured RATE.
as() {
    cp -r first "$1"
    jq -c --arg name "$1" --argjson rate "$2" '(.cases[]?.target.name) = $name |
        (.attempts[]?.metrics.rate) = $rate' first/journal.jsonl >"$1/journal.jsonl"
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
