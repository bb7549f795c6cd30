#!/usr/bin/env python3
"""matmul.py [OPTION...]: matmul on the CPU beside the FMA peak. Options such as --blas and --size go to matmul."""

import sys
from statistics import median

from common import figure, finish, workload
from rounds import CPUS, in_turn, one_core, peak, ratio


def gigaflops(precision: str, threads: int) -> float:
    summary = workload("matmul", "--precision", precision, "--threads", threads, *sys.argv[1:])
    return float(summary["report"]["wl-scores"][precision])


def share_on_all_cpus(precision: str) -> float:
    """The workload measures the peak of all its threads at once, so two threads of one core count it once."""
    report = workload("matmul", "--precision", precision, *sys.argv[1:])["report"]
    return float(100 * report[precision]["fraction_of_peak"])


def measure(precision: str) -> None:
    rates = in_turn(
        {
            "peak": lambda: peak()[precision] / 1e9,
            "one": lambda: one_core()(gigaflops)(precision, 1),
            "all": lambda: gigaflops(precision, CPUS),
            "share": lambda: share_on_all_cpus(precision),
        }
    )
    figure(f"{precision}: FMA peak of one core", median(rates["peak"]), "GFLOP/s")
    figure(f"{precision}: one thread", median(rates["one"]), "GFLOP/s")
    share = 100 * ratio(rates["one"], rates["peak"])
    figure(f"{precision}: one thread, share of the peak", share, "%", at_least=80)
    figure(f"{precision}: {CPUS} threads", median(rates["all"]), "GFLOP/s")
    figure(f"{precision}: {CPUS} threads over one", ratio(rates["all"], rates["one"]), "times")
    figure(f"{precision}: {CPUS} threads, share of their peak", median(rates["share"]), "%", at_least=80)


app = workload("matmul", *sys.argv[1:], "--size", 240, "--duration", "100ms")["app"]
print(app["blas"], app.get("kernel") or "")
measure("fp64")
measure("fp32")
finish()
