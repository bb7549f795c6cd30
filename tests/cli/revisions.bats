#!/usr/bin/env bats
# The revisions of the builtins. docs/revisions.md has the rules.
# shellcheck disable=SC2016 # single-quoted text is for jq
load helpers

# Puts a copy of seatrial first in PATH, beside a seatrial-workload that only reports what these variables say.
# With REVISION=none it states no revision, as the first release did. REVISION and RATE are for track alone.
setup_file() {
    local bin=$BATS_FILE_TMPDIR/bin
    mkdir "$bin"
    cp "$BUILD/seatrial" "$BUILD/seatrial-shim" "$bin"
    cat >"$bin/seatrial-workload" <<'END'
#!/bin/bash
[[ $1 != --* ]] || exit 0
[[ $1 == track ]] || REVISION=1 RATE=${MEMORY_RATE:-50}
stated="\"builtin\": \"$1\", \"revision\": $REVISION, "
[[ $REVISION != none ]] || stated=
echo "{\"app\": {$stated\"blas\": \"${BLAS:-OpenBLAS 1}\"}, \"report\": {\"wl-scores\": {\"rate\": $RATE}}}" >"$SEATRIAL_RESULTS/summary.json"
END
    chmod +x "$bin/seatrial-workload"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$BATS_FILE_TMPDIR/bin:$PATH
    suite 'metrics: {rate: {reference: 100}}'
}

# suite KEYS [LINE...]: a suite of track, which has the KEYS, and of memory.
suite() {
    printf '%s\n' 'repeat: 3' 'telemetry: false' "${@:2}" 'workloads:' "  track: {builtin: track, $1}" \
        '  memory: {builtin: memory, metrics: {rate: {min: 1}}}' >suite.yaml
}

# measure DIR REVISION RATE [OPTION...]
measure() { REVISION=$2 RATE=$3 exits 0 seatrial run suite.yaml -o "$1" "${@:4}"; }

# fleet DIR NODE...: imports as one fleet the runs that are named after the NODEs.
fleet() {
    local node
    for node in "${@:2}"; do
        jq -c --arg name "$node" '(.cases[]?.target.name) = $name' "$node/journal.jsonl" >journal
        mv journal "$node/journal.jsonl"
    done
    seatrial import "${@:2}" -o "$1"
}

revision_of() { sed -n "s/.*X($1, \([0-9]*\),.*/\1/p" "$ROOT/src/model/builtins.h"; }

@test "no builtin's timed sources have changed without a decision about its revision" {
    "$ROOT/tests/revisions"
}

@test "a digest ignores comments and white space, notices code, and can be updated" {
    mkdir -p tests src/model
    cp -r "$ROOT/workloads" .
    cp "$ROOT/tests/revisions" tests
    cp "$ROOT/src/model/builtins.h" src/model
    tests/revisions --update
    printf '\n/* A remark. */\n' >>workloads/memory/loops.simd.c
    exits 0 tests/revisions
    echo 'int faster;' >>workloads/memory/loops.simd.c
    exits 1 tests/revisions
    says "sources of memory (revision $(revision_of memory)) have changed" "Raise the revision" "tests/revisions --update"
    tests/revisions --update
    exits 0 tests/revisions
}

@test "a real builtin states its revision, and the manual, the suites and the floors have the present ones" {
    exits 0 "$BUILD/seatrial-workload" track --particles 64 --turns 1 --threads 1 --json
    holds ".app | .builtin == \"track\" and .revision == $(revision_of track)"
    /usr/bin/python3 -c 'import json, sys, yaml
print(json.dumps([each for path in sys.argv[1:] for each in yaml.safe_load(open(path))["workloads"].values()]))' \
        "$ROOT"/suites/*.yaml >workloads.json
    local name
    while read -r name; do
        grep -q "^| \`$name\` | $(revision_of "$name") |" "$ROOT/docs/revisions.md"
        holds "all(.[] | select(.builtin == \"$name\" and any(.metrics[]?; .reference));
            (.revision // 1) == $(revision_of "$name"))" workloads.json
    done < <(sed -n 's/^ *X(\([a-z]*\),.*/\1/p' "$ROOT/src/model/builtins.h")
    [[ $(grep '_own:' "$ROOT/hardware/expected.yaml" | grep -vc "revision: $(revision_of matmul),") == 0 ]]
}

@test "compare leaves out a workload whose revision changed, and the score, and still compares the rest" {
    measure old none 100
    measure new 2 130
    exits 0 seatrial compare old new
    says "differs revision of track: 1, now 2" "the base ran revision 1 of the workload, and the new run ran revision 2" \
        "start a new baseline" "score not compared, since the runs have different revisions of a workload"
    never_says 1.30
    exits 0 seatrial compare old new -f html
    says "the new run ran revision 2" "Score: not compared" "0 better"
    exits 3 seatrial compare old new --fail-on-regression 3% --json
    holds '.claims[0] | .state == "unproven" and (.hint | test("baseline"))'
    holds '.runs[0] | .score == null and (.score_reason | test("revisions")) and
        [.metrics[] | .workload, .change, .ratio.value] == ["track", "unknown", null, "memory", "none", 1]'
    exits 3 seatrial compare new old --fail-on-regression 3%
    MEMORY_RATE=40 measure slow 2 130
    exits 1 seatrial compare old slow --fail-on-regression 3%
    measure stated 1 100
    exits 0 seatrial compare old stated --fail-on-regression 3%
}

@test "compare names another BLAS, and says why the scores of different suites are not compared" {
    measure old 1 100
    suite 'metrics: {rate: {reference: 120}}'
    BLAS='OpenBLAS 2' measure new 1 100
    exits 0 seatrial compare old new
    says "BLAS of track: OpenBLAS 1, now OpenBLAS 2" "score not compared, since the suites differ" "reference: 100, now 120"
}

@test "history gives each revision a series of its own, and compare takes no noise from another revision" {
    local night
    for night in 1 2 3 4 5 6; do measure "a$night" none "100.$night" --runs 1; done
    for night in 1 2 3 4 5 6; do MEMORY_RATE=40 measure "b$night" 2 "130.$night" --runs 1; done
    exits 0 seatrial history a? b?
    says "rate of track (revision 1)" "rate of track (revision 2)" "track went from revision 1 to 2, first in b1" \
        "not covered a change of the machines that came with a change of revision" "rate of memory is 20% worse"
    never_says better
    exits 0 seatrial history a? b? -f html
    says "track went from revision 1 to 2"
    exits 0 seatrial history a? b? -o out.json
    conforms history out.json
    holds '[.revision_changes[] | .workload, .before, .after, .first.run] == ["track", 1, 2, 6] and
        [.changes[].figures[].workload] == ["memory"]' out.json
    exits 3 seatrial compare b2 b3 --history a? --fail-on-regression 3%
    says "too few runs of it at this revision"
}

@test "a score says when its references are for another revision" {
    measure saved 2 130
    says "against references of another revision" "its references are for revision 1, since the suite states none" "'revision: 2'"
    suite 'revision: 2, metrics: {rate: {reference: 130, min: 90}}'
    measure stale none 100
    says "track ran revision 1, but its references and gates are for revision 2; use a newer image"
    measure current 2 130 --json
    holds '.cases[0].revision == 2 and all(.warnings[]; test("revision") | not)'
    conforms result current/result.json
    seatrial report current -f prometheus | grep -q '^seatrial_case_revision{.*workload="track".*} 2$'
    seatrial report current -f ndjson | grep -q '"revision": 2'
    echo 'workloads: {w: {command: "true", revision: 2}}' >suite.yaml
    exits 2 seatrial validate suite.yaml
    says "only a builtin has a revision"
}

@test "resume refuses to continue a builtin with another revision, and leaves the run as it was" {
    measure out none 100
    cp out/journal.jsonl before
    exits 2 seatrial resume out --runs 1
    says "has samples from revision 1, and this seatrial has revision $(revision_of track)" "start a new run"
    cmp before out/journal.jsonl
    exits 0 seatrial resume out
}

@test "an attempt that turns out to have another revision gives no sample" {
    suite 'image: changing, metrics: {rate: {}}'
    measure out 1 100
    REVISION=2 RATE=130 exits 3 seatrial resume out --runs 1 --json
    holds '.cases[0] | .metrics.rate.samples == [100, 100, 100] and .app.revision == 1 and (.reason | test("it ran revision 2"))'
    REVISION=1 RATE=101 exits 0 seatrial resume out --json
    holds '.cases[0].metrics.rate.samples == [100, 100, 100, 101]'
}

@test "in a fleet, nodes with an older revision are neither blamed nor accepted, and another BLAS is named" {
    suite 'metrics: {rate: {}}'
    measure a none 100
    measure b none 100
    measure c 2 130
    BLAS='OpenBLAS 2' measure d 2 131
    exits 3 fleet mixed a b c d
    says "2 of 4 nodes accepted" "it ran revision 1 of track, which cannot be compared with revision 2" "used OpenBLAS 2"
    holds '.fleet.suspects == []' mixed/result.json
}

@test "a retest is not cleared by a baseline of another revision, nor is the retest of that" {
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    export PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs STAND_IN_NODES
    # nodes REVISION RATE: two sound nodes, and two that measure RATE.
    nodes() {
        STAND_IN_NODES=$(jq -cn --arg revision "$1" --arg rate "$2" '{a: "130", b: "130", c: $rate, d: $rate} |
            [to_entries[] | {name: .key, env: {REVISION: $revision, RATE: .value}}]')
    }
    printf '%s\n' 'engine: slurm' 'fleet: {skip_snapshots: true}' 'nodes: all' 'repeat: 1' 'telemetry: false' \
        'workloads: {track: {builtin: track, metrics: {rate: {min: 10}}}}' >suite.yaml
    nodes 2 65
    exits 1 seatrial run suite.yaml -o first
    nodes 3 130
    exits 3 seatrial run --retest first -o second
    says "track's rate is from revision 3, and its baseline is from revision 2" "has not cleared c, d"
    exits 3 seatrial run --retest second -o third
    nodes 2 130
    exits 0 seatrial run --retest first -o fourth
}

@test "saved figures of the hardware apply only to the revision that measured them" {
    suite 'metrics: {rate: {}}'
    measure sound 1 100
    seatrial report sound -f hardware -o figures.yaml
    grep -q 'track.rate.*revision: 1}' figures.yaml
    measure same 1 100 --hardware figures.yaml
    REVISION=2 RATE=100 exits 3 seatrial run suite.yaml -o faster --hardware figures.yaml
    says "is for revision 1, and track ran revision 2" "-f hardware"
}

@test "a builtin that a suite starts with a command of its own has a revision too" {
    echo 'workloads: {track: {command: [seatrial-workload, track], metrics: {rate: {}}}}' >suite.yaml
    measure sound 1 100 --json
    holds '.cases[0].revision == 1'
    seatrial report sound -f hardware -o figures.yaml
    REVISION=2 RATE=100 exits 3 seatrial run suite.yaml -o faster --hardware figures.yaml
    says "is for revision 1, and track ran revision 2"
}

@test "a paired run of two images gives the ratio across revisions with a warning, but passes no gate" {
    printf '%s\n' 'repeat: 3' 'telemetry: false' 'against: {workload: old}' 'workloads:' \
        '  old: {builtin: track, image: one, env: {REVISION: 1, RATE: 100}}' \
        '  new: {builtin: track, image: two, env: {REVISION: 2, RATE: 130}}' >suite.yaml
    exits 0 seatrial run suite.yaml -o shown
    says 1.30 "old ran revision 1 and new ran revision 2"
    exits 3 seatrial run suite.yaml -o gated --fail-on-regression 3%
    says "so their ratio cannot show a regression"
}
