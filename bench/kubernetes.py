#!/usr/bin/env python3
"""What `seatrial run` costs on a cluster: time beside a bare Job, and watches and processes as pods grow."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, ROOT, figure, finish, run

LAB = ROOT / "tests" / "lab" / "lab"
IMAGE = "localhost/busybox:lab"
ROUNDS = 5

# Notes each start of the client, and has the proxy log each request that it passes on.
CLIENT = '#!/bin/sh\necho "$*" >>"$0.starts"\nexec kubectl -v=6 "$@" 2>>"$0.requests"\n'


def seatrial(scratch: Path, workload: dict[str, object], program: str = "kubectl") -> float:
    """The seconds from typing the command to its exit, which comes after its pods have gone."""
    suite = scratch / "suite.json"
    engine = {"type": "kubernetes", "program": program}
    settings = {"image": IMAGE, "command": ["true"], "repeat": {"runs": 1, "warmup": 0}} | workload
    suite.write_text(json.dumps({"name": "bench", "engine": engine, "workloads": {"w": settings}}))
    start = time.perf_counter()
    run(BUILD / "seatrial", "run", suite, "-o", tempfile.mkdtemp(dir=scratch))
    return time.perf_counter() - start


def bare_job() -> float:
    """From `kubectl create` until `kubectl wait` sees it complete: no log is read, and nothing removed."""
    start = time.perf_counter()
    run("kubectl", "create", "job", "bare", "--image", IMAGE, "--", "true")
    run("kubectl", "wait", "job/bare", "--for", "condition=Complete", "--timeout", "2m")
    seconds = time.perf_counter() - start
    run("kubectl", "delete", "job/bare")
    return seconds


def footprint(scratch: Path, pods: int) -> tuple[int, int]:
    """The client processes that a run starts, and the collections that it watches."""
    client = scratch / f"client-{pods}"
    client.write_text(CLIENT)
    client.chmod(0o755)
    seatrial(scratch, {"nodes": "all", "copies": pods // 2}, str(client))
    requests = Path(f"{client}.requests").read_text().splitlines()
    watches = [line for line in requests if "watch=1" in line and "200 OK" in line]
    if not watches:
        sys.exit("kubectl logged no watch, so they cannot be counted")
    return len(Path(f"{client}.starts").read_text().splitlines()), len(watches)


def measure(scratch: Path) -> None:
    rounds = [(bare_job(), seatrial(scratch, {})) for _ in range(ROUNDS)]
    bare, ours = (statistics.median(times) for times in zip(*rounds))
    figure("a bare Job, from create to Complete", bare, "s")
    figure("seatrial run of one attempt, with clean-up", ours, "s")
    figure("  time added to the bare Job", ours - bare, "s", at_most=1)
    more = seatrial(scratch, {"repeat": {"runs": 11, "warmup": 0}}) - ours
    figure("  each further attempt, less a bare Job", more / 10 - bare, "s", at_most=1)

    large: dict[str, object] = {"command": "head -c 50000000 /dev/urandom >blob"}
    figure("time added by 50 MB of files", seatrial(scratch, large) - ours, "s")

    few, many = footprint(scratch, 2), footprint(scratch, 16)
    for name, before, after in zip(("client processes started", "watches opened"), few, many):
        figure(f"{name} for 2 pods", before)
        figure(f"{name} for 16 pods", after, at_most=before)


def main() -> None:
    if sys.argv[1:] == ["inside"]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch))
        finish()
    os.environ.setdefault("SEATRIAL_LAB_DIR", f"{tempfile.gettempdir()}/seatrial-lab-bench")
    if subprocess.run([LAB, "up"], stdout=subprocess.DEVNULL).returncode != 0:
        print("not measured: the lab did not start")
        finish()
    try:
        sys.exit(subprocess.run([LAB, "exec", sys.executable, __file__, "inside"]).returncode)
    finally:
        run(LAB, "down")


if __name__ == "__main__":
    main()
