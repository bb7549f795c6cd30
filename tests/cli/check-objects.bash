# Makes Kubernetes objects for the tests of `seatrial check`. Each takes a jq FILTER that changes it, in
# which tag(KEY; VALUE) sets a label and gpus(CAPACITY; ALLOCATABLE) the GPUs.
# shellcheck disable=SC2016 # jq's variables

# shellcheck disable=SC2034 # used by the tests
OPERATOR='tag("nvidia.com/gpu.present"; "true") | tag("nvidia.com/gpu.deploy.device-plugin"; "true")'
H100=$OPERATOR' | gpus(8; 8) | tag("nvidia.com/gpu.count"; "8") | tag("nvidia.com/gpu.memory"; "81559")
    | tag("nvidia.com/gpu.product"; "NVIDIA-H100-80GB-HBM3") | tag("nvidia.com/cuda.driver-version.full"; "550.90.07")'

object() {
    jq -n --arg name "$1" 'def tag($key; $value): .metadata.labels[$key] = $value;
        def offer($it; $all; $good): .status.capacity[$it] = "\($all)" | .status.allocatable[$it] = "\($good)";
        def gpus($all; $good): offer("nvidia.com/gpu"; $all; $good);
        {metadata: {$name}} * '"$2 | ${3:-.}"
}

# node NAME [FILTER]
node() {
    object "$1" '{apiVersion: "v1", kind: "Node", status: {conditions: [{type: "Ready", status: "True"}],
        capacity: {cpu: "64", memory: "512Gi"}, allocatable: {cpu: "63", "ephemeral-storage": "1Ti"}}}' "${2:-}"
}

# pod NAME NODE [FILTER], where stuck(INIT) and crashing say how it fares, and takes(N) gives it GPUs.
pod() {
    object "$1" '{apiVersion: "v1", kind: "Pod", metadata: {namespace: "gpu"}, spec: {nodeName: "'"$2"'",
        containers: [{name: "main", image: "none"}]}, status: {phase: "Running", containerStatuses: [{ready: true}]}}' \
        'def stuck($name): .status = {phase: "Pending", initContainerStatuses: [{$name, state: {running: {}}}]};
        def crashing: .status.containerStatuses = [{state: {waiting: {reason: "CrashLoopBackOff"}}}];
        def takes($n): .spec.containers[0].resources.limits["nvidia.com/gpu"] = "\($n)"; '"${3:-.}"
}

# daemon_set NAME DESIRED READY
daemon_set() {
    object "$1" "{kind: \"DaemonSet\", status: {desiredNumberScheduled: $2, numberReady: $3}}"
}

# slice NAME NODE GPUS [FILTER]
slice() {
    object "$1" '{apiVersion: "resource.k8s.io/v1", kind: "ResourceSlice", spec: {driver: "gpu.nvidia.com",
        nodeName: "'"$2"'", pool: {name: "'"$2"'", generation: 1, resourceSliceCount: 1},
        devices: [range('"$3"') | {name: "gpu-\(.)", capacity: {memory: {value: "40Gi"}},
            attributes: {type: {string: "gpu"}, productName: {string: "NVIDIA A100"}}}]}}' "${4:-}"
}

# An A3 Mega node of GKE, in which nics(N) gives it N NICs besides eth0 and networks(N) offers vpc1 to vpcN.
A3='def nics($n): .metadata.annotations = {note: "left\nout", "networking.gke.io/nic-info":
        ([range($n + 1) | "{\"birthName\": \"eth\(.)\"}"] | "[\(join(", "))]"), other: "left out"};
    def networks($n): reduce (range($n) + 1) as $i (.;
        offer("networking.gke.io.networks/vpc\($i)"; 1; 1) | offer("networking.gke.io.networks/vpc\($i).IP"; 1; 1));
    gpus(8; 8) | tag("cloud.google.com/gke-accelerator"; "nvidia-h100-mega-80gb") | nics(8)'

# Gathers the objects on standard input into a list, as kubectl does.
listed() { jq -s '{apiVersion: "v1", items: ., kind: "List"}'; }

# suite TOP [WORKLOAD]: writes suite.yaml, with more YAML for its top and its one workload.
suite() { printf '%s\nworkloads:\n  work: {command: [touch, "%s/ran"], %s}\n' "$1" "$PWD" "${2:-}" >suite.yaml; }

# Puts a kubectl on the PATH whose cluster has the objects in cluster.json.
serve_objects() {
    mkdir bin
    ln -s "$ROOT/tests/stand-ins/kubernetes/objects" bin/kubectl
    export PATH=$PWD/bin:$PATH OBJECTS=$PWD/cluster.json KUBECONFIG=/dev/null
    unset KUBERNETES_SERVICE_HOST
}
