#!/usr/bin/env bats
# Sweeps, neighbours and acceptance on a real cluster.
# shellcheck disable=SC2016 # single-quoted text is for the workloads
load suites

setup_file() {
    in_lab || return 0
    seatrial image build -o "$BATS_FILE_TMPDIR/image.tar"
    "$LAB" load-image "$BATS_FILE_TMPDIR/image.tar"
}

# throttle MICROSECONDS: all pods of node2 share that much of every 100 ms; -1 lifts it.
throttle() {
    THROTTLED=$1
    "$LAB" node-exec node2 sh -c "echo $1 | tee /sys/fs/cgroup/cpu*/kubepods/cpu.cfs_quota_us"
}

# condition JSON: patches one of node2's conditions.
condition() {
    MONITORED=1
    admin patch node node2 --subresource=status -p "{\"status\": {\"conditions\": [$1]}}"
}

teardown() {
    [[ -z ${MONITORED:-} ]] || condition '{"type": "XidCriticalError", "$patch": "delete"}'
    [[ -z ${THROTTLED:-} ]] || throttle -1
    [[ -z ${THROTTLED:-} ]] || admin uncordon node2
    run_teardown
}

@test "acceptance goes from single nodes to pairs, racks and all, and a slowed node fails its gate by name" {
    need_lab
    small_acceptance
    # The lab's nodes share one machine, so they differ by more than real ones. Their one pair has no peer.
    # Each also sees the other's work as load, which would excuse the slowed one.
    sed -i 's/^fleet: {/telemetry: false\nfleet: {effect: 70%, /' suite.yaml
    admin label --overwrite nodes --all rack=a
    runs_with 0 --min pairs.busbw=0.001 --min racks.busbw=0.001 --min all.busbw=0.001
    admin label nodes --all rack-
    conforms result out/result.json
    holds '[.cases[] | "\(.workload) \(.nodes | length)"] == ["matmul 1", "matmul 1", "memory 1", "memory 1", "pairs 2", "racks 2", "all 2"]'
    holds '.fleet.suspects == [] and .cases[-1].metrics.busbw.value > 0'
    gate=$(jq '[.cases[0, 1].metrics.fp64.value] | min / 3' <<<"$output")

    throttle 8000
    exits 1 timeout 200 seatrial run suite.yaml -o slow --only matmul,pairs --min "matmul.fp64=$gate" --min pairs.busbw=0.001
    says "suspect node node2: it falls short by itself" "kubectl cordon node2" "seatrial run --retest slow"
    conforms result slow/result.json
    holds '[.cases[] | .nodes[0], .verdict] == ["node1", "pass", "node2", "fail"]' slow/result.json
    holds '.fleet.suspects | length == 1 and (.[0].serials.node2 | length > 0)' slow/result.json
    [[ -z $(admin get nodes -o jsonpath='{.items[*].spec.unschedulable}') ]]

    throttle -1
    admin cordon node2
    exits 0 timeout 150 seatrial run --retest slow --json
    holds '.fleet | .cleared == ["node2"] and (.uncordon[0] | startswith("kubectl uncordon node2"))'
    holds '[.cases[] | .workload, .nodes] == ["matmul", ["node2"], "pairs", ["node1", "node2"]]'
    eventually nothing_is_left
}

@test "a node that a monitor calls broken fails its fleet, and runs nothing" {
    suite <<'END'
w: {image: IMAGE, command: ["true"]}
END
    echo 'fleet: true' >>suite.yaml
    condition '{"type": "XidCriticalError", "status": "True", "reason": "Xid79"}'
    runs_with 1 --nodes 'node[1-2]'
    holds '[.fleet.suspects[].name] == ["node2"] and [.cases[].attempts | length] == [1, 0]'
    holds '.cases[1].reason | test("XidCriticalError=True: Xid79")'
}

@test "a sweep goes on past a point that is killed and one that fits nowhere" {
    suite <<'END'
w: {image: IMAGE, command: [dd, if=/dev/zero, of=/dev/null, bs=64M, count=1], resources: {cpus: 500m}}
END
    runs_with 1 --sweep memory=24Mi,200Mi,9Ti
    holds '.sweeps[0] | [.points[].outcome] == ["oom", "ok", "unstarted"] and .resources.memory == "200Mi"'
}

@test "a victim and its neighbour keep to one node" {
    suite <<'END'
w: {image: IMAGE, command: [sleep, 2]}
n: {image: IMAGE, command: [sleep, 100], support: true}
END
    echo 'interference: pairs' >>suite.yaml
    runs_with 0
    holds '.interference[0] | .overlap >= 0.95 and (.slowdown.value - 1 | fabs) < 0.2'
    holds '[.cases[].attempts[].node] | length == 3 and (unique | length) == 1'
}
