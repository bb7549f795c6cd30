#!/usr/bin/env bats
# The ways to a cluster, and what a user is told who lacks a right.
load suites

teardown() {
    [[ -z ${GATEWAY:-} ]] || kill "$GATEWAY"
    run_teardown
}

# behind_a_path: serves the API only beneath a path, as Rancher does, and points KUBECONFIG there.
behind_a_path() {
    kubectl proxy --port 0 --api-prefix /k8s/clusters/c-m-1/ >gateway 3>&- &
    GATEWAY=$!
    eventually grep -q 'Starting to serve' gateway
    jq --arg server "http://$(awk '{print $NF}' gateway)/k8s/clusters/c-m-1" '.clusters[0].cluster = {$server}' \
        "$KUBECONFIG" >behind.conf
    KUBECONFIG=$PWD/behind.conf
}

@test "a server address with a path serves watches, logs, pods/proxy, check and clean" {
    behind_a_path
    suite <<<'pair: {image: IMAGE, command: "echo spoken; head -c 5000000 /dev/urandom >big", copies: 2}'
    runs_with 0
    logged 2 spoken
    [[ $(find out -name big -size 5000000c | wc -l) == 2 ]]
    exits 0 seatrial check suite.yaml
    exits 0 seatrial clean -e kubernetes
    sed -i s/c-m-1/c-m-2/ behind.conf
    exits 3 seatrial clean -e kubernetes
    says 'there is no Kubernetes API at' /k8s/clusters/c-m-2
}

# restore FILE: the user's role of that kind is again as deploy/FILE has it.
restore() {
    local name=seatrial
    [[ $1 == role.yaml ]] || name=$NAMESPACE
    sed "s/^  name: seatrial$/  name: $name/" "$ROOT/deploy/$1" | admin replace --validate=false -f -
}

# needs_file FILE RESOURCE COMMAND...: without the right to RESOURCE the command names FILE, and with FILE applied it
# no longer does.
needs_file() {
    revoke "$2"
    run seatrial "${@:3}"
    says "$2" "deploy/$1"
    restore "$1"
    run seatrial "${@:3}"
    never_says deploy/
}

@test "a missing right names the file that grants it, in every command" {
    suite <<<'w: {image: IMAGE, command: "true", secrets: [HOME]}'
    needs_file role.yaml secrets run suite.yaml
    needs_file role.yaml leases clean -e kubernetes
    needs_file cluster-role.yaml nodes check -e kubernetes
    revoke nodes
    exits 3 seatrial snapshot -e kubernetes -o snapshots.zip
    says deploy/cluster-role.yaml
    restore cluster-role.yaml
    revoke jobs
    exits 3 seatrial snapshot -e kubernetes -o snapshots.zip
    says deploy/role.yaml
}
