#!/usr/bin/env python3
"""collective.py [OP...]: two ranks over Open MPI's TCP, against a bare loop around the same call."""

import json
import os
import statistics
import sys

from common import BUILD, figure, finish, run

ROUNDS = int(os.environ.get("ROUNDS", 7))  # of each side, in turn
BTL = os.environ.get("BTL", "tcp")  # or vader, for shared memory
MPIRUN = ["mpirun", "--allow-run-as-root", "-np", "2", "--oversubscribe", "--bind-to", "hwthread"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", f"self,{BTL}", "--mca", "btl_tcp_if_include", "lo"]
SIZES = {"512 B": (512, 2000), "1 MiB": (1 << 20, 100), "32 MiB": (32 << 20, 5)}  # bytes, repetitions


def ours(op: str, size: int, times: int) -> float:
    options = ("--op", op, "-b", size, "-e", size, "-n", times, "-w", times, "--json")
    row = json.loads(run(*MPIRUN, BUILD / "seatrial-workload", "collective", *options))["report"]["sizes"][0]
    return float(row["in_place" if op == "broadcast" else "out_of_place"]["time_us"])  # MPI's has one buffer


def compare(op: str, label: str) -> None:
    size, times = SIZES[label]
    bare, checked = [], []
    for _ in range(ROUNDS):
        bare.append(float(run(*MPIRUN, BUILD / "bench" / "bench-bare-mpi", op, size, times)))
        checked.append(ours(op, size, times))
    base = statistics.median(bare)
    ratio = statistics.median(checked) / base
    figure(f"{op}, {label}: off the bare loop's {base:,.1f} us by", 100 * abs(ratio - 1), "%", at_most=5)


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
