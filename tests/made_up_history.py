#!/usr/bin/env python3
"""made_up_history.py SEATRIAL FOLDER NIGHTS NODES: nightly runs of acceptance, in which known things happen.

The measurements are made up, and the rest is real. Times are shares of the NIGHTS:

    1/4   a new kernel makes every node's matmul 6% slower
    1/2   n2 gets another GPU driver, and its memory becomes 12% slower; two more nodes join
    3/4   a new version of memory makes it 20% faster
    all along, the fp32 of n3 falls by 9%, and n5 is half as fast on every tenth night
"""

import json
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FIRST_NIGHT = 1767232800  # 2026-01-01, at 02:00
FIGURES = {
    "matmul": {"fp64": 50_000, "fp32": 48_000},
    "memory": {"triad": 3000},
    "host": {"fp64": 2800},
    "copies": {"to_device": 55, "from_device": 54, "gpu_to_gpu": 390},
    "nics": {"write_bw": 390},
    "pairs": {"busbw": 370},
}
ON_EACH_GPU = {"matmul", "memory"}


@dataclass
class Nights:
    nights: int
    nodes: int
    runs: int = 1
    gpus: int = 1
    notes: dict[str, Any] = field(default_factory=dict)  # more for each attempt, such as its telemetry
    chance: random.Random = field(default_factory=lambda: random.Random(1))
    memory: dict[tuple[str, str, int], float] = field(default_factory=dict)

    def noise(self, workload: str, metric: str, node: int) -> float:
        """It is 0.5%, and half of each night's is carried into the next."""
        key = (workload, metric, node)
        self.memory[key] = 0.5 * self.memory.get(key, 0) + self.chance.gauss(0, 0.005 * 0.75**0.5)
        return 1 + self.memory[key]

    def level(self, workload: str, metric: str, node: int, night: int) -> float:
        time = night / self.nights
        effects = (
            (workload == "matmul" and time >= 1 / 4, 0.94),
            (workload == "memory" and node == 2 and time >= 1 / 2, 0.88),
            (workload == "memory" and time >= 3 / 4, 1.2),
            (metric == "fp32" and node == 3, 1 - 0.09 * time),
            (workload == "host" and node == 5 and night % 10 == 9, 0.5),
        )
        value = FIGURES[workload][metric] * (1 + node % 3 / 200)
        for applies, factor in effects:
            value *= factor if applies else 1
        return value

    def attempt(self, node: int, copy: int, night: int, metrics: dict[str, float]) -> dict[str, Any]:
        time = night / self.nights
        notes = {
            "kernel": "6.8.0-60" if time < 1 / 4 else "6.11.0-9",
            "driver": "570.86" if node == 2 and time >= 1 / 2 else "580.105",
            "gpu_uuid": f"GPU-{node:08}-0000-0000-0000-{copy:012}",
        }
        return {
            "outcome": "ok",
            "exit_code": 0,
            "copy": copy,
            "node": f"n{node}",
            "metrics": metrics | {"wall_time": 10, "cpu_time": 10, "max_rss": 1e9},
            "units": {name: "GFLOP/s" if name.startswith("fp") else "GB/s" for name in metrics},
            "notes": notes | self.notes,
        }

    def events(self, night: int) -> Iterator[dict[str, Any]]:
        nodes = list(range(self.nodes if night >= self.nights / 2 else self.nodes - 2))
        teams = [(workload, [n]) for workload in FIGURES if workload != "pairs" for n in nodes]
        self.chance.shuffle(nodes)
        teams += [("pairs", list(pair)) for pair in zip(nodes[::2], nodes[1::2])]
        cases = []
        for workload, team in teams:
            targets = [{"name": f"n{n}", "cpus": 64, "gpus": self.gpus, "gpu_vendor": "nvidia"} for n in team]
            cases.append({"workload": workload, "params": {}, "target": targets[0], "others": targets[1:]})
        yield {"event": "engine", "facts": {"place": "a made-up cluster"}}
        yield {"event": "plan", "cases": cases}
        step = 0
        for case, (workload, team) in enumerate(teams):
            metrics = {
                name: min(self.level(workload, name, n, night) for n in team)
                * self.noise(workload, name, team[0])
                for name in FIGURES[workload]
            }
            version = "2" if workload == "memory" and night >= self.nights * 3 / 4 else "1"
            copies = range(self.gpus if workload in ON_EACH_GPU or len(team) > 1 else 1)
            attempts = [self.attempt(n, copy, night, metrics) for n in team for copy in copies]
            for _ in range(self.runs):
                yield {"event": "start", "step": step, "case": case}
                yield {
                    "event": "step",
                    "step": step,
                    "attempts": attempts,
                    "facts": {"app": {"version": version}},
                }
                step += 1
        yield {"event": "end", "ended": FIRST_NIGHT + 86400 * night + 600}

    def write(self, seatrial: Path, folder: Path, nights: range) -> None:
        # Without kubectl, a run leaves its suite and the journal's first line.
        model = folder / "model"
        level = {1: "quick", 3: "standard"}[self.runs]
        subprocess.run(
            [seatrial, "run", "acceptance", "--level", level, "-o", model],
            capture_output=True,
            env={"PATH": "/nonexistent"},
        )
        header = json.loads((model / "journal.jsonl").read_text().splitlines()[0])
        for night in nights:
            run = folder / f"night{night:03}"
            run.mkdir()
            shutil.copy(model / "suite.json", run)
            with (run / "journal.jsonl").open("w") as out:
                print(
                    json.dumps(header | {"id": f"{night:012}", "started": FIRST_NIGHT + 86400 * night}),
                    file=out,
                )
                out.writelines(json.dumps(event) + "\n" for event in self.events(night))
        shutil.rmtree(model)


if __name__ == "__main__":
    program, path, count, size = sys.argv[1:]
    Nights(int(count), int(size)).write(Path(shutil.which(program) or program), Path(path), range(int(count)))
