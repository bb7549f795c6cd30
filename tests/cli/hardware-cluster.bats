#!/usr/bin/env bats
# `check` and `run` have one view of a Kubernetes cluster's GPUs, and a GPU cluster is never accepted on its CPUs.
# Left out of `make test`, to keep that short.
# shellcheck disable=SC2016,SC2030,SC2031 # single-quoted text is for jq, and each test has its own output
load helpers
load check-objects
load devices

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    serve_objects
}

# cluster FILTER: two nodes, a and b, each changed by FILTER, and whatever is on standard input.
cluster() { { node a "$HOLDS | $1"' | tag("own"; "a")' && node b "$HOLDS | $1" && cat; } | listed >cluster.json; }

HOLDS='.status.images = [{names: ["localhost/held:1"], sizeBytes: 1}]'
is_fit() { exits 0 seatrial check acceptance --builtin-image localhost/held:1 "$@"; }

# plans SUITE [ARGUMENT...]: the dry run's cases become the output.
plans() {
    run --separate-stderr seatrial run "$@" -e kubernetes --dry-run --json
    output=$(jq -c .cases <<<"$output")
}

PODS='[.[] | select(.workload == "matmul") | .members[].spec.template.spec]'
MIXED=$H100' | gpus(1; 1) | tag("nvidia.com/gpu.count"; "1") | tag("nvidia.com/mig.strategy"; "mixed")
    | offer("nvidia.com/mig-3g.40gb"; 2; 2) | offer("nvidia.com/mig-1g.10gb"; 7; 7)'
SLICED=$H100' | gpus(0; 0) | tag("nvidia.com/mig.strategy"; "mixed") | offer("nvidia.com/mig-1g.10gb"; 7; 7)'
SHARED=$H100' | gpus(8; 8) | tag("nvidia.com/gpu.count"; "2") | tag("nvidia.com/gpu.replicas"; "4")'

@test "with the device plugin down everywhere, neither a check of acceptance nor its run takes the CPUs" {
    for broken in "$H100 | gpus(8; 0)" "$H100 | gpus(0; 0)" "$OPERATOR" 'gpus(0; 0)' \
        'tag("feature.node.kubernetes.io/pci-10de.present"; "true")' 'tag("feature.node.kubernetes.io/amd-gpu"; "true")' \
        'tag("kubernetes.azure.com/accelerator"; "nvidia")' 'tag("karpenter.k8s.aws/instance-gpu-count"; "8")' \
        '.spec.taints = [{key: "nvidia.com/gpu", effect: "NoSchedule"}]' "$H100"' | gpus(8; 0) | offer("gpu.intel.com/i915"; 1; 1)'; do
        cluster "$broken" </dev/null
        exits 1 seatrial check acceptance
        exits 1 seatrial check acceptance --from cluster.json
        plans acceptance
        holds 'map(select(.workload | test("^(host|nics|rails)") | not)) | length > 0
            and all(.params.device != "cpu" and .members == [] and (.error | test("has (none that can be used|0)")))'
    done
}

@test "check says when the nodes cannot get the image for builtins, and which form to push" {
    cluster "$H100" </dev/null
    exits 3 seatrial check acceptance --only matmul -n bench
    form=
    ! has_cuda_kernels || form=" --gpu"
    says "the nodes cannot pull the image for builtins: localhost/seatrial:" "2 of 2 do not list it" \
        "seatrial image push$form REGISTRY/" "seatrial run acceptance -n bench --builtin-image REGISTRY/"
    cluster 'offer("rdma/ib"; 8; 8)' </dev/null
    exits 3 seatrial check acceptance
    says "seatrial image push --rdma REGISTRY/"
    # A kubelet lists only 50 images, so a full list proves nothing.
    cluster '.status.images = [range(50) | {names: ["other:\(.)"], sizeBytes: 1}]' </dev/null
    is_fit
    says "unknown images" "seatrial image push REGISTRY/"
}

@test "a cluster in which nothing shows a GPU is accepted on its CPUs, and so is any when that is asked for" {
    cluster . </dev/null
    is_fit
    plans acceptance
    holds '(map(.workload) | unique) == ["matmul", "memory", "nics", "pairs", "rails"] and all(.error == null)
        and all(.params.device == "cpu" or (.workload | test("nics|rails")))'
    holds "$PODS"' | all(.containers[0].command | index("--gpu-vendor=any"))'
    cluster "$H100 | gpus(8; 0)" </dev/null
    plans acceptance --sweep device=cpu
    holds 'length > 0 and all(.params.device == "cpu" and .error == null)'
}

@test "a node that shows no GPU among nodes that do is not accepted on its CPUs" {
    { node a "$H100" && node b; } | listed >cluster.json
    exits 1 seatrial check acceptance
    plans acceptance --only matmul
    holds '[.[] | [(.members | length), .error]] == [[8, null], [0, "it runs on each GPU, and b has none"]]'
}

@test "on OpenShift a pod that chooses its user names no seccomp profile, which anyuid would refuse" {
    cluster . </dev/null
    echo '{name: t, workloads: {usual: &w {image: i, command: [c], nodes: own=a}, root: {<<: *w, pod: {user: 0}},
        fixed: {<<: *w, pod: {user: 1000}}}}' >suite.yaml
    local profiles='map(.members[0].spec.template.spec.containers[0].securityContext | has("seccompProfile"))'
    OPENSHIFT=v1.31.6 plans suite.yaml
    holds "$profiles == [true, false, false]"
    OPENSHIFT=v1.23.5 plans suite.yaml
    holds "$profiles == [false, false, false]"
    plans suite.yaml
    holds "$profiles == [true, true, true]"
}

@test "nodes that DRA serves run on their GPUs" {
    cluster "$OPERATOR" < <(slice a-gpus a 4 && slice b-gpus b 4)
    is_fit --only matmul,memory
    plans acceptance
    holds "$PODS"' | length == 8 and all(.resourceClaims[0].resourceClaimTemplateName == "seatrial-dryrun-1-gpu.nvidia.com"
        and .containers[0].resources == {claims: [{name: .resourceClaims[0].name}]})'
    holds 'all(.params.device != "cpu")'
    has_cuda_kernels || return 0
    holds '.[] | select(.workload == "pairs") | [.members[].spec.template.spec.resourceClaims[0].resourceClaimTemplateName]
        == ["seatrial-dryrun-4-gpu.nvidia.com", "seatrial-dryrun-4-gpu.nvidia.com"]'
}

@test "nodes with mixed MIG run on every GPU and every slice, each kind as a case of its own" {
    cluster "$MIXED" </dev/null
    plans acceptance --only matmul --nodes own=a
    holds '[.[] | [.params.slice, (.members | length), (.members[0].spec.template.spec.containers[0].resources.limits)]] == [
        [null, 1, {"nvidia.com/gpu": "1"}], ["nvidia.com/mig-3g.40gb", 2, {"nvidia.com/mig-3g.40gb": "1"}],
        ["nvidia.com/mig-1g.10gb", 7, {"nvidia.com/mig-1g.10gb": "1"}]]'
    cluster "$SLICED" </dev/null
    is_fit --only matmul,memory
    plans gpu-smoke --only memory --nodes own=a
    holds '[.[].members[0].spec.template.spec.containers[0].command[] | select(startswith("--gpu-slice="))]
        == [range(7) | "--gpu-slice=\(.)"]'
}

@test "shares of a card's time are not planned as cards" {
    cluster "$SHARED" </dev/null
    plans acceptance --only matmul --nodes own=a
    holds '.[0].members | length == 2'
    suite "nodes: all" "image: i, resources: {gpus: 4}"
    exits 1 seatrial check suite.yaml -e kubernetes
    says "its 8 nvidia.com/gpu are shares of 2"
    plans suite.yaml
    holds 'all(.error | test("asks for 4 GPUs, and . has 2: its 8 nvidia.com/gpu are shares of 2"))'
}

@test "every card is planned, whatever else the node offers and however it is labelled" {
    planned() {
        cluster "$1" </dev/null
        is_fit --only matmul
        plans acceptance --only matmul --nodes own=a
        holds '[.[] | [(.members | length), (.members[0].spec.template.spec.containers[0].resources.limits | keys[])]] == '"$2"
    }
    planned 'offer("gpu.intel.com/i915"; 1; 1) | '"$H100" '[[8, "nvidia.com/gpu"]]'
    planned "$H100"' | gpus(6; 6) | offer("nvidia.com/gpu.shared"; 8; 8) | tag("nvidia.com/gpu.replicas"; "4")' \
        '[[6, "nvidia.com/gpu"], [2, "nvidia.com/gpu.shared"]]'
    planned "$H100"' | gpus(3; 3) | tag("nvidia.com/gpu.count"; "1") | tag("nvidia.com/gpu.replicas"; "1")' '[[3, "nvidia.com/gpu"]]'
    planned "$H100 | gpus(32; 32)" '[[8, "nvidia.com/gpu"]]'
}

@test "a DRA taint that only informs takes no GPU away" {
    cluster "$OPERATOR" < <(slice a-gpus a 4 '.spec.devices[0].taints = [{key: "k", effect: "None"}]' &&
        slice b-gpus b 4 '.spec.devices[0].taints = [{key: "k", effect: "NoSchedule"}]')
    exits 1 seatrial check acceptance --only matmul
    says "on b: only 3 of its 4"
}

@test "a collective's telemetry watches the GPUs of all its ranks" {
    need_cuda_kernels
    cluster "$H100" </dev/null
    plans acceptance --only pairs
    holds '[.[0].members[].spec.template.spec.containers[0].command[] | select(startswith("--gpus="))] == ["--gpus=all", "--gpus=all"]'
}

# agree: for each way of asking for GPUs, `check` finds a node short, live and from the file alike, exactly when
# `run` refuses the case on it.
agree() {
    local ask short refused
    for ask in "each_gpu: auto" "each_gpu: singly, args: ['{{gpu}}']" "resources: {gpus: all}" "resources: {gpus: "{1,3,8,9}"}" \
        "resources: {gpus: 1, gpu_vendor: amd}"; do
        suite "nodes: all" "image: i, $ask"
        plans suite.yaml
        holds 'length > 0'
        refused=$(jq -c '[.[] | select(.error) | .case | sub(".* on "; "")] | unique' <<<"$output")
        for source in "-e kubernetes" "--from cluster.json"; do
            # shellcheck disable=SC2086 # an option and its value
            run --separate-stderr seatrial check suite.yaml $source --json
            short=$(jq -c '[.groups[] | select(any(.findings[]; .layer == "capacity" and .status == "fail")) | .nodes[]] | sort' <<<"$output")
            [[ $short == "$refused" ]] || { echo "$ask, $source: check has $short, and run has $refused"; return 1; }
        done
        echo "$refused" >>refusals
    done
    [[ $(sort -u refusals | wc -l) -gt 1 ]]
}

@test "check and run agree on every kind of node" {
    {
        node plain && node whole "$H100" && node seven "$H100 | gpus(8; 7)" && node down "$H100 | gpus(8; 0)"
        node mixed "$MIXED" && node sliced "$SLICED" && node shared "$SHARED" && node amd 'offer("amd.com/gpu"; 4; 4)'
        node dra "$OPERATOR" && slice dra-gpus dra 4 && node both "$H100" && slice both-gpus both 8
    } | listed >cluster.json
    agree
}

@test "check and run agree on every recorded node" {
    need_data clusters/nodes
    for file in "$DATA"/clusters/nodes/*.{json,yaml}; do
        /usr/bin/python3 -c 'import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin), default=str))' <"$file" |
            jq '(.items // [.])[] | .kind //= "Node"'
    done >recorded
    {
        jq -s 'to_entries[] | .key as $i | .value | if .kind == "Node" then .metadata.name += "-\($i)" else . end' recorded
        for name in $(jq -rs '[.[].spec.nodeName // empty] | unique[]' recorded); do node "$name"; done
    } | listed >cluster.json
    holds '[.items[] | select(.kind == "Node")] | length >= 6' cluster.json
    agree
}
