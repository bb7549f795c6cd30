#!/usr/bin/env bats
# The runner, the API server or a node dies.
# shellcheck disable=SC2016 # the dollars are for the pod
load suites

teardown() {
    [[ -z ${STOPPED:-} ]] || "$LAB" start-node "$STOPPED"
    run_teardown
}

# gated <WORKLOADS: as suite, where GATE runs until the test creates $SHARED/open.
gated() {
    share_directory
    sed "s|GATE|echo waiting; until [ -e /gate/open ]; do sleep 0.1; done|
         s|image: IMAGE|&, mounts: [{source: /srv/$NAMESPACE, target: /gate}]|" | suite "$@"
}

@test "resume picks up pods that went on after the runner was killed" {
    gated <<'END'
small: {image: IMAGE, command: "GATE; echo ran >>/gate/runs; echo score 1", nodes: {names: [node1]}, metrics: {n: {match: 'score (\d)'}}}
large: {image: IMAGE, command: "GATE; echo ran >>/gate/runs; head -c 9000000 /dev/zero >blob", nodes: {names: [node2]}}
END
    export TMPDIR=$BATS_TEST_TMPDIR
    in_background
    eventually logged 2 waiting
    compgen -G 'seatrial-api-*'
    kill_runner
    eventually bash -c "! compgen -G 'seatrial-api-*'" # the proxy's socket goes with the proxy
    touch "$SHARED/open"
    eventually pods_are 'Succeeded Running'

    exits 0 seatrial resume out --json
    holds '[.cases[].attempts[].outcome] == ["ok", "ok"] and .cases[0].metrics.n.value == 1'
    [[ $(wc -l <"$SHARED/runs") == 2 && $(stat -c %s out/attempts/large@1/1/results/blob) == 9000000 ]]
    eventually nothing_is_left
}

@test "a pod stops waiting for a runner that is gone, and its measurement outlives that" {
    gated 'linger: 1s' <<<'large: {image: IMAGE, command: "GATE; head -c 9000000 /dev/zero >blob"}'
    in_background
    eventually logged 1 waiting
    kill_runner
    touch "$SHARED/open"
    eventually pods_are Succeeded
    exits 0 seatrial resume out --json
    says '1 of its files (8.58 MiB) could not be brought back' engine.linger
}

@test "a result outlives the rotation of its log, even without pods/proxy" {
    gated <<'END'
loud: {image: IMAGE, command: "GATE; head -c 9000000 /dev/zero | base64 -w 8000; echo the end >file; echo last words"}
END
    revoke pods/proxy
    in_background
    eventually logged 1 waiting
    kill_runner
    touch "$SHARED/open"
    pod=$(pod_of loud)
    only_reminders() { [[ $(admin logs "$pod" --limit-bytes 100) == @seatrial:*' waiting '* ]]; }
    eventually only_reminders
    exits 0 seatrial resume out --json
    says 'part of its output could not be brought back: pods/proxy is forbidden'
    [[ $(<out/attempts/loud/1/results/file) == 'the end' && $(tail -n 1 out/attempts/loud/1/output.log) == 'last words' ]]
}

@test "a run that loses contact leaves its pod running, for resume to collect" {
    gated 'program: ./client' <<<'long: {image: IMAGE, command: "GATE; echo ran >>/gate/runs"}'
    printf '#!/bin/sh\n[ "$1" != proxy ] || echo $$ >proxy.pid\nexec kubectl "$@"\n' >client
    chmod +x client
    in_background
    eventually logged 1 waiting
    kill "$(<proxy.pid)"
    finishes_with 3
    ends long unstarted 'lost contact with the cluster' 'seatrial resume'
    touch "$SHARED/open"
    exits 0 seatrial resume out --json
    says 'taking over the Job'
    [[ $(wc -l <"$SHARED/runs") == 1 ]]
    eventually nothing_is_left
}

@test "Ctrl-C stops the pods, and resume runs the attempt again" {
    gated <<<'long: {image: IMAGE, command: "GATE"}'
    in_background
    eventually logged 1 waiting
    kill -TERM "$RUNNER"
    finishes_with 143
    eventually nothing_is_left
    touch "$SHARED/open"
    exits 0 seatrial resume out --json
    holds '[.cases[].attempts[].outcome] == ["interrupted", "ok"]'
}

@test "clean spares a live run, and removes a dead one's objects" {
    suite <<<'long: {image: IMAGE, command: "echo waiting; sleep 600", secrets: [LICENCE]}'
    LICENCE=open-sesame in_background
    eventually logged 1 waiting
    exits 0 admin get jobs -o json
    holds '.items[0].spec | .activeDeadlineSeconds > .template.spec.activeDeadlineSeconds and .ttlSecondsAfterFinished > 0'
    exits 0 seatrial clean -e kubernetes
    says 'leaving run'
    kill_runner
    exits 0 seatrial clean -e kubernetes --dry-run
    says 'would remove the objects of run'
    pods_are Running
    exits 0 seatrial clean -e kubernetes
    says 'removed the objects of run'
    eventually nothing_is_left
}

@test "a clean-up that fails loses no result" {
    gated <<<'short: {image: IMAGE, command: "GATE"}'
    in_background
    eventually logged 1 waiting
    revoke leases
    touch "$SHARED/open"
    finishes_with 0
    says 'cannot clean up' 'no result is lost' 'seatrial clean -e kubernetes'
    holds '.verdict == "pass"' out/result.json
}

@test "a restart of the API server is survived, with no gap in the log" {
    gated <<<'steady: {image: IMAGE, command: "(for i in $(seq 9999); do echo $i; sleep 0.1; done) & GATE; exit 5"}'
    in_background
    eventually logged 1 waiting
    "$LAB" restart-api 1
    before=$(wc -l <out/attempts/steady/1/output.log)
    eventually grep -qx $((before + 20)) out/attempts/steady/1/output.log
    followed=$(grep -v waiting out/attempts/steady/1/output.log)
    diff <(echo "$followed") <(seq "$(wc -l <<<"$followed")")
    touch "$SHARED/open"
    finishes_with 1
    ends steady failed 'exit code 5'
    says 'the API server does not answer'
}

@test "a node that dies loses its own attempt and no other" {
    gated <<'END'
first: {image: IMAGE, command: "GATE", nodes: all}
second: {image: IMAGE, command: "true", nodes: all}
END
    in_background
    eventually logged 2 waiting
    eventually admin wait pods --all --for condition=Ready
    STOPPED=2
    "$LAB" stop-node 2
    touch "$SHARED/open"
    finishes_with 1
    holds '[.cases[] | .attempts[0].outcome] == ["ok", "lost", "ok", "unstarted"]'
    holds '.cases[2].attempts[0].ended < .cases[0].attempts[0].ended + 15'
    holds '.cases[1].reason | contains("the node node2 stopped answering")'
    holds '.cases[3].reason | contains("node2 is not ready")'
    logged 2 waiting
}
