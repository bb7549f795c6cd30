#!/usr/bin/env bats
# The conditions that clouds and problem detectors put on a Kubernetes node.
# shellcheck disable=SC2016 # jq's variables
load helpers
load check-objects

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# with_conditions <TABLE: a node for each line of TYPE STATUS, named after both.
with_conditions() {
    node n "$H100" | jq --rawfile table <(cat <&3) '($table | split("\n")[] | select(. != "") | split(" ")) as [$type, $status]
        | .metadata.name = "\($type) \($status)" | .status.conditions += [{$type, $status, reason: "Why"}]' | listed >cluster.json
} 3<&0

@test "each condition is read the right way round, and weighed by what it is about" {
    cat >expected <<'END'
AcceleratedHardwareReady False fail hardware
AcceleratedHardwareReady True pass
CSPMaintenance True warn scheduling
CperHardwareErrorFatal True fail hardware
DeprecatedUsingV1Alpha2Cri True pass
DiskPressure True warn node
EtcdIsVoter False pass
EtcdIsVoter True pass
FrequentKubeletRestart True warn node
GPUMissing True fail hardware
GpuDcgmConnectivityFailure True unknown hardware
GpuEcc Unknown unknown hardware
GpuMemWatch False pass
GpuMemWatch True fail hardware
IBLinkFlapping True fail hardware
KernelDeadlock False pass
KernelDeadlock True fail node
NVSwitchNonFatalError True warn hardware
NetworkUnavailable False pass
RdmaLink True fail hardware
ReadOnlyRootFileSystem True fail node
SiteAgentReady False warn node
SiteAgentReady True pass
SiteBackupFailed True warn node
SiteDefault True unknown node
SiteGPUHealthy False fail hardware
SiteGPUHealthy True pass
SiteGPUNotHealthy False pass
SiteGPUNotHealthy True fail hardware
SiteGpuUnhealthy False pass
SiteInfinibandDown True fail hardware
StorageReady False fail node
SysLogsXIDError True fail hardware
SysctlChanged True pass
VMEventScheduled True warn scheduling
XidCriticalError True fail hardware
END
    with_conditions <expected
    exits 1 seatrial check --from cluster.json --json
    jq -r '.groups[] | ([.findings[] | select(.message | startswith("it reports")) | "\(.status) \(.layer)"][0] // "pass") as $found
        | "\(.nodes[]) \($found)"' <<<"$output" | LC_ALL=C sort | diff expected -
}

@test "a check that is named only after its subject is known by its reason" {
    node a '.status.conditions += [{type: "InfiniBandStateCheck", status: "True", reason: "InfiniBandStateCheckIsNotHealthy"}]' >node.json
    exits 1 seatrial check --from node.json
    says "layer is hardware: it reports InfiniBandStateCheck=True"
}

@test "a GPU's condition fails with its type and reason, unless the suite is no fleet and takes no GPU" {
    with_conditions <<<"XidCriticalError True"
    exits 1 seatrial check --from cluster.json
    says "layer is hardware: it reports XidCriticalError=True: Why"
    suite ''
    exits 0 seatrial check suite.yaml --from cluster.json
    says "warn hardware it reports XidCriticalError"
    suite 'fleet: true'
    exits 1 seatrial check suite.yaml --from cluster.json
}
