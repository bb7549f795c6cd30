#!/usr/bin/env bats
# interference: on real processes.
# Runs alone, since other tests would be neighbours too.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

# The share of its core that a busy loop gets has a ceiling beside its twin, whatever else the machine does.
@test "two busy workloads on one core share it" {
    cat >suite.yaml <<END
interference: {self: true}
repeat: 3
workloads:
  busy:
    command: [bash, -c, 'TIMEFORMAT="share %P"; time timeout 0.5 sh -c "while :; do :; done"; true']
    resources: {cpuset: $(taskset -cp $$ | sed 's/.*[ ,-]//')}
    metrics: {share: {match: 'share ([0-9.]+)'}}
END
    run seatrial run suite.yaml -o out
    holds '.cases[1].metrics.share.value < 70' out/result.json
    conforms result out/result.json
}

# reported ALONE BESIDE: the saved run of a workload beside itself, had it given those lists of rates.
reported() {
    rm -rf out && cp -R "$ROOT/tests/fixtures/runs-format-1/neighbours" out
    jq -c -n --argjson rates "[[$1], [$2]]" 'foreach inputs as $event ({left: $rates};
        if $event.event == "start" then .case = $event.case | .out = $event
        elif $event.event == "step" then .left[.case][0] as $rate | .left[.case] |= .[1:]
                                         | .out = ($event | .attempts[0].metrics.rate = $rate)
        else .out = $event end; .out)' out/journal.jsonl >journal
    mv journal out/journal.jsonl
}

shows() { exits 0 seatrial report out -f "$1" -o report; output=$(<report); says "${@:2}"; }

@test "a slowdown is harmful, tolerable or undecided, and looks so in every format" {
    reported 100,100.1 50,50.1
    shows text "w w 2.00" "% yes" "Slowed by more than 5%: w by w."
    shows html '<td class=harmful style="--heat:1.00">2.00×'
    shows json
    holds '.interference[0] | .answer == "harmful" and .tolerable == false'

    reported 100,100.1 100.1,100
    shows text "% no" "Slowed by more than 5%: none."
    shows html '<td class=tolerable>1.00×'
    shows json
    holds '.interference[0] | .answer == "tolerable" and .tolerable'

    reported 100,100.1 20,80
    shows text "2.00 too few runs" "% undecided" "none for certain"
    shows markdown "| 2.00 | too few runs |" "| undecided |"
    shows html '<td class=undecided>(2.00×?)' "A figure in brackets is undecided"
    shows json
    holds '.interference[0] | .answer == "undecided" and .tolerable == null'
}

@test "a victim that was starved even when alone is not called unharmed" {
    reported 100,100.1 100.1,100
    jq -c '.attempts[]?.notes.telemetry = {seconds: 1, cpus: 0.3, machine_cpus: 2, machine_cpus_total: 2}' \
        out/journal.jsonl >journal
    mv journal out/journal.jsonl
    shows text "% undecided" "While w ran alone, other processes kept 1.7 CPUs busy"
}

@test "one run of each decides no cell of the matrix" {
    printf 'interference: pairs\nrepeat: 1\nworkloads: {a: &w {command: "echo rate 5; sleep 0.1", metrics: {rate: {match: "rate (.*)"}}}, b: *w}' >suite.yaml
    run seatrial run suite.yaml -o out
    # Every neighbour is made to overlap in full, which on a busy machine it may not have.
    jq -c '.attempts[]? |= (.started = 1 | .ended = 2 | del(.paused))' out/journal.jsonl >journal
    mv journal out/journal.jsonl
    shows text "a - (1.00?) b (1.00?) - A figure in brackets is undecided" "For 2 of the 2, these runs cannot tell."
}

@test "alone and together take turns, and a neighbour that ends is started again" {
    cat >suite.yaml <<'END'
interference: pairs
repeat: 2
workloads:
  long: {command: 'rm -f {{suite_dir}}/ticks; sleep 0.9; cat {{suite_dir}}/ticks; true'}
  short: {command: 'echo tick >>{{suite_dir}}/ticks; sleep 0.2', support: true}
END
    run seatrial run suite.yaml -o out
    holds '[.cases[] | .params.neighbour as $n | .attempts[] | select(.beside | not) | [.step, $n]] | sort | map(.[1]) == [null, "short", "short", null]' out/result.json
    (($(grep -c tick "out/$(jq -r '.cases[1].attempts[0].log' out/result.json)") >= 2))
}

@test "with all, each runs beside all the others at once" {
    printf 'interference: all\nrepeat: 1\nworkloads: {a: &w {command: [sleep, 0.3]}, b: *w, c: *w}' >suite.yaml
    run seatrial run suite.yaml -o out
    says "a all the others"
    holds '[.interference[] | [.victim] + .neighbours] == [["a", "b", "c"], ["b", "a", "c"], ["c", "a", "b"]]' out/result.json
}

@test "a neighbour that was mostly absent is not judged, and one that fails is a failure" {
    printf 'interference: pairs\nrepeat: 1\nworkloads: {w: {command: [sleep, 0.5]}, n: {command: [%s], support: true}}' true >suite.yaml
    exits 3 seatrial run suite.yaml --json
    holds '(.cases[1].reason | test("95% is needed")) and .interference[0].slowdown == null'
    sed -i 's/\[true\]/[false]/' suite.yaml
    exits 1 seatrial run suite.yaml --json
    holds '.interference[0].slowdown == null'
}
