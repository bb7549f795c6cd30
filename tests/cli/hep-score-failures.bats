# What hep-score gets wrong or lacks: failures, retries, resume and checks.
# shellcheck disable=SC2016,SC2030,SC2031 # the stand-in expands what it is given; each test sets R anew
load hep-score-helpers

teardown() { [[ -z ${RUNNER:-} ]] || kill -KILL "$RUNNER" 2>/dev/null || true; }

@test "a failed run never exits 0, whichever workload fails" {
    WORKLOADS="a b c" config
    scores a 4
    scores c 4
    does b/run0 'echo "disk on fire"; exit 3'
    scored 2
    says "b run0: " "exit code 3" "disk on fire" "BENCHMARK FAILURE"
    never_says "Final result"
    holds '.score == -1 and .status == "failed" and .error == "b" and (.seatrial.reason | contains("exit code 3"))' "$R/Test.json"
    holds '.benchmarks.b.run0.exit_code == 3 and (.benchmarks.c | has("run0") | not)' "$R/Test.json"
    WORKLOADS="a b c" config "continue_fail: true"
    scored 2
    holds '.status == "failed" and (."wl-scores" | keys) == ["a", "c"]' "$R/Test.json"
}

@test "a failed attempt's summary does not count, live or replayed" {
    config "repetitions: 2" "retries: 1"
    scores a 4 400 4.2
    does a/run1 'exit 1'
    scored 0
    says "Retrying (1 of 1)" "Final result: 2.05"
    holds '.benchmarks.a | .run2.report."wl-scores".s == 4.2 and (.run1 | has("report") | not)' "$R/Test.json"
    exits 0 hep-score -f c.yaml -r "$R"
    says "a run1 does not count" "Final result: 2.05"
    exits 2 hep-score -f c.yaml -r script
    says "a has 3 good summaries, but repetitions is 2"
}

@test "past ten runs each report is still filed under its own, and each log has only its own output" {
    config "repetitions: 12"
    scores a {100..111}
    scored 0
    [[ $(<"$R/a/run11/singularity_logs") == "output of a/run11" ]]
    exits 0 hep-score -f c.yaml -r script
    for file in "$R/Test.json" script/Test.json; do
        holds '[range(12) as $i | .benchmarks.a["run\($i)"].report."wl-scores".s - $i] | unique == [100]' "$file"
    done
}

@test "a missing or broken summary and a killed engine are retried" {
    config "retries: 3"
    scores a 1 '' 1 4
    does a/run0 'rm "$results/a_summary.json"'
    does a/run2 'kill -KILL $$'
    scored 0
    says "a/run0/a_summary.json" "a/run1/a_summary.json:1:" "Final result: 2.0"
    holds '.benchmarks.a.run2.error | test("signal 9|Killed|killed")' "$R/Test.json"
}

@test "a missing sub-score is reported with those that are there" {
    EACH="version: v1, ref_scores: {sim: 2}" config
    scores a '4, "reco": 1'
    scored 2
    says "sim" "s, reco"
    exits 2 hep-score -f c.yaml -r script
    says "script/a/run0/a_summary.json: no sub-score 'sim'; it has s, reco"
}

@test "a sub-score that is no finite number above 0 gives no score, but a result file" {
    config
    for value in 0 -1 NaN Infinity null '"fast"' 0.00001; do
        scores a "$value"
        scored 2
        holds '.status == "failed" and (.seatrial.reason | length > 20)' "$R/Test.json"
        exits 2 hep-score -f c.yaml -r script
    done
    says "its ratio to the reference 2 rounds to 0"
}

@test "an argument with unusual characters is passed on as one word, with a warning" {
    EACH='version: v1, ref_scores: {s: 2}, args: {ratio: 0.5, extra: "--n 1; {{copy}}", resultsdir: x, mop: none}' config
    scores a 4
    scored 0
    launched "singularity|run|-i|-c|-e|-B|R/a/run0:/results|-B|/tmp|docker://registry.example.org/wl/a:v1|-W|--ratio|0.5|--extra|--n 1; {{copy}}"
    says "the argument 'extra' is passed on as one word" "the argument 'resultsdir' is left out"
    holds '.seatrial.warnings | map(select(test("quota") | not)) | length == 4' "$R/Test.json"
}

@test "a CPU quota below the cores that are loaded is warned of, on the screen and in the result" {
    mkdir -p root/proc/self root/sys/fs/cgroup/job
    echo 0::/job >root/proc/self/cgroup
    echo "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw" >root/proc/self/mountinfo
    echo "50000 100000" >root/sys/fs/cgroup/job/cpu.max
    config
    scores a 4
    SEATRIAL_SYSROOT=$PWD/root scored 0
    says "a quota allows the time of 0.5 CPUs"
    holds '.score == 2 and any(.seatrial.warnings[]; test("a quota allows the time of 0.5 CPUs"))' "$R/Test.json"
}

@test "a config that would crash hep-score or score nothing is refused before any run" {
    while IFS='|' read -r each setting words; do
        EACH=$each config "${setting:-name: Test}"
        scored 1
        says "[ERROR] c.yaml:" "$words"
        [[ ! -e out ]]
    done <<'CASES'
version: 2.10, ref_scores: {s: 2}||write "2.10", with the quotes
version: v1||'ref_scores' is missing
version: v1, ref_scores: {}||ref_scores is empty
version: v1, ref_scores: {s: 0}||s: expected a number above 0, found '0'
version: v1, ref_scores: {s: 2}, weight: heavy||weight: expected a number, 0 or more, found 'heavy'
version: v1, ref_scores: {s: 2}, weight: 0||every weight is 0
version: v1, ref_scores: {s: 2}, results_file: a/../../x||must stay inside
version: v1, ref_scores: {s: 2}, args: {a: [1]}||needs a name and a single value
|repetitions: 0|expected a whole number from 1
|scaling: .inf|scaling: expected a number above 0
|method: median|expected geometric_mean
|name: ../x|may have no /
|registry: example.org|no URI starts with oras://
CASES
    WORKLOADS=".a .b" config
    scored 1
    says "there is no workload to run" "remove a dot"
    WORKLOADS=scache config
    scored 1
    says "the directory scache/, which is taken"
    echo "hepscore: {benchmarks: {}}" >c.yaml
    scored 1
    says "'settings' is missing"
    : >c.yaml
    scored 1
    says "the file is empty"
}

@test "1e3, an empty args and output that is not UTF-8 are all fine" {
    EACH="version: v1, ref_scores: {s: 1e3}, args: " config "scaling: 1e2"
    scores a 500
    does a/run0 'printf "\xff\xfe\n"'
    scored 0
    says "Final result: 50.0"
    cmp "$R/Test.log" <(printf 'output of a/run0\n\xff\xfe\n')
}

@test "OUTDIR may have spaces and braces, but no colon" {
    TOP=hepscore config
    scores a 4
    does a/run0 '[[ -d $APPTAINER_TMPDIR ]]'
    exits 0 hep-score -f c.yaml "my {{results}}"
    R=$(echo "$PWD/my {{results}}"/HEPscore_*)
    launched "singularity|run|-i|-c|-e|-B|R/a/run0:/results|-B|R/tmp:/tmp|-B|R/tmp:/var/tmp|docker://registry.example.org/wl/a:v1|-W"
    exits 1 hep-score -f c.yaml a:b
    says "cannot be bound into a container"
}

@test "a wide spread between runs is a warning" {
    config "repetitions: 3"
    scores a 4 4 3
    scored 0
    says "[WARNING] the runs of a differ by 25.0%"
}

@test "--timeout ends a run that hangs" {
    config
    does a/run0 'exec sleep 600'
    scored 2 --timeout 200ms
    holds '.seatrial.reason | test("200 ms")' "$R/Test.json"
}

@test "a missing engine is explained, and the run resumes once it is there" {
    config
    scores a 4
    mkdir nothing
    exits 2 env PATH="$PWD/nothing" "$BUILD/hep-score" -f c.yaml out
    says singularity "To carry on: seatrial resume"
    exits 0 seatrial resume out/HEPscore_*
    says "Final result: 2.0"
}

# stopped SIGNAL CODE: the second of three runs is cut short by SIGNAL to the runner, which exits with CODE.
stopped() {
    TOP=hepscore config "repetitions: 3" "odd: {10: x, 9: y}"
    scores a 4 400 4.1 4.2
    does a/run1 "touch '$PWD/waiting'; exec sleep 600"
    hep-score -f c.yaml -n 2 -o found.json out 2>first.log 3>&- &
    RUNNER=$!
    eventually test -e waiting
    kill "-$1" "$RUNNER"
    local status=0
    wait "$RUNNER" || status=$?
    RUNNER='' R=$(echo "$PWD"/out/HEPscore_*)
    ((status == $2))
}

@test "a killed run resumes without its config, repeats no finished run, and keeps its hash" {
    stopped KILL 137
    rm c.yaml
    HOST_CORES=2 exits 0 seatrial resume "$R"
    says "Config Hash: $(grep -oE '[0-9a-f]{64}' first.log)" "Starting run2" "Final result: 2.05"
    never_says "Starting run0"
    holds '.settings.ncores == 2 and (.benchmarks.a.run1 | has("report") | not)' found.json
    [[ $(grep -c 'output of a/run[023]' "$R/Test.log") == 3 ]]
}

@test "an interrupted run writes what it has, and resumes only where it started" {
    stopped TERM 143
    holds '.status == "failed" and .benchmarks.a.run0.report != null and (.seatrial.reason | test("interrupted"))' found.json
    grep -q "To carry on: seatrial resume $R" first.log
    mv "$R" moved
    exits 1 seatrial resume moved
    says "move it back"
}

@test "too little disk space stops HEPScore23 before it starts, and warns of anything else" {
    export HOST_FREE_BYTES=500000000
    exits 1 hep-score out
    says "of disk space free; on 4 cores HEPScore23 needs at least 1.19 GiB" "the image cache" "--skip-checks"
    [[ -z $(ls out) ]]
    for flag in -C --skip-checks; do
        exits 2 hep-score "$flag" out
        says "Starting run0"
    done
    config
    scores a 4
    scored 0
    says "[WARNING] $PWD/out has 477 MiB of disk space free"
}

@test "low ulimits and a missing GPU are found before anything starts" {
    HOST_UID=1000 HOST_CORES=128 exits 1 prlimit --nproc=4096: --nofile=256: --fsize=1000000: hep-score out
    says "[ERROR] ulimit -u allows 4096 processes" "ulimit -n allows 256" "ulimit -f allows"
    [[ ! -e /proc/driver/nvidia && ! -e /dev/dxg ]] || return 0
    EACH="version: v1, ref_scores: {s: 2}, gpu: true" config
    scored 2
    says "a asks for a GPU, but no NVIDIA driver is loaded"
}

WITH_GPU="version: v1, ref_scores: {s: 2}, gpu: true"

# ran_on NAME/runI TYPE: that run's summary gives TYPE as its kind of device.
ran_on() { sed -i "s/\"app\": {}/\"app\": {\"type\": \"$2\"}/" "script/$1"/*_summary.json; }

@test "a GPU workload that ran on the CPU has no score, in either result" {
    scores a 4
    ran_on a/run0 cpu
    EACH=$WITH_GPU config
    for flags in "--compat=1.5 -msingularity" "--compat=2.0 -mdocker"; do
        # shellcheck disable=SC2086 # two flags
        scored 2 $flags
        says 'app.type: expected a GPU, since one was asked for, found "cpu"' "BENCHMARK FAILURE"
        holds '.status == "failed" and .score == -1 and ."wl-scores" == {} and (.benchmarks.a.run0 | has("report") | not)' "$R/Test.json"
        holds '.verdict == "fail" and .score == null' "$R/result.json"
    done
    config
    scored 0
}

@test "a run on the CPU is retried, and its sub-scores count neither live nor replayed" {
    EACH=$WITH_GPU config "repetitions: 2" "retries: 1"
    scores a 4 0.1 4.2
    ran_on a/run0 gpu
    ran_on a/run1 cpu
    scored 0
    says "Retrying (1 of 1)" "Final result: 2.05"
    for dir in "$R" script; do
        exits 0 hep-score -f c.yaml -r "$dir"
        says "a run1 does not count" "expected a GPU" "Final result: 2.05"
    done
}

@test "a replay refuses a run on the CPU that the journal has as good" {
    config
    scores a 4
    ran_on a/run0 cpu
    scored 0
    EACH=$WITH_GPU config
    exits 2 hep-score -f c.yaml -r "$R"
    says "a has 0 of 1 good runs" "expected a GPU"
}

@test "a resumed run still retries a run on the CPU" {
    EACH=$WITH_GPU config "retries: 1"
    mkdir nothing
    exits 2 env PATH="$PWD/nothing" "$BUILD/hep-score" -f c.yaml out
    R=$(echo "$PWD"/out/HEPscore_*)
    scores a 0.1 4
    ran_on a/run0 cpu
    exits 0 seatrial resume "$R"
    says "expected a GPU" "Retrying (1 of 1)" "Final result: 2.0"
}
