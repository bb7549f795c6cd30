#!/usr/bin/env bats
# No endless wait, and no lost result.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load helpers

dead() { [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) == Z ]]; }
all_dead() { while read -r pid; do dead "$pid" || return 1; done <pids; }
lines() { [[ -e $1 && $(wc -l <"$1") -ge $2 ]]; }

# A tree that resists: a daemon in a session of its own, deaf to SIGTERM, and its parent.
stubborn() {
    cat >tree <<END
#!/bin/sh
(setsid sh -c 'trap "" TERM; echo \$\$ >>$PWD/pids; exec sleep 600' &)
echo \$\$ >>$PWD/pids
until [ \$(wc -l <$PWD/pids) = 2 ]; do sleep 0.01; done
[ -n "\$1" ] || exec sleep 600
END
    chmod +x tree
}

# Five runs, of which the third waits for the file "open". Each finished one adds a line to "finished".
start_counting() {
    cat >suite.yaml <<END
workloads:
  w:
    workdir: .
    command: |
      echo >>started
      [ \$(wc -l <started) != 3 ] || until [ -e open ]; do sleep 0.01; done
      echo >>finished
      echo n \$(wc -l <finished)
    metrics: {n: {match: 'n (\d+)'}}
END
    seatrial run suite.yaml -o out >stdout 2>stderr 3>&- &
    runner=$!
    eventually lines started 3
}

finishes_whole() {
    exits 0 seatrial resume out --json
    holds '.cases[0].metrics.n.samples == [1, 2, 3, 4, 5]'
    [[ $(wc -l <finished) == 5 ]]
}

@test "a timeout ends the whole tree, daemons included" {
    stubborn
    exits 1 seatrial run --timeout 1s --json -- ./tree
    holds '.cases[0] | .attempts[0].outcome == "timeout" and (.reason | contains("timed out after 1 s"))'
    lines pids 2
    all_dead
}

@test "a daemon does not outlive the attempt that started it" {
    stubborn
    exits 0 seatrial run --runs 1 -- ./tree leave
    all_dead
}

@test "no process outlives a runner that is killed" {
    stubborn
    seatrial run -- ./tree >/dev/null 2>&1 3>&- &
    eventually lines pids 2
    kill -KILL $!
    eventually all_dead
}

@test "a killed shim is a lost attempt, and its tree still goes" {
    stubborn
    seatrial run -o out -- ./tree >/dev/null 2>&1 3>&- &
    eventually lines pids 2
    kill -KILL "$(pgrep -P $!)"
    wait $! || (($? == 1))
    all_dead
    holds '.cases[0].attempts[0].outcome == "lost"' out/result.json
}

@test "a killed shim's orphans go, and the children that the runner inherited stay, with their orphans" {
    stubborn
    sed -i 's/setsid/env -i setsid/' tree
    cat >job <<'END'
echo $$ >>bystanders
until [ -e pids ]; do sleep 0.01; done
(setsid sleep 600 & echo $! >>bystanders)
touch orphaned
exec sleep 600
END
    bash -c 'sh job & exec seatrial run -o out -- ./tree 2> >(tee copy)' >/dev/null 2>&1 3>&- &
    eventually lines pids 2
    eventually test -e orphaned
    kill -KILL "$(pgrep -P $! -x st-shim)"
    wait $! || (($? == 1))
    all_dead
    while read -r pid; do
        run ! dead "$pid"
        kill "$pid"
    done <bystanders
    eventually grep -q "its shim was killed" copy
}

# Makes the FIFO "stalled", which is full, and which descriptor 7 holds open.
stall() {
    mkfifo stalled
    exec 7<>stalled
    run ! dd if=/dev/zero of=stalled bs=4096 oflag=nonblock
}

@test "a run finishes while nobody reads its progress" {
    stall
    seatrial run --runs 3 --json -- true >result 2>stalled
    holds '.verdict == "pass"' result
}

@test "a run is saved while nobody reads its output, and a late reader gets all of it in order" {
    stall
    seatrial run --runs 3 -o out -- true >stalled 2>&1 3>&- 7>&- &
    eventually test -e out/report.html
    exec 8<stalled 7>&-
    output=$(tr -d '\0' <&8)
    wait $!
    [[ $output == starting*'[1/3]'*'[3/3]'*'true: pass'* ]]
}

@test "SIGTERM ends a run whose output is stalled, during the run or after it" {
    stall
    seatrial run --runs 1 -o after -- true >stalled 2>/dev/null 3>&- &
    finished=$!
    seatrial run -o during -- sh -c 'echo $$ >pids; exec sleep 600' >stalled 2>&1 3>&- &
    eventually lines pids 1
    eventually test -e after/report.html
    kill -TERM $! $finished
    wait $! || (($? == 143))
    wait $finished || (($? == 143))
    all_dead
    holds '.cases[0].attempts[0].outcome == "interrupted"' during/result.json
    holds '.verdict == "pass"' after/result.json
}

@test "a run goes on under a stopped terminal" {
    exits 0 env TERM=xterm NO_COLOR=1 timeout 90 python3 - <<'END'
import os, subprocess, termios, time
screen, terminal = os.openpty()
termios.tcflow(terminal, termios.TCOOFF)
runner = subprocess.Popen("seatrial run --runs 3 -o out -- true".split(), stdout=terminal, stderr=terminal)
deadline = time.time() + 60
while not os.path.exists("out/report.html"):
    assert time.time() < deadline
    time.sleep(0.02)
termios.tcflow(terminal, termios.TCOON)
assert runner.wait() == 0
shown = b""
while b"true: pass" not in shown:
    shown += os.read(screen, 4096)
END
}

@test "a workload cannot wait for the terminal" {
    exits 0 seatrial run --runs 1 -- cat </dev/zero
}

@test "after Ctrl-C the partial result is saved, and resume finishes the run" {
    start_counting
    kill -INT "$runner"
    wait "$runner" || (($? == 130))
    grep -F "seatrial resume out" stderr
    holds '.verdict == "not-judged" and (.finished | not) and .cases[0].metrics.n.samples == [1, 2]' out/result.json
    finishes_whole
    holds '.cases[0].attempts | map(.outcome) == ["ok", "ok", "interrupted", "ok", "ok", "ok"]'
}

@test "after kill -9 and a torn last line, resume finishes the run" {
    start_counting
    kill -KILL "$runner"
    printf '{"event":"step","step":2,"atte' >>out/journal.jsonl
    exits 0 seatrial report out
    says "2 runs" "the run is unfinished"
    rm suite.yaml
    finishes_whole
    jq -e . out/journal.jsonl >/dev/null
}

@test "an attempt that ends as the runner dies is neither lost nor repeated" {
    start_counting
    kill -STOP "$runner"
    touch open
    eventually test -s out/attempts/w/3/.seatrial/report.json
    kill -KILL "$runner"
    finishes_whole
    [[ $(wc -l <started) == 5 ]]
}

@test "two runners cannot share a directory" {
    start_counting
    exits 2 seatrial resume out
    says "in use by another seatrial"
    exits 2 seatrial run suite.yaml -o out
    says "in use by another seatrial"
    touch open
    wait "$runner"
    finishes_whole
    exits 2 seatrial run suite.yaml -o out
    says "is not empty" "seatrial resume out"
}

@test "a full disk stops the run without blaming the workload, and resume finishes it" {
    unshare -rm true 2>/dev/null || skip "no user namespace to mount a small disk in"
    cat >suite.yaml <<END
workloads:
  w:
    workdir: .
    command: |
      echo >>started
      [ \$(wc -l <started) != 3 ] || cat /dev/zero >disk/filler 2>/dev/null
      echo n 1234
    metrics: {n: {match: 'n (\d+)'}}
END
    mkdir disk
    exits 0 unshare -rm sh -c 'mount -t tmpfs -o size=2m tmpfs disk
        seatrial run suite.yaml -o disk/out >/dev/null; [ $? = 3 ] || exit 1
        rm disk/filler; seatrial resume disk/out --json'
    says "is full" "seatrial resume disk/out"
    holds '.cases[0].attempts | map(.outcome) == ["ok", "ok", "interrupted", "ok", "ok", "ok"]'
}

@test "a journal that cannot be written loses no finished attempt" {
    printf 'repeat: 40\nworkloads: {w: {command: "echo >>finished", workdir: .}}\n' >suite.yaml
    exits 3 prlimit --fsize=8000 seatrial run suite.yaml -o out
    says "cannot write out/journal.jsonl"
    exits 0 seatrial resume out --json
    holds '.cases[0].metrics.wall_time.samples | length == 40'
    [[ $(wc -l <finished) == 40 ]]
}

@test "a damaged journal or a changed suite is refused, and left as it is" {
    exits 0 seatrial run --runs 2 -o out -- true
    cp -r out changed
    sed -i 's/"runs": 2/"runs": 1/' changed/suite.json
    exits 2 seatrial resume changed
    says "suite.json has changed"
    sed -i '3s/.*/garbage/' out/journal.jsonl
    cp out/journal.jsonl before
    exits 2 seatrial resume out
    says "out/journal.jsonl:3: damaged"
    cmp before out/journal.jsonl
    exits 2 seatrial resume .
    says "give a directory that"
}

@test "resuming a finished run changes nothing, wherever it has been moved" {
    exits 1 seatrial run -o out -- false
    cp -r out moved
    exits 1 seatrial resume moved
    diff -r out moved
}

@test "a case that could not start is tried again on resume" {
    exits 3 seatrial run --runs 1 -o out -- ./late
    ln -s "$(command -v env)" late
    exits 0 seatrial resume out
}

@test "what has gone missing since a run was killed is noticed before anything starts again" {
    printf 'workloads: {w: {command: "echo >>started; sleep 600", workdir: ., secrets: [KEY]}}\n' >suite.yaml
    KEY=abcdef seatrial run suite.yaml -o out >/dev/null 2>&1 3>&- &
    eventually lines started 1
    kill -KILL $!
    exits 3 seatrial resume out
    says "the secret KEY is not set"
    holds '.cases[0].attempts | map(.outcome) == ["interrupted", "unstarted"]' out/result.json
}
