#!/usr/bin/env bats
# resources.rdma in real pods. The resource is only a count, so they get no devices.
# shellcheck disable=SC2016 # single-quoted text is for the pods
load suites

# offer AMOUNT: node1's amount of a shared RDMA resource, as JSON.
offer() {
    admin patch node node1 --subresource status --type merge \
        -p "{\"status\": {\"capacity\": {\"rdma/shared\": $1}, \"allocatable\": {\"rdma/shared\": $1}}}"
}

teardown() {
    ! in_lab || offer null
    run_teardown
}

@test "a pod on a node with RDMA really has IPC_LOCK and nothing else, and one elsewhere stays restricted" {
    need_lab
    offer '"63"'
    suite <<<'w: {image: IMAGE, command: "grep CapEff /proc/self/status", resources: {rdma: auto}, nodes: all}'
    runs_with 3
    holds '.cases | map(.verdict) == ["not-judged", "pass"]'
    says "host mounts, RDMA," enforce=privileged

    rm -r out
    allow_privileged_pods
    runs_with 0
    grep -q 'CapEff:.0000000000004000' out/attempts/w@0/1/output.log
    grep -q 'CapEff:.0000000000000000' out/attempts/w@1/1/output.log
}
