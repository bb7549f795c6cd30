#!/usr/bin/env bats
# Suites that go well, on the lab's two Slurm nodes. node2 has two pretended GPUs.
# shellcheck disable=SC2016 # the dollars are for the job
load helpers

# An unpacked image of busybox.
make_sandbox() {
    mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp}
    cp /bin/busybox image/bin/
    for applet in sh cat grep nc sleep hostname; do ln -s busybox "image/bin/$applet"; done
}

@test "a command gets its environment, files and secret on each node, wherever the run is" {
    mkdir "it's a \$place" && cd "it's a \$place"
    suite <<'END'
w:
  nodes: {names: ["node[1-2]"]}
  command: printf '%s|' "$(hostname)" "$ODD" "$(cat conf)" "$PASSWORD" "${SLURM_NTASKS-none}"; cat {{suite_dir}}/out/.slurm/*/job.sh >script; echo; echo rate 7
  env: {ODD: "a 'b' $(c)\nEND_OF_JOB"}
  files: {conf: text}
  secrets: [PASSWORD]
  metrics: {rate: {match: 'rate (\d+)', min: 7}}
END
    # As inside another job, by someone with habits.
    PASSWORD=hunter22 SLURM_MEM_PER_CPU=9999 SBATCH_WAIT=1 SQUEUE_PARTITION=short runs_with 0
    holds '[.cases[] | .nodes[0], .metrics.rate.value] == ["node1", 7, "node2", 7]'
    holds '.cases | all(.metrics.max_rss.value > 0 and (.attempts[0].notes.slurm_job | test("^[0-9]+$")))'
    [[ $(output_of w@1/1) == "node2|a 'b' \$(c)"$'\n'"END_OF_JOB|text|********|none|"$'\n'"rate 7" ]]
    grep -q srun out/attempts/w@1/1/results/script
    run ! grep -r hunter22 out
    nothing_is_left
}

@test "a builtin runs where Slurm chooses, and failures and timeouts are the workload's" {
    suite 'partition: short, account: physics' <<'END'
track: {builtin: track, args: [--particles, 64, --turns, 1]}
asked: {command: 'scontrol show job $SEATRIAL_SLURM_JOB'}
fails: {command: 'echo oh no; exit 3'}
slow: {command: sleep 1000, timeout: 200ms}
absent: {command: [no-such-program]}
END
    runs_with 1
    holds '.cases[0] | .verdict == "pass" and .nodes == ["node1"] and .metrics.track.value > 0'
    output_of asked/1 | xargs | grep 'Account=physics .*Requeue=0 .*TimeLimit=00:05:00 .*Partition=short .*OverSubscribe=NO'
    ends fails failed 'exit code 3'
    ends slow timeout
    ends absent unstarted "cannot run 'no-such-program'"
    nothing_is_left
}

@test "copies get their own CPUs, memory and GPUs, and start together beside their server" {
    suite <<'END'
copies:
  nodes: new
  each_gpu: together
  resources: {cpus: 1, memory: 100M}
  beside: [server]
  command: cat {{suite_dir}}/served; echo $CUDA_VISIBLE_DEVICES; grep Cpus_allowed_list /proc/self/status
server: {support: true, ready: up, command: 'sleep 0.3; echo served >{{suite_dir}}/served; echo up; sleep 1000'}
hungry: {resources: {memory: 32Mi}, command: [dd, if=/dev/zero, of=/dev/null, bs=200M, count=1]}
half: {resources: {cpus: 500m}, command: 'true'}
gpus: {nodes: old, resources: {gpus: 1}, command: 'true'}
END
    runs_with 1
    holds '.cases[0] | .verdict == "pass" and ([.attempts[].notes.slurm_job] | length == 3 and (unique | length) == 1)'
    [[ $(output_of copies@0/1-0 | xargs) == 'served 0 '* && $(output_of copies@0/1-1 | xargs) == 'served 1 '* ]]
    [[ $(output_of copies@0/1-0 | tail -n 1) != "$(output_of copies@0/1-1 | tail -n 1)" ]]
    ends hungry oom 'limit of 32 MiB'
    ends half unstarted 'only whole CPUs'
    ends gpus unstarted 'asks for 1 GPU, and node1 has 0'
    nothing_is_left
}

@test "a workload with an image runs in apptainer, with its limits, mounts, GPU and peers" {
    make_sandbox
    mkdir data && echo 41 >data/n
    suite <<'END'
boxed:
  image: ./image
  nodes: gpu=a100
  resources: {cpus: 1, memory: 256Mi, gpus: 1}
  mounts: [{source: data, target: /data}]
  env: {ODD: 'a,b $c'}
  secrets: [PASSWORD]
  command: '[ ! -e /usr/bin/sbatch ] && echo "$(cat /data/n) $ODD ${#PASSWORD} $CUDA_VISIBLE_DEVICES" >/results/said'
ranks:
  image: ./image
  span: 2
  command: |
    case $RANK in
    0) nc -l -p $MASTER_PORT -e sh -c 'cat >heard'; echo "heard $(cat heard)" ;;
    1) until hostname | nc $MASTER_ADDR $MASTER_PORT; do sleep 0.1; done ;;
    esac
  metrics: {node: {match: 'heard node(\d)', min: 2}}
END
    PASSWORD=hunter22 runs_with 0
    [[ $(<out/attempts/boxed@0/1/results/said) == '41 a,b $c 8 0' ]]
    nothing_is_left
}

@test "engine.container puts builtins in apptainer too, and shared nodes give only what is asked for" {
    suite 'container: apptainer, shared: true' <<<'track: {builtin: track, args: [--particles, 64, --turns, 1]}'
    exits 0 seatrial run suite.yaml --dry-run
    says 'apptainer exec' '--cpus-per-task=1'
    never_says --exclusive
    runs_with 0
    holds '.cases[0].metrics.track.value > 0'
    nothing_is_left
}

@test "--builtin-image runs builtins in that image, through a fleet's stages and after a resume" {
    cat >suite.yaml <<'END'
engine: {type: slurm}
fleet: {skip_snapshots: true}
repeat: 1
workloads:
  track: {builtin: track, args: [--particles, 64, --turns, 1, --threads, 1], metrics: {track: {min: 1}}}
  pairs: {builtin: collective, span: 2, args: [-b, 1K, -e, 1K, -n, 2], metrics: {busbw: {min: 1e-9}}}
END
    exits 3 seatrial run suite.yaml -o out --builtin-image ./absent.sif
    says "the image does not exist at $PWD/absent.sif"
    seatrial image build -o own.tar
    exits 0 seatrial resume out --builtin-image "oci-archive:$PWD/own.tar" --json
    holds "[.cases[] | select(.workload == \"pairs\")] | length == 1"
    holds "[.cases[].image] | unique == [\"oci-archive:$PWD/own.tar\"]"
    nothing_is_left
}

@test "MPI's ranks, and a client and its server, span the nodes in one job" {
    suite <<'END'
mpi:
  builtin: collective
  span: all
  launcher: mpi
  args: [--device, cpu, --ranks, 2, -b, 1K, -e, 1K, -n, 2]
own: {span: 2, launcher: mpi, copies: 2, command: "mpirun -np {{ranks}} sh -c 'env | grep -i secret; echo on $(hostname)'"}
dies: {span: 2, copies: 2, command: '[ $RANK != 3 ] || kill -SEGV $$; sleep 1000'}
END
    runs_with 1
    holds '.cases[0] | .metrics.busbw.value > 0 and .nodes == ["node1", "node2"] and ([.attempts[].notes.slurm_job] | unique | length) == 1'
    [[ $(output_of own@1/1-0 | grep '^on' | sort | xargs) == 'on node1 on node1 on node2 on node2' ]]
    holds '.cases[2].reason | test("rank 3 on node2: ended with signal 11")'
    run ! grep -ri '_secret=' out
    nothing_is_left

    exits 0 timeout 150 seatrial run "$ROOT/examples/iperf3.yaml" -e slurm -o tcp --json --runs 1 --sweep seconds=1
    grep -q 'local 10.77.1.11 .* connected to 10.77.1.12' tcp/attempts/tcp@0/1-0/output.log
}

@test "nodes are chosen by feature, switch or list, and a wrong choice is explained" {
    chosen() { seatrial run -e slurm --dry-run "$@" -- true | grep -o 'nodelist=[a-z0-9]*' | cut -d= -f2 | xargs; }
    [[ $(chosen -l all) == 'node1 node2' && $(chosen -l '!new') == node1 && $(chosen -l switch=leaf2) == node2 ]]
    [[ $(chosen -l node2,node1) == 'node2 node1' && $(chosen -l all --partition short) == node1 ]]
    exits 3 seatrial run -e slurm --dry-run -l 'node[2-3]' -- true
    says "Slurm has no node 'node3'"
    exits 3 seatrial run -e slurm --dry-run -l node2 --partition short -- true
    says 'node2 is not in the partition short' 'set engine.partition' 'to main'
    exits 3 seatrial run -e slurm -o out --partition mian -- true
    says "no partition 'mian'" "did you mean 'main'"
}

@test "a node in several partitions is taken from the one that can run the job, however sinfo orders them" {
    spy sinfo "$(command -v sinfo) \"\$@\" | sort \$ORDER; exit"
    for order in -s -r; do
        ORDER=$order exits 3 seatrial run -e slurm --dry-run -l node2 --partition short -- true
        says 'set engine.partition' 'to main'
        ORDER=$order exits 0 seatrial check -e slurm --partition closed,main
        ORDER=$order exits 0 seatrial run -e slurm --dry-run -l node1 --partition short,main --timeout 1h -- true
        never_says '--time=5 '
    done
}

@test "check holds each node to the suite, and names the one that is drained" {
    exits 0 seatrial check -e slurm
    says 'slurm 2' 'would accept a job' '2 x a100'
    suite <<<'w: {nodes: all, command: "true"}'
    echo 'require: {gpus: 2, gpu_model: A100}' >>suite.yaml
    exits 1 seatrial check suite.yaml
    says 'gpus: needs 2, has 0'
    exits 0 seatrial check suite.yaml --nodes 'node[2]'
    exits 1 seatrial check -e slurm --partition closed
    says 'the partition closed is down'

    scontrol update nodename=node1 state=drain reason='bad fan'
    exits 1 seatrial check -e slurm
    says node1 'bad fan' state=resume
    exits 1 seatrial run -e slurm -l all -o out --json --runs 1 -- true
    holds '(.cases[0].reason | test("bad fan")) and .cases[1].verdict == "pass"'
}

@test "acceptance runs in stages, and names the node that fails with the command to drain it" {
    small_acceptance
    sed -i '/each_gpu/d; s/"{{device}}"/cpu/' suite.yaml # node2's GPUs are only device files
    # Slurm describes the lab's two nodes as different hardware, so no figure has a peer, and each needs a gate.
    exits 0 seatrial run suite.yaml -e slurm --only memory,pairs,all --json \
        --min memory.triad=0.001 --min pairs.busbw=0.001 --min all.busbw=0.001
    holds '[.cases[] | "\(.workload) \(.nodes | length)"] == ["memory 1", "memory 1", "pairs 2", "all 2"]'
    suite <<'END'
w: {nodes: all, command: '[ $(hostname) = node1 ]'}
END
    echo 'fleet: true' >>suite.yaml
    exits 1 seatrial run suite.yaml
    says "suspect node node2" "scontrol update nodename=node2 state=drain"
}

@test "the commands that the reports give take a suspect out of service, through a retest, and back" {
    suite <<'END'
alone: {command: '[ $(hostname) = node1 ] || [ -e {{suite_dir}}/mended ]'}
all: {command: 'true', span: all}
END
    printf '%s\n' 'fleet: true' 'telemetry: false' >>suite.yaml
    exits 1 seatrial run suite.yaml -o first
    jq -r '.fleet.cordon[]' first/result.json | sh -e
    touch mended
    exits 3 seatrial run --retest first -o second
    says "node2 is drained" "has not cleared node2"

    jq -r '.cases[0].hint' second/result.json | grep -o "scontrol [^']*" | sh -e
    eventually responds node2
    exits 0 timeout 100 seatrial run --retest second --reservation seatrial-retest -o third
    holds '[.cases[].nodes] == [["node2"], ["node1", "node2"]] and .fleet.cleared == ["node2"]' third/result.json
    run ! srun --immediate=2 -w node2 true
    jq -r '.fleet.uncordon[]' third/result.json | sh -e
    timeout 60 srun -w node2 true
}

@test "inside a job whose CPUs are not bound, a run keeps to its slot" {
    (($(nproc) > 1)) || skip "only one CPU"
    configure cgroup.conf ConstrainCores=no
    echo '{repeat: 1, workloads: {t: {builtin: track, args: [--particles, 8, --turns, 1]}}}' >suite.yaml
    exits 0 srun -N 1 -n 1 -c 1 --cpu-bind=none taskset -c "0-$(($(nproc) - 1))" "$BUILD/seatrial" run suite.yaml -o out --json
    holds '.host.slot == "SLURM_CPUS_PER_TASK" and (.cases[0] | .run_info.threads == 1 and .cores.value == 1 and .granted.cpus > 1)'
}

@test "the power command is run for each node, and refused if it names none" {
    suite <<'END'
w:
  nodes: {names: ["node[1-2]"]}
  timeout: 1m
  command: cd {{suite_dir}}; true >$(hostname); until [ $(wc -l <$(hostname)) -ge 2 ]; do sleep 0.1; done
END
    exits 0 seatrial run suite.yaml -o out --json --power-command 'echo >>$SEATRIAL_NODE; echo ${SEATRIAL_NODE#node}00'
    holds '[.cases[].power.watts | round] == [100, 200]'
    exits 0 seatrial run -e slurm --runs 1 --power-command 'echo 100' -- true
    says 'has no watts: the power command runs on this machine, and does not mention $SEATRIAL_NODE'
}

@test "prepare runs on the node, before the command" {
    suite <<<'w: {prepare: "hostname >made", command: "grep -x node2 made", nodes: {names: [node2]}}'
    runs_with 0
}
