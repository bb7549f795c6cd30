#!/usr/bin/env python3
"""Runs on a disk with less and less room, so that it fills at each stage in turn, and resumes with more."""

import json
import subprocess
import tempfile
from pathlib import Path

from common import BUILD, figure, finish, run

RUNS = 8
COMMAND = "head -c 30000 /dev/zero; echo; echo 7 && echo >>{{suite_dir}}/finished"
SUITE = {"repeat": RUNS, "workloads": {"w": {"command": COMMAND, "metrics": {"n": {"match": "^(7)$"}}}}}


def seatrial(*arguments):
    return subprocess.run(
        [BUILD / "seatrial", *arguments, "--json"], capture_output=True, text=True, timeout=60
    )


filled = wrong = 0
for kibibytes in range(4, 800, 12):
    with tempfile.TemporaryDirectory() as name:
        suite, disk = Path(name, "suite.yaml"), Path(name, "disk")
        suite.write_text(json.dumps(SUITE))
        disk.mkdir()
        run("mount", "-t", "tmpfs", "-o", f"size={kibibytes}k", "tmpfs", disk)
        first = last = seatrial("run", suite, "-o", disk / "out")
        run("mount", "-o", "remount,size=10m", disk)
        if first.returncode == 2:  # it never began
            last = seatrial("run", suite, "-o", disk / "again")
        elif first.returncode:
            last = seatrial("resume", disk / "out")
        filled += first.returncode != 0
        samples = (
            json.loads(last.stdout)["cases"][0]["metrics"]["n"]["samples"] if last.returncode == 0 else []
        )
        if first.returncode not in (0, 2, 3) or samples != [7] * RUNS:
            wrong += 1
            print(f"with {kibibytes} KiB: {first.stderr}{last.stderr}")
        run("umount", disk)
figure("sizes of disk at which it filled", filled, at_least=20)
figure("of those, blamed on the workload or not finished", wrong, at_most=0)
finish()
