#!/usr/bin/env python3
"""collective.py [OP...]: two ranks over Open MPI's TCP, against a bare loop around the same call."""

import os
import sys
from math import sqrt
from statistics import median

from common import BUILD, figure, finish, run

LAUNCHES = int(os.environ.get("LAUNCHES", 5))
BTL = os.environ.get("BTL", "tcp")  # or vader, for shared memory
MPIRUN = ["mpirun", "--allow-run-as-root", "-np", "2", "--oversubscribe", "--bind-to", "hwthread"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", f"self,{BTL}", "--mca", "btl_tcp_if_include", "lo"]
# Bytes, repetitions and rounds.
SIZES = {"512 B": (512, 200, 100), "1 MiB": (1 << 20, 20, 40), "32 MiB": (32 << 20, 3, 8)}


def compare(op: str, label: str) -> None:
    command = (*MPIRUN, BUILD / "bench" / "bench-collective", op, *SIZES[label])
    rounds = [[*map(float, line.split())] for _ in range(LAUNCHES) for line in run(*command).splitlines()]
    bare = median(before for before, _, _ in rounds)
    itself = median(after / before for before, _, after in rounds)
    ratio = median(ours / sqrt(before * after) for before, ours, after in rounds)
    figure(f"{op}, {label}: bare {bare:,.0f} us, {itself:.2f} of itself", ratio, at_least=0.95, at_most=1.05)


for name in sys.argv[1:] or (
    "all_reduce",
    "all_gather",
    "reduce_scatter",
    "alltoall",
    "broadcast",
    "sendrecv",
):
    for size_label in SIZES:
        compare(name, size_label)
finish()
