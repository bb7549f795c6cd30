#!/usr/bin/env python3
"""collective.py [OP...]: two ranks over Open MPI's TCP, against a bare loop around the same call."""

import json
import os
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
    base = min(bare)  # other work on the machine only ever adds time
    ratio = min(checked) / base
    figure(f"{op}, {label}: over the bare {base:,.0f} us", ratio, at_least=0.95, at_most=1.05)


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
