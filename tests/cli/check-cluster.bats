# The rules for a cluster, through saved objects.
# Left out of `make test`, to keep that short.
load helpers
load check-objects

# judged CODE [ARGUMENT...]: checks the objects on standard input.
judged() {
    listed >cluster.json
    exits "$1" seatrial check --from cluster.json "${@:2}"
}

@test "alike nodes are grouped, the odd one comes first, and the JSON lists every one" {
    judged 1 < <(node n "$H100" | jq '(range(1; 13) | "n\(.)") as $name | .metadata.name = $name' &&
        node sick "$H100 | gpus(8; 7)")
    [[ $output == *"sick: 7 x"*"n1, n2, n3 and 9 more: 8 x NVIDIA-H100-80GB-HBM3 (79.6 GiB), driver 550.90.07"* ]]
    says "fail: the lowest broken layer is hardware, on sick: only 7 of its 8 GPU devices are healthy" "fix: look for Xid"
    exits 1 seatrial check --from cluster.json --json
    holds '.verdict == "fail" and .cause.layer == "hardware" and .cause.nodes == ["sick"] and (.nodes | length) == 13'
    holds '[.groups[].nodes | length] == [1, 12] and (.nodes[0] | .name == "n1" and .group == 1 and .gpus == 8)'
}

@test "a node that lost a GPU at boot shows against its peers, and a smaller build only warns" {
    judged 1 < <(node a "$H100" && node b "$H100"' | gpus(7; 7) | tag("nvidia.com/gpu.count"; "7")')
    says "on b: it has 7 GPUs, where nodes like it have 8"
    judged 0 < <(node a 'gpus(8; 8)' && node b 'gpus(4; 4)')
    says "warn hardware it has 4 GPUs, where nodes like it have 8"
    judged 1 < <(node a "$H100 | gpus(6; 6)")
    says "it offers 6 GPUs, but its labels count 8"
}

@test "a crashing driver is named, not the pods that wait for it" {
    judged 1 < <(node a "$OPERATOR" && pod nvidia-device-plugin-daemonset-x a 'stuck("toolkit-validation")' &&
        pod nvidia-operator-validator-x a 'stuck("driver-validation")' && pod nvidia-driver-daemonset-x a crashing)
    says "the lowest broken layer is driver: the driver pod is down (CrashLoopBackOff)" \
        "kubectl logs -n gpu nvidia-driver-daemonset-x"
    never_says "stuck"
}

@test "the validator's first unfinished step names the layer" {
    for step in driver:driver toolkit:runtime cuda:runtime plugin:plugin; do
        judged 1 --json < <(node a "$OPERATOR" && pod nvidia-operator-validator-x a "stuck(\"${step%:*}-validation\")")
        holds ".cause.layer == \"${step#*:}\""
    done
}

@test "finished validators, idle DaemonSets and a crashing exporter break nothing" {
    judged 0 < <(node a "$H100" && pod nvidia-cuda-validator-x a '.status = {phase: "Succeeded"}' &&
        daemon_set nvidia-mig-manager 0 0 && daemon_set nvidia-gpu-device-plugin-small-cos 0 0 &&
        pod nvidia-dcgm-exporter-x a crashing)
    says "warn operator the DCGM pod is down" "1 warning"
}

@test "a CUDA validator that fails breaks a node that offers its GPUs, at whatever moment it is seen" {
    for state in '.state = {waiting: {reason: "CrashLoopBackOff"}}' '.state = {terminated: {exitCode: 1}}' \
        '.lastState = {terminated: {exitCode: 1}}'; do
        judged 1 < <(node a "$H100" &&
            pod nvidia-cuda-validator-x a "stuck(\"cuda-validation\") | .status.initContainerStatuses[0] |= ($state)")
        says "layer is runtime: CUDA does not work in a pod"
    done
    judged 0 < <(node a "$H100" && pod nvidia-cuda-validator-x a 'stuck("cuda-validation")')
}

@test "a resource that is left from an earlier MIG or sharing only warns, unless a label counts it" {
    local old='offer("nvidia.com/mig-3g.20gb"; 1; 0)'
    judged 0 < <(node a "offer(\"nvidia.com/mig-1g.5gb\"; 7; 7) | $old" &&
        node b "$H100"' | gpus(8; 0) | offer("nvidia.com/gpu.shared"; 32; 32) | tag("nvidia.com/gpu.replicas"; "4")')
    says "warn plugin it lists nvidia.com/mig-3g.20gb, of which none" "it lists nvidia.com/gpu, of which none"
    judged 1 < <(node a "gpus(7; 7) | $old"' | tag("nvidia.com/mig-3g.20gb.count"; "1")')
    says "only 7 of its 8 GPU devices are healthy"
}

@test "a bare plugin that runs and offers nothing points to the runtime, but not on a CPU node" {
    judged 1 < <(node a 'gpus(0; 0)' && pod nvidia-device-plugin-daemonset-x a)
    says "layer is runtime: the device plugin runs, but finds no GPU" "nvidia-ctk runtime configure"
    judged 0 < <(node a 'gpus(1; 1)' && node cpu && pod nvidia-device-plugin-daemonset-x cpu crashing)
}

@test "a GPU that is not offered gets the fix for its kind of installation" {
    judged 1 < <(node a 'gpus(8; 0)')
    says "layer is plugin: none of its 8 GPU devices can be allocated"
    judged 1 < <(node a 'tag("cloud.google.com/gke-accelerator"; "nvidia-l4")')
    says "managed by GKE" "it has a GPU, but offers none" "gpu-driver-version=default"
    judged 1 < <(node a "$OPERATOR"' | .spec.taints = [{key: "team", value: "ml", effect: "NoSchedule"}]')
    says "DaemonSets tolerate team=ml:NoSchedule"
    judged 1 < <(node a "$OPERATOR"' | tag("nvidia.com/gpu.deploy.operands"; "false")')
    says "layer is labels" "kubectl label node a nvidia.com/gpu.deploy.operands-"
    judged 1 < <(daemon_set nvidia-device-plugin-daemonset 0 0)
    says "DaemonSet selects no node" "Node Feature Discovery"
}

@test "MIG and time slices are healthy, and are not counted as more cards" {
    suite 'require: {gpus: 8}'
    judged 0 suite.yaml < <(node a "$H100"' | gpus(0; 0) | offer("nvidia.com/mig-1g.10gb"; 56; 56)')
    says "it offers 56 nvidia.com/mig-1g.10gb"
    judged 0 < <(node a "$H100" && node b "$H100"' | gpus(7; 7) | tag("nvidia.com/gpu.count"; "7") |
        tag("nvidia.com/gpu.product"; "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb")')
    never_says warn
    judged 1 suite.yaml < <(node a 'gpus(8; 8) | tag("nvidia.com/gpu.replicas"; "4")')
    says "gpus: needs 8, has 2" "each GPU is shared among up to 4 pods"
    judged 1 < <(node a "$H100"' | tag("nvidia.com/mig.config.state"; "failed")')
    says "its MIG configuration is in the state 'failed'"
}

@test "AMD and Intel resources count, and their monitoring resources do not" {
    judged 0 --json < <(node a 'offer("amd.com/gpu"; 8; 8) | tag("amd.com/gpu.vram"; "192G")' &&
        node i 'offer("gpu.intel.com/xe"; 1; 1) | offer("gpu.intel.com/xe_monitoring"; 1; 1) | .status.capacity.cpu = "8"')
    holds '[.nodes[].gpus] == [8, 1] and .nodes[0].gpu_memory == 192 * 1073741824'
    judged 1 < <(node a 'offer("amd.com/gpu"; 8; 8) | tag("metricsexporter.amd.com.gpu.3.state"; "unhealthy")')
    says "marked a GPU unhealthy"
}

@test "DRA counts a pool's newest generation, less what claims hold" {
    judged 0 < <(node a "$OPERATOR" && slice old a 8 && slice new a 4 '.spec.pool.generation = 2' &&
        slice other a 2 '.spec.driver = "compute-domain.nvidia.com"' &&
        object claim '{kind: "ResourceClaim", status: {allocation: {devices: {results: [{driver: "gpu.nvidia.com", pool: "a"}]}}}}')
    says "4 x NVIDIA A100 (40 GiB)" "it offers 4 GPUs through DRA" "4 allocatable, at most 3 free"
}

@test "free GPUs are the allocatable less those of unfinished pods, each counted once" {
    suite '' 'resources: {gpus: 4}'
    judged 0 suite.yaml --from cluster.json < <(node a "$H100" && pod busy a 'takes(5)' &&
        pod finished a 'takes(2) | .status.phase = "Succeeded"' &&
        pod refused a 'takes(1) | .status = {phase: "Failed", reason: "UnexpectedAdmissionError"}')
    says "8 allocatable, at most 3 free" "other pods hold too many of its GPUs" "UnexpectedAdmissionError"
}

@test "mixed drivers, cordons and taints warn, and a silent node fails" {
    judged 1 < <(node a "$H100" && node b "$H100 | .spec.unschedulable = true" &&
        node c "$H100"' | tag("nvidia.com/cuda.driver-version.full"; "535.54.03")' &&
        node d "$H100"' | .spec.taints = [{key: "nvidia.com/gpu", effect: "NoSchedule"}, {key: "x", effect: "NoExecute"}]' &&
        node e "$H100"' | .status.conditions[0] += {status: "Unknown", message: "Kubelet stopped \u001b[2Jposting"}')
    says "it has 535.54.03, where other nodes have 550.90.07" "kubectl uncordon b" "the taint x:NoExecute" \
        "layer is node, on e: it is not Ready: Kubelet stopped posting"
}

@test "require holds the nodes that the suite selects, and no others" {
    { node a "$H100"' | tag("pool"; "gpu")' && node b 'tag("pool"; "cpu")'; } >objects
    suite $'nodes: {selector: "pool in (gpu, big),!spare"}\nrequire: {gpus: 8, gpu_model: h100, gpu_memory: 80G, driver: 550, cpus: 64, memory: 500Gi, disk: 1Ti}'
    judged 0 suite.yaml <objects
    judged 1 suite.yaml --nodes 'pool!=gpu' <objects
    says "gpus: needs 8, has 0" "gpu_model: needs h100, has no GPU"
    judged 1 --nodes pool=none <objects
    says "no node matches the selector"
    judged 2 --nodes 'pool in gpu' <objects
    says "'pool in gpu' is not a label selector"
    suite 'nodes: {names: [a, z]}'
    judged 3 suite.yaml <objects
    says "there is no node named z"
}

@test "each key of require can fail, and says what the node has" {
    node a "$H100" >objects
    while IFS='|' read -r need message; do
        suite "require: {$need}"
        judged 1 suite.yaml <objects
        says "$message"
    done <<'END'
gpu_model: H10|gpu_model: needs H10, has NVIDIA-H100-80GB-HBM3
gpu_memory: 80Gi|gpu_memory: needs 80 GiB, has 79.6 GiB
driver: 550.100|driver: needs 550.100 or later, has 550.90.07
driver: ">=535, <550"|driver: needs >=535, <550, has 550.90.07
driver: "!=550.90.7"|has 550.90.07
cpus: 65|cpus: needs 65, has 64
memory: 524289Mi|memory: needs 549756862464, has 549755813888
disk: 2Ti|disk: needs 2 TiB, has 1 TiB
END
    suite 'require: {driver: latest}'
    judged 2 suite.yaml <objects
    says "suite.yaml:1:" "write 535 for that or later"
}

@test "a requirement that nothing verifies is never a pass" {
    suite 'require: {gpus: 8, gpu_model: H100}'
    judged 3 suite.yaml < <(node a 'gpus(8; 8)')
    says "not-judged: require is unknown: gpu_model: needs H100, and nothing here says what it has"
    judged 3 suite.yaml < <(daemon_set nvidia-device-plugin-daemonset 2 2)
}

@test "a workload that no node can take fails" {
    suite '' 'resources: {gpus: 16}'
    judged 1 suite.yaml < <(node a "$H100" && node cpu)
    says "no node can take work with its 16 GPUs"
    node a "$H100"' | gpus(0; 0) | offer("nvidia.com/mig-1g.10gb"; 56; 56)' >objects
    judged 1 suite.yaml <objects
    says "MIG slices are asked for with pod.gpu_resource"
    suite '' 'resources: {gpus: 16}, pod: {gpu_resource: nvidia.com/mig-1g.10gb}'
    judged 0 suite.yaml <objects
}

@test "a pod's node selector and tolerations decide which nodes it could be given" {
    { node small && node big 'tag("size"; "big") | .status.capacity.cpu = "128" |
        .spec.taints = [{key: "team", value: "ml", effect: "NoSchedule"}]'; } >objects
    suite 'require: {cpus: 100}' 'pod: {node_selector: {size: big}}'
    judged 1 suite.yaml <objects
    says "no node can take work"
    suite 'require: {cpus: 100}' 'pod: {node_selector: {size: big}, tolerations: [{key: team, value: ml}]}'
    judged 0 suite.yaml <objects
    says "cpus: needs 100"
    never_says small
}

@test "each workload's GPUs are asked only of its own nodes" {
    cat >suite.yaml <<'END'
workloads:
  train: {command: "true", nodes: {names: [a]}, resources: {gpus: 8}}
  compile: {command: "true", nodes: all}
END
    judged 0 suite.yaml < <(node a "$H100" && node cpu)
    judged 1 suite.yaml < <(node a 'gpus(4; 4)' && node cpu)
    says "on a: train takes 8 GPUs, and it offers 4"
}
