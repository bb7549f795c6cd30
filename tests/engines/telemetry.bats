#!/usr/bin/env bats
# Telemetry from inside a container.
load helpers

@test "a container's own throttling is measured, and is no flag where the suite set the quota" {
    local engine image=$REGISTRY/telemetry/busybox:1
    mkdir -p root/bin
    cp /bin/busybox root/bin/
    tar -C root -c . | podman import -q - "$image"
    podman push -q "$image"
    cat >suite.yaml <<END
repeat: 1
workloads:
  w:
    image: $image
    command: [/bin/busybox, dd, if=/dev/zero, of=/dev/null, bs=1, count=1000000]
    resources: {cpus: 100m}
END
    for engine in podman docker; do
        exits 0 seatrial run suite.yaml -e $engine -o $engine --json
        holds '.cases[0].attempts[0].notes.telemetry | .throttled > 0 and .cpus < 0.2 and .machine_cpus >= .cpus * 0.5'
        holds '[.cases[0].flags[].kind] | index("throttled") == null'
    done
}
