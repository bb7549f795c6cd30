#!/usr/bin/env bats
# Runs that an earlier release wrote must always open, and give the answers that they gave then.
# shellcheck disable=SC2016 # single-quoted text is for jq
load helpers

SAVED=$ROOT/tests/fixtures/runs-format-1

# keeps OLD NEW: the JSON file NEW has every key and value of OLD, and may have more keys.
# Numbers may differ in their last digits, as they do between maths libraries.
keeps() {
    local lost
    lost=$(jq -r --slurpfile new "$2" '
        def lost($now; $at):
            if type != ($now | type) or (type == "array" and length != ($now | length)) then
                "\($at) was \(tojson[:200]), and is \($now | tojson[:200])"
            elif type == "object" or type == "array" then
                keys[] as $key | if $now | has($key) then .[$key] | lost($now[$key]; "\($at).\($key)")
                                 else "\($at).\($key) is gone" end
            elif . == $now or (type == "number" and (. - $now | fabs) <= 1e-12 * fabs) then empty
            else "\($at) was \(tojson), and is \($now | tojson)" end;
        lost($new[0]; "")' "$1") || return
    [[ -z $lost ]] || { printf '%s:\n%s\n' "$1" "$lost"; return 1; }
}

@test "the comparison of results allows a new key, and nothing else" {
    echo '{"a": [1, {"b": null}], "c": "x"}' >old
    keeps old <(jq '.a[1].new = 1' old)
    for change in '.a[0] = 1.000001' '.a += [2]' 'del(.a[1].b)' '.a[1].b = 0' '.c = "y"'; do
        exits 1 keeps old <(jq "$change" old)
    done
}

@test "every saved run opens in every format" {
    for dir in "$SAVED"/*/; do
        for format in text html json csv markdown junit prometheus zip; do
            exits 0 seatrial report "$dir" -f $format -o "report.$format"
            [[ -s report.$format ]]
        done
        seatrial report report.zip -f json | cmp - report.json
        rm report.*
    done
}

@test "every saved run has the result that it had" {
    for dir in "$SAVED"/*/; do
        seatrial report "$dir" -f json >now.json
        [[ $dir == */retest-key/ || $dir == */fleet/ ]] || keeps "$dir/result.json" now.json
    done
}

@test "the cases of a matrix key called retest are in the score, which once left them out" {
    seatrial report "$SAVED/retest-key" -f json >now.json
    keeps <(jq 'del(.score)' "$SAVED/retest-key/result.json") now.json
    holds '.score.value - ((1.015 * 2.015 | sqrt) * 4.015 | sqrt) | fabs < 1e-9' now.json
}

@test "the saved fleet has the same suspect, though it is now held to the best of its peers" {
    seatrial report "$SAVED/fleet" -f json >now.json
    keeps <(jq 'del(.. | .limit?, .complaint?, .cases?[]?.reason?)' "$SAVED/fleet/result.json") now.json
    holds '.fleet.suspects[0].evidence[0].complaint | endswith("below the median of the best 2 of 3 alike, 102.0")' now.json
}

@test "every saved suite has the hash that it had" {
    for dir in "$SAVED"/*/; do
        [[ $dir != */retried/ ]] || continue # It is older than some keys whose defaults are part of the hash.
        exits 0 seatrial validate "$dir/suite.json"
        says "$(head -1 "$dir/journal.jsonl" | jq -r '.suite_hash[:12]')"
    done
}

@test "a saved run can be compared with itself, and with a new run of its suite" {
    for dir in "$SAVED"/*/; do
        exits 0 seatrial compare "$dir" "$dir" --json
        holds '.runs[0] | .differences == [] and (.metrics | length > 0 and all(.change | . != "better" and . != "worse"))'
    done
    sed 's/200 +/100 +/' "$SAVED/plain/suite.json" >slower.json
    exits 0 seatrial run slower.json -o slower
    exits 1 seatrial compare "$SAVED/plain" slower --fail-on-regression 40%
    says "1 regression of more than 40%"
}

@test "the saved run that was cut short resumes to its end" {
    cp -R "$SAVED/cut-short" out
    exits 0 seatrial resume out
    holds '.finished and .verdict == "pass" and (.cases[0].attempts | map(.outcome)) == ["ok", "interrupted", "ok", "ok"]' out/result.json
    holds '.cases[0].metrics.rate.samples == [201, 203, 204]' out/result.json
    cmp -n "$(wc -c <"$SAVED/cut-short/journal.jsonl")" "$SAVED/cut-short/journal.jsonl" out/journal.jsonl
}

@test "the saved hep-score run replays to the score that it had" {
    cp -R "$SAVED/hep-score" out
    cat >c.yaml <<END
hepscore_benchmark:
  benchmarks: {a: {version: v1, ref_scores: {s: 2}}}
  settings: {name: Test, reference_machine: here, registry: "docker://registry.example.org/wl",
             method: geometric_mean, repetitions: 3, scaling: 10}
END
    exits 0 hep-score -r -f c.yaml -o replay.json out
    for filter in .score '."wl-scores"' .app_info.config_hash; do
        holds "$filter == $(jq -c "$filter" "$SAVED/hep-score/Test.json")" replay.json
    done
}
