#!/usr/bin/env python3
"""The history of a year of nightly runs on 64 nodes."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BUILD, ROOT, figure, finish, measured

sys.path.append(str(ROOT / "tests"))
from made_up_history import FIRST_NIGHT, Nights  # noqa: E402

SEATRIAL = BUILD / "seatrial"
NIGHTS, NODES = 365, 64
# With this, an attempt is about as long as one of a GPU's in a real run.
TELEMETRY = {"telemetry": {"seconds": 1, "timeline": {"seconds": [n + 0.001 for n in range(100)]}}}


def time_history(title: str, runs: Path, form: str) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, peak = measured(SEATRIAL, "history", runs, "-o", runs.with_suffix(f".{form}"))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    figure(f"{title}, to {form}: time", seconds, "s", at_most=10)
    figure("  CPU time", after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, "s")
    figure("  peak memory", peak / 1e6, "MB")


def write_full_year(folder: Path) -> None:
    """One run of full size is judged. The other nights share its journal, and have its digest with new noise
    and with each figure three times over, which gives as many figures as acceptance has."""
    Nights(NIGHTS, NODES, runs=3, gpus=8, notes=TELEMETRY).write(SEATRIAL, folder, range(200, 201))
    model = folder / "night200"
    subprocess.run([SEATRIAL, "resume", model], capture_output=True)
    figure("the journal of one full night", (model / "journal.jsonl").stat().st_size / 1e6, "MB")
    digest, chance = json.loads((model / "digest.json").read_text()), random.Random(1)
    for night in range(NIGHTS):
        figures = [
            each
            | {
                "metric": f"{each['metric']}{copy}",
                "values": [
                    v * chance.gauss(1, 0.01) if i % 6 == 1 else v for i, v in enumerate(each["values"])
                ],
            }
            for each in digest["figures"]
            for copy in range(3)
        ]
        own = folder / f"full{night:03}"
        own.mkdir()
        for name in ("journal.jsonl", "suite.json"):
            os.link(model / name, own / name)
        changed = {"started": FIRST_NIGHT + 86400 * night, "figures": figures}
        (own / "digest.json").write_text(json.dumps(digest | changed, separators=(",", ":")))
    figure("figures of each node", len(figures))
    shutil.rmtree(model)


with tempfile.TemporaryDirectory() as name:
    light, full = Path(name, "light"), Path(name, "full")
    Nights(NIGHTS, NODES).write(SEATRIAL, light, range(NIGHTS))
    time_history("light runs, each judged afresh", light, "json")
    found = json.loads(light.with_suffix(".json").read_text())["changes"]
    figure("changes found, of the 4 that were planted", len(found), at_least=4, at_most=4)
    write_full_year(full)
    for ending in ("txt", "html", "json", "csv"):
        time_history("full runs, from their digests", full, ending)
    figure("the page", full.with_suffix(".html").stat().st_size / 1e6, "MB")
    figure("false changes", len(json.loads(full.with_suffix(".json").read_text())["changes"]), at_most=0)
finish()
