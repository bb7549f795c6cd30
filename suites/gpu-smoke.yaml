# The references are those of `standard`, so a GPU's score is on the same scale as a CPU's.
name: gpu-smoke
description: Shows that each GPU computes, and gets the right answers, in seconds.
hardware: true
repeat: 1
timeout: 5m
workloads:
  track:
    builtin: track
    revision: 2
    each_gpu: singly
    args: [--device, "{{device}}", --particles, 1000000, --turns, 15]
    metrics:
      track: {reference: 110000}
  risk:
    builtin: risk
    revision: 2
    each_gpu: singly
    args: [--device, "{{device}}"]
    metrics:
      risk: {reference: 0.47}
  matmul:
    builtin: matmul
    each_gpu: singly
    args: [--device, "{{device}}", --precision, "fp64,fp32"]
    metrics:
      fp64: {reference: 82}
      fp32: {reference: 175}
  memory:
    builtin: memory
    each_gpu: singly
    args: [--device, "{{device}}"]
    metrics:
      copy: {reference: 47}
      triad: {reference: 45}
