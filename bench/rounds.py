"""How the CPU workloads are measured: in rounds, each of which runs a workload in turn with its yardstick.

The speed of a shared machine drifts, so a ratio is taken within each round, and the median of those counts.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from typing import Any

from common import BUILD, run

ROUNDS = 7
CPUS = len(os.sched_getaffinity(0))


def in_turn(measures: dict[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Calls each of the measures once in every round, and returns their results by name."""
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(ROUNDS)]
    return {name: [results[name] for results in rounds] for name in measures}


def ratio(ours: list[float], base: list[float]) -> float:
    return median(a / b for a, b in zip(ours, base, strict=True))


@contextmanager
def one_core() -> Iterator[None]:
    """Keeps the programs that start meanwhile on one CPU, which is the same one every time."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@one_core()
def peak() -> Any:
    """The sustained FMA peak of that CPU for each precision, and its widest instruction set."""
    return json.loads(run(BUILD / "bench" / "bench-peak"))
