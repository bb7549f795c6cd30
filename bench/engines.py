#!/usr/bin/env python3
"""What each engine costs against native, by `seatrial compare`. It needs the lab, and so root."""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import BUILD, ROOT, figure, finish, run

LAB, SEATRIAL = ROOT / "tests" / "lab", BUILD / "seatrial"
# One thread, which leaves the other core to the engines' daemons.
WORKLOADS = {
    "track": {"builtin": "track", "args": ["--threads", 1, "-p", 2400], "metrics": {"track": {}}},
    "memory": {
        "builtin": "memory",
        "args": ["--threads", 1, "--duration", "500ms"],
        "metrics": {"triad": {}},
    },
}


def time_around(out: Path) -> float:
    """The seconds that a step takes beyond its workload."""
    events = map(json.loads, (out / "journal.jsonl").read_text().splitlines())
    steps = [event for event in events if event["event"] == "step"]
    return float(statistics.median(s["seconds"] - s["attempts"][0]["metrics"]["wall_time"] for s in steps))


def against_native(folder: Path, engine: str, *within: object) -> None:
    base, new = folder / f"native-{engine}", folder / engine
    run(*within, SEATRIAL, "run", folder / "suite.yaml", "-o", base)
    run(*within, SEATRIAL, "run", folder / "suite.yaml", "-o", new, "-e", engine)
    for metric in json.loads(run(SEATRIAL, "compare", base, new, "--json"))["runs"][0]["metrics"]:
        ratio = metric["ratio"]
        span = f"{ratio['low']:.2f} to {ratio['high']:.2f}, {metric['change']}"
        figure(f"{engine}: {metric['metric']} over native", ratio["value"], span)
    figure(f"{engine}: time around each attempt", time_around(new), f"s, native {time_around(base):.3f}")


with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    os.environ["SEATRIAL_LAB_DIR"] = str(scratch / "lab")
    (scratch / "suite.yaml").write_text(
        json.dumps({"repeat": {"runs": 8, "warmup": 1}, "workloads": WORKLOADS})
    )
    if subprocess.run([LAB / "with-engines", "true"]).returncode != 0:
        print("not measured: the lab did not start")
        finish()
    for each in ("podman", "docker", "apptainer"):
        against_native(scratch, each, LAB / "with-engines")
    run(LAB / "lab", "up")
    try:
        run(SEATRIAL, "image", "build", "-o", scratch / "image.tar")
        run(LAB / "lab", "load-image", scratch / "image.tar")
        against_native(scratch, "kubernetes", LAB / "lab", "exec")
    finally:
        run(LAB / "lab", "down")
finish()
