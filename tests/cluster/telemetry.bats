#!/usr/bin/env bats
# Telemetry from inside a pod. The lab's GPUs are only a count, so a script stands in for nvidia-smi.
load helpers

@test "a pod's counters come back, and a GPU that it leaves idle fails it" {
    need_lab
    "$LAB" add-gpus 1 1
    cat >suite.yaml <<END
engine: kubernetes
repeat: 1
workloads:
  busy: &gpu
    image: $IMAGE
    command: sleep 3
    resources: {gpus: 1, cpus: 500m}
    env: {PATH: "/results:/bin", LOAD: 4}
    files:
      nvidia-smi: |
        #!/bin/sh
        while echo "GPU-a, 0, \$LOAD, 4, 1410, 1593, 250.50, 60, 0x0000000000000044, 0, [N/A]"; do sleep 0.4; done
  idle: {<<: *gpu, env: {PATH: "/results:/bin", LOAD: 0}}
  blind: {<<: *gpu, env: {}, command: sleep 0.2}
END
    exits 1 seatrial run suite.yaml -o run --json
    holds '.cases[0] | .verdict == "pass" and .power.watts == 250.5 and (.attempts[0].notes.telemetry |
        .throttled >= 0 and .machine_cpus > 0 and .memory_used > 0 and
        (.gpus[0] | .utilisation == 0.04 and .throttle_reasons == ["power_cap", "hardware_thermal"] and .ecc_uncorrected == null))'
    holds '.cases[1] | .verdict == "fail" and (.reason | contains("fell back to the CPU"))'
    holds '.cases[2] | .verdict == "pass" and .attempts[0].notes.telemetry.gpu_error == "cannot run nvidia-smi"'
}
