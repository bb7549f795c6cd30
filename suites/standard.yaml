# References: two cores of an AMD EPYC (Zen 3) score 1. docs/performance.md has the method.
name: standard
description: Scores the CPUs and memory to within 2%, in up to half an hour.
repeat: {precision: 2%, min: 5, max: 20, budget: 6m, warmup: 1}
timeout: 30m
workloads:
  track:
    builtin: track
    revision: 2
    args: [--particles, 30000, --turns, 100]
    metrics:
      track: {reference: 110000}
  risk:
    builtin: risk
    revision: 2
    metrics:
      risk: {reference: 0.47}
  matmul:
    builtin: matmul
    args: [--precision, "fp64,fp32", --duration, 15s]
    metrics:
      fp64: {reference: 82}
      fp32: {reference: 175}
  memory:
    builtin: memory
    args: [--duration, 10s]
    metrics:
      copy: {reference: 47}
      triad: {reference: 45}
