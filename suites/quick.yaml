name: quick
description: Scores this machine's CPUs in about a minute.
repeat: {runs: 7, warmup: 1}
timeout: 10m
workloads:
  track:
    builtin: track
    args: [--particles, 20000, --turns, 30]
    metrics:
      track: {reference: 110000}
