#!/usr/bin/env bats
# Left out of `make test`, to keep that short.
# The guides that need no lab. tests/drill/cluster-guide and tests/engines/image-forms.bats follow the other two.
load helpers

# Under enough noise, a report has "too few runs" in place of an interval.
INTERVAL='[\d.]+ to [\d.]+( +(s|MiB))?'

@test "a page fails if its commands end otherwise, or print something else, than it says" {
    # shellcheck disable=SC2016 # those are Markdown's fences
    page() { printf '```%s\necho "took 1,200 ms in all"; echo done; exit 3\n```\n```text\n%b\n```\n' "$@" >page.md; }
    page 'sh exit=3' 'took 0.9 s\nin ...\ndone'
    exits 0 "$ROOT/tests/guide.py" page.md
    exits 1 "$ROOT/tests/guide.py" page.md --replace absent other
    page sh 'done'
    exits 1 "$ROOT/tests/guide.py" page.md
    says "exited with 3, not 0"
    page 'sh exit=3' 'done\ntook'
    exits 1 "$ROOT/tests/guide.py" page.md
    says "did not print: took"
}

# The speed and the load of a test machine are unknown, so the tolerance and the gates let any size do, and
# telemetry is off. The answers still have to be given, and in the words that the guide shows.
@test "the guide to sizing a quota" {
    command -v redis-server >/dev/null || skip "needs redis-server"
    need_cgroups
    local undecided='No allocation is .*\n.*\n.*|(?<=allocation) (?=within)' client='missed|full:|(?<=%) +(?=0\.)'
    local throttled='(throttled| {5}\d+( ms)?)(?=\n)' # the job's last column, which comes from telemetry
    follows guide-quota.md --replace 'seq 300000' 'seq 200000' --replace 12Mi 8Mi --replace 'runs 15' 'runs 3' \
        --replace $'5\ntolerance: 20%' $'2\ntolerance: 99%\ntelemetry: false' --replace 'repeat: 5' 'repeat: 1' \
        --replace 1500000 300000 --replace 'max: 20}' 'max: 60000}' --replace 'min: 200000' 'min: 1' \
        --varies "$undecided|$client|$throttled|$INTERVAL"
}

# The new version is three times as slow, and its output is larger. Noise cannot hide either from the gates, but it
# can hide the step in cpu_time from the few samples of the saved runs.
@test "the guide to catching a regression" {
    local host=' vm\b.*' load='nothing else that .*|- (?=first in)' ratio='times as high.'
    local cpu_time='cpu_time  .*|- cpu_time of .*|regressions of|(?<=noise)  change|(?<=, in) s,'
    follows guide-regression.md --replace 'seq 1000000' 'seq 300000' --varies "$host|$load|$ratio|$cpu_time|$INTERVAL"
}
