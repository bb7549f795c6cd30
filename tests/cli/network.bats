#!/usr/bin/env bats
# A workload's `network:`: reading it, the pod that it makes, and `check --from`.
# shellcheck disable=SC2016 # jq's variables
load helpers
load check-objects

export KUBECONFIG=/dev/null

# on NETWORK [KEYS]: writes suite.yaml.
on() {
    echo "{engine: kubernetes, workloads: {w: {image: i, command: [c], resources: {gpus: 8}, network: $1, ${2:-}}}}" >suite.yaml
}

# The pod becomes the output.
describes() {
    exits 0 seatrial run suite.yaml --dry-run --json
    output=$(jq '.cases[0].members[0].spec.template' <<<"$output")
}

# installer_pod NODE VERSION [FILTER]
installer_pod() {
    pod "nccl-tcpxo-installer-${1}bcde" "$1" ".spec.initContainers = [{name: \"first\", image: \"ubuntu\"},
        {name: \"nccl-tcpxo-installer\", image: \"r.io/plugin:$2\"}] | ${3:-.}"
}

# installer_set READY UPDATED, of 2
installer_set() {
    daemon_set nccl-tcpxo-installer 2 "$1" | jq ".status.updatedNumberScheduled = $2
        | .spec.template.spec.initContainers = [{image: \"r.io/plugin:v1.0.15\"}]"
}

# finds NODE STATUS TEXT: in the last check's JSON.
finds() {
    holds "any(.groups[] | select(.nodes | index(\"$1\")).findings[];
        .layer == \"network\" and .status == \"$2\" and (.message | contains(\"$3\")))"
}

@test "each built-in network gives the pod what its nodes need" {
    on tcpxo
    describes
    holds '.spec | .hostNetwork and .dnsPolicy == "ClusterFirstWithHostNet"
        and all(.containers[0], .initContainers[0]; .securityContext.privileged
            and any(.volumeMounts[]; .mountPath == "/usr/local/nvidia")
            and any(.env[]; . == {name: "LD_LIBRARY_PATH", value: "/usr/local/nvidia/lib64"}))
        and (.initContainers[0] | .restartPolicy == "Always" and .startupProbe and .resources == null)
        and (.containers[0].command | index("/usr/local/nvidia/lib64/nccl-env-profile.sh"))'
    never_says NCCL_FASTRAK
    on tcpxo-multi
    describes
    never_says privileged
    never_says hostNetwork
    holds '(.metadata.annotations | (."networking.gke.io/interfaces" | fromjson | length) == 9
            and (."devices.gke.io/container.tcpxo-daemon" | contains("dmabuf_import_helper")))
        and (.spec.initContainers[0] | .securityContext.capabilities.add == ["NET_ADMIN", "NET_BIND_SERVICE"]
            and any(.volumeMounts[]; .mountPath == "/hostsysfs"))
        and any(.spec.containers[0].volumeMounts[]; .mountPath == "/dev/aperture_devices")'
    on tcpx
    describes
    holds '.spec | all(.containers[0], .initContainers[0]; any(.volumeMounts[]; .mountPath == "/run/tcpx"))'
    on rdma
    describes
    holds '.spec | .initContainers == null and (.containers[0].command | index("/usr/local/gib/scripts/set_nccl_env.sh"))'
}

@test "the workload's own settings win, and plugin: chooses the sidecar" {
    on '{from: tcpxo-multi, plugin: v1.0.12, profile: null, pod: {patch: {spec: {dnsPolicy: null}}}}' \
        'env: {NCCL_LIB_DIR: /mine}, mounts: [{memory: 2Gi, target: /dev/shm}], pod: {host_network: true}'
    describes
    holds '.spec | (.initContainers[0] | (.image | endswith("/tcpgpudmarxd-dev:v1.0.18")) and .args == ["--num_nics=8"])
        and (.containers[0] | [.env[] | select(.name == "NCCL_LIB_DIR").value] == ["/mine"] and .command[0] != "sh")
        and [.volumes[].emptyDir.sizeLimit | values] == ["2147483648"] and .hostNetwork and .dnsPolicy == null'
    conforms suite suite.yaml
}

@test "a printed network can be changed, and a run no longer needs the file" {
    mkdir -p work/nets
    seatrial provision network tcpxo >work/nets/base.yaml
    on tcpxo
    before=$(seatrial validate suite.yaml)
    on work/nets/base.yaml
    [[ $(seatrial validate suite.yaml) == "$before" ]]

    printf '\xef\xbb\xbffrom: base.yaml\r\nenv: {MINE: 1}\r\n' >work/nets/mine.yaml
    on nets/mine.yaml
    sed 's/\[c\]/["true"]/; s/engine: kubernetes/repeat: 1/' suite.yaml >work/suite.yaml
    seatrial run work/suite.yaml -o out || : # it needs GPUs
    rm -r work
    exits 0 seatrial run out/suite.json -e kubernetes --dry-run
    says '"MINE"' tcpgpudmarxd-dev:v1.0.21
    run seatrial report out
    says not-judged || says fail
}

@test "mistakes in a network are reported with their place" {
    printf 'from: tcpxo\nnicks: 4\nplugin: v9\ninstaller: other\npod: {annotations: {networking.gke.io/interfaces: x}}\n' >mine.yaml
    on mine.yaml
    exits 2 seatrial validate suite.yaml
    says "mine.yaml:2:1: unknown key 'nicks'" 'mine.yaml:3:1: no sidecar is known for the plugin v9' \
        'other is not among the daemon_sets' 'interfaces is malformed'
    echo 'from: mine.yaml' >mine.yaml
    exits 2 seatrial validate suite.yaml
    says 'leads back to itself'
    on tcpx0
    exits 2 seatrial validate suite.yaml
    says 'suite.yaml:1:' 'did you mean'
    on absent.yaml
    exits 2 seatrial validate suite.yaml
    says 'there is no network file'
    on tcpxo
    sed -i 's/gpus: 8/gpus: 4/' suite.yaml
    exits 2 seatrial validate suite.yaml
    says 'takes all 8 GPUs'
}

@test "check names each node's fault, from JSON or YAML" {
    on tcpxo 'nodes: all'
    {
        for name in a b c d e; do node "$name" "$A3"; done
        node f "$A3 | nics(7)"
        node g "$A3 | nics(9)"
        node h "$A3 | gpus(4; 4)"
        node i "$A3 | del(.metadata.annotations)"
        node other
        for name in a f g h i; do installer_pod "$name" v1.0.15; done
        installer_pod b v1.0.12
        installer_pod c v1.0.15 'stuck("first")'
        installer_pod e v2
    } | listed >all.json
    exits 1 seatrial check suite.yaml --from all.json --json
    holds '[.nodes[] | select(.status == "pass").name] == ["a"] and (.nodes | length) == 9'
    finds a pass 'v1.0.15 pairs with the sidecar v1.0.21'
    finds b fail 'v1.0.12 needs the sidecar v1.0.18, not v1.0.21'
    says 'network: {from: tcpxo, plugin: v1.0.12}'
    finds c fail 'nccl-tcpxo-installer is not ready'
    finds d fail 'has no pod on it'
    finds e unknown 'no sidecar is known'
    finds f fail 'it has 7 NICs'
    finds g fail 'it has 9 NICs'
    finds h fail 'it offers 4 GPUs, and tcpxo takes 8'
    finds i unknown 'how many NICs'
    "$(sed -n '1s/^#!//p' "$ROOT/tests/cli/conforms.py")" -c 'import sys, yaml; yaml.dump(yaml.safe_load(sys.stdin), sys.stdout)' <all.json >all.yaml
    [[ $(seatrial check suite.yaml --from all.yaml --json) == "$output" ]]
}

@test "check passes only on evidence of every part" {
    on tcpxo
    node a "$A3" >node.json
    installer_set 2 2 >set.json
    exits 0 seatrial check suite.yaml --from node.json --from set.json
    exits 3 seatrial check suite.yaml --from node.json
    says 'whether nccl-tcpxo-installer runs on it is unknown'
    exits 3 seatrial check suite.yaml --from set.json
    exits 3 seatrial check suite.yaml --from node.json --from <(installer_set 2 1)
    says 'the version of its NCCL plugin is unknown'
    exits 1 seatrial check suite.yaml --from node.json --from <(installer_set 1 2)
    says '1 of its 2 pods are ready'
    exits 1 seatrial check suite.yaml --from node.json --from <(daemon_set other 1 1)
    says 'nccl-tcpxo-installer is not installed' 'kubectl apply -f https:'

    on tcpxo-multi
    exits 1 seatrial check suite.yaml --from <(node a "$A3 | networks(6)") --from set.json
    says 'does not offer the Networks vpc7, vpc8' 'device-injector is not installed'
    exits 0 seatrial check suite.yaml --from <(node a "$A3 | networks(8)") --from set.json \
        --from <(daemon_set device-injector 2 2)
}
