# For longer: seatrial run gpu-burn-in --sweep duration=4h --timeout 5h
name: gpu-burn-in
description: The same as burn-in, on all the GPUs at once.
hardware: true
repeat: 1
timeout: 1h
order: sequence
workloads:
  matmul:
    builtin: matmul
    each_gpu: together
    args: [--device, "{{device}}", --precision, fp32, --duration, "{{duration}}", --max-fall, 10%]
    matrix: {duration: [10m]}
    metrics:
      fp32: {reference: 175}
  memory:
    builtin: memory
    each_gpu: together
    args: [--device, "{{device}}", --duration, "{{duration}}"]
    matrix: {duration: [10m]}
    metrics:
      triad: {reference: 45}
