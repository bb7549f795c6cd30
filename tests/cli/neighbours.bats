#!/usr/bin/env bats
# interference: on real processes.
# Runs alone, since other tests would be neighbours too.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

# The share of its core that a busy loop got. Unlike its speed, that does not depend on the machine's mood.
busy_suite() {
    cat >suite.yaml <<END
interference: {$1}
repeat: 3
workloads:
  busy:
    command: [bash, -c, 'TIMEFORMAT="share %P"; time timeout 0.5 sh -c "while :; do :; done"; true']
    resources: {cpuset: $(taskset -cp $$ | sed 's/.*[ ,-]//')}
    metrics: {share: {match: 'share ([0-9.]+)'}}
END
}

# comes_out FILTER: is true of the one slowdown. One interval in twenty misses by its nature, and the machine
# may have other work, so there are several tries.
comes_out() {
    for _ in 1 2 3 4 5 6; do
        rm -rf out
        run seatrial run suite.yaml -o out
        if holds ".interference | length == 1 and all(.overlap >= 0.95 and ($1))" out/result.json; then return; fi
    done
    false
}

@test "two busy workloads on one core each slow down about twice" {
    busy_suite 'self: true'
    comes_out '.slowdown | .value > 1.8 and .value < 2.2 and .low > 1.05'
    says "Slowed by more than 5%: busy by busy."
    conforms result out/result.json
}

@test "a sleeping neighbour gives an interval that contains 1" {
    busy_suite ''
    echo '  asleep: {command: [sleep, 100], support: true}' >>suite.yaml
    comes_out '.slowdown | .low <= 1 and .high >= 1 and (.value - 1 | fabs) < 0.1'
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
