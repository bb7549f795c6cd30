#!/usr/bin/env bats
# seatrial compare. tests/unit/compare.c has the simulations.
load helpers

# measure DIR RATE...: a run whose attempts report those rates.
measure() {
    printf '%s\n' "${@:2}" >values
    cat >suite.yaml <<'END'
workloads:
  w:
    command: 'cd {{suite_dir}}; head -n 1 values; sed -i 1d values'
    metrics: {rate: {match: '^([0-9.]+)$', reference: 100}}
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
    exits 0 seatrial compare base slightly noisy --fail-on-regression 3%
    exits 1 seatrial compare base slightly --fail-on-regression 1%
    says REGRESSION "fail: 1 regression of more than 1%"
    exits 2 seatrial compare base slightly --fail-on-regression 3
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
