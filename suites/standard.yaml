# References: two cores of an AMD EPYC (Zen 3) score 1. docs/performance.md has the method.
name: standard
description: Scores the CPUs and memory to within 2%, in up to half an hour.
repeat: {precision: 2%, min: 5, max: 20, budget: 6m, warmup: 1}
timeout: 30m
workloads:
  track:
    builtin: track
    args: [--particles, 30000, --turns, 100]
    metrics:
      track: {reference: 110000}
  risk:
    builtin: risk
    metrics:
      risk: {reference: 0.4}
  matmul:
    builtin: matmul
    args: [--precision, "fp64,fp32", --duration, 15s]
    metrics:
      fp64: {reference: 90}
      fp32: {reference: 180}
  memory:
    builtin: memory
    args: [--duration, 10s]
    metrics:
      copy: {reference: 30}
      triad: {reference: 30}
