#!/usr/bin/env python3
"""risk.py [ROUNDS]: the risk workload on one core beside QuantLib, and on two. Each figure is a median."""

import os
import resource
import sys
from pathlib import Path
from statistics import median

from common import BUILD, ROOT, figure, finish, run, workload

PATHS, STEPS = 25_000, 252
ANALYTIC_PUT, STANDARD_ERROR = 6.9644, 0.07


def quantlib() -> Path:
    source, program = ROOT / "bench" / "risk-quantlib.cpp", BUILD / "bench" / "risk-quantlib"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        run(os.environ.get("CXX", "g++"), "-O2", "-o", program, source, "-lQuantLib")
    return program


def path_rate(program: Path) -> float:
    """Path-steps per second. Both programs price the same put, which shows that they did the same work."""
    seconds, put = map(float, run(program, PATHS, STEPS).split())
    if not abs(put - ANALYTIC_PUT) <= 4 * STANDARD_ERROR:
        sys.exit(f"{program.name} priced the put at {put}, far from {ANALYTIC_PUT}")
    return PATHS * STEPS / seconds


def job_rate(threads: int) -> float:
    """Nominal asset-steps per second of a warm baseline job."""
    return float(workload("risk", "--threads", threads, "--jobs", 2)["report"]["asset_steps_per_second"])


def main() -> None:
    peer_program, has_two = quantlib(), len(os.sched_getaffinity(0)) > 1
    peer, paths, one, two = [], [], [], []
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 3):
        paths.append(path_rate(BUILD / "bench" / "bench-risk-paths"))
        peer.append(path_rate(peer_program))
        one.append(job_rate(1))
        if has_two:
            two.append(job_rate(2))

    def ratio(ours: list[float], base: list[float]) -> float:
        return median(a / b for a, b in zip(ours, base))

    figure("QuantLib MCEuropeanHestonEngine", median(peer) / 1e6, "M path-steps/s")
    figure("path generation", median(paths) / 1e6, "M path-steps/s")
    figure("path generation / QuantLib", ratio(paths, peer), "times", at_least=40)
    figure("baseline job, one thread", median(one) / 1e6, "M asset-steps/s")
    figure("baseline job / QuantLib", ratio(one, peer), "times", at_least=300)
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    figure("baseline job, peak memory", memory / 1e9, "GB", at_most=2)
    if has_two:
        figure("baseline job, two threads / one", ratio(two, one), "times", at_least=1.8)
    else:
        print("two threads: not measured, since there is one CPU")
    finish()


main()
