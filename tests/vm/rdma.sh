#!/bin/bash
# rdma.sh BUILD: runs in with-vm's guest. It runs the real perftest on Soft-RoCE, and saves what seatrial says.
set -euo pipefail
[[ -e /run/start && $(</sys/class/dmi/id/sys_vendor) == QEMU ]] || { echo "this is only for with-vm's guest"; exit 1; }
cp "$1/seatrial-workload" /run/bin
export SEATRIAL_TELL_FAULTS=1
rdma=(seatrial-workload rdma --json --timeout 2m)

# save NAME COMMAND...
save() {
    local status=0
    "${@:2}" >"$1.json" 2>"$1.log" || status=$?
    echo "$status" >"$1.status"
}
until_true() { for _ in {1..600}; do if "$@"; then return; else sleep 0.1; fi; done; return 1; }
has_address() { grep -qs ':ffff:' "/sys/class/infiniband/$1/ports/1/gids/"[0-3]; }
nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
two_ranks() {
    local meeting=(env WORLD_SIZE=2 MASTER_ADDR=127.0.0.1 MASTER_PORT=29500)
    save "$1-second" "${meeting[@]}" RANK=1 "${rdma[@]}" --nic rxe1 &
    save "$1" "${meeting[@]}" RANK=0 "${rdma[@]}" --nic rxe0
    wait
}

until_true has_address rxe0
save loopback "${rdma[@]}"
chmod 600 /dev/infiniband/uverbs*
save denied nobody "${rdma[@]}"
chmod 666 /dev/infiniband/uverbs*
save unlockable nobody prlimit --memlock=8192 "${rdma[@]}"

# A second port, at the cable's far end. Both addresses are this machine's, so packets take the cable only if the table
# of local routes is not the first to be asked.
ip address add 10.77.9.2/24 dev cable
rdma link add rxe1 type rxe netdev cable
ip rule add priority 100 table local
ip rule delete priority 0
for end in eth0 cable; do
    echo 1 >"/proc/sys/net/ipv4/conf/$end/accept_local"
    ip rule add priority 10 iif "$end" table local
    ip rule add priority 20 oif "$end" table main
done
until_true has_address rxe1
two_ranks rail
ip neighbour replace 10.77.9.1 dev cable lladdr 02:00:00:00:00:01
two_ranks cut
