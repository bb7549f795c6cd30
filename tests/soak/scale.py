#!/usr/bin/env python3
"""A large suite, log and fleet, and ten times each: time and memory may grow about as much, and no more."""

import json
import tempfile
from pathlib import Path

from common import BUILD, ROOT, figure, finish, measured
from made_up import write_fleet

SEATRIAL = BUILD / "seatrial"


def suite(folder, size):
    workloads = {
        f"w{i}": {"command": ["true", "{{a}}"], "matrix": {"a": list(range(10))}} for i in range(50 * size)
    }
    (folder / "suite.yaml").write_text(json.dumps({"repeat": 2, "workloads": workloads}))
    return measured(SEATRIAL, "run", folder / "suite.yaml", "-o", folder / "out")


def log(folder, size):
    noise = "node1:25:86 [0] NCCL INFO Channel 00/0 : 1[1] -> 2[2] via P2P/CUMEM\n" * 750_000 * size
    (folder / "log").write_text(noise + (ROOT / "tests/fixtures/readers/nccl-tests.log").read_text())
    return measured(SEATRIAL, "import", folder / "log", "-o", folder / "out")


def fleet(folder, size):
    write_fleet(SEATRIAL, folder / "out", 1000 * size)
    return measured(SEATRIAL, "report", folder / "out", "-o", folder / "report.html")


for trial, usual in ((suite, "500 cases"), (log, "51 MB"), (fleet, "1,000 nodes")):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        small, large = trial(Path(one), 1), trial(Path(ten), 10)
    for label, (seconds, peak) in ((usual, small), ("ten times that", large)):
        figure(f"{trial.__name__}, {label}: time", seconds, "s")
        figure(f"{trial.__name__}, {label}: peak memory", peak / 1e6, "MB")
    figure(f"{trial.__name__}: growth of time", large[0] / small[0], at_most=15)
    figure(f"{trial.__name__}: growth of memory", large[1] / small[1], at_most=11)
finish()
