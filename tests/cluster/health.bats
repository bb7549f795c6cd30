#!/usr/bin/env bats
# Snapshots on a real cluster, and the CronJob that takes them.
load suites

teardown() {
    in_lab && admin uncordon node1 node2 >/dev/null
    [[ -z ${CRONJOB:-} ]] || admin delete --wait=false namespace/seatrial-health clusterrole/seatrial clusterrolebinding/seatrial-health
    run_teardown
}

@test "with no image given, a privileged pod sees each node from inside, even a cordoned one" {
    need_lab
    allow_privileged_pods
    admin cordon node2
    exits 0 timeout 120 seatrial snapshot -e kubernetes -o cluster.txt
    [[ $(grep -c '^read /proc/sys/kernel/hostname = node[12]$' cluster.txt) == 2 ]]
    [[ $(grep -Ec '^read (/dev/kmsg|syslog\(2\))' cluster.txt) == 2 ]]
    eventually nothing_is_left
}

@test "where privileged pods are refused, --deep uses an ordinary one and says what it could not see" {
    need_lab
    exits 0 timeout 120 seatrial check -e kubernetes --nodes kubernetes.io/hostname=node1 --deep --json
    holds 'any(.claims[]; .state == "not-covered" and (.text | test("kernel log")))'
    holds 'all(.claims[]; .text | test("insides of the nodes") | not)'
    eventually nothing_is_left
}

@test "the CronJob checks the cluster with its own rights, and fails when a node does" {
    need_lab
    CRONJOB=1
    # The lab has no image with seatrial and kubectl, so the pod borrows this machine's files.
    sed "s|image: IMAGE|image: $IMAGE|" "$ROOT/deploy/health/cronjob.yaml" | admin apply -n seatrial-health -f - >/dev/null
    admin apply -n seatrial-health -f "$ROOT/deploy/role.yaml" -f "$ROOT/deploy/cluster-role.yaml"
    mkdir -p "$SEATRIAL_LAB_DIR/cluster/srv/$NAMESPACE"
    cp "$BUILD"/seatrial{,-shim} "$(command -v kubectl)" "$SEATRIAL_LAB_DIR/cluster/srv/$NAMESPACE"
    # shellcheck disable=SC2016 # jq's variables
    borrow='.spec.template.spec |= (
        ["/usr", "/lib", "/lib64", $programs] as $paths | [$paths | keys[] | "borrowed-\(.)"] as $names |
        .volumes += [$paths | keys[] | {name: $names[.], hostPath: {path: $paths[.]}}] |
        .containers[0].volumeMounts += [$paths | keys[] | {name: $names[.], mountPath: $paths[.]}] |
        .containers[0].env = [{name: "PATH", value: "\($programs):/usr/bin:/bin"}])'
    start_job() {
        admin create job -n seatrial-health --from=cronjob/seatrial-check "$1" --dry-run=client -o json |
            jq --arg programs "/srv/$NAMESPACE" "$borrow" | admin create -n seatrial-health -f -
    }
    start_job sound
    admin wait -n seatrial-health --for=condition=complete job/sound --timeout=120s ||
        { admin logs -n seatrial-health job/sound; false; }
    exits 0 admin logs -n seatrial-health job/sound
    says "nothing was found broken on 2 nodes" "kernel"

    give_gpus node2 2
    start_job broken
    admin wait -n seatrial-health --for=condition=failed job/broken --timeout=120s
    exits 0 admin logs -n seatrial-health job/broken
    says "on node2: the scheduler says that it has GPUs, and its snapshot shows none"
}
