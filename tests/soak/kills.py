#!/usr/bin/env python3
"""Kills the runner at random moments and resumes it. The workload keeps its own count, to hold the result to."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, figure, finish

KILLS = 200
RUNS = 40
# Each execution reports a number of its own. It notes that number once it has nothing left to do but exit.
COMMAND = "n=1$(date +%N); sleep 0.01; echo $n; echo $n >>{{suite_dir}}/finished-$(basename $(dirname $(dirname $PWD)))"
WORKLOAD = {"command": COMMAND, "metrics": {"n": {"match": r"^(\d+)$"}}}
SUITE = {"repeat": RUNS, "workloads": {"a": WORKLOAD, "b": WORKLOAD}}


def samples(out):
    report = subprocess.run(
        [BUILD / "seatrial", "report", out, "-f", "json"], capture_output=True, check=True
    )
    return [case["metrics"].get("n", {}).get("samples", []) for case in json.loads(report.stdout)["cases"]]


def survivors(folder):
    return len(subprocess.run(["pgrep", "-f", str(folder)], capture_output=True).stdout.split())


def one_run(folder, chance, counts):
    (folder / "suite.yaml").write_text(json.dumps(SUITE))
    out, known, kills = folder / "out", [], 0
    argv = [BUILD / "seatrial", "run", folder / "suite.yaml", "-o", out]
    while True:
        runner = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not (out / "journal.jsonl").exists() or not (out / "journal.jsonl").stat().st_size:
            time.sleep(0.001)  # before its first line there is no run to resume
        try:
            runner.wait(chance.uniform(0, 0.25) if counts["kills"] + kills < KILLS else 600)
        except subprocess.TimeoutExpired:
            runner.kill()
        killed = runner.wait() == -9
        now = samples(out)
        counts["samples lost"] += sum(len(set(old) - set(new)) for old, new in zip(known, now))
        known, argv = now, [BUILD / "seatrial", "resume", out]
        if not killed:
            break
        kills += 1
    counts["kills"] += kills
    counts["runs"] += 1
    counts["runs that did not pass"] += runner.returncode != 0
    counts["processes left"] += survivors(folder)
    attempts = [case["attempts"] for case in json.loads((out / "result.json").read_text())["cases"]]
    for name, values, tries in zip("ab", known, attempts):
        finished = {float(line) for line in (folder / f"finished-{name}").read_text().split()}
        counts["samples"] += len(values)
        counts["samples missing, repeated or invented"] += abs(RUNS - len(set(values) & finished)) + abs(
            RUNS - len(values)
        )
        counts["attempts cut short, and run again"] += sum(each["outcome"] == "interrupted" for each in tries)
        counts["of those, killed between their last line and their exit"] += len(finished - set(values))


MUST_BE_NONE = (
    "runs that did not pass",
    "samples lost",
    "samples missing, repeated or invented",
    "processes left",
)
counts = dict.fromkeys(
    (
        "kills",
        "runs",
        "samples",
        *MUST_BE_NONE,
        "attempts cut short, and run again",
        "of those, killed between their last line and their exit",
    ),
    0,
)
chance = random.Random(1)
while counts["kills"] < KILLS:
    with tempfile.TemporaryDirectory() as name:
        one_run(Path(name), chance, counts)
for name, count in counts.items():
    figure(name, count, at_most=0 if name in MUST_BE_NONE else None)
finish()
