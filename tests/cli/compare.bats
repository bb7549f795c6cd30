#!/usr/bin/env bats
# seatrial compare. tests/unit/compare.c has the simulations.
load helpers

# measure DIR RATE...: a run whose attempts report those rates. METRIC may hold the metric's other keys.
measure() {
    printf '%s\n' "${@:2}" >values
    cat >suite.yaml <<END
workloads:
  w:
    command: 'cd {{suite_dir}}; head -n 1 values; sed -i 1d values'
    metrics: {rate: {match: '^(-?[0-9.]+)$', ${METRIC:-reference: 100}}}
END
    run seatrial run suite.yaml -o "$1" --runs $(($# - 1))
}

@test "each metric is better, worse or shows no evidence, and only declared ones count" {
    measure base 100 101 99 100 100
    measure same 99 100 102 101 100
    measure faster 110 111 109 110 110
    measure slower 90 91 89 90 90
    exits 0 seatrial compare base same faster slower --json
    holds '.tests == 3 and .verdict == null and [.runs[].metrics[] | .metric, .change] == ["rate", "none", "rate", "better", "rate", "worse"]'
    holds '.runs[2] | (.metrics[0].ratio | .value == 0.9 and .low > 0.87 and .high < 0.93) and .differences == []'
    exits 0 seatrial compare base slower
    says "rate 100.0 90.00 0.900" worse "score 0.900 times the base's"
}

@test "the gate needs both evidence and size" {
    measure base 100 100.1 99.9 100 100
    measure slightly 98 98.1 97.9 98 98
    measure noisy 60 90 130 85 100
    exits 0 seatrial compare base slightly --fail-on-regression 3%
    says "the smallest regression that these runs could have seen is 3%" "verdict pass"
    exits 4 seatrial compare base slightly noisy --fail-on-regression 3%
    says "rate of w in noisy is 10% worse, but these runs cannot tell that from noise"
    exits 1 seatrial compare base slightly --fail-on-regression 1%
    says REGRESSION "fail: 1 regression of more than 1%"
    exits 2 seatrial compare base slightly --fail-on-regression 3
}

@test "a collapse that three runs cannot prove is inconclusive, in either direction" {
    measure base 100 101 99
    measure collapsed 10 20 40
    exits 4 seatrial compare base collapsed --fail-on-regression 3%
    says "0.200 too few runs UNDECIDED" "inconclusive: rate of w is 80% worse" "more runs of each would settle that"
    exits 4 seatrial compare base collapsed --fail-on-regression 3% --json
    holds '.verdict == "inconclusive" and (.claims[0] | .topic == "gate" and .state == "undecided")'
    holds '.runs[0].metrics[0] | .undecided and (.regression | not) and .ratio.low < 0.05 and .ratio.high > 1'

    METRIC='better: lower' measure quick 100 101 99
    METRIC='better: lower' measure slow 250 500 1000
    exits 4 seatrial compare quick slow --fail-on-regression 3%
    says "400% worse"
}

@test "a pass says how small a regression it could have seen, and one that could see none is no pass" {
    measure base 100 101 99
    measure rough 90 100 110
    measure wild 10 100 1000
    exits 0 seatrial compare base rough --fail-on-regression 3%
    says "could have seen is 24.6%" "not covered a regression of less than 24.6% in rate of w"
    exits 0 seatrial compare base rough --fail-on-regression 3% --json
    holds '.runs[0].metrics[0] | (.detectable - (1 - .ratio.low) | fabs) < 1e-9'
    exits 4 seatrial compare base wild --fail-on-regression 3%
    says "too few runs to show a regression"
    exits 0 seatrial compare base base --fail-on-regression 3%
    says "is the same run as the base"
}

@test "a new run that failed does not pass the gate, but one may mend a base that failed" {
    METRIC='min: 200' measure failed 100 101 99
    measure sound 100 101 99
    exits 3 seatrial compare sound failed --fail-on-regression 3%
    says "the verdict of failed itself is fail (w: rate"
    exits 0 seatrial compare failed sound --fail-on-regression 3%
    says "the verdict of failed itself, which is fail"
    cp -R sound cut
    sed -i '$d' cut/journal.jsonl
    exits 3 seatrial compare sound cut --fail-on-regression 3%
    says "cut is unfinished"
}

@test "the gate says when a run was starved by other load" {
    measure new 100 101 99
    cp -R new base
    jq -c '.attempts[]?.notes.telemetry = {seconds: 1, cpus: 0.5, machine_cpus: 4, machine_cpus_total: 4}' \
        new/journal.jsonl >base/journal.jsonl
    exits 0 seatrial compare base new --fail-on-regression 3%
    says "how base would do on a quiet machine (while w ran, other processes kept 3.5 CPUs busy)"
}

@test "too few runs are called that wherever people read an interval, and the JSON keeps its bounds" {
    measure few 1 14
    says "7.500 too few runs" "score 0.07500 (too few runs for an interval)"
    for format in text markdown html; do
        exits 0 seatrial report few -f $format -o report
        grep -q 'too few runs' report
        exits 1 grep -E 'e-07|[0-9],[0-9]{3},[0-9]{3}' report
    done
    holds '.cases[0].metrics.rate | .low < 1e-6 and .high > 1e7' few/result.json
    exits 0 seatrial compare few few
    says "1.00 too few runs" "1.00 times the base's (too few runs for an interval)"
    printf '1\n14\n' >values
    echo 'repeat: {precision: 2%, min: 2, max: 2}' >>suite.yaml
    exits 0 seatrial run suite.yaml
    says "rate has too few runs for any precision"
    measure many 1 1 1 5 5 5 5 90 90 90
    says "5.000 1.000 to 90.00"
}

@test "what cannot be compared does not pass the gate" {
    measure base 100 101 99
    measure broken 100 none 99
    measure once 100
    seatrial run -o other --runs 2 -- true
    while read -r new reason; do
        exits 3 seatrial compare base "$new" --fail-on-regression 3%
        says "not compared: $reason"
    done <<'END'
broken its outcome in the new run is failed
once one run cannot show its noise
other the new run lacks this case
END
    exits 2 seatrial compare base nowhere
}

@test "wall time counts where nothing is declared, and what differed is shown" {
    for version in 550.1 580.2; do
        mkdir -p $version/sys/module/nvidia
        echo $version >$version/sys/module/nvidia/version
    done
    SEATRIAL_SYSROOT=$PWD/550.1 seatrial run -o old --runs 2 -- true
    SEATRIAL_SYSROOT=$PWD/580.2 seatrial run -o new --runs 3 -- true
    exits 0 seatrial compare old new --json
    holds '.runs[0] | [.metrics[].metric] == ["wall_time"] and [.differences[].what] == ["suite hash", "GPU driver"]'
    exits 0 seatrial compare old new
    says "differs GPU driver: 550.1, now 580.2"
}

@test "the settings that differ are shown without their secrets, with each run's warnings and a word on drift" {
    for level in 1 9; do
        cat >suite.yaml <<END
workloads:
  w:
    command: ["true", "<b>$level", --password=hunter$level$level]
    env: {LEVEL: "$level", MY_TOKEN: hunter$level$level, URL: "https://me:hunter$level$level@example.org"}
    $([[ $level == 1 ]] || echo 'timeout: 1m')
END
        run seatrial run suite.yaml -o "level$level" --runs 2
    done
    jq -c '.attempts[]?.notes.telemetry = {seconds: 5, cpus: 0.5, machine_cpus: 4, machine_cpus_total: 4}' \
        level1/journal.jsonl >busy.jsonl
    mv busy.jsonl level1/journal.jsonl
    for format in json html text; do
        exits 0 seatrial compare level1 level9 -f $format
        says workloads.w.env.LEVEL workloads.w.env.MY_TOKEN "other processes"
        never_says hunter
        [[ $format == json ]] || says "cannot see drift between the runs" "seatrial run -c A -c B"
        [[ $format != html ]] || { says '&lt;b&gt;9' '<svg' && never_says '<b>9'; }
    done
    says "differs workloads.w.env.LEVEL: 1, now 9" "workloads.w.timeout: 3600, now 60" "warning level1: "
    exits 0 seatrial compare level1 level9 -o page.html
    grep -q '^<!doctype html>' page.html
    exits 2 seatrial compare level1 level9 --json -f html
}
