#!/usr/bin/env bats
# Snapshots under real Slurm, and the recipe for its health check and prolog.
load helpers

# Has slurmd run the recipe, with a made-up /sys and /dev for each node, which the test can break.
use_recipe() {
    mkdir -p node1/dev node2/dev
    echo '5,0,0,-;Linux version 6.1.0' | tee node{1,2}/dev/kmsg
    # shellcheck disable=SC2016 # for the hook
    printf '#!/bin/sh\nPATH=%s SEATRIAL_SYSROOT=%s/$SLURMD_NODENAME exec %s\n' "$BUILD" "$PWD" \
        "$ROOT/deploy/health/slurm-check" >"$SEATRIAL_LAB_HOOKS/$1.new"
    chmod +x "$SEATRIAL_LAB_HOOKS/$1.new"
    mv "$SEATRIAL_LAB_HOOKS/$1"{.new,}
}

break_node() { echo '3,1,0,-;NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus.' >>"$1/dev/kmsg"; }
reason_of() { sinfo -hp main -n "$1" -o %E; }
is_drained() { [[ $(sinfo -hp main -n "$1" -o %T) == drain* ]]; }

@test "snapshots come from every node, and a drained one keeps the check from passing" {
    exits 0 seatrial snapshot -e slurm -o cluster.txt
    [[ $(grep -c '^read /proc/sys/kernel/hostname = node[12]$' cluster.txt) == 2 ]]
    exits 0 seatrial check -e slurm --nodes node1 --deep --json
    holds 'any(.groups[0].findings[]; .layer == "kernel")'
    scontrol update nodename=node1 state=drain reason=test
    run seatrial snapshot -e slurm --nodes node1
    ((status == 3))
    eventually jobs_are ''
}

@test "as a health check, the recipe drains a broken node with the cause, and keeps an administrator's reason" {
    scontrol update nodename=node2 state=drain reason=maintenance
    use_recipe health-check
    break_node node2
    break_node node1
    eventually is_drained node1
    rm "$SEATRIAL_LAB_HOOKS/health-check"
    [[ $(reason_of node1) == "seatrial: fail: hardware: "*"Xid 79"* && $(reason_of node2) == maintenance ]]
}

@test "as a prolog, the recipe lets a job onto a sound node and keeps it off a broken one" {
    use_recipe prolog
    srun -w node1 touch ran-on-sound
    break_node node1
    sbatch -w node1 --output=/dev/null --wrap 'touch ran-on-broken'
    eventually is_drained node1
    eventually jobs_are PENDING
    [[ $(reason_of node1) == "seatrial: fail: hardware: "*"Xid 79"* && -e ran-on-sound && ! -e ran-on-broken ]]
}
