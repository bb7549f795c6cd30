#!/usr/bin/env bats
# `seatrial provision gke`. Its scripts run against a stand-in gcloud that keeps state.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export CLOUD=$PWD/cloud
    mkdir bin cloud
    # shellcheck disable=SC2016 # for the stand-in to expand
    printf '#!/bin/sh\necho "$*" >>kubectl.log\n[ "$4" != - ] || cat >objects.json\n' >bin/kubectl
    chmod +x bin/kubectl
    PATH=$PWD/bin:$ROOT/tests/stand-ins/gcloud:$PATH
}

# scripts OPTION...: writes up.sh and down.sh.
scripts() {
    seatrial provision gke --project p1 --zone us-central1-a --name a3 "$@" >up.sh
    seatrial provision gke --project p1 --zone us-central1-a --name a3 --teardown "$@" >down.sh
}

# has RESOURCE FLAG...: it was created with each.
has() { for flag in "${@:2}"; do grep -qxF -- "$flag" "cloud/$1" || { echo "no $flag in $1"; return 1; }; done; }

@test "the script finishes what a failure cut short, then changes nothing, and teardown is its reverse" {
    scripts
    [[ ! -e cloud/log ]]
    CLOUD_FAILS='create.* a3-sub-2' exits 1 bash up.sh
    [[ $(wc -l <cloud/log) == 4 ]]
    exits 0 bash up.sh
    [[ $(wc -l <cloud/log) == 26 && $(grep -c additional-node-network cloud/node-pools/gpus-1) == 8 ]]
    has networks/a3-net-8 --mtu=8244 --subnet-mode=custom
    has subnets/a3-sub-8 --range=192.168.8.0/24 --region=us-central1
    has clusters/a3 --enable-multi-networking --enable-dataplane-v2 --node-locations=us-central1-a
    has node-pools/gpus-1 --num-nodes=2 --machine-type=a3-megagpu-8g \
        --accelerator=type=nvidia-h100-mega-80gb,count=8,gpu-driver-version=latest
    grep -q -- '^--context=gke_p1_us-central1_a3 apply -f https:.*/nccl-tcpxo-installer.yaml$' kubectl.log
    grep -q 'rollout status .*nccl-tcpxo-installer --timeout' kubectl.log
    mv cloud/log created
    exits 0 bash up.sh
    [[ ! -e cloud/log ]]

    CLOUD_FAILS='delete.* a3-net-8' exits 1 bash down.sh
    exits 0 bash down.sh
    diff <(tac created | sed s/^create/delete/) cloud/log
    [[ -z $(find cloud -mindepth 2) ]]
}

@test "what exists but is wrong stops the script, and teardown deletes only its own" {
    echo '{from: tcpxo, nics: 1}' >one.yaml
    scripts --network one.yaml
    gcloud compute networks create a3-net-1 --mtu=8244 --project=p1 --quiet
    exits 0 bash up.sh
    sed -i s/RUNNING/ERROR/ cloud/node-pools/gpus-1
    exits 1 bash up.sh
    says "the pool gpus-1 exists, but its status is 'ERROR'"
    scripts --network one.yaml --nodes 300
    exits 1 bash up.sh
    says "its ipCidrRange is '192.168.1.0/24', not '192.168.2.0/23'"
    CLOUD_FAILS='clusters list' exits 1 bash down.sh
    never_says 'does not exist'
    exits 0 bash down.sh
    says 'leaving the network a3-net-1'
    [[ $(find cloud -mindepth 2) == cloud/networks/a3-net-1 ]]
    exits 0 bash down.sh
}

@test "RDMA's NICs share one network, and the pod's Networks are made for the right subnets" {
    # shellcheck disable=SC2016 # it must stay text
    local odd='--node-labels=a=$(touch x) '\''b'
    scripts --network rdma --reservation r1 --placement-policy pp --periodic-maintenance --max-pods-per-node 32 -- "$odd"
    exits 0 bash up.sh
    has networks/a3-rdma --network-profile=us-central1-a-vpc-roce --mtu=8896
    has node-pools/gpus-1 --reservation=r1 --reservation-affinity=specific --max-surge-upgrade=0 --placement-policy=pp \
        --host-maintenance-interval=PERIODIC --max-pods-per-node=32 "$odd" \
        --additional-node-network=network=a3-net-1,subnetwork=a3-sub-1 \
        --additional-node-network=network=a3-rdma,subnetwork=a3-sub-9
    [[ $(ls cloud/firewall-rules) == a3-internal-1 ]]
    output=$(jq -s . objects.json)
    holds 'length == 16 and .[0].metadata.name == "rdma-0" and .[1].spec.parametersRef.name == "rdma-0"
        and .[0].spec == {vpc: "a3-rdma", vpcSubnet: "a3-sub-2", deviceMode: "RDMA"}'
}

@test "subnets are the smallest that hold the nodes, aligned and apart" {
    for case in 251:24 252:23 1000:22 1018:22 1019:21 2041:21 2042:20 4000:20; do
        scripts --nodes "${case%:*}" --range 10.8.0.0/16
        bits=${case#*:}
        diff <(grep -o -- '--range=[^ ]*' up.sh) <(for i in {1..8}; do echo "--range=10.8.$((i << (24 - bits))).0/$bits"; done)
        [[ $(grep -o 'num-nodes=[0-9]*' up.sh | awk -F= '$2 <= 1000 {n += $2} END {print n}') == "${case%:*}" ]]
    done
    grep -q -- --cluster-ipv4-cidr=/12 up.sh
    scripts --max-nodes 600
    grep -q 192.168.4.0/22 up.sh
}

@test "the scripts of every built-in network of GKE pass shellcheck" {
    command -v shellcheck || skip "no shellcheck"
    for network in $(seatrial provision network | grep -o '^[a-z-]*' | grep -vx 'infiniband\|roce\|efa'); do
        scripts --network "$network" --compact --cluster-version 1.32
        mv up.sh "up-$network.sh"
    done
    shellcheck up-{tcpxo,tcpxo-multi,tcpx,rdma}.sh down.sh
}

@test "mistakes are refused, and no script is printed" {
    while IFS='|' read -r options message; do
        read -ra words <<<"$options"
        exits 2 seatrial provision gke --project p1 --zone us-central1-a "${words[@]}"
        says "$message"
        [[ -z $output ]]
    done <<'END'
--zone us-central1|a zone, such as us-central1-a
--name a;b|'a;b' is not allowed
--project $(id)|a project's ID
--nodes 0|--nodes
--nodes 5 --max-nodes 4|below --nodes
--range 10.0.0.1/16|host bits zero
--range 10.0.0.0/21|give a /20 or larger
--compact --placement-policy p|both say how to place
--network tcpxoo|did you mean 'tcpxo'
END
    exits 2 seatrial provision gke --zone us-central1-a
    says '--project is missing'
    exits 2 seatrial provision
    says 'gke | network | sdi-plan'
    exits 2 seatrial provision gek
    says "did you mean 'provision gke'"
}
