#!/usr/bin/env bats
# Jobs that never start or are taken away, and runners that are.
# shellcheck disable=SC2016 # the dollars are for the job
load helpers

job_on() { squeue -ho %i -w "$1"; }
hog() { sbatch -Q --exclusive -w "$1" -o /dev/null --wrap 'sleep 1000' && eventually jobs_are RUNNING; }
outcomes_are() { holds "[.cases[].attempts[].outcome] == $1"; }

@test "a job that is refused, cannot start or waits too long is not judged, and no rank starts" {
    hog node2
    suite 'queue_timeout: 5s' <<'END'
refused: {nodes: old, command: 'true', engine_args: {slurm: [--constraint=nothing]}}
hopeless: {nodes: old, command: 'true', engine_args: {slurm: [--partition=short, --time=60]}}
waits: {span: 2, command: echo begun}
END
    runs_with 3
    ends refused unstarted 'sbatch failed' 'Invalid feature'
    ends hopeless unstarted 'cannot start: PartitionTimeLimit' "lower 'timeout'"
    ends waits unstarted 'did not start within 5' Resources engine.queue_timeout
    says 'is waiting: Resources'
    logged 0 begun
    eventually jobs_are RUNNING
}

@test "a directory or a program that a node cannot see is named" {
    exits 3 timeout 150 seatrial run -e slurm -l node2 -o /run/private -- true
    says "the node node2 cannot see the run's directory, /run/private" "a file system that the nodes mount"
    mkdir /run/own && cp "$BUILD"/seatrial{,-shim} /run/own
    exits 3 timeout 150 /run/own/seatrial run -e slurm -o out -- true
    says '/run/own/seatrial-shim: not found' 'at the same path'
}

@test "a job that gets its nodes but never starts there is given up on" {
    suite 'start_timeout: 3s' <<<'w: {span: 2, command: echo begun}'
    spy srun 'sleep 1000'
    runs_with 3
    ends w unstarted 'got its nodes, but did not start on node1 within 3' engine.start_timeout
    nothing_is_left
}

@test "a memory limit that Slurm does not apply is not judged, and the fix names Slurm's settings" {
    suite <<<'w: {resources: {memory: 100Mi}, command: echo begun}'
    spy srun 'for word; do shift; case $word in --mem=*) ;; *) set -- "$@" "$word" ;; esac; done'
    runs_with 3
    ends w unstarted 'bytes of memory was asked for' ConstrainRAMSpace
}

@test "a job that is cancelled is lost even if its workload exits with 0, and so is one that is requeued" {
    suite <<END
cancelled: {nodes: old, command: 'trap "exit 0" TERM; $HELD'}
requeued: {nodes: new, command: '$HELD', engine_args: {slurm: [--requeue]}}
END
    in_background
    eventually logged 2 begun
    scancel "$(job_on node1)"
    scontrol requeue "$(job_on node2)"
    finishes_with 1
    ends cancelled lost 'was cancelled, and not by seatrial'
    ends requeued lost 'was requeued' retries
    nothing_is_left
}

@test "a job that is suspended, or loses its node, gives no result" {
    suite <<END
suspended: {nodes: old, command: '$HELD'}
downed: {nodes: new, command: '$HELD'}
END
    in_background
    eventually logged 2 begun
    local job
    job=$(job_on node1)
    scontrol suspend "$job"
    scontrol update nodename=node2 state=down reason=test
    scontrol resume "$job"
    eventually grep -q "$job" <(squeue -ht running -o %i)
    sleep 3 # Slurm signals in its own time, and nothing shows when it has
    touch release
    finishes_with 1
    ends suspended lost 'was suspended'
    ends downed lost 'lost a node (NODE_FAIL'
}

@test "a silent controller is outlasted, squeue is asked seldom, and a job that vanishes is lost" {
    suite <<<"w: {nodes: all, command: '$HELD'}"
    spy squeue "[ ! -e $PWD/silent ] || { echo 'squeue: error: Unable to contact slurm controller' >&2; exit 1; }
        [ ! -e $PWD/forgotten ] || exit 0"
    touch silent
    local start=$SECONDS
    in_background
    eventually grep -q 'warning: squeue failed: Unable to contact' progress
    eventually logged 2 begun
    mv silent forgotten
    finishes_with 1
    holds '.cases | all(.attempts[0].outcome == "lost" and (.reason | test("vanished")))'
    (($(wc -l <calls) <= (SECONDS - start + 1) / 2))
    rm forgotten
    nothing_is_left
}

@test "Ctrl-C ends running and queued jobs, and resume runs them again" {
    hog node2
    suite <<<"w: {nodes: all, command: '$HELD'}"
    in_background
    eventually logged 1 begun
    kill -TERM "$RUNNER"
    finishes_with 143
    eventually jobs_are RUNNING
    scancel --me
    touch release
    exits 0 timeout 150 seatrial resume out --json
    outcomes_are '["interrupted", "ok", "interrupted", "ok"]'
    nothing_is_left
}

@test "resume takes over a job that has ended and one that is still running" {
    suite <<END
ended: {nodes: old, command: '$HELD'}
running: {nodes: new, command: '${HELD/release/later}'}
END
    in_background
    eventually logged 2 begun
    kill_runner
    touch release
    eventually jobs_are RUNNING
    spy sbatch
    spy squeue "touch $PWD/later"
    exits 0 timeout 150 seatrial resume out --json
    outcomes_are '["ok", "ok"]'
    [[ $(grep -c sbatch calls) == 1 ]] # for its version
    nothing_is_left
}

@test "resume keeps the place in the queue of a job that spans nodes" {
    hog node2
    local other job
    other=$(job_on node2)
    suite <<<'w: {span: 2, command: "echo $WORLD_SIZE"}'
    in_background
    eventually jobs_are 'PENDING RUNNING'
    job=$(squeue -ht pending -o %i)
    kill_runner
    scancel "$other"
    exits 0 timeout 150 seatrial resume out --json
    holds "[.cases[0].attempts[].notes.slurm_job] == [\"$job\", \"$job\"]"
    nothing_is_left
}

@test "resume refuses another partition or cluster" {
    suite <<<"w: {command: '$HELD'}"
    in_background
    eventually logged 1 begun
    kill_runner
    touch release
    SBATCH_PARTITION=short exits 3 seatrial resume out
    says '(cluster lab, partition main)' '(cluster lab, partition short)' SBATCH_PARTITION
    spy scontrol '[ "$*" != "show config" ] || exec echo "ClusterName             = other"'
    exits 3 seatrial resume out
    says '(cluster other, partition main)'
    rm spies/scontrol
    SBATCH_PARTITION=main exits 0 timeout 150 seatrial resume out --json
    outcomes_are '["ok"]'
}

@test "a copy leaves the original's job alone, and a job whose directory was moved is run again" {
    suite <<<"w: {command: '$HELD'}"
    in_background
    eventually logged 1 begun
    kill_runner
    local job
    job=$(squeue -ho %i)
    cp -r out copy
    seatrial resume copy >copy.log 2>&1 3>&- &
    RUNNER=$!
    eventually grep -qs begun copy/attempts/w/2/output.log
    kill -TERM "$RUNNER"
    wait "$RUNNER" || (($? == 143))
    eventually jobs_are RUNNING
    [[ $(squeue -ho %i) == "$job" ]]

    mv out moved
    touch release
    exits 0 timeout 150 seatrial resume moved --json
    outcomes_are '["interrupted", "ok"]'
    eventually jobs_are ''
}

@test "clean cancels the jobs of a dead runner and no others, and that is no failure" {
    hog node2
    suite <<<"w: {nodes: old, command: '$HELD'}"
    in_background
    eventually logged 1 begun
    exits 0 seatrial clean -e slurm
    says 'nothing to clean'
    kill_runner
    exits 0 seatrial clean -e slurm --dry-run
    says "would cancel Slurm job $(job_on node1) of $PWD/out"
    jobs_are 'RUNNING RUNNING'
    exits 0 seatrial clean -e slurm
    eventually jobs_are RUNNING
    touch release
    exits 0 timeout 150 seatrial resume out --json
    outcomes_are '["interrupted", "ok"]'
}
