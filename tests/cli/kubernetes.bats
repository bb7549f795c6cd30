#!/usr/bin/env bats
# The Kubernetes engine, as far as it goes without a cluster. tests/cluster has the rest.
load helpers

export KUBECONFIG=/dev/null
unset KUBERNETES_SERVICE_HOST

# suite ENGINE-KEYS WORKLOAD-KEYS
suite() { echo "{name: t, engine: {type: kubernetes, $1}, workloads: {w: {image: i, command: [c], $2}}}" >suite.yaml; }

# describes: the pod's spec becomes the output.
describes() {
    exits 0 seatrial run suite.yaml --dry-run --json
    output=$(jq '.cases[0] | .members[0].spec.template.spec // .' <<<"$output")
}

@test "a dry run needs no client and no cluster, and its pod is restricted" {
    suite 'program: absent' 'resources: {cpus: 500m, memory: 4Gi, gpus: 2, gpu_vendor: amd}'
    describes
    holds '.containers[0].resources.limits == {cpu: "0.5", memory: "4096Mi", "amd.com/gpu": "2"}'
    holds '.containers[0].securityContext | .runAsNonRoot and .capabilities.drop == ["ALL"]'
    holds '.automountServiceAccountToken == false'
}

@test "a workload's pod settings go on top of the suite's" {
    suite 'pod: {node_selector: {a: suite, b: suite}, tolerations: [x], runtime_class: suite, patch: {spec: {hostIPC: true, priority: 1}}}' \
        'pod: {node_selector: {b: own}, tolerations: [{key: z, value: v}], runtime_class: own, patch: {spec: {priority: null}}}'
    describes
    holds '(.nodeSelector | .a == "suite" and .b == "own") and .runtimeClassName == "own" and .hostIPC and .priority == null'
    holds '.tolerations == [{key: "x", operator: "Exists"}, {key: "z", operator: "Equal", value: "v"}]'
}

@test "a patch merges lists by name, and cannot hide a pod from its run" {
    suite '' 'mounts: [{source: /f, target: /f}], pod: {patch: {metadata: {labels: {seatrial/run: other}},
        spec: {volumes: [{name: mount-0, hostPath: {type: File}}, {name: more, emptyDir: {}}]}}}'
    exits 0 seatrial run suite.yaml --dry-run --json
    holds '.cases[0].members[0].spec.template | .metadata.labels."seatrial/run" == "dryrun"
        and .spec.volumes[0].hostPath == {path: "/f", type: "File"} and .spec.volumes[-1].name == "more"'
}

@test "mistakes in pod settings are all reported with their place" {
    suite 'namespace: Bench' 'pod: {nodeSelector: {}, user: root, patch: {hostIPC: true}, sidecars: {workload: {image: i}}, claims: [{}]}'
    exits 2 seatrial validate suite.yaml
    says suite.yaml:1: 'lower-case letters' "did you mean 'node_selector'" 'a number, or image' \
        'patch: {spec: {hostIPC: ...}}' 'other than workload and shim' 'exactly one of template and name'
}

@test "what a pod cannot be given is refused, never dropped" {
    suite '' 'resources: {cpuset: 0}'
    describes
    says 'cannot choose CPUs with cpuset'
    suite '' 'engine_args: {kubernetes: [--x]}'
    describes
    says 'use pod.patch'
    suite '' 'mounts: [{claim: c, target: /c, readonly: true}], pod: {keep_results: /c}'
    describes
    says 'not the target of a lasting, writable mount'
    suite '' "files: {big: $(head -c 300000 /dev/zero | tr '\0' x)}"
    describes
    says 'a pod can take 200 KiB'
}

@test "a setup file is checked before the cluster is touched" {
    suite 'setup: [plugin.yaml]' ''
    printf -- '---\n# empty\n---\nkind: DaemonSet\n' >plugin.yaml
    exits 3 seatrial run suite.yaml --dry-run
    says 'plugin.yaml:4: an object needs apiVersion, kind and metadata.name'
}

@test "without a client or a kubeconfig, the run says what to do" {
    suite 'program: absent' ''
    exits 3 seatrial run suite.yaml -o a
    says 'cannot find absent in PATH' 'install kubectl'
    printf '#!/bin/sh\necho "error: current-context must exist in order to minify" >&2; exit 1\n' >client
    chmod +x client
    suite 'program: ./client' ''
    exits 3 seatrial run suite.yaml -o b
    says 'no kubeconfig with a current context' 'set KUBECONFIG'
}

@test "the shim fits a ConfigMap with room to spare" {
    (($(stat -c %s "$BUILD/seatrial-shim") < 950000))
}
