#!/usr/bin/env python3
"""memory on the CPU, against the best of likwid-bench's matching kernels on arrays of the same size."""

import os
import re
from pathlib import Path

from common import figure, finish, run, workload

ROUNDS = 3  # of each side; the best counts
PEERS = {"copy": ("copy", 2), "triad": ("stream", 3)}  # likwid's name, and how many arrays it has


def matching_kernels(family: str) -> list[str]:
    """Those in double precision that this CPU can run."""
    flags = set(Path("/proc/cpuinfo").read_text().split())
    needs = {"sse": "sse2", "avx": "avx", "avx512": "avx512f", "fma": "fma", "sve": "sve", "neon": "asimd"}
    names = re.findall(rf"^({family}(?:_\w+)?) - ", run("likwid-bench", "-a"), re.MULTILINE)
    return [
        name
        for name in names
        if all(part == "mem" or needs.get(part) in flags for part in name.split("_")[1:])
    ]


def likwid(kernel: str, size: int, threads: int, passes: int) -> float:
    output = run("likwid-bench", "-t", kernel, "-w", f"N:{size // 1000}kB:{threads}", "-i", passes)
    return float(re.findall(r"^MByte/s:\s+(\S+)", output, re.MULTILINE)[0]) / 1000


for threads in sorted({1, len(os.sched_getaffinity(0))}):
    summaries = [workload("memory", "--threads", threads, "--duration", 1) for _ in range(ROUNDS)]
    for operation, (family, arrays) in PEERS.items():
        size = arrays * summaries[0]["run_info"]["array_bytes"]
        rates = {kernel: likwid(kernel, size, threads, 5) for kernel in matching_kernels(family)}
        best = max(rates, key=lambda kernel: rates[kernel])
        theirs = max(likwid(best, size, threads, 40) for _ in range(ROUNDS))
        ours = max(summary["report"]["wl-scores"][operation] for summary in summaries)
        label = f"{operation}, {threads} thread{'s' * (threads > 1)}"
        figure(f"{label}: likwid's {best}", theirs, "GB/s")
        figure(f"{label}: ours", ours, "GB/s")
        figure(f"{label}: ours over likwid's", ours / theirs, at_least=0.95)
finish()
