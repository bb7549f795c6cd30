#!/usr/bin/env python3
"""Judging a finished acceptance run of 10,000 nodes, 5% of them slow, from its directory."""

import json
import random
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import BUILD, figure, finish, run

NODES = 10_000
RUNS = 3
METRICS = {"matmul": ("fp64", "fp32"), "memory": ("copy", "triad"), "pairs": ("busbw",)}
SLOW = set(range(0, NODES // 2, 10))


def case(workload: str, *team: int) -> dict[str, Any]:
    nodes = [{"name": f"n{n}", "cpus": 64, "gpus": 0, "group": f"r{n // 16}"} for n in team]
    return {"workload": workload, "params": {"device": "cpu"}, "target": nodes[0], "others": nodes[1:]}


def events() -> Iterator[dict[str, Any]]:
    noise = random.Random(1)
    sound = [n for n in range(NODES) if n not in SLOW]
    teams: list[tuple[str, tuple[int, ...]]] = [(w, (n,)) for w in ("matmul", "memory") for n in range(NODES)]
    teams += [("pairs", pair) for pair in zip(sound, sound[len(sound) // 2 :])]
    yield {"event": "plan", "cases": [case(workload, *team) for workload, team in teams]}
    for step in range(RUNS * len(teams)):
        workload, team = teams[step % len(teams)]
        metrics = {name: noise.gauss(80 if team[0] in SLOW else 100, 2) for name in METRICS[workload]}
        metrics |= {"wall_time": 10, "cpu_time": 640, "max_rss": 1e9}
        attempts = [{"outcome": "ok", "exit_code": 0, "node": f"n{n}", "metrics": metrics} for n in team]
        yield {"event": "start", "step": step, "case": step % len(teams)}
        yield {"event": "step", "step": step, "seconds": 11, "attempts": attempts}
    yield {"event": "end", "ended": 1}


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    # A run that finds no cluster leaves the suite and the journal's first line.
    start = [BUILD / "seatrial", "run", "acceptance", "-o", folder]
    subprocess.run(start, capture_output=True, env={"PATH": "/nonexistent"})
    journal = folder / "journal.jsonl"
    header = journal.read_text().splitlines()[0]
    journal.write_text("\n".join([header, *map(json.dumps, events())]) + "\n")
    for form in ("text", "json"):
        out, usage = folder / f"out.{form}", folder / "usage"
        report = f'"$0" report "$1" -f {form} >"$2"; true'
        run("time", "-o", usage, "-f", "%e %M", "sh", "-c", report, BUILD / "seatrial", folder, out)
        seconds, kibibytes = map(float, usage.read_text().split())
        figure(f"10,000 nodes, as {form}: time", seconds, "s", at_most=5)
        figure(f"10,000 nodes, as {form}: peak memory", kibibytes * 1024 / 1e6, "MB", at_most=500)
    named = {suspect["name"] for suspect in json.loads(out.read_text())["fleet"]["suspects"]}
    figure("slow nodes named", 100 * len(named & {f"n{n}" for n in SLOW}) / len(SLOW), "%", at_least=99)
finish()
