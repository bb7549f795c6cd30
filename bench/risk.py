#!/usr/bin/env python3
"""The risk workload on one core beside QuantLib, with AVX-512 beside AVX2, and on two cores."""

import os
import resource
import sys
from pathlib import Path
from statistics import median

from common import BUILD, ROOT, figure, finish, run, workload
from rounds import CPUS, in_turn, one_core, peak, ratio

PATHS, STEPS = 25_000, 252
ANALYTIC_PUT, STANDARD_ERROR = 6.9644, 0.07


def quantlib() -> Path:
    source, program = ROOT / "bench" / "risk-quantlib.cpp", BUILD / "bench" / "risk-quantlib"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        run(os.environ.get("CXX", "g++"), "-O2", "-o", program, source, "-lQuantLib")
    return program


@one_core()
def path_rate(program: Path) -> float:
    """Path-steps per second. Both programs price the same put, which shows that they did the same work."""
    seconds, put = map(float, run(program, PATHS, STEPS).split())
    if not abs(put - ANALYTIC_PUT) <= 4 * STANDARD_ERROR:
        sys.exit(f"{program.name} priced the put at {put}, far from {ANALYTIC_PUT}")
    return PATHS * STEPS / seconds


def job_rate(threads: int, simd: str = "auto") -> float:
    """Nominal asset-steps per second of a warm baseline job."""
    summary = workload("risk", "--threads", threads, "--jobs", 2, "--simd", simd)
    return float(summary["report"]["asset_steps_per_second"])


def main() -> None:
    peer_program, on_one_core = quantlib(), one_core()(job_rate)
    measures = {
        "paths": lambda: path_rate(BUILD / "bench" / "bench-risk-paths"),
        "peer": lambda: path_rate(peer_program),
        "one": lambda: on_one_core(1),
    }
    if peak()["simd"] == "avx512":
        measures["avx2"] = lambda: on_one_core(1, "avx2")
    if CPUS > 1:
        measures["two"] = lambda: job_rate(2)
    rates = in_turn(measures)

    figure("QuantLib MCEuropeanHestonEngine", median(rates["peer"]) / 1e6, "M path-steps/s")
    figure("path generation", median(rates["paths"]) / 1e6, "M path-steps/s")
    figure("path generation / QuantLib", ratio(rates["paths"], rates["peer"]), "times", at_least=40)
    figure("baseline job, one thread, nominal", median(rates["one"]) / 1e6, "M asset-steps/s")
    figure("baseline job, nominal / QuantLib", ratio(rates["one"], rates["peer"]), "times", at_least=450)
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    figure("baseline job, peak memory", memory / 1e9, "GB", at_most=2)
    if "avx2" in rates:
        figure("baseline job, AVX-512 / AVX2", ratio(rates["one"], rates["avx2"]), "times", at_least=1.3)
    else:
        print("AVX-512: not measured, since this CPU lacks it")
    if "two" in rates:
        figure("baseline job, two threads / one", ratio(rates["two"], rates["one"]), "times", at_least=1.8)
    else:
        print("two threads: not measured, since there is one CPU")
    finish()


main()
