#!/usr/bin/env bats
# GPUDirect networks on a real cluster, with stand-ins for Google's images, and the check of a resource plan.
# shellcheck disable=SC2016 # the dollars are for the pod
load suites
load mpi

teardown() {
    if [[ ${DRESSED:-} ]]; then
        admin label nodes node1 node2 cloud.google.com/gke-accelerator-
        admin annotate nodes node1 node2 networking.gke.io/nic-info-
        admin delete daemonsets --all --wait=false
        take_gpus node1
        take_gpus node2
    fi
    run_teardown
}

# Makes both nodes look like A3 Mega, each with a profile of its own in /tmp/$NAMESPACE.
dress_nodes() {
    need_lab
    allow_privileged_pods
    DRESSED=1
    admin label nodes node1 node2 cloud.google.com/gke-accelerator=nvidia-h100-mega-80gb
    admin annotate nodes node1 node2 "networking.gke.io/nic-info=$(jq -nc '[range(9) | {birthName: "eth\(.)"}]')"
    for node in node1 node2; do
        "$LAB" add-gpus "$node" 8
        mkdir -p "$SEATRIAL_LAB_DIR/cluster/$node/tmp/$NAMESPACE/lib64"
        echo "export NCCL_FROM=$node:\$NCCL_LIB_DIR NCCL_DEBUG=WARN" >"$(profile_of "$node")"
    done
}

profile_of() { echo "$SEATRIAL_LAB_DIR/cluster/$1/tmp/$NAMESPACE/lib64/nccl-env-profile.sh"; }

# Google's sidecar and installer in one image. The sidecar takes a while, ignores SIGTERM and never exits.
stand_ins() {
    mkdir -p tree/{fts,run}
    printf '#!/bin/sh\ntrap "" TERM\nsleep 1\necho "$*" | tee /dev/shm/up >"$HEALTH_CHECK_LOG_FILE"\nexec sleep 9999\n' \
        >tree/fts/entrypoint_rxdm_container.sh
    "$LAB" make-image localhost/tcpxo:v1.0.21 image.tar tree
    "$LAB" load-image image.tar
    admin create -f - <<END
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nccl-tcpxo-installer},
 spec: {selector: {matchLabels: {app: i}}, template: {metadata: {labels: {app: i}}, spec: {
   serviceAccountName: tester, terminationGracePeriodSeconds: 0,
   initContainers: [{name: nccl-tcpxo-installer, image: "localhost/tcpxo:v1.0.21", command: ["true"]}],
   containers: [{name: pause, image: "$IMAGE", command: [sleep, "9999"]}]}}}}
END
    cat >lab.yaml <<END
from: tcpxo
releases: {v1.0.21: v1.0.21}
mounts: [{source: /tmp/$NAMESPACE, target: /usr/local/nvidia}, {memory: 64Mi, target: /dev/shm}]
pod: {sidecars: {tcpxo-daemon: {image: "localhost/tcpxo:v1.0.21"}}}
END
    admin rollout status daemonset/nccl-tcpxo-installer --timeout=60s
}

@test "the API server accepts the pod of every built-in network, strictly" {
    allow_privileged_pods
    for network in tcpxo tcpxo-multi tcpx rdma; do
        echo "$network: {image: IMAGE, command: [c], resources: {gpus: 8}, network: $network}"
    done | suite
    exits 0 seatrial run suite.yaml --dry-run
    exits 0 kubectl create --dry-run=server --validate=strict -o json -f - <<<"$output"
    [[ -z $stderr ]]
    jq '{apiVersion: "v1", kind: "Pod"} + .spec.template | .metadata.generateName = "p" | .spec.serviceAccountName = "tester"' \
        <<<"$output" >pods.json
    exits 0 admin create --dry-run=server --validate=strict -o name -f pods.json
    [[ ${#lines[@]} == 4 && -z $stderr ]]
}

@test "check, live and from saved output, follows the installer and the NICs" {
    dress_nodes
    suite <<<'w: {image: IMAGE, command: [c], resources: {gpus: 8}, network: tcpxo}'
    echo 'pull: never' >>suite.yaml
    exits 1 seatrial check suite.yaml
    says 'nccl-tcpxo-installer is not installed'
    stand_ins
    sed -i 's/network: tcpxo/network: lab.yaml/' suite.yaml
    exits 0 seatrial check suite.yaml
    says 'it has 8 NICs' 'pairs with the sidecar v1.0.21'
    sed -i 's/{v1.0.21: v1.0.21}/{v1.0.21: v2}/' lab.yaml
    admin annotate --overwrite node node2 'networking.gke.io/nic-info=[{}, {}]'
    exits 1 seatrial check suite.yaml --json
    says 'needs the sidecar v2' 'it has 1 NIC besides'
    live=$(jq .groups <<<"$output")
    for form in json yaml; do
        exits 1 seatrial check suite.yaml --json --from <(admin get nodes,pods,ds -o "$form")
        [[ $(jq .groups <<<"$output") == "$live" ]]
    done

    exits 0 seatrial provision sdi-plan "$ROOT/tests/fixtures/sdi-catalog.json" --plan small --gpus 8 --check \
        -l kubernetes.io/hostname=node2
    says 'such as node2'
    exits 1 seatrial provision sdi-plan "$ROOT/tests/fixtures/sdi-catalog.json" --plan small --gpus 9 --check -l ''
    says 'node1 has less than "9" of nvidia.com/gpu'
}

@test "ranks that mpirun starts have their own node's profile, beside a sidecar that never exits" {
    need_programs
    dress_nodes
    stand_ins
    suite <<'END'
job:
  image: IMAGE
  network: lab.yaml
  span: 2
  launcher: mpi
  each_gpu: together
  env: {NCCL_DEBUG: 'INFO $(X)'}
  command: echo "rank {{rank}} $NCCL_FROM $NCCL_DEBUG $(cat /dev/shm/up)"
END
    runs_with 0
    grep -x 'rank 0 node1:/usr/local/nvidia/lib64 INFO $(X) --num_hops=2' out/attempts/job@0/1-0/output.log
    grep -x 'rank 15 node2:/usr/local/nvidia/lib64 INFO $(X) --num_hops=2' out/attempts/job@0/1-1/results/rank-15/output.log
    eventually nothing_is_left

    rm -r out "$(profile_of node2)"
    runs_with 1
    grep -r "cannot source the network's profile" out/attempts/job@0/1-1/output.log
}

@test "gke-a3-nccl passes a healthy pair, and fails one that has fallen back to TCP" {
    need_programs
    dress_nodes
    stand_ins
    tee "$SEATRIAL_LAB_DIR"/cluster/node{1,2}/tmp/"$NAMESPACE"/all_gather_perf >/dev/null <<'END'
echo "# nThread 1 nGpus 1"
for rank in $(seq "$OMPI_COMM_WORLD_SIZE"); do echo "#  Rank $rank Group 0 Pid 1 on node device 0"; done
echo "#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong"
echo "  1073741824  16777216  float  none  -1  $HALF  0  $HALF  0"
printf '# Out of bounds values : 0 OK\n# Avg bus bandwidth : 22.4\n'
END
    halves() {
        seatrial suites gke-a3-nccl | sed "s|network: tcpxo|network: lab.yaml|; s|/third_party.*/build|sh, /usr/local/nvidia|
            s|^    env:|&\n      HALF: $1|" >suite.yaml
    }
    halves '5531.0  194.13  182.00'
    runs_with 0 --runs 1 --image "$IMAGE"
    holds '.cases[0].metrics | .busbw_1GiB.value == 182 and .ranks.value == 16'
    rm -r out
    halves '251658  4.27  4.00'
    runs_with 1 --runs 1 --image "$IMAGE"
    holds '.cases[0].reason | test("busbw_1GiB is 4.000 GB/s, below")'
}
