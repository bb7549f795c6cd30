#!/usr/bin/env bats
# The tarball by ssh:  tests/lab/with-ssh tests/run tests/portable/ssh.bats
load ../ssh/helpers
load helpers # last, so that its seatrial comes first in PATH

setup_file() { ! in_box || unpack; }

@test "nodes get our libraries, and this host's glibc only if they have none" {
    suite node4,node5 <<'END'
matmul: {builtin: matmul, args: [--size, 96, --duration, 10ms]}
sent: {command: ls -1 /tmp/seatrial-*/}
END
    exits 0 seatrial run suite.yaml -o out --json
    holds '[.cases[] | select(.workload == "matmul") | .metrics.fp64.value > 0] == [true, true]'
    [[ $(grep -rlx seatrial.glibc out/attempts | wc -l) == 1 ]]

    rm -r out
    add_old_glibc "$(root_of 5)/run/bare"
    run seatrial run suite.yaml -o out
    rm -r "$(root_of 5)/run/bare/lib64"
    says "verdict pass"
    [[ $(grep -rlx libseatrial-curl.so.4 out/attempts | wc -l) == 2 ]]
    run ! grep -rx seatrial.glibc out/attempts
}

@test "a node makes the image for a builtin from what it was sent" {
    suite node1 'container: apptainer' <<<'matmul: {builtin: matmul, args: [--size, 96, --duration, 10ms]}'
    exits 0 seatrial run suite.yaml --json
    holds '.cases[0].metrics.fp64.value > 0'
}
