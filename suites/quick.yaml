# References: two cores of an AMD EPYC (Zen 3) score 1. docs/performance.md has the method.
name: quick
description: Scores the CPUs and memory in about a minute.
repeat: {runs: 5, warmup: 1}
timeout: 10m
workloads:
  track:
    builtin: track
    revision: 2
    args: [--particles, 20000, --turns, 15]
    metrics:
      track: {reference: 110000}
  risk:
    builtin: risk
    revision: 2
    args: [--paths, 25000, --steps, 32, --jobs, 8]
    metrics:
      risk: {reference: 3.7}
  matmul:
    builtin: matmul
    args: [--precision, fp64, --duration, 2s]
    metrics:
      fp64: {reference: 82}
  memory:
    builtin: memory
    args: [--duration, 2s]
    metrics:
      triad: {reference: 45}
