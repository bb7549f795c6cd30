#!/bin/bash
set -euo pipefail

# cloud KIND VERB ARGUMENT...
cloud() {
    local kind=$1 verb=$2 group
    shift 2
    case $kind:$verb in
    network:*) group=(compute networks "$verb") ;;
    subnet:list) group=(compute networks subnets list "--regions=$REGION") ;;
    subnet:*) group=(compute networks subnets "$verb" "--region=$REGION") ;;
    firewall:*) group=(compute firewall-rules "$verb") ;;
    cluster:*) group=(container clusters "$verb" "--location=$REGION") ;;
    pool:*) group=(container node-pools "$verb" "--location=$REGION" "--cluster=$CLUSTER") ;;
    esac
    [[ $* != *--host-maintenance-interval* ]] || group=(beta "${group[@]}")
    gcloud "${group[@]}" "--project=$PROJECT" --quiet "$@" </dev/null
}

# look KIND NAME FIELD: whether it exists, with its FIELD in $found. A list that fails is not an empty one.
look() {
    local all name
    all=$(cloud "$1" list "--format=value(name,$3)") || exit
    while read -r name found; do
        [[ $name != "$2" ]] || return 0
    done <<<"$all"
    return 1
}

# create KIND NAME FIELD VALUE FLAG...: one that exists is kept, provided that its FIELD has that VALUE.
create() {
    if ! look "$1" "$2" "$3"; then
        echo "creating the $1 $2"
        cloud "$1" create "$2" "${@:5}"
    elif [[ ${found/RECONCILING/RUNNING} == "$4" ]]; then
        echo "the $1 $2 exists"
    else
        echo "error: the $1 $2 exists, but its $3 is '$found', not '$4'" >&2
        echo "  hint: wait if it is still being made; otherwise tear it down, or choose another --name" >&2
        exit 1
    fi
}

# remove KIND NAME FIELD: only what has seatrial's mark in FIELD is deleted.
remove() {
    if ! look "$@"; then
        echo "the $1 $2 does not exist"
    elif [[ $found == *created-by=seatrial* ]]; then
        echo "deleting the $1 $2"
        cloud "$1" delete "$2"
    else
        echo "leaving the $1 $2, which seatrial's script did not create"
    fi
}

kube() { kubectl "--context=gke_${PROJECT}_${REGION}_$CLUSTER" "$@"; }
