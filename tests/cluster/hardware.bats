#!/usr/bin/env bats
# What a pod really gets, and how it gets GPUs that only a DRA driver serves.
load suites

teardown() {
    [[ -z ${SLICED:-} ]] || admin delete resourceslice/test-gpus deviceclass/gpu.nvidia.com
    run_teardown
}

@test "a LimitRange's default limit is stated, and keeps a fleet from being judged" {
    admin create --validate=false -f - <<<'{apiVersion: v1, kind: LimitRange, metadata: {name: small},
        spec: {limits: [{type: Container, default: {cpu: 500m, memory: 256Mi}}]}}'
    suite <<<'w: {image: IMAGE, command: ["true"], nodes: all}'
    runs_with 0
    holds 'all(.cases[]; .granted == {cpus: 0.5, memory: 268435456, gpus: null} and .flags[0].kind == "shortfall")'

    rm -r out
    echo "fleet: true" >>suite.yaml
    runs_with 3
    holds '.fleet.suspects == [] and all(.cases[]; .reason | startswith("it got 0.5 of the"))'
    says LimitRange

    rm -r out
    sed -i 's/nodes: all/&, resources: {cpus: 500m, memory: 256Mi}/' suite.yaml
    runs_with 0
    holds 'all(.cases[]; .flags == [])'
}

allocated() {
    [[ $(admin get resourceclaims -o json | jq -c '[.items[].status.allocation.devices.results[]?.device] | sort') == "$1" ]]
}

# No driver runs on the node, so the pods get as far as being given their devices.
@test "the scheduler gives each copy a GPU of its own through DRA, and nothing of that is left" {
    need_lab
    SLICED=1
    admin create --validate=false -f - <<'END'
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com},
 spec: {selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: test-gpus},
 spec: {driver: gpu.nvidia.com, nodeName: node2, pool: {name: node2, generation: 1, resourceSliceCount: 1},
        devices: [{name: gpu-0, attributes: {type: {string: gpu}}}, {name: gpu-1, attributes: {type: {string: gpu}}}]}}
END
    suite "start_timeout: 15s" <<<'w: {image: IMAGE, command: ["true"], each_gpu: auto, nodes: {names: [node2]}}'
    in_background
    eventually allocated '["gpu-0","gpu-1"]'
    finishes_with 3
    holds '.cases[0].params == {} and (.cases[0].attempts | length) == 2'
    eventually nothing_is_left
    eventually allocated '[]'
    no_template() { [[ -z $(admin get resourceclaimtemplates -o name) ]]; }
    eventually no_template
}
