# For longer: seatrial run burn-in --sweep duration=4h --timeout 5h
name: burn-in
description: Loads the CPUs, then the memory, for ten minutes each; fails on a wrong answer or a falling rate.
repeat: 1
timeout: 1h
order: sequence
workloads:
  matmul:
    builtin: matmul
    args: [--precision, fp64, --duration, "{{duration}}", --max-fall, 10%]
    matrix: {duration: [10m]}
    metrics:
      fp64: {reference: 82}
  memory:
    builtin: memory
    args: [--duration, "{{duration}}"]
    matrix: {duration: [10m]}
    metrics:
      triad: {reference: 45}
