#!/usr/bin/env bats
# Launchers across two nodes, with real Open MPI and iperf3, at the restricted Pod Security level.
# shellcheck disable=SC2016 # the dollars are for the pod
load suites
load mpi

@test "torchrun's ranks meet across nodes, each node's in one pod with all its GPUs" {
    need_lab
    give_gpus node1 2
    "$LAB" add-gpus node2 2
    suite <<'END'
job:
  image: IMAGE
  span: 2
  each_gpu: together
  timeout: 30s
  command: |
    echo "$RANK $LOCAL_RANK $WORLD_SIZE $LOCAL_WORLD_SIZE $GROUP_RANK {{device}}"
    case $RANK in
    0) echo "heard $(nc -l -p $MASTER_PORT -e sh -c 'head -n 1 >heard'; cat heard)" ;;
    3) until echo $RANK | nc $MASTER_ADDR $MASTER_PORT; do sleep 0.1; done ;;
    esac
  metrics: {heard: {match: 'heard (\d+)'}}
END
    seatrial run suite.yaml --dry-run --json >plan.json
    run --separate-stderr timeout 150 seatrial run suite.yaml -o out --json
    take_gpus node2
    holds '[.. | .limits? | objects | ."nvidia.com/gpu"] == ["2", "2"]' plan.json
    holds '.verdict == "pass" and (.cases[0] | .nodes == ["node1", "node2"] and .metrics.heard.value == 3)'
    [[ $(<out/attempts/job@0/1-1/output.log) == '2 0 4 2 1 cuda:0' ]]
    [[ $(head -n 1 out/attempts/job@0/1-1/results/rank-3/output.log) == '3 1 4 2 1 cuda:1' ]]
    eventually nothing_is_left
}

@test "mpirun starts ranks in another pod, under any user and with no shell, and the secret stays unseen" {
    need_programs
    suite <<'END'
plain:
  image: IMAGE
  span: 2
  launcher: mpi
  copies: 2
  command: [sum-ranks]
  mounts: [{memory: 1Mi, target: /bin}] # hides the shell
  pod: {user: 1000770000}
  metrics: &four {sum: {match: 'sum (\d+) on 2 nodes', min: 6, max: 6}}
own:
  image: IMAGE
  span: all
  launcher: mpi
  copies: 2
  command: mpirun -np {{ranks}} sh -c 'env; cat /proc/*/environ; exec sum-ranks'
  metrics: *four
END
    in_background
    eventually pod_of 'plain on node1 and node2'
    local secret
    secret=$(admin get secrets -l seatrial/run -o json | jq -er '.items[0].data.SEATRIAL_RUN_SECRET | @base64d')
    admin get jobs,pods -o json >objects.json
    finishes_with 0
    [[ ${#secret} == 32 ]]
    run ! grep -r "$secret" .
    eventually nothing_is_left
}

@test "a rank that dies is named with its node, and so is a node that mpirun leaves out" {
    need_programs
    suite <<'END'
torch: {image: IMAGE, span: 2, copies: 2, command: '[ $RANK != 3 ] || kill -SEGV $$; sleep 1000'}
mpi: {image: IMAGE, span: 2, copies: 2, launcher: mpi, command: [sum-ranks, 2]}
half: {image: IMAGE, span: 2, launcher: mpi, command: mpirun -np 1 -host $SEATRIAL_SERVER true}
END
    runs_with 1
    holds '.cases[0].reason | test("rank 3 on node2: ended with signal 11")'
    holds '.cases[1].reason | test("rank 2 on node2: ended with signal 9")'
    holds '.cases[2].reason | test("on node2: mpirun started nothing there")'
    eventually nothing_is_left
}

@test "no rank starts unless all can" {
    need_lab
    admin run hog --image "$IMAGE" --dry-run=client -o json -- sleep 1000 | jq '.spec |= (.nodeName = "node2" |
        .terminationGracePeriodSeconds = 0 | .containers[0].resources.limits."nvidia.com/gpu" = 1)' >hog.json
    give_gpus node1 1
    "$LAB" add-gpus node2 1
    allow_privileged_pods
    admin create -f hog.json
    suite 'queue_timeout: 4s' <<<'job: {image: IMAGE, span: 2, each_gpu: together, command: echo begun}'
    run --separate-stderr timeout 150 seatrial run suite.yaml -o out --json
    admin delete pod hog
    take_gpus node2
    holds '.verdict == "not-judged" and (.cases[0].reason | test("rank 1 on node2: "))'
    logged 0 begun
}

@test "a pod that is deleted is blamed, not the peer that fails for lack of it" {
    need_programs
    suite <<<'job: {image: IMAGE, span: 2, launcher: mpi, command: "echo begun; sleep 1000"}'
    in_background
    eventually logged 1 begun
    admin delete pods --wait=false --field-selector spec.nodeName=node2
    finishes_with 1
    holds '.cases[0].reason | test("rank 1 on node2: someone else deleted")'
}

@test "the iperf3 example measures from one node to the other" {
    need_programs
    exits 0 timeout 150 seatrial run "$ROOT/examples/iperf3.yaml" -e kubernetes --image "$IMAGE" -o out --json \
        --runs 1 --sweep seconds=1
    holds '.cases[0] | .metrics.bandwidth.value > 0 and [.attempts[].node] == ["node1", "node2"]'
    grep -q 'local 10.244.1.* connected to 10.244.2.' out/attempts/tcp@0/1-0/output.log
}
