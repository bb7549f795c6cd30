#!/usr/bin/env bats
# resources.rdma: what a process and a pod are given. tests/engines, tests/slurm and tests/cluster run them for real.
# shellcheck disable=SC2016 # single-quoted text is for jq
load ../cli/helpers
load ../cli/check-objects

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    serve_objects
}

# suite KEYS: one workload, on every node.
suite() { echo "{repeat: 1, nodes: all, workloads: {w: {image: i, command: 'ulimit -l', $1}}}" >suite.yaml; }

# pods ARGUMENT...: the dry run's pods, or its errors, become the output, as an object by node.
pods() {
    run --separate-stderr seatrial run suite.yaml -e kubernetes --dry-run --json "$@"
    output=$(jq '[.cases[] | {key: .case | ltrimstr("w on "), value: (.error // .members[0].spec.template.spec)}] |
        from_entries' <<<"$output")
}

@test "a pod takes its node's RDMA resource and may lock memory, and without one it stays restricted" {
    {
        node plain 'offer("networking.gke.io.networks/rdma-0"; 1; 1) | offer("example.com/processor"; 1; 1)'
        node shared 'offer("rdma/a"; 63; 63) | offer("rdma/b"; 63; 63) | offer("nvidia.com/hostdev"; 8; 8)'
        node whole "$H100"' | offer("nvidia.com/hostdev"; 8; 8) | .spec.taints = [{key: "nvidia.com/gpu", effect: "NoSchedule"}]'
        node aws 'offer("vpc.amazonaws.com/efa"; 32; 32) | .status.allocatable["hugepages-2Mi"] = "10256Mi"'
    } | listed >cluster.json
    suite 'resources: {rdma: auto}'
    pods
    holds 'map_values(.containers[0].resources.limits) == {plain: null, shared: {"rdma/a": "1", "rdma/b": "1"},
        whole: {"nvidia.com/hostdev": "8"}, aws: {"vpc.amazonaws.com/efa": "32", "hugepages-2Mi": "5120Mi"}}'
    holds '.aws.containers[0].resources.requests.memory and .whole.tolerations[0].key == "nvidia.com/gpu"'
    holds '.plain.containers[0].securityContext | .runAsNonRoot and .capabilities == {drop: ["ALL"]}'
    holds '.shared.containers[0].securityContext | .runAsUser == 0 and .capabilities == {drop: ["ALL"], add: ["IPC_LOCK"]}'

    pods --network efa
    holds '(.shared | test("asks for RDMA, and shared offers no such resource")) and
        any(.aws.containers[0].env[]; . == {name: "FI_PROVIDER", value: "efa"})'
    suite 'resources: {rdma: true}, pod: {limits: {rdma/b: 2}}'
    pods --nodes shared
    holds '.shared.containers[0].resources.limits == {"rdma/b": "2"}'
}

@test "check says what to install on a node that has RDMA NICs and offers none" {
    node a 'tag("feature.node.kubernetes.io/rdma.capable"; "true")' | listed >cluster.json
    suite 'resources: {rdma: auto}'
    exits 0 seatrial check suite.yaml --from cluster.json
    says "it has RDMA NICs, and offers pods no resource for them" "install an RDMA device plugin"
    exits 1 seatrial check suite.yaml --from cluster.json --network infiniband
    says "it asks for RDMA, and the node offers no such resource"
}

@test "--network chooses the network of acceptance, and is refused where it would do nothing" {
    ultra=$H100' | tag("cloud.google.com/gke-accelerator"; "nvidia-h200-141gb")'
    { node a "$ultra" && node b "$ultra"; } | listed >cluster.json
    for network in infiniband roce rdma; do
        run --separate-stderr seatrial run acceptance --network $network --dry-run --json
        holds ".suite.workloads | .pairs.network.name == \"$network\" and .matmul.network == null"
    done
    suite 'copies: 1'
    exits 2 seatrial run suite.yaml --network efa --dry-run
    says "--network" "no workload spans nodes or asks for RDMA"
}

@test "on this machine the limit on locked memory is raised, and true insists on a device" {
    mkdir -p root/dev/infiniband
    ulimit -Sl 16
    suite 'resources: {rdma: auto}'
    SEATRIAL_SYSROOT=$PWD/root exits 0 seatrial run suite.yaml -o auto
    [[ $(cat auto/attempts/*/1/output.log) =~ ^(unlimited|$(ulimit -Hl))$ ]]
    suite 'resources: {rdma: true}'
    SEATRIAL_SYSROOT=$PWD/root exits 3 seatrial run suite.yaml -o without
    says "it asks for RDMA, and can use no device in /dev/infiniband" "modprobe ib_uverbs"
    touch root/dev/infiniband/uverbs0
    SEATRIAL_SYSROOT=$PWD/root exits 0 seatrial run suite.yaml -o with
}
