# For the tests of `seatrial run` on a cluster.
# shellcheck source=helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"
# shellcheck source=../cli/runs.bash
. "$ROOT/tests/cli/runs.bash"

# suite [ENGINE-KEYS] <WORKLOADS: writes suite.yaml, with one run of each. IMAGE stands for the test image.
suite() {
    {
        printf 'name: test\nengine: {type: kubernetes, %s}\nrepeat: {runs: 1, warmup: 0}\nworkloads:\n' "${1:-}"
        sed "s|IMAGE|$IMAGE|g; s/^/  /"
    } >suite.yaml
}

run_teardown() {
    [[ ! -e progress ]] || cat progress # shown if the test has failed
    [[ -z ${RUNNER:-} ]] || kill_runner
    [[ -z ${GPU_NODE:-} ]] || take_gpus "$GPU_NODE"
    cluster_teardown
}
teardown() { run_teardown; }

# pod_of CASE
pod_of() {
    admin get pods -o json | jq -er --arg case "$1" '.items[].metadata | select(.annotations."seatrial/case" == $case).name'
}

pods_are() { [[ $(admin get pods -o jsonpath='{.items[*].status.phase}') == "$1" ]]; }
nothing_is_left() { [[ -z $(admin get jobs,pods,configmaps,secrets,leases,daemonsets -l seatrial/run -o name) ]]; }

# give_gpus NODE COUNT: until the end of the test.
give_gpus() {
    GPU_NODE=$1
    "$LAB" add-gpus "$1" "$2"
}

# A count of 0 would be a device plugin that has died.
take_gpus() {
    admin patch node "$1" --subresource status --type merge \
        -p '{"status": {"capacity": {"nvidia.com/gpu": null}, "allocatable": {"nvidia.com/gpu": null}}}'
}

# A directory that both of the lab's nodes have at /srv/$NAMESPACE, and this machine at $SHARED.
share_directory() {
    need_lab
    allow_privileged_pods
    SHARED=$SEATRIAL_LAB_DIR/cluster/srv/$NAMESPACE
    mkdir -m 777 "$SHARED"
}

# load_lab_image NAME FILE...: gives the lab's nodes an image of busybox, whatever is in ./tree, and this machine's FILEs
# with their libraries.
load_lab_image() {
    mkdir -p tree
    { printf '%s\n' "${@:2}" && find tree -path '*/bin/*' -type f -print0 | xargs -0 ldd "${@:2}" | grep -o '\s/[^ ]*'; } |
        sort -u | xargs cp -L --parents -t tree
    "$LAB" make-image "$1" image.tar tree
    "$LAB" load-image image.tar
}
