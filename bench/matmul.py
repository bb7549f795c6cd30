#!/usr/bin/env python3
"""matmul on the CPU, against the FMA peak that bench-peak measures beside it."""

import json
import os

from common import BUILD, figure, finish, run, workload

ROUNDS = 3  # the best counts, for the peak too, since other work on the machine only ever lowers a rate
cpus = len(os.sched_getaffinity(0))

for precision in ("fp64", "fp32"):
    one, peak, every = [], [], []
    for _ in range(ROUNDS):
        peak.append(json.loads(run(BUILD / "bench" / "bench-peak"))[precision] / 1e9)
        summary = workload("matmul", "--precision", precision, "--threads", 1)
        one.append(summary["report"]["wl-scores"][precision])
        every.append(workload("matmul", "--precision", precision)["report"])
    best = max(every, key=lambda report: report["wl-scores"][precision])
    print(f"{summary['app']['blas']}, kernel {summary['app']['kernel']}")
    figure(f"{precision}: FMA peak of one core", max(peak), "GFLOP/s")
    figure(f"{precision}: one thread", max(one), "GFLOP/s")
    figure(f"{precision}: one thread over the peak", max(one) / max(peak), at_least=0.8)
    figure(f"{precision}: {cpus} threads", best["wl-scores"][precision], "GFLOP/s")
    figure(f"{precision}: {cpus} threads over their peak", best[precision]["fraction_of_peak"], at_least=0.8)
finish()
