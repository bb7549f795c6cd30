#!/usr/bin/env python3
"""Judging the snapshots of a large fleet beside grep, and the time that one node's check takes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, ROOT, figure, finish, run

SEATRIAL = BUILD / "seatrial"
NODES = 1000
XID = "| 3,9000,9000000000,-;NVRM: Xid (PCI:0000:13:00): 79, GPU has fallen off the bus.\n"


def save(path: Path) -> None:
    """Healthy servers with eight GPUs each, but for an Xid at the end of the first one's kernel log."""
    text = run(sys.executable, ROOT / "tests" / "made_up_snapshot.py", "--count", NODES, "--full-size")
    log = text.index("read /dev/kmsg\n") + len("read /dev/kmsg\n")
    while text[log] == "|":
        log = text.index("\n", log) + 1
    path.write_text(text[:log] + XID + text[log:])


def timed(*argv: object) -> tuple[float, float, str]:
    """The least seconds of three runs, the peak memory in MB, and the output."""
    times = []
    with tempfile.NamedTemporaryFile("r") as usage:
        for _ in range(3):
            start = time.perf_counter()
            words = [str(word) for word in ("time", "-q", "-o", usage.name, "-f", "%M", *argv)]
            done = subprocess.run(words, capture_output=True, text=True)
            times.append(time.perf_counter() - start)
        return min(times), int(usage.read()) * 1024 / 1e6, done.stdout


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "cluster.txt"
        save(path)
        seconds, megabytes, output = timed(SEATRIAL, "check", "--from", path, "--json")
        failed = [node["name"] for node in json.loads(output)["nodes"] if node["status"] == "fail"]
        if failed != ["gpu0001"]:
            sys.exit(f"the check did not find just the one sick node among {NODES}: {failed}")
        figure(f"{NODES:,} snapshots, {path.stat().st_size / 1e6:.0f} MB", seconds, "s", at_most=5)
        figure("  peak memory", megabytes, "MB", at_most=500)
        figure(
            "  time over that of `grep -Ei` for errors",
            seconds / timed("grep", "-Eic", "xid|error|down", path)[0],
        )
    figure("`check --brief` on this machine", timed(SEATRIAL, "check", "--brief")[0], "s", at_most=1)
    os.environ["LD_LIBRARY_PATH"] = str(BUILD / "stand-ins" / "nvml")
    figure("  with the stand-in for NVML", timed(SEATRIAL, "check", "--brief")[0], "s", at_most=1)
    finish()


main()
