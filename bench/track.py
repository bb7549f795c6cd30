#!/usr/bin/env python3
"""Particle tracking beside one core's FMA peak and beside Xtrack, on the CPU and on PoCL."""

import json
import os
import statistics

from common import BUILD, DATA, ROOT, figure, finish, python_tools, run, workload

LHC = DATA / "tracking" / "lhc.json.gz"
LHC_FLOP = 716_754  # per particle-turn, with every drift joined that can be
RATE = "particle-turns/s"
ROUNDS = 9


def track(threads: int, *arguments: object) -> float:
    """The score of about half a second's work: short enough for some run to be left undisturbed."""
    summary = workload("track", "--threads", threads, "-p", 1920 * threads, *arguments)
    return float(summary["report"]["wl-scores"]["track"])


def peak() -> float:
    return float(json.loads(run(BUILD / "bench" / "bench-peak"))["fp64"])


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
    two_cores = len(os.sched_getaffinity(0)) > 1

    # Interleaved, so that a change in the clock or in the neighbours favours none of them.
    peaks, ones, twos = [], [], []
    for _ in range(ROUNDS):
        peaks.append(peak())
        ones.append(track(1, *lattice))
        if two_cores:
            twos.append(track(2, *lattice))
    one = max(ones)
    figure("FMA peak of one core", max(peaks) / 1e9, "Gflop/s")
    figure("track, 1 thread, median run", statistics.median(ones), RATE)
    figure("track, 1 thread, best run", one, RATE)
    figure("track, 1 thread, share of the peak", 100 * one * flop / max(peaks), "%", at_least=75)
    if twos:
        figure("track, 2 threads, best run", max(twos), RATE)
        figure("track, 2 threads over 1", max(twos) / one, "x", at_least=1.85)

    device = pocl()
    on_pocl = max(track(1, "--device", device, "-t", 5, *lattice) for _ in range(3)) if device else None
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
