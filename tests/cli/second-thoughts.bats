#!/usr/bin/env bats
# Gates and runs that are added to a run after it has ended.
# shellcheck disable=SC2016 # single-quoted text is for the workloads' shell
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >suite.yaml <<'END'
repeat: 3
workloads:
  w:
    workdir: .
    command: 'echo >>n; echo $((100 + $(wc -l <n) % 3))'
    metrics: {rate: {match: '([0-9]+)', unit: MB/s, min: 99.5}}
END
}

@test "report judges by new gates, says that they came afterwards, and changes nothing" {
    exits 4 seatrial run suite.yaml -o out
    seatrial report out -o out.zip
    cp -a out before
    exits 1 seatrial report out.zip --min w.rate=0.2GB/s
    says "below its min of 200" "verdict fail (by gates added afterwards; its own was inconclusive)"
    for format in html markdown junit ndjson json; do
        exits 0 seatrial report out --min w.rate=50 --max w.wall_time=1h -f $format
        says "--min w.rate=50 --max w.wall_time=1h"
    done
    holds '.verdict == "pass" and .added_gates.own_verdict == "inconclusive"'
    conforms result <(echo "$output")
    exits 3 seatrial report out --min w.rate=50 --min w.misspelt=1
    exits 2 seatrial report out --min w.rate=50ms
    says "the gate of rate is in s, and its values are in MB/s"
    exits 2 seatrial report out --min w.rate=50 -o lenient.zip
    diff -r before out
}

@test "a gate that is added leaves what the run was about" {
    exits 0 seatrial run --precision 100% -o out -- true
    exits 0 seatrial report out --max true.max_rss=1Gi -f json
    holds '.cases[0].verdict == "pass" and .cases[0].metrics.max_rss.gate.max == 1073741824'
}

@test "an undecided gate says how many more runs it needs, and resume adds them" {
    exits 4 seatrial run suite.yaml -o out
    [[ $(tr -s ' \n' '  ' <<<"$output") =~ seatrial\ resume\ DIR\ --runs\ ([0-9]+) ]]
    more=${BASH_REMATCH[1]}
    exits 0 seatrial resume out --runs "$more"
    says "$more runs were added to each case afterwards"
    holds ".added_runs == $more and (.cases[0].metrics.rate.samples | length) == 3 + $more" out/result.json
    exits 0 seatrial resume out
    (($(wc -l <n) == 3 + more))
}

@test "more runs do not take a failure back" {
    exits 1 seatrial run -o out -- false
    exits 2 seatrial resume out --runs 3
    says "more runs cannot change that"
}
