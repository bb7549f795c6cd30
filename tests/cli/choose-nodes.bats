#!/usr/bin/env bats
# Which nodes --nodes and `nodes:` choose, and how many there must be.
load helpers
load check-objects

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    serve_objects
    node n | jq '.metadata.name = ("gpu01", "gpu02", "gpu03") | if .metadata.name == "gpu03" then
        .metadata.labels.spare = "" else . end' | listed >cluster.json
}

checked() { seatrial check --json "$@" | jq -r '[.nodes[].name] | join(" ")'; }
planned() {
    seatrial run -e kubernetes --dry-run --json "$@" |
        jq -r '[.cases[].members[] | .. | .matchFields? // empty | .[].values[]] | join(" ")'
}

@test "on Kubernetes a word is a name if a node has it, and otherwise a label" {
    suite '' 'image: busybox'
    for choice in 'gpu[01-02]=gpu01 gpu02' 'gpu01,gpu03=gpu01 gpu03' 'spare=gpu03'; do
        [[ $(checked --from cluster.json --nodes "${choice%=*}") == "${choice#*=}" ]]
        [[ $(checked -e kubernetes --nodes "${choice%=*}") == "${choice#*=}" ]]
        [[ $(planned suite.yaml --nodes "${choice%=*}") == "${choice#*=}" ]]
    done
    suite 'nodes: {names: ["gpu0[2-3]", gpu01]}' 'image: busybox'
    [[ $(planned suite.yaml) == "gpu02 gpu03 gpu01" ]]
}

@test "a name that matches nothing never makes a smaller fleet" {
    exits 1 seatrial check -e kubernetes --nodes 'gpu[01-04]'
    says "there is no node named gpu04"
    exits 3 seatrial check --from cluster.json --nodes gpu1,gpu02
    says "there is no node named gpu1"
    exits 1 seatrial check --from cluster.json --nodes gpu9
    says "no node matches 'gpu9', by name or by label"
    exits 3 seatrial run -e kubernetes --dry-run --image busybox --nodes gpu01,gpu04 -- true
    says "the cluster has no node 'gpu04'"
    exits 2 seatrial check --from cluster.json --nodes 'gpu[3-1]'
    says "'gpu[3-1]' is not a list of nodes"

    printf '%s\n' 'NAME   STATUS   ROLES   AGE   VERSION' 'a   Ready   <none>   1d   v1' 'b   NotReady   <none>   1d   v1' >table
    exits 0 seatrial check --from table --nodes a
    exits 3 seatrial check --from table --nodes a,c
    says "there is no node named c"
}

@test "saved machines are chosen by name, and counted" {
    for name in m1 m2 m3; do cp "$ROOT/tests/stand-ins/nvml/two-gpus.xml" $name; done
    local files=(--from m1 --from m2 --from m3)
    [[ $(checked "${files[@]}" --nodes 'm[2-3]') == "m2 m3" ]]
    exits 3 seatrial check "${files[@]}" --nodes m1,m4
    says "there is no node named m4"
    exits 2 seatrial check "${files[@]}" --nodes pool=a
    says "the machines in these files have no labels"
    suite 'require: {nodes: 3}'
    exits 0 seatrial check suite.yaml "${files[@]}"
    exits 0 seatrial check suite.yaml --from m1
    exits 0 seatrial check suite.yaml --from m1 --from m2 --from cluster.json
    exits 1 seatrial check suite.yaml --from m1 --from m2
}

@test "an engine for one machine takes that machine's name, and no other" {
    exits 0 seatrial run --runs 1 --nodes "${HOSTNAME%%.*}" -- true
    [[ $(seatrial check -e native --nodes localhost --json | jq '.nodes | length') == 1 ]]
    exits 3 seatrial run --nodes "$HOSTNAME,${HOSTNAME}2" -- touch "$PWD/ran"
    says "it runs only on this machine, $HOSTNAME, which is not '${HOSTNAME}2'" "choose another engine"
    [[ ! -e ran ]]
    exits 2 seatrial check --nodes pool=a
    says "the native engine cannot choose nodes"
}

@test "require.nodes counts the selected nodes that are up, and one machine is not held to it" {
    suite $'nodes: all\nrequire: {nodes: 3}'
    exits 0 seatrial check suite.yaml --from cluster.json
    exits 1 seatrial check suite.yaml -e kubernetes --nodes '!spare'
    says "nodes: needs 3, and 2 of the 2 selected are up"
    jq '.items[0].status.conditions[0].status = "False"' cluster.json >down.json
    exits 1 seatrial check suite.yaml --from down.json
    says "2 of the 3 selected are up"
    pod nvidia-device-plugin-daemonset-x gpu01 >pod.json
    exits 3 seatrial check suite.yaml --from pod.json
    says "nothing here says how many are up"
    exits 0 seatrial run suite.yaml --runs 1
    says "nodes: needs 3, which one machine cannot show"
}

@test "RDMA ports cannot be counted from outside a node" {
    suite 'require: {rdma_ports: 8}'
    exits 3 seatrial check suite.yaml --from cluster.json
    says "rdma_ports: needs 8, and nothing here says what it has" "add --deep"
}
