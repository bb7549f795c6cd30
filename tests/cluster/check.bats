# `seatrial check` against a real API server. The GPU nodes are Node objects with no kubelet.
load helpers
load ../cli/check-objects

teardown() {
    if [[ ${HEARTBEAT:-} ]]; then
        kill "$HEARTBEAT"
        admin delete --wait=false --force daemonsets,pods --all &>/dev/null
        admin delete --wait=false nodes -l test=check &>/dev/null
    fi
    cluster_teardown
}

# Keeps the nodes Ready, as their kubelets would.
heartbeat() {
    while sleep 5; do
        admin get nodes -l test=check -o json |
            jq '.items[] |= (.status.conditions[0].lastHeartbeatTime = (now | todate) | del(.metadata.resourceVersion))' |
            admin replace --validate=false --subresource status -f - || true
    done
}

# add_node NAME [FILTER]
add_node() {
    if [[ -z ${HEARTBEAT:-} ]]; then
        heartbeat &>/dev/null 3>&- &
        HEARTBEAT=$!
    fi
    # shellcheck disable=SC2016 # jq's variable
    node "$1" "${2:-.}"' | tag("test"; "check") | tag("kubernetes.io/hostname"; $name) | .status.allocatable.pods = "9"' |
        admin create --validate=false -f - >/dev/null
}

# add_pod NAME NODE [FILTER], with the status that the filter gives it.
add_pod() {
    pod "$1" "$2" "${3:-.} | del(.metadata.namespace) | .spec.tolerations = [{operator: \"Exists\"}]" >pod.json
    admin create --validate=false -f pod.json >/dev/null
    admin patch pod "$1" --subresource status --type merge -p "$(jq '{status}' pod.json)" >/dev/null
}

# on_cluster TOP [WORKLOAD]: writes suite.yaml.
on_cluster() {
    printf 'engine: {type: kubernetes, plain_http: true}\nrepeat: 1\n%s\nworkloads:\n  work: {image: "%s", command: ["true"], %s}\n' \
        "$1" "${SUITE_IMAGE:-$IMAGE}" "${2:-}" >suite.yaml
}

@test "a healthy cluster passes with the least roles, and nothing is unknown" {
    exits 0 seatrial check -e kubernetes --json
    holds '(.nodes | length) > 0 and all(.findings[]; .status != "unknown")'
    holds '.findings[0].message | startswith("Kubernetes v1.")'
}

@test "a live cluster and kubectl's saved output, JSON or YAML, get the same conclusion" {
    need_lab
    allow_privileged_pods
    add_node a "$H100"
    add_node b "$H100"' | gpus(7; 7) | tag("nvidia.com/gpu.count"; "7")'
    add_node c "$OPERATOR"
    add_pod nvidia-driver-daemonset-x c 'crashing | .status.containerStatuses[0].name = "main"'
    add_pod train a 'takes(8) | .status = {phase: "Running"}'
    exits 1 seatrial check -e kubernetes --nodes test=check
    says "on b: it has 7 GPUs, where nodes like it have 8" "the driver pod is down (CrashLoopBackOff)" \
        "15 allocatable, 7 free" "other pods hold all of its GPUs"
    local conclusion='[.cause, .nodes, (.groups[].findings[] | select(.layer != "scheduling"))]'
    seatrial check -e kubernetes --nodes test=check --json | jq "$conclusion" >live
    for form in json yaml; do
        admin get nodes,pods,daemonsets -A -o "$form" --show-managed-fields >saved
        seatrial check --from saved --nodes test=check --json | jq "$conclusion" | diff live -
    done
}

@test "a DaemonSet that is not rolled out has its pods looked at" {
    need_lab
    allow_privileged_pods
    add_node a "$OPERATOR"
    admin create --validate=false -f - <<END
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nvidia-driver-daemonset},
 spec: {selector: {matchLabels: {app: driver}}, template: {metadata: {labels: {app: driver}},
   spec: {nodeName: a, tolerations: [{operator: Exists}], containers: [{name: main, image: none}]}}}}
END
    admin wait --for jsonpath='{.status.currentNumberScheduled}'=1 daemonset/nvidia-driver-daemonset
    exits 1 seatrial check -e kubernetes
    says "0 of the 1 pods of nvidia-driver-daemonset are ready" "layer is driver, on a: the driver pod is down (Pending)"
}

@test "GPUs are found through the server's DRA API" {
    need_lab
    add_node a
    slice a-gpus a 4 | admin create -f -
    exits 0 seatrial check -e kubernetes
    admin delete resourceslice a-gpus
    says "it offers 4 GPUs through DRA" "4 allocatable, 4 free"
}

@test "a forbidden read is unknown, and blocks no run" {
    on_cluster 'require: {cpus: 1}'
    revoke daemonsets
    eventually eval '! kubectl auth can-i -q list daemonsets -A'
    exits 0 seatrial check -e kubernetes
    says "unknown access listing DaemonSets is forbidden"
    revoke nodes
    eventually eval '! kubectl auth can-i -q list nodes -A'
    exits 3 seatrial check suite.yaml
    says "not-judged: access is unknown: listing nodes is forbidden"
    exits 0 seatrial run suite.yaml
}

@test "a run starts no pod on a node that misses require" {
    on_cluster $'nodes: all\nrequire: {memory: 1Pi}'
    exits 1 seatrial run suite.yaml --json
    holds 'all(.cases[]; .attempts == [] and (.reason | contains("memory: needs 1 PiB")))'
    on_cluster 'require: {memory: 1Pi}'
    exits 1 seatrial run suite.yaml
    says "the scheduler may choose" "pod.node_selector"
}

@test "a missing runtime class or image fails, and an unreachable registry is unknown" {
    need_lab
    SUITE_IMAGE=10.77.0.1:5000/absent:1 on_cluster '' 'pod: {runtime_class: nvidia}'
    exits 1 seatrial check suite.yaml
    says "there is no RuntimeClass named nvidia" "fail images" "absent"
    SUITE_IMAGE=10.77.0.1:9/absent:1 on_cluster ''
    exits 0 seatrial check suite.yaml --timeout 2s
    says "unknown images"
}

@test "a cluster that cannot be reached is not judged" {
    KUBECONFIG=/dev/null exits 3 seatrial check -e kubernetes --context absent
    says "not-judged: access is unknown" "absent"
}

@test "--probe runs on the nodes with GPUs, and shows that the lab's are only a count" {
    need_lab
    "$LAB" add-gpus node2 1
    pushed=$(seatrial image push --plain-http 10.77.0.1:5000/probe-test:1)
    printf 'engine: {type: kubernetes, plain_http: true, builtin_image: "%s"}\nworkloads: {w: {builtin: track}}\n' "$pushed" >suite.yaml
    run --separate-stderr seatrial check suite.yaml --probe -o out --json
    admin patch node node2 --subresource status --type merge \
        -p '{"status": {"capacity": {"nvidia.com/gpu": null}, "allocatable": {"nvidia.com/gpu": null}}}'
    holds '.verdict == "fail" and .cause.layer == "probe" and .cause.nodes == ["node2"]'
    holds '[.cases[].nodes[]] | unique == ["node2"]' out/result.json
    grep -qi cuda out/attempts/track@*/1/output.log
}
