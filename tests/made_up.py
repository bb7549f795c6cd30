"""Run directories for machines that we do not have. The measurements are made up, and the rest is real."""

import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RUNS = 3
METRICS = {"matmul": ("fp64", "fp32"), "memory": ("copy", "triad"), "pairs": ("busbw",)}
UNITS = {"fp64": "GFLOP/s", "fp32": "GFLOP/s", "copy": "GB/s", "triad": "GB/s", "busbw": "GB/s"}


def slow_nodes(nodes: int) -> set[int]:
    return set(range(7, nodes, 20))


def _case(workload: str, *team: int) -> dict[str, Any]:
    nodes = [{"name": f"n{n}", "cpus": 64, "gpus": 0, "group": f"r{n // 16}"} for n in team]
    return {"workload": workload, "params": {"device": "cpu"}, "target": nodes[0], "others": nodes[1:]}


def _events(nodes: int) -> Iterator[dict[str, Any]]:
    noise, slow = random.Random(1), slow_nodes(nodes)
    sound = [n for n in range(nodes) if n not in slow]
    teams: list[tuple[str, tuple[int, ...]]] = [(w, (n,)) for w in ("matmul", "memory") for n in range(nodes)]
    teams += [("pairs", pair) for pair in zip(sound[: len(sound) // 2], sound[len(sound) // 2 :])]
    yield {
        "event": "engine",
        "facts": {"place": "a made-up cluster", "cordon": ["kubectl", "cordon", "{node}"]},
    }
    yield {"event": "plan", "cases": [_case(workload, *team) for workload, team in teams]}
    for step in range(RUNS * len(teams)):
        workload, team = teams[step % len(teams)]
        metrics = {name: noise.gauss(80 if team[0] in slow else 100, 2) for name in METRICS[workload]}
        attempt = {"outcome": "ok", "exit_code": 0, "units": {name: UNITS[name] for name in metrics}}
        attempt["metrics"] = metrics | {"wall_time": 10, "cpu_time": 640, "max_rss": 1e9}
        yield {"event": "start", "step": step, "case": step % len(teams)}
        yield {"event": "step", "step": step, "attempts": [attempt | {"node": f"n{n}"} for n in team]}
    yield {"event": "end", "ended": 1}


def write_fleet(seatrial: Path, folder: Path, nodes: int) -> None:
    """A finished run of acceptance, with 2% noise and 5% of the nodes 20% slow."""
    # Without kubectl, a run leaves its suite and the journal's first line.
    subprocess.run(
        [seatrial, "run", "acceptance", "-o", folder], capture_output=True, env={"PATH": "/nonexistent"}
    )
    journal = folder / "journal.jsonl"
    header = journal.read_text().splitlines()[0]
    with journal.open("w") as out:
        print(header, file=out)
        out.writelines(json.dumps(event) + "\n" for event in _events(nodes))
