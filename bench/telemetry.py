#!/usr/bin/env python3
"""What telemetry costs: CPU time while an attempt runs, and the times of a command that does nothing."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, figure, finish, run

WATCHED_S = 10
ROUNDS = 7
RUNS = 100


def write_suite(folder: Path, telemetry: bool, runs: int, command: list[str]) -> list[str]:
    """The command line that runs it."""
    suite = {"telemetry": telemetry, "repeat": runs, "workloads": {"w": {"command": command}}}
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return [str(BUILD / "seatrial"), "run", str(folder / "suite.yaml"), "--json", "-o", str(folder / "run")]


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, to the nanosecond."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return own + sum(cpu_seconds(int(child)) for child in children)


def share_of_a_core() -> float:
    """Early in an attempt, when samples come most often."""
    with tempfile.TemporaryDirectory() as name:
        began = Path(name) / "began"
        script = f"touch {began}; exec sleep {WATCHED_S + 2}"
        argv = write_suite(Path(name), True, 1, ["sh", "-c", script])
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as runner:
            while not began.exists() and runner.poll() is None:
                time.sleep(0.1)
            time.sleep(0.3)
            before = cpu_seconds(runner.pid)
            time.sleep(WATCHED_S)
            return (cpu_seconds(runner.pid) - before) / WATCHED_S


def time_true(telemetry: bool) -> tuple[float, float]:
    """The time that is reported for `true`, and the time that each attempt takes in all."""
    with tempfile.TemporaryDirectory() as name:
        start = time.monotonic()
        result = json.loads(run(*write_suite(Path(name), telemetry, RUNS, ["true"])))
        return result["cases"][0]["metrics"]["wall_time"]["value"], (time.monotonic() - start) / RUNS


figure("runner and shim while sampling", 100 * share_of_a_core(), "% of a core", at_most=0.2)
pairs = [(time_true(True), time_true(False)) for _ in range(ROUNDS)]
figure(
    "time reported for true, with / without",
    statistics.median(on[0] / off[0] for on, off in pairs),
    at_most=1.05,
)
figure("time added to each attempt", 1e3 * statistics.median(on[1] - off[1] for on, off in pairs), "ms")
finish()
