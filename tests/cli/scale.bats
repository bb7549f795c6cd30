#!/usr/bin/env bats
# More nodes or copies than there are open files. bench/scale.py has the times, and tests/system/crowds.bats the waits.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016 # the dollars are for the scripts
load helpers

@test "a fleet is judged with fewer open files than it has nodes, and with one watch for each kind" {
    exits 1 "$ROOT/tests/made_up_cluster.py" cluster --nodes 70 --slow n7 -- prlimit --nofile=64 \
        seatrial run acceptance --level quick --only matmul,all -o out --json
    holds '[.fleet.suspects[].name] == ["n7"] and ([.cases[].attempts[].outcome] | unique == ["ok"])'
    output=$(<cluster/load.json)
    holds '.most | .pods >= 69 and .connections < 24 and .writes <= 2'
    holds '[.most["watches of " + ("jobs", "pods", "events")]] == [1, 1, 1] and .left == 0'
}

@test "copies beyond the soft limit run, and each has the user's own limit" {
    echo "{repeat: 1, workloads: {w: {command: 'test \$(ulimit -Sn) = 40', copies: 24}}}" >suite.yaml
    exits 0 prlimit --nofile=40: seatrial run suite.yaml -o out
}

@test "a hard limit that is too low is named before anything starts" {
    printf '#!/bin/sh\n[ "$1" = -V ] || touch started\n' >client
    chmod +x client
    echo "{engine: {type: ssh, program: $PWD/client}, workloads: {w: {command: 'true'}}}" >suite.yaml
    exits 3 prlimit --nofile=1024 seatrial run suite.yaml --nodes 'n[1-600]' -o out
    says 'reaching 600 nodes by ssh takes 18' 'its hard limit is 1024' 'ulimit -Hn'
    exits 3 prlimit --nofile=40 seatrial run -e kubernetes --image i -o other -- true
    says 'reaching a cluster takes' 'its hard limit is 40'
    [[ ! -e started ]]
}

@test "a log that cannot be opened for want of a descriptor is not the workload's failure" {
    cat >suite.yaml <<END
repeat: 1
workloads:
  w:
    command: '[ -e $PWD/done ] || prlimit --pid \$(cat $PWD/runner) --nofile=3:; touch $PWD/done; echo 7'
    metrics: {n: {match: '(\d)'}}
END
    # The leak checker would need a descriptor too.
    ASAN_OPTIONS=detect_leaks=0 exits 3 sh -c 'echo $$ >runner; exec seatrial run suite.yaml -o out'
    says 'seatrial itself ran out of open files' 'ulimit -n'
    exits 0 seatrial resume out
}
