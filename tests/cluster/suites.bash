# For the tests of `seatrial run` on a cluster.
# shellcheck source=helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

# suite [ENGINE-KEYS] <WORKLOADS: writes suite.yaml, with one run of each. IMAGE stands for the test image.
suite() {
    {
        printf 'name: test\nengine: {type: kubernetes, %s}\nrepeat: {runs: 1, warmup: 0}\nworkloads:\n' "${1:-}"
        sed "s|IMAGE|$IMAGE|g; s/^/  /"
    } >suite.yaml
}

# A wait that seatrial should have cut short fails the test instead of passing slowly.
runs_with() { exits "$1" timeout 150 seatrial run suite.yaml -o out --json "${@:2}"; }

in_background() {
    seatrial run suite.yaml -o out --json >result.json 2>progress 3>&- &
    RUNNER=$!
}

# finishes_with CODE: the background run does, and its output is that of the last command.
finishes_with() {
    local code=0
    eventually test ! -d "/proc/$RUNNER"
    wait "$RUNNER" || code=$?
    RUNNER='' output=$(<result.json) stderr=$(<progress)
    [[ $code == "$1" ]] || { printf 'exit status %s, not %s\n%s\n%s\n' "$code" "$1" "$output" "$stderr"; return 1; }
}

kill_runner() {
    kill -KILL "$RUNNER" || :
    wait "$RUNNER" || :
    RUNNER=''
}

run_teardown() {
    [[ ! -e progress ]] || cat progress # shown if the test has failed
    [[ -z ${RUNNER:-} ]] || kill_runner
    [[ -z ${GPU_NODE:-} ]] || take_gpus "$GPU_NODE"
    cluster_teardown
}
teardown() { run_teardown; }

# ends WORKLOAD OUTCOME TEXT...: how its last attempt ended, and what its case's reason or hint says.
ends() {
    local case text
    case=$(jq --arg name "$1" 'first(.cases[] | select(.workload == $name))' <<<"$output")
    [[ $(jq -r '.attempts[-1].outcome' <<<"$case") == "$2" ]] || { echo "not $2: $case"; return 1; }
    for text in "${@:3}"; do
        [[ $(jq -r '.reason, .hint' <<<"$case") == *"$text"* ]] || { echo "no '$text' in $case"; return 1; }
    done
}

# logged COUNT TEXT: that many attempts have printed TEXT so far.
logged() { [[ $(grep -rls --include output.log "$2" out | wc -l) == "$1" ]]; }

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
