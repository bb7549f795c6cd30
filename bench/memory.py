#!/usr/bin/env python3
"""memory.py [THREADS]: memory on the CPU, against likwid-bench's best kernel on arrays of the same size."""

import os
import re
import subprocess
import sys
from pathlib import Path

from common import figure, finish, run, workload

ROUNDS = 3  # of each side, in turn; the best counts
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
    """GB/s, or 0 for a kernel that crashes, as stream_mem of likwid 5.2 does."""
    argv = ["likwid-bench", "-t", kernel, "-w", f"N:{size // 1000}kB:{threads}", "-i", str(passes)]
    done = subprocess.run(argv, capture_output=True, text=True)
    if found := re.search(r"^MByte/s:\s+(\S+)", done.stdout, re.MULTILINE):
        return float(found[1]) / 1000
    print(f"likwid's {kernel} gave no figure (exit status {done.returncode})")
    return 0


def compare(operation: str, threads: int) -> None:
    family, arrays = PEERS[operation]
    command = ("memory", "--threads", threads, "--duration")
    size = arrays * workload(*command, 0)["run_info"]["array_bytes"]
    best = max(matching_kernels(family), key=lambda kernel: likwid(kernel, size, threads, 5))
    theirs, ours = [], []
    for _ in range(ROUNDS):
        theirs.append(likwid(best, size, threads, 40))
        ours.append(workload(*command, 1)["report"]["wl-scores"][operation])
    label = f"{operation}, {threads} thread{'s' * (threads > 1)}"
    figure(f"{label}: likwid's {best}", max(theirs), "GB/s")
    figure(f"{label}: ours", max(ours), "GB/s")
    figure(f"{label}: ours over likwid's", max(ours) / max(theirs), at_least=0.95)


for count in [int(word) for word in sys.argv[1:]] or sorted({1, len(os.sched_getaffinity(0))}):
    for name in PEERS:
        compare(name, count)
finish()
