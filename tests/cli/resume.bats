#!/usr/bin/env bats
# Runs whose directories are moved or copied, and runners that are suspended.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers
load runs

teardown() { [[ -z ${RUNNER:-} ]] || kill_runner; }

# start_held SUITE-DIR OUT: three runs of a script beside the suite, of which the second waits for "open".
start_held() {
    mkdir -p "$1"
    echo 7 >"$1/figure"
    cat >"$1/suite.yaml" <<END
repeat: 3
workloads:
  w:
    command: |
      echo >>$PWD/started
      [ \$(wc -l <$PWD/started) != 2 ] || { touch $PWD/held; until [ -e $PWD/open ]; do sleep 0.01; done; }
      cat {{suite_dir}}/figure
    metrics: {n: {match: '^(\d)$'}}
END
    seatrial run "$1/suite.yaml" -o "$2" --json >result.json 2>progress 3>&- &
    RUNNER=$!
    eventually test -e held
}

# resumes ARGUMENT...: to a pass, with only the held attempt run again.
resumes() {
    exits 0 seatrial resume "$@" --json
    holds '.cases[0] | .metrics.n.samples == [7, 7, 7] and (.attempts | map(.outcome)) == ["ok", "interrupted", "ok", "ok"]'
}

@test "a copy of a live run is refused and left as it is, and can be resumed once the original has ended" {
    start_held suite out
    cp -r out copy
    cp copy/journal.jsonl before
    exits 2 seatrial resume copy
    says "copy is a copy of $PWD/out, which is in use by another seatrial"
    cmp before copy/journal.jsonl
    touch open
    finishes_with 0
    resumes copy
    says 'this is a copy of the run in'
}

@test "a copy that was taken before the engine had opened is known for one" {
    start_held suite out
    mkdir copy
    cp out/suite.json copy
    head -n 1 out/journal.jsonl >copy/journal.jsonl
    exits 2 seatrial resume copy
    says 'is a copy of'
}

@test "a run that was moved after a kill is no copy" {
    start_held suite out
    kill_runner
    mv out moved
    resumes moved
    never_says 'a copy'
}

@test "moving the directory of a live run stops it, and it resumes in the new place" {
    start_held suite out
    mv out moved
    touch open
    finishes_with 3
    says "the run's directory, $PWD/out, was moved"
    [[ ! -e out ]]
    resumes moved
}

@test "a suite's directory that has gone is asked for, and remembered" {
    start_held suite out
    kill_runner
    mv suite elsewhere-now
    exits 2 seatrial resume out
    says "the suite's directory, $PWD/suite, is not there" --suite-dir
    exits 2 seatrial resume out --suite-dir nowhere
    rm held started
    echo >started
    seatrial resume out --suite-dir elsewhere-now 3>&- &
    RUNNER=$!
    eventually test -e held
    kill_runner
    exits 0 seatrial resume out --json
    holds '.cases[0].metrics.n.samples == [7, 7, 7]'
}

@test "moving the suite's directory under a live run is not the workload's failure" {
    start_held suite out
    mv suite moved
    touch open
    finishes_with 3
    says "the suite's directory, $PWD/suite, was moved" --suite-dir
    resumes out --suite-dir moved
}

@test "a suite's directory that was moved along with the run's is found, even if another has its place" {
    start_held project/suites project/runs/out
    kill_runner
    mv project renamed
    mkdir -p project/suites
    resumes renamed/runs/out
}

@test "a workdir or a program that went with the suite's directory leaves its case to be tried again" {
    mkdir suite
    echo 'repeat: 1
workloads: {a: {command: [./bench]}, b: {command: ./bench, workdir: tools}}' >suite/suite.yaml
    exits 3 seatrial run suite/suite.yaml -o out
    mkdir suite/tools
    ln -s "$(type -P true)" suite/bench
    ln -s "$(type -P true)" suite/tools/bench
    mv suite moved
    exits 3 seatrial resume out
    exits 0 seatrial resume out --suite-dir moved
}

@test "a workload that gives up at the barrier on a suspended runner has not failed" {
    cat >suite.yaml <<END
engine: {start_timeout: 5s}
repeat: 1
workloads:
  w: {command: 'true', beside: [server]}
  server:
    command: '[ -e $PWD/again ] || kill -STOP \$(cat $PWD/runner); echo up; sleep 600'
    support: true
    ready: up
END
    sh -c 'echo $$ >runner; exec seatrial run suite.yaml -o out --json' >result.json 2>progress 3>&- &
    RUNNER=$!
    eventually grep -rqs '"end":"abandoned"' out/attempts
    kill -CONT "$RUNNER"
    finishes_with 3
    says 'lost touch with seatrial'
    touch again
    exits 0 seatrial resume out
}

@test "resume removes the scratch files of a step that was journalled just before a kill" {
    start_held suite out
    kill_runner
    head -n -1 out/journal.jsonl >shorter
    cat shorter >out/journal.jsonl
    mkdir out/attempts/w/1/.seatrial
    exits 0 seatrial resume out
    [[ -z $(find out -name .seatrial) ]]
}
