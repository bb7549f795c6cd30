#!/usr/bin/env python3
"""Comparisons on this machine's own noise, beside hyperfine; and the cost of repeating until precise.

TRIALS in the environment says how often each comparison is made. A trial takes up to two minutes.
"""

import json
import math
import os
import resource
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD, figure, finish, run

SEATRIAL = BUILD / "seatrial"
TRIALS = int(os.environ.get("TRIALS", "40"))
LOOPS = 2_000_000


def work(loops: int) -> str:
    return f"awk 'BEGIN {{ for (i = 0; i < {loops}; i++) sum += i }}'"


def compare(base: str, other: str) -> tuple[str, float]:
    """What seatrial says of OTHER, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        result = json.loads(run(SEATRIAL, "run", "-c", base, "-c", other, "-o", folder, "--json"))
        return result["comparisons"][0]["change"], time.monotonic() - began


def hyperfine(command: str) -> Any:
    with tempfile.NamedTemporaryFile("r") as saved:
        run("hyperfine", "--export-json", saved.name, command, command)
        return json.load(saved)["results"]


def means_differ(one: Any, other: Any) -> bool:
    """By the usual test at 95%, which takes the runs to be independent."""
    error = math.sqrt(sum(each["stddev"] ** 2 / len(each["times"]) for each in (one, other)))
    return bool(abs(one["mean"] - other["mean"]) > 2.1 * error)


def cpu_seconds_of_series(runs: int) -> float:
    """No series of times is this precise, so the rule is asked until the last run."""
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "suite.yaml"
        suite.write_text(
            f"repeat: {{precision: 0.00001%, max: {runs}}}\nworkloads: {{w: {{command: ['true']}}}}\n"
        )
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(SEATRIAL, "run", suite, "-o", Path(folder) / "out")
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before.ru_utime


short, long = cpu_seconds_of_series(300), cpu_seconds_of_series(3000)
figure("precision, 300 runs: user time", short, "s")
figure("precision, 3,000 runs: user time", long, "s")
figure("precision: ten times the runs take", long / short, "times as long", at_most=12)

same, more, theirs = [], [], []
for _ in range(TRIALS):
    same.append(compare(work(LOOPS), work(LOOPS)))
    theirs.append(hyperfine(work(LOOPS)))
    more.append(compare(work(LOOPS), work(LOOPS * 11 // 10)))
gaps = [max(one["mean"], other["mean"]) / min(one["mean"], other["mean"]) - 1 for one, other in theirs]
different = sum(change != "no evidence" for change, _ in same)
caught = sum(change == "worse" and seconds <= 60 for change, seconds in more)
figure("trials", TRIALS)
figure("against itself: called different", 100 * different / TRIALS, "%", at_most=5)
figure("against itself: median time", statistics.median(seconds for _, seconds in same), "s")
figure("hyperfine ranks one over 3% faster", 100 * sum(gap > 0.03 for gap in gaps) / TRIALS, "%")
figure("hyperfine's means differ at 95%", 100 * sum(means_differ(*pair) for pair in theirs) / TRIALS, "%")
figure("10% more work: caught within a minute", 100 * caught / TRIALS, "%", at_least=90)
figure("10% more work: median time", statistics.median(seconds for _, seconds in more), "s")
finish()
