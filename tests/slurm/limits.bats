#!/usr/bin/env bats
# A site's limits and settings: accounting through slurmdbd, cgroup.conf, and partitions that share their nodes.
# shellcheck disable=SC2016 # the dollars are for the job
load helpers

is_known() { scontrol show assoc_mgr | grep -q "$1"; }

# add_qos NAME LIMIT...
add_qos() {
    sacctmgr -i add qos "$@"
    sacctmgr -i modify user root set "qos+=$1"
    eventually sbatch --test-only --qos="$1" --wrap true
}

# add_account NAME LIMIT...: the limits are those of the user's association.
add_account() {
    sacctmgr -i add account "$1"
    sacctmgr -i add user root account="$1" "${@:2}"
    eventually is_known "Account=$1 UserName=root"
}

@test "jobs wait their turn under limits on submitted and running jobs, for longer than queue_timeout" {
    add_qos one-submitted maxsubmitjobsperuser=1
    add_account one-running maxjobs=1
    suite 'queue_timeout: 5s, qos: one-submitted' <<<"submitted: {nodes: all, command: '$HELD'}"
    spy sbatch
    local start=$SECONDS
    in_background
    eventually grep -q 'Slurm takes no more jobs for now (QOSMaxSubmitJobPerUserLimit)' progress
    eventually logged 1 begun
    exits 3 seatrial check suite.yaml
    says 'takes no more jobs from this user for now'
    sleep 6
    (($(wc -l <calls) <= 8 + SECONDS - start))
    touch release
    finishes_with 0

    rm -r out release
    suite 'queue_timeout: 5s, account: one-running' <<<"running: {nodes: all, command: '$HELD'}"
    in_background
    eventually grep -q 'is waiting: AssocMaxJobsLimit' progress
    sleep 6
    touch release
    finishes_with 0
    nothing_is_left
}

@test "a job that can never fit a limit ends at once with the cause, and one behind another's job at its deadline" {
    add_qos one-node maxtresperuser=node=1
    add_qos one-gpu grptres=gres/gpu=1
    add_qos brief maxwall=1
    add_qos strict maxtresperjob=node=1 flags=DenyOnLimit
    add_account spent grpsubmitjobs=0
    add_account one-cpu grptres=cpu=1
    suite <<'END'
wide: {span: 2, command: 'true', engine_args: {slurm: [--qos=one-node]}}
gpus: {nodes: new, resources: {gpus: 2}, command: 'true', engine_args: {slurm: [--qos=one-gpu]}}
long: {nodes: old, command: 'true', engine_args: {slurm: [--qos=brief]}}
denied: {span: 2, command: 'true', engine_args: {slurm: [--qos=strict]}}
spent: {nodes: new, command: 'true', engine_args: {slurm: [--account=spent]}}
whole: {nodes: old, command: 'true', engine_args: {slurm: [--account=one-cpu]}}
END
    (($(nproc) > 1)) || sed -i /^..whole/d suite.yaml
    runs_with 3
    ends wide unstarted 'can never fit QOSMaxNodePerUserLimit: it needs node=2, and the limit is 1' MaxTRESPU
    ends gpus unstarted 'can never fit QOSGrpGRES: it needs gres/gpu=2, and the limit is 1'
    ends long unstarted QOSMaxWallDurationPerJobLimit "lower 'timeout'"
    ends denied unstarted QOSMaxNodePerJobLimit 'sacctmgr show qos'
    ends spent unstarted 'can never fit AssocGrpSubmitJobsLimit: the limit is 0'
    (($(nproc) == 1)) || ends whole unstarted "can never fit AssocGrpCpuLimit: it needs cpu=$(nproc)"
    nothing_is_left

    add_account taken maxsubmitjobs=1
    sbatch --hold --account=taken --output=/dev/null --wrap true
    rm -r out
    suite 'account: taken, queue_timeout: 1s' <<<'w: {command: "true"}'
    runs_with 3
    ends w unstarted 'could not be submitted within 1' AssocMaxSubmitJobLimit 'wait for other jobs to end'
}

@test "a run waits for a full controller, and a job that was never submitted is run after a resume" {
    configure slurm.conf MaxJobCount=1
    suite <<<'w: {nodes: all, command: "true"}'
    in_background
    eventually grep -q 'Slurm takes no more jobs for now (MaxJobCount)' progress
    kill_runner
    rm progress
    resume_in_background
    eventually grep -qs 'Slurm takes no more jobs' progress
    restore_settings
    finishes_with 0
    holds '[.cases[].attempts[].outcome] - ["interrupted"] == ["ok", "ok"]'
    nothing_is_left
}

@test "a job whose node is drained while it waits ends early, and one whose node is only busy does not" {
    sbatch -Q --exclusive --nodes=2 -o /dev/null --wrap 'sleep 1000'
    eventually jobs_are RUNNING
    local other
    other=$(squeue -ho %i)
    suite <<<'w: {nodes: all, command: "true"}'
    in_background
    eventually jobs_are 'PENDING PENDING RUNNING'
    scontrol update nodename=node2 state=drain reason='bad fan'
    eventually grep -q 'node2 is draining: bad fan' progress
    scancel "$other"
    finishes_with 3
    holds '[.cases[].verdict] == ["pass", "not-judged"]'
}

@test "a memory limit is the suite's though AllowedRAMSpace scales it, and one that swap undid is not judged" {
    configure cgroup.conf AllowedRAMSpace=80 ConstrainSwapSpace=no
    mkdir -p tree/proc
    echo 'pswpout 1' >tree/proc/vmstat
    # The file cache brings the real cgroup to its limit. Only the machine's count of swapped pages is made up.
    suite <<'END'
whole: {nodes: old, command: 'true'}
scaled: {nodes: old, resources: {memory: 101Mi}, command: 'true'}
tiny: {nodes: new, resources: {memory: 16Mi}, command: 'true'}
cached: {nodes: new, resources: {memory: 48Mi}, command: 'dd if=/dev/zero of=file bs=1M count=256 oflag=dsync; rm file'}
bystander: {nodes: new, resources: {memory: 48Mi}, command: 'echo pswpout 2 >{{suite_dir}}/tree/proc/vmstat'}
swapped:
  nodes: new
  resources: {memory: 48Mi}
  command: dd if=/dev/zero of=file bs=1M count=256 oflag=dsync; rm file; echo pswpout 3 >{{suite_dir}}/tree/proc/vmstat
END
    exits 3 seatrial run suite.yaml -o scaled --only whole,scaled,tiny --json
    holds '[.cases[:2][] | .verdict, (.granted.memory / 1048576 | floor)] == ["pass", 1638, "pass", 101]'
    ends tiny unstarted MinRAMSpace
    SEATRIAL_SYSROOT=$PWD/tree runs_with 3 --only cached,bystander,swapped
    ends cached ok
    ends bystander ok
    ends swapped unstarted 'went on in swap, so the limit did not hold' ConstrainSwapSpace=yes
}

@test "a partition that puts other jobs on an exclusive job's nodes is not used for whole nodes" {
    sbatch -Q --exclusive --mem=100 -p crowded -w node1 -o /dev/null --wrap 'sleep 1000'
    eventually jobs_are RUNNING
    timeout 60 srun --exclusive --mem=100 -p crowded -w node1 true # which is the trouble
    scancel --me
    exits 3 seatrial check -e slurm --partition crowded
    says 'the partition crowded has OverSubscribe=FORCE' engine.shared
    exits 0 seatrial snapshot -e slurm --partition crowded --nodes node2 -o node2.txt
    suite <<<'w: {command: echo begun, engine_args: {slurm: [--partition=crowded]}}'
    runs_with 3
    ends w unstarted 'the partition crowded has OverSubscribe=FORCE'
    logged 0 begun
    exits 3 seatrial run -e slurm --partition crowded -l all -o named -- true
    says 'OverSubscribe=FORCE'
    rm -r out
    suite 'partition: crowded, shared: true' <<<'w: {command: "true"}'
    runs_with 0

    scontrol create reservation reservationname=seatrial-retest nodes=node1 users=root starttime=now duration=10 flags=ignore_jobs
    exits 0 seatrial run -e slurm --partition crowded --reservation seatrial-retest -l old --runs 1 -o reserved -- true
    says 'OverSubscribe=FORCE'
}

@test "with ConstrainCores a job that shares its node has only its own CPUs, and a cpuset beyond them is not judged" {
    (($(nproc) > 1)) || skip "this machine has one CPU"
    suite 'shared: true' <<'END'
confined: {nodes: old, resources: {cpus: 1}, command: 'taskset -c 0-1023 nproc'}
beyond: {nodes: new, resources: {cpuset: 0-1}, command: 'true'}
END
    runs_with 3
    [[ $(output_of confined@0/1) == 1 ]]
    ends beyond unstarted 'the cpuset 0-1 was asked for'
}
