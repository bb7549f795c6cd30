#!/usr/bin/env python3
"""Particle tracking beside one core's FMA peak and beside Xtrack, on the CPU and on PoCL."""

from statistics import median

from common import DATA, LHC_FLOP, ROOT, figure, finish, python_tools, run, workload
from rounds import CPUS, in_turn, one_core, peak, ratio

LHC = DATA / "tracking" / "lhc.json.gz"
RATE = "particle-turns/s"


def track(threads: int, *arguments: object) -> float:
    """The score of about half a second's work, which is as long as the peak is measured."""
    summary = workload("track", "--threads", threads, "-p", 1920 * threads, *arguments)
    return float(summary["report"]["wl-scores"]["track"])


def xtrack() -> float:
    tools = python_tools("xtrack", "xtrack==0.103.2", "setuptools")
    script = ROOT / "bench" / "track_xtrack.py"
    return float(run(tools / "python", script, LHC.resolve()).split()[-1])


def pocl() -> str | None:
    for device in workload("devices")["report"]["devices"]:
        if device["platform"] == "Portable Computing Language" and device["type"] == "cpu":
            return str(device["device_id"])
    return None


def main() -> None:
    if LHC.exists():
        lattice, flop = ["--lattice", str(LHC)], LHC_FLOP
    else:
        print(f"no {LHC}: using the built-in ring, and leaving out Xtrack")
        lattice, flop = [], workload("track", "-p", 1, "-t", 1)["run_info"]["flop_per_particle_turn"]
    on_one_core = one_core()(track)
    measures = {"peak": lambda: peak()["fp64"], "one": lambda: on_one_core(1, *lattice)}
    if CPUS > 1:
        measures["two"] = lambda: track(2, *lattice)
    rates = in_turn(measures)
    one = median(rates["one"])
    figure(f"FMA peak of one core, {peak()['simd']}", median(rates["peak"]) / 1e9, "Gflop/s")
    figure("track, 1 thread", one, RATE)
    share = 100 * flop * ratio(rates["one"], rates["peak"])
    figure("track, 1 thread, share of the peak", share, "%", at_least=85)
    if "two" in rates:
        figure("track, 2 threads", median(rates["two"]), RATE)
        figure("track, 2 threads over 1", ratio(rates["two"], rates["one"]), "x", at_least=1.85)

    device = pocl()
    on_pocl = median(track(1, "--device", device, "-t", 5, *lattice) for _ in range(3)) if device else None
    if on_pocl:
        figure("track on PoCL, 1 thread", on_pocl, RATE)
    else:
        print("no PoCL device: leaving it out")
    if LHC.exists():
        peer = xtrack()
        figure("Xtrack, serial", peer, RATE)
        figure("track, 1 thread, over Xtrack", one / peer, "x")
        if on_pocl:
            figure("track on PoCL, 1 thread, over Xtrack", on_pocl / peer, "x", at_least=3)
    finish()


if __name__ == "__main__":
    main()
