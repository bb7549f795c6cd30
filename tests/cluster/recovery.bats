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

@test "a pod that finishes while the runner or its proxy is suspended past the timeout counts" {
    gated 'program: ./client' <<<'w: {image: IMAGE, command: "GATE; echo ran >>/gate/runs", timeout: 20s}'
    printf '#!/bin/sh\n[ "$1" != proxy ] || echo $$ >proxy.pid\nexec kubectl "$@"\n' >client
    chmod +x client
    seatrial run suite.yaml -o asleep >asleep.log 2>&1 3>&- &
    local asleep=$!
    eventually grep -qs waiting asleep/attempts/w/1/output.log
    kill -STOP "$asleep"
    in_background
    eventually logged 1 waiting
    kill -STOP "$(<proxy.pid)"
    touch "$SHARED/open"
    sleep 75 # the deadline is 60 s past the timeout
    eventually grep -q 'the API server does not answer' progress
    kill -CONT "$asleep" "$(<proxy.pid)"
    wait "$asleep"
    finishes_with 0
    [[ $(wc -l <"$SHARED/runs") == 2 ]]
    eventually nothing_is_left
}

@test "a finished pod's empty log is read again, and the pod is kept until the log is there" {
    gated <<<'w: {image: IMAGE, command: "GATE; echo ran >>/gate/runs; echo n 7", metrics: {n: {match: "n (.)"}}}'
    in_background
    eventually logged 1 waiting
    kill_runner
    touch "$SHARED/open"
    eventually pods_are Succeeded
    local log=("$SEATRIAL_LAB_DIR"/cluster/node?/var/log/pods/"$NAMESPACE"_*/workload/0.log)
    cp "${log[0]}" whole
    : >"${log[0]}"
    exits 3 seatrial resume out --json
    ends w unstarted 'its log lacks the report' 'seatrial resume'
    pods_are Succeeded

    resume_in_background
    eventually test -e out/attempts/w/2/output.log
    sleep 1 # for a first read, which finds nothing
    cp whole "${log[0]}"
    finishes_with 0
    holds '.cases[0].metrics.n.samples == [7]'
    [[ $(wc -l <"$SHARED/runs") == 1 ]]
    eventually nothing_is_left
}

@test "resume refuses another namespace or cluster, and mentions a context that has only been renamed" {
    gated <<<'w: {image: IMAGE, command: "GATE; echo ran >>/gate/runs"}'
    in_background
    eventually logged 1 waiting
    kill_runner
    touch "$SHARED/open"
    jq '.contexts[0].context.namespace = "default"' kubeconfig >other
    KUBECONFIG=other exits 3 seatrial resume out
    says 'the run began in one place' "namespace $NAMESPACE" 'namespace default' KUBECONFIG
    jq '.clusters[0].cluster.server += "/"' kubeconfig >other # this user cannot see that it is the same one
    KUBECONFIG=other exits 3 seatrial resume out
    says 'the run began in one place'
    jq '.contexts[0].name = "renamed" | ."current-context" = "renamed"' kubeconfig >other
    KUBECONFIG=other exits 0 seatrial resume out
    says 'the run goes on with context renamed'
    [[ $(wc -l <"$SHARED/runs") == 1 ]]
}

@test "a tag that has moved gives no sample until it is restored, and a changed secret has its new value" {
    local IMAGE=localhost/moving:$NAMESPACE
    gated <<'END'
first: {image: IMAGE, command: "true", nodes: {names: [node1]}, secrets: [KEY]}
w: {image: IMAGE, command: "GATE; echo $KEY >/gate/key", nodes: {names: [node1]}, secrets: [KEY]}
END
    mkdir new && touch new/file
    "$LAB" make-image "$IMAGE" old.tar
    "$LAB" make-image "$IMAGE" new.tar new
    "$LAB" load-image old.tar
    KEY=old-value in_background
    eventually logged 1 waiting
    kill_runner
    admin delete jobs --all --cascade=foreground
    touch "$SHARED/open"
    "$LAB" load-image new.tar
    KEY=new-value exits 3 seatrial resume out --json
    ends w unstarted 'its image has changed since the run began'
    [[ $(<"$SHARED/key") == new-value ]]
    "$LAB" load-image old.tar
    KEY=new-value exits 0 seatrial resume out
}

@test "a copy leaves a live run's pod alone, and collects it only once the original has gone" {
    gated <<<'w: {image: IMAGE, command: "GATE; echo ran >>/gate/runs"}'
    in_background
    eventually logged 1 waiting
    cp -r out copy
    cp -r out heir
    exits 2 seatrial resume copy
    says "is a copy of $PWD/out, which is in use"

    mv out hidden # as if it were on another machine
    seatrial resume copy >copy.log 2>&1 3>&- &
    local copy=$!
    eventually pods_are 'Running Running'
    kill -TERM "$copy"
    wait "$copy" || (($? == 143))
    eventually pods_are Running

    kill_runner
    touch "$SHARED/open"
    exits 0 seatrial resume heir --json
    holds '[.cases[].attempts[].outcome] == ["ok"]'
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
    says 'cannot clean up' 'no result is lost' 'seatrial clean -e kubernetes' deploy/role.yaml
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
