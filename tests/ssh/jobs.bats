#!/usr/bin/env bats
# Suites that go well, on the lab's eight nodes. tests/lab/README.md says how those differ.
# shellcheck disable=SC2016 # the dollars are for the nodes
load helpers

@test "every kind of node runs a command and a builtin, over one connection, and keeps nothing" {
    cat >hosts <<'END'
# as for mpirun, with labels
node[1-4] slots=2 rack=a
node5:2
node6 node7 rack = b  # two on a line
guest@node8
END
    suite @hosts <<END
w:
  command: test ! -e $BUILD/seatrial && test ! -e $PWD/out && printf '%s|' "\$(hostname)" "\$(id -u)" "\$ODD" "\$(cat conf)" "\${LD_LIBRARY_PATH-}"; mkdir d; head -c 200000 /dev/urandom | tee d/blob | md5sum
  env: {ODD: "a 'b' \$(c)!"}
  files: {conf: text}
  repeat: 2
track: {builtin: track, args: [--particles, 64, --turns, 1, --threads, 1]}
blas: {builtin: matmul, nodes: "node[4-5]", args: [--device, cpu, --size, 128, --duration, 100ms, --threads, 1]}
picked: {nodes: rack=b, command: 'true'}
END
    before=$(for n in {1..8}; do logins "$n"; done)
    runs_with 0
    [[ $(for n in {1..8}; do echo $(($(logins "$n") - 1)); done) == "$before" ]]
    holds '[.cases[] | select(.workload == "track" and .metrics.track.value > 0) | .nodes[0]] ==
        ["node1", "node2", "node3", "node4", "node5", "node6", "node7", "guest@node8"]'
    holds '[.cases[] | select(.workload == "picked") | .nodes[0]] == ["node6", "node7"]'
    holds '.cases | all(.metrics.max_rss.value > 0)'
    for n in {1..8}; do
        [[ $(output_of "w@$((n - 1))/2") == "node$n|$((n == 8 ? 4321 : 0))|a 'b' \$(c)!|text||$(md5sum <"out/attempts/w@$((n - 1))/2/results/d/blob")" ]]
    done
    is_quiet
}

@test "failures are the workload's, and a secret reaches it without showing on a command line or in the results" {
    suite node8 <<END
secret: {command: 'echo "\$PASSWORD" | tee said; $HELD', secrets: [PASSWORD]}
fails: {command: 'echo oh no; exit 3'}
slow: {command: sleep 1000, timeout: 200ms}
absent: {command: [no-such-program]}
long: {command: 'echo first; sleep 1.2; seq 600000 >/dev/stdout'}
END
    PASSWORD=hunter22 in_background
    eventually has_begun 8
    run ! pgrep -f 'hunter2[2]'
    release 8
    finishes_with 1
    [[ $(output_of secret@0/1) == '********' ]]
    run ! grep -r hunter22 out
    output=$(<result.json)
    ends fails failed 'exit code 3'
    ends slow timeout
    ends absent unstarted "cannot run 'no-such-program'"
    output_of long@4/1 | cmp - <(seq 600000)
    is_quiet
}

@test "more copies than sshd has sessions start together beside their server, and limits hold or are refused" {
    suite node1 <<'END'
copies:
  copies: 14
  beside: [server]
  command: cat /tmp/lab-served; touch /tmp/lab-copy{{copy}}; until [ $(ls /tmp/lab-copy* | wc -l) = 14 ]; do sleep 0.05; done
server: {support: true, ready: up, command: 'sleep 0.3; echo served >/tmp/lab-served; echo up; sleep 1000'}
pinned: {resources: {cpuset: "0", cpus: 500m}, command: grep Cpus_allowed_list /proc/self/status}
hungry: {resources: {memory: 32Mi}, command: [dd, if=/dev/zero, of=/dev/null, bs=200M, count=1]}
unlimited: {nodes: guest@node8, resources: {memory: 32Mi}, command: 'true'}
gpus: {resources: {gpus: 1}, command: 'true'}
END
    runs_with 1
    holds '.cases[0] | .verdict == "pass" and (.attempts | length) == 15'
    [[ $(output_of copies@0/1-13) == served && $(output_of pinned@1/1 | xargs) == 'Cpus_allowed_list: 0' ]]
    ends hungry oom 'limit of 32 MiB'
    ends unlimited unstarted 'cannot limit memory'
    ends gpus unstarted 'asks for 1 GPU, and node1 has 0'
    is_quiet
}

@test "the files that a suite names are copied, and no others" {
    mkdir -p "it's a \$place"/{data,work} && cd "it's a \$place"
    printf '#!/bin/sh\ncat "$1"\n' >bench && chmod +x bench
    echo 1 >'data/a b' && echo 2 >data/c && echo 3 >work/d && echo 4 >../outside && echo 5 >private
    suite node2 <<'END'
program: {command: [./bench, '{{suite_dir}}/data/a b']}
script: {command: 'cat {{suite_dir}}/data/c; test ! -e "$(dirname {{suite_dir}}/data)/private"'}
workdir: {command: cat d, workdir: work}
outside: {command: 'cat {{suite_dir}}/../outside'}
END
    runs_with 3
    [[ $(cat out/attempts/{program@0,script@1,workdir@2}/1/output.log | xargs) == '1 2 3' ]]
    holds '[.cases[].verdict] == ["pass", "pass", "pass", "not-judged"]'
    ends outside unstarted "outside the suite's directory"
    is_quiet
}

@test "--builtin-image runs builtins in that image, and engine.container in one that the node makes" {
    seatrial image build -o "$(root_of 1)/tmp/lab-own.tar"
    suite node1 <<<'track: {builtin: track, args: [--particles, 64, --turns, 1, --threads, 1]}'
    exits 0 seatrial run suite.yaml -o named --json --builtin-image oci-archive:/tmp/lab-own.tar
    holds '.cases[0] | .image == "oci-archive:/tmp/lab-own.tar" and .metrics.track.value > 0'
    sed -i 's/type: ssh,/& container: apptainer/' suite.yaml
    exits 0 seatrial run suite.yaml -o made --json
    holds '.cases[0] | (.image | startswith("localhost/seatrial:")) and .metrics.track.value > 0'
}

@test "an image runs in the node's apptainer or podman, and is refused where there is neither" {
    mkdir -p image/{bin,dev,etc,proc,sys,tmp,var/tmp} data
    cp /bin/busybox image/bin/
    for applet in sh cat nc sleep hostname; do ln -s busybox "image/bin/$applet"; done
    for n in 1 2; do cp -a image "$(root_of $n)/tmp/lab-image"; done
    tar -C image -c . | on 3 podman import --quiet - localhost/busybox:lab
    echo 41 >data/n
    suite 'node[1-2]' <<'END'
boxed: &boxed
  nodes: node1
  image: /tmp/lab-image
  mounts: [{source: data, target: /data}]
  secrets: [PASSWORD]
  command: '[ ! -e /usr/bin/ssh ] && echo "$(cat /data/n) ${#PASSWORD}" >/results/said'
podman: {<<: *boxed, nodes: node3, image: "localhost/busybox:lab", engine_args: {podman: [--network=none]}}
neither: {<<: *boxed, nodes: node8}
ranks:
  image: /tmp/lab-image
  span: 2
  command: |
    case $RANK in
    0) nc -l -p $MASTER_PORT -e sh -c 'cat >heard'; echo "heard $(cat heard)" ;;
    1) until hostname | nc $MASTER_ADDR $MASTER_PORT; do sleep 0.1; done ;;
    esac
  metrics: {node: {match: 'heard node(\d)', min: 2}}
END
    PASSWORD=hunter22 runs_with 3
    holds '[.cases[].verdict] == ["pass", "pass", "not-judged", "pass"]'
    [[ $(cat out/attempts/{boxed@0,podman@1}/1/results/said | xargs) == '41 8 41 8' ]]
    ends neither unstarted 'node8: it needs a container' 'engine.container'
    [[ -z $(on 3 podman ps --all --quiet) ]]
    is_quiet
}

@test "MPI's ranks, and a client and its server, span the nodes, whose directories differ" {
    printf '#!/bin/sh\nenv | grep -i secret; echo $(cat word) $(hostname)\n' >rank && chmod +x rank
    suite node4,node6 <<'END'
mpi:
  builtin: collective
  span: all
  launcher: mpi
  args: [--device, cpu, --ranks, 2, -b, 1K, -e, 1K, -n, 2]
own: {span: 2, launcher: mpi, copies: 2, files: {word: 'on'}, command: 'mpirun -np {{ranks}} {{suite_dir}}/rank'}
dies: {span: 2, copies: 2, command: '[ $RANK != 3 ] || kill -SEGV $$; sleep 1000'}
END
    runs_with 1
    holds '.cases[0] | .metrics.busbw.value > 0 and .nodes == ["node4", "node6"]'
    [[ $(output_of own@1/1-0 | grep '^on' | sort | xargs) == 'on node4 on node4 on node6 on node6' ]]
    holds '.cases[2].reason | test("rank 3 on node6: ended with signal 11")'
    run ! grep -ri '_secret=' out

    exits 0 timeout 150 seatrial run "$ROOT/examples/iperf3.yaml" -e ssh --nodes node7,node8 -o tcp --runs 1 --sweep seconds=1
    grep -q 'local 10.77.2.17 .* connected to 10.77.2.18' tcp/attempts/tcp@0/1-0/output.log
    is_quiet
}

@test "GPUs are found, handed out and sampled, and tune: holds for the run" {
    make_up_gpus 4
    echo 'all/utilization/gpu_util=70 %' >"$(root_of 4)/tmp/lab-state"
    suite node4 "$MADE_UP" <<'END'
w:
  each_gpu: together
  command: echo $CUDA_VISIBLE_DEVICES; cat $SEATRIAL_SYSROOT/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor; sleep 1.5
END
    printf '%s\n' 'tune: {governor: performance, power_limit: 300}' 'telemetry: {gpu_wait: 1ms}' >>suite.yaml
    runs_with 0
    [[ $(awk 1 out/attempts/w@0/1-{0,1}/output.log | xargs) == '0 performance 1 performance' ]]
    holds '.cases[0].attempts | map(.notes.telemetry.gpus[0].uuid) | unique | length == 2 and all(startswith("GPU-"))'
    [[ $(governor_of 4) == powersave ]]
    grep -q 'requested_power_limit=300' "$(root_of 4)/tmp/lab-state"
    is_quiet
}

@test "check describes each node, holds it to the suite, and sees a sick GPU" {
    make_up_gpus 1
    make_up_gpus 2
    suite 'node[1-3]' "$MADE_UP" <<<'w: {command: "true"}'
    echo 'require: {gpus: 2}' >>suite.yaml
    echo '1/remapped_rows/remapped_row_failure=Yes' >"$(root_of 2)/tmp/lab-state"
    exits 1 seatrial check suite.yaml --json
    faults='[.groups[] | .nodes + [.findings[] | select(.status == "fail") | .layer]] | sort'
    holds "$faults"' == [["node1"], ["node2", "ecc"], ["node3", "require"]]'
    exits 1 seatrial check suite.yaml --json --deep --nodes root@node2
    holds "$faults"' == [["root@node2", "ecc"]]'
    exits 3 seatrial check -e ssh --nodes node5,closed
    says "$(nproc) CPU" 'it refused the connection'
    exits 3 seatrial snapshot -e ssh --nodes node5,closed -o saved
    says 'closed gave no snapshot' 'it refused the connection' 'saved 1 snapshot'
    is_quiet
}

@test "acceptance runs in stages with the host file's racks, and a fleet names the node that fails" {
    small_acceptance
    # The lab's nodes share one machine, so they differ by more than real ones.
    sed -i 's/^fleet: {/fleet: {effect: 95%, /' suite.yaml
    printf '%s\r\n' 'node4 rack=a' 'node[5,6] rack=b' >hosts
    exits 0 timeout 150 seatrial run suite.yaml -e ssh --nodes hosts -o accepted --only memory,pairs,all \
        --min pairs.busbw=0.0001 --min all.busbw=0.0001 --json
    holds '[.cases[] | select(.workload == "all") | .nodes] == [["node4", "node5", "node6"]]'
    grep -q '"group":"b"' accepted/journal.jsonl
    suite 'node[1-3]' <<<"w: {command: '[ \$(hostname) != node2 ]'}"
    echo 'fleet: true' >>suite.yaml
    exits 1 seatrial run suite.yaml
    says "suspect node node2"
    is_quiet
}

@test "a suspect of a run under Slurm is retested and cleared over ssh" {
    mkdir bin jobs
    for client in sinfo scontrol sbatch squeue scancel srun; do ln -s "$ROOT/tests/stand-ins/slurm/clients" bin/$client; done
    printf '%s\n' 'fleet: true' 'repeat: 1' "workloads: {w: {command: '[ -z \"\$SICK\" ]'}}" >suite.yaml
    PATH=$PWD/bin:$PATH STAND_IN_JOBS=$PWD/jobs STAND_IN_NODES='[{"name": "node4"}, {"name": "node5", "env": {"SICK": "1"}}]' \
        exits 1 seatrial run suite.yaml -e slurm -o first
    exits 0 seatrial run --retest first -e ssh
    says "cleared node5" "scontrol update nodename=node5 state=resume"
    nothing_is_left
}

@test "snapshots come from each kind of node, and one that cannot be reached keeps the file from passing" {
    exits 0 seatrial snapshot -e ssh --nodes 'node[1-8]' -o all.txt
    [[ $(grep -c '^read /proc/sys/kernel/hostname = node[1-8]$' all.txt) == 8 ]]
    exits 3 seatrial snapshot -e ssh --nodes node1,nowhere.invalid -o some.txt
    exits 3 seatrial check --from some.txt
    says nowhere.invalid "it gave no snapshot"
    nothing_is_left
}

@test "prepare runs on the node, and has the files beside the suite" {
    echo beside >input
    suite node1 <<<'w: {prepare: "cp {{suite_dir}}/input made", command: "grep -x beside made"}'
    runs_with 0
}
