#!/usr/bin/env bats
# seatrial history, and compare --history. tests/unit/history.c has the simulations.
load helpers

# tests/made_up_history.py says what happens in these nights.
setup_file() { "$ROOT/tests/made_up_history.py" seatrial "$BATS_FILE_TMPDIR/nights" 40 8; }

# nights VALUE...: the runs n1, n2..., on successive days, each with one sample of "rate" and on another host.
nights() {
    cat >suite.yaml <<'END'
workloads:
  w: {command: echo 7654, metrics: {rate: {match: '^([0-9.]+)$'}}}
END
    seatrial run suite.yaml -o model --runs 1 >/dev/null 2>&1
    local day=0 value
    for value in "$@"; do
        mkdir "n$((++day))"
        cp model/suite.json "n$day"
        sed -E "1s/\"started\":[0-9.]+/\"started\":$((1767232800 + 86400 * (day - 1)))/; s/:\"$(uname -n)\"/:\"ci$day\"/g
            s/\"rate\":7654(\.0)?/\"rate\":$value/" model/journal.jsonl >"n$day/journal.jsonl"
    done
}

@test "each change is told once, with its date and what else changed, in every format" {
    exits 0 seatrial history "$BATS_FILE_TMPDIR/nights"
    says "40 runs of acceptance, 2026-01-01 to 2026-02-09, on 8 nodes" \
        "Changes of level 2026-01-11: all 6 nodes - fp64 of matmul is 6." "with it, kernel: 6.8.0-60, then 6.11.0-9" \
        "2026-01-21: n2 - triad of memory is 12% worse" "with it, GPU driver: 580.105, then 570.86" \
        "Slow decline 2026-01-02 to 2026-02-09: n3 - fp32 of matmul" \
        "say nothing of the machines. 2026-01-31: all 8 nodes - triad of memory is 20% better" \
        "n5: in 4 of 40 runs, in 4 spells" "n5 ████████▁████████▁"
    exits 0 seatrial history "$BATS_FILE_TMPDIR"/nights/* -o out.json
    conforms history out.json
    holds '[.changes[] | [.kind, .test_changed, .fleet, .first.run, .conditions[0].what]] == [["gradual", false, false, 1, "kernel"],
        ["step", false, true, 10, "kernel"], ["step", false, false, 20, "GPU driver"], ["step", true, true, 30, "workload'"'"'s version"]]' out.json
    holds '[.suspects[] | .name, .runs] == ["n2", 20, "n5", 4] and ([.figures[0].series[].values | length] | unique) == [20, 40]' out.json
    exits 0 seatrial history "$BATS_FILE_TMPDIR"/nights/night0[12]* -f csv --nodes n2
    [[ $(grep -c ',n2,' <<<"$output") == 180 && $(wc -l <<<"$output") == 181 ]]
    grep -q '^2026-01-21T02:00:00Z,000000000020,.*,memory,memory,n2,triad,GB/s,higher,false,.*,step' <<<"$output"
}

@test "order, copies and damage lose nothing else" {
    nights 100 101 99 100 80 81 79 80
    seatrial report n2 -o n2.zip
    seatrial report n3 -o n3.zip
    head -c 900 n3.zip >cut.zip
    cp -R n4 damaged
    sed -i '2s/{/</' damaged/journal.jsonl
    cp -R n8 unfinished
    sed -i '$d' unfinished/journal.jsonl
    exits 0 seatrial history unfinished n8 n7 n6 cut.zip n5 n4 damaged n3.zip n2.zip n2 n1 n1 nowhere -f json
    holds '[.runs[].path] == ["n1", "n2.zip", "n3.zip", "n4", "n5", "n6", "n7", "n8"]'
    holds '[.left_out[].path] == ["unfinished", "cut.zip", "damaged", "n2", "nowhere"]'
    holds '.nodes == ["any node"] and [.changes[] | .first.date, (.figures[0].ratio * 100 | round)] == ["2026-01-05T02:00:00Z", 80]'
    says "warning: damaged is left out: " "journal.jsonl:2: damaged" "n2 is left out: it is the same run as n2.zip"
    exits 0 seatrial history n1 damaged
    says "left out damaged:" "too few runs to look for a change"
    exits 2 seatrial history damaged
    says "no run could be read"
    exits 2 seatrial history n1 -o out.pdf
    exits 2 seatrial history n1 --nodes other
}

@test "runs of every kind in format 1 open together, and names stay text" {
    nights 1
    sed -i 's/"ci1"/"=<b>\\u001b[2J"/g' n1/journal.jsonl
    for format in html csv json text; do
        exits 0 seatrial history "$ROOT/tests/fixtures/runs-format-1" n1 -f $format
        never_says $'\e'
        never_says "is left out"
        [[ $format != html ]] || { says '=&lt;b&gt;' && never_says '=<b>'; }
        [[ $format != csv ]] || says "\"'=<b>"
    done
    says "1 unfinished" "of sysbench"
}

@test "a large run keeps a digest, which counts only while it fits the journal" {
    "$ROOT/tests/made_up_history.py" seatrial . 1 64
    run seatrial resume night000
    seatrial history night000 -o saved.json
    seatrial report night000 -o night.zip
    mv night000/digest.json digest.json
    seatrial history night000 -o afresh.json
    cmp saved.json afresh.json
    sed 's/"suite":"acceptance"/"suite":"from-the-digest"/' digest.json >night000/digest.json
    exits 0 seatrial history night000
    says "1 run of from-the-digest"
    sed -i '1s/"started": 1767232800/"started": 1767319200/' night000/journal.jsonl
    exits 0 seatrial history night000
    says "1 run of acceptance, 2026-01-02"
    exits 0 seatrial history night.zip -f json
    [[ $(jq -c .figures <<<"$output") == "$(jq -c .figures afresh.json)" ]]
}

@test "compare takes its spread from a history, without the new run" {
    nights 100 104 97 102 96 101 103 98 100 95 70
    exits 3 seatrial compare n9 n10 --fail-on-regression 3%
    exits 0 seatrial compare n9 n10 --history n[1-8] --fail-on-regression 10%
    says "no evidence" "varied over 8 other runs"
    never_says "drift"
    exits 1 seatrial compare n9 n11 --fail-on-regression 3% --history n? n11 nowhere --json
    holds '.history == 9 and .sees_drift and .runs[0].metrics[0].ratio.high < 0.85'
    says "nowhere is left out"
    exits 3 seatrial compare n9 n11 --fail-on-regression 3% --history n1 n2
    says "the history has too few runs of it"
    exits 2 seatrial compare n9 n11 --history nowhere
}
