#!/usr/bin/env bats
# Pods that have to wait for their turn, on a made-up cluster. A low limit on open files makes a crowd of a few.
# shellcheck disable=SC2016 # the dollars are for the scripts
load ../cli/helpers

# suite ENGINE-KEYS WORKLOAD-KEYS
suite() {
    echo "{engine: {type: kubernetes, parallel: 1000, $1}, nodes: all, repeat: 1,
        workloads: {w: {image: i, command: [c], metrics: {speed: {match: 'speed (\S+)'}}, $2}}}" >suite.yaml
}

cluster() { "$ROOT/tests/made_up_cluster.py" cluster "$@"; }

all_passed_once() { holds "[.cases[].attempts[].outcome] == [range($1) | \"ok\"]"; }

@test "pods that outlast their turn at the log lose none of it, alone or in a team" {
    for span in '' 'span: all'; do
        suite '' "$span"
        exits 0 cluster --nodes 60 --seconds 6 -- prlimit --nofile=64 seatrial run suite.yaml -o "out$span" --json
        all_passed_once 60
        [[ $(cat "out$span"/attempts/*/*/output.log | grep -c '^speed') == 60 ]]
        output=$(<cluster/load.json)
        holds '.all.logs > 60 and .most.connections < 24 and .left == 0'
    done
}

@test "a pod is not late while the cluster is still starting those before it" {
    suite 'start_timeout: 4s' ''
    exits 0 cluster --nodes 90 --rate 10 -- seatrial run suite.yaml -o out --json
    all_passed_once 90
}

@test "a resumed run collects a crowd, and starts none of it again" {
    suite '' ''
    cat >script <<'END'
seatrial run suite.yaml -o out 2>/dev/null &
until [ "$(curl -s --unix-socket cluster/socket localhost/api/v1/pods | grep -o '"Running"' | wc -l)" = 300 ]; do
    sleep 0.1
done
kill -KILL $!
exec prlimit --nofile=64 seatrial resume out --json
END
    exits 0 cluster --nodes 300 --seconds 8 -- timeout 120 sh script
    all_passed_once 300
    output=$(<cluster/load.json)
    holds '.all.pods == 300 and .left == 0'
}

@test "Ctrl-C stops a crowd, and leaves none of it" {
    suite '' ''
    cat >script <<'END'
seatrial run suite.yaml -o out &
until curl -s --unix-socket cluster/socket localhost/api/v1/pods | grep -q '"Running"'; do sleep 0.1; done
kill -TERM $!
wait $!
END
    exits 143 cluster --nodes 300 --seconds 600 -- timeout 120 prlimit --nofile=64 sh script
    output=$(<cluster/load.json)
    holds '.left == 0'
    exits 0 cluster --nodes 300 -- seatrial resume out
}
