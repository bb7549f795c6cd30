#!/usr/bin/env bats
# Nodes that cannot be used, connections that break, and runners that are killed.
# shellcheck disable=SC2016 # the dollars are for the nodes
load helpers

server_on() { pgrep --ns "$(<"/run/lab/node$1.pid")" --nslist pid -x st-server; }
has_report() { [[ -n $(find "$(root_of "$1")/tmp/" -name report.json) ]]; }

@test "each node that cannot be used gets its cause, the others run, and the run is not judged" {
    suite node1,closed,silent,nowhere,stranger,changed,keyless@node2,twin,guest@node3 'args: {ssh: [-o, ConnectTimeout=4]}' \
        <<<'w: {command: "true"}'
    sed 's|^guest:\(.*\):/bin/sh|guest:\1:/usr/sbin/nologin|' /etc/passwd >passwd
    cp passwd "$(root_of 3)/tmp/lab-passwd" && on 3 mount --bind /tmp/lab-passwd /etc/passwd
    cp /run/home/.ssh/known_hosts known
    runs_with 3
    on 3 umount /etc/passwd
    tells node1 'pass*'
    tells closed 'not-judged: *it refused the connection*'
    tells silent 'not-judged: *it did not answer in time*'
    tells nowhere 'not-judged: *its name does not resolve*'
    tells stranger 'not-judged: *its host key is not known*'
    tells changed 'not-judged: *its host key has changed*ssh-keygen -R*'
    tells keyless@node2 'not-judged: *it refused your key*ssh-add*'
    tells twin 'not-judged: *the same machine as node1*'
    tells guest@node3 'not-judged: *account is currently not available*'
    cmp known /run/home/.ssh/known_hosts
    is_quiet
}

@test "a fleet with a node that cannot be reached tests the others together, and does not pass" {
    make_up_gpus 1
    make_up_gpus 2
    suite node1,closed,node2 "$MADE_UP" <<'END'
alone: {each_gpu: together, command: "true"}
team: {span: all, command: "true"}
END
    echo 'fleet: true' >>suite.yaml
    runs_with 3
    tells closed 'not-judged: *it refused the connection*'
    holds '[.cases[] | select(.workload == "team") | .nodes] == [["node1", "node2"]]'
}

@test "a login that hangs, and a node with no place for programs, are given up on" {
    echo 'read -r answer' >"$(root_of 8)/run/home/.bashrc"
    suite node6,node8 'node_dir: /tmp, start_timeout: 4s' <<<'w: {command: "true"}'
    runs_with 3
    rm "$(root_of 8)/run/home/.bashrc"
    tells node6 'not-judged: */tmp does not let programs run (noexec)*engine.node_dir*'
    tells node8 'not-judged: *its login did not finish within 4*'
    nothing_is_left
}

@test "a disk that is too small is passed over, and one that fills up gives no result" {
    mkdir "$(root_of 8)"/tmp/lab-{tiny,small}
    on 8 mount -t tmpfs -o size=1M tmpfs /tmp/lab-tiny
    on 8 mount -t tmpfs -o size=$(($(du -cmL "$BUILD"/seatrial{,-shim,-workload} | tail -n 1 | cut -f 1) + 4))M tmpfs /tmp/lab-small
    suite node8 'args: {ssh: [-o, SetEnv TMPDIR=/tmp/lab-tiny]}' <<<'w: {command: pwd}'
    runs_with 0
    [[ $(output_of w@0/1) == /tmp/seatrial-ssh.* ]]
    suite node8 'node_dir: /tmp/lab-small' <<<'w: {command: "cat /dev/zero >fill; true"}'
    rm -r out
    runs_with 3
    ends w unstarted "the node's disk filled up"
    [[ -z $(find "$(root_of 8)"/tmp/lab-{tiny,small} -mindepth 1) ]]
    on 8 umount /tmp/lab-{tiny,small}
}

@test "a dropped connection loses only that node's attempt, and its next one connects again" {
    suite 'node[1-2]' <<END
first: {command: '$HELD'}
second: {command: 'true'}
END
    in_background
    eventually has_begun 1
    eventually has_begun 2
    kill -KILL "$(ps -o ppid= -p "$(server_on 2)" | xargs)" # its sshd
    release 1
    finishes_with 1
    holds '[.cases[].verdict] == ["pass", "fail", "pass", "pass"]'
    tells node2 'fail: *the connection was dropped*'
    nothing_is_left
}

@test "a node that falls silent is noticed, and what a lost server leaves goes with the run or with clean" {
    suite 'node[1-2]' 'args: {ssh: [-o, ServerAliveInterval=1, -o, ServerAliveCountMax=3, -o, ConnectTimeout=4]}' \
        <<<"w: {command: '$HELD'}"
    in_background
    eventually has_begun 1
    eventually has_begun 2
    exits 0 seatrial clean -e ssh --nodes 'node[1-2]'
    says 'nothing to clean'
    on 2 ip link set eth0 down
    kill -KILL "$(server_on 1)"
    finishes_with 1
    kill -KILL "$(server_on 2)"
    on 2 ip link set eth0 up
    ip neighbour flush to 10.77.2.12
    tells node2 'fail: *the node stopped answering*'
    says 'seatrial clean -e ssh --nodes node2'
    never_says '--nodes node1'
    exits 0 seatrial clean suite.yaml --dry-run
    says 'node2: would remove /tmp/seatrial-ssh.'
    never_says node1
    exits 3 seatrial clean -e ssh --nodes 'node[1-2],closed'
    says 'node2: removed /tmp/seatrial-ssh.' 'passed over closed: it refused the connection'
    nothing_is_left
}

@test "a killed runner leaves no process and no setting, and resume takes the attempt that had finished" {
    make_up_gpus 1
    make_up_gpus 2
    echo 'node[1-2]' >hosts
    suite @hosts "$MADE_UP" <<<"w: {command: 'echo ran >>/tmp/lab-runs; $HELD; echo rate 7', metrics: {rate: {match: 'rate (\d+)'}}}"
    in_background
    eventually has_begun 1
    eventually has_begun 2
    kill -STOP "$RUNNER"
    release 1
    eventually has_report 1
    kill_runner
    eventually no_process_is_left
    [[ $(files_left) == "$(root_of 1)"/tmp/seatrial-ssh.*.node1 ]]
    release 2
    rm hosts
    exits 0 seatrial resume out --json
    holds '[.cases[] | .metrics.rate.value, [.attempts[].outcome]] == [7, ["ok"], 7, ["interrupted", "ok"]]'
    [[ $(<"$(root_of 1)/tmp/lab-runs") == ran ]]
    is_quiet
}

@test "resume ends a server that has not noticed its runner's death, and tune: is undone either way" {
    make_up_gpus 1
    suite node1 "$MADE_UP" <<<"w: {command: '$HELD'}"
    echo 'tune: {governor: performance}' >>suite.yaml
    in_background
    eventually has_begun 1
    kill_runner
    eventually no_process_is_left
    [[ $(governor_of 1) == powersave ]]

    rm "$(root_of 1)/tmp/lab-begun"
    resume_in_background
    eventually has_begun 1
    client=$(pgrep -P "$RUNNER" -x ssh) old=$(server_on 1)
    kill -STOP "$client"
    kill_runner
    rm "$(root_of 1)/tmp/lab-begun"
    resume_in_background
    eventually has_begun 1
    [[ $(server_on 1) != *"$old"* && $(governor_of 1) == performance ]]
    kill -KILL "$client"
    release 1
    finishes_with 0
    [[ $(governor_of 1) == powersave ]]
    nothing_is_left
}

@test "Ctrl-C ends the workloads, and removes everything" {
    suite 'node[1-2]' <<<"w: {span: 2, command: '$HELD'}"
    in_background
    eventually has_begun 2
    kill -TERM "$RUNNER"
    finishes_with 143
    is_quiet
}
