#!/usr/bin/env python3
"""What acceptance costs the runner as a made-up cluster grows, under `ulimit -n 1024`: scale.py [NODES...]"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import BUILD, ROOT, figure, finish

SEATRIAL = BUILD / "seatrial"


def cost(folder: Path, nodes: int, *arguments: object) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of seatrial alone, on a cluster of so many nodes."""
    cluster = (
        ROOT / "tests" / "made_up_cluster.py",
        folder / "cluster",
        "--nodes",
        nodes,
        "--slow",
        "n7",
        "--",
    )
    timed = ("prlimit", "--nofile=1024", "time", "-qo", folder / "usage", "-f", "%U %S %M", SEATRIAL)
    done = subprocess.run(
        [str(word) for word in (*cluster, *timed, *arguments)], capture_output=True, text=True
    )
    if f"{nodes - 1} of {nodes} nodes accepted" not in done.stdout:
        sys.exit(f"it did not refuse just the slow node:\n{done.stdout}{done.stderr[-2000:]}")
    user, system, kibibytes = map(float, (folder / "usage").read_text().split())
    return user + system, kibibytes * 1024 / 1e6


def measure(folder: Path, nodes: int) -> float:
    """Returns the milliseconds for each pod."""
    out, largest = folder / "out", nodes >= 10_000
    seconds, megabytes = cost(folder, nodes, "run", "acceptance", "--level", "quick", "-o", out)
    load = json.loads((folder / "cluster" / "load.json").read_text())
    pods, most = load["all"]["pods"], load["most"]
    figure(
        f"{nodes:,} nodes, {pods:,} pods: CPU time", seconds, "s", at_most=nodes / 100 if largest else None
    )
    figure("  peak memory", megabytes, "MB", at_most=1000)
    figure("  requests for each pod", load["all"]["requests"] / pods, at_most=5)
    figure("  most connections at once", most["connections"], at_most=480)
    figure("  most writes at once", most["writes"], at_most=48)
    watches = max(count for what, count in most.items() if what.startswith("watches"))
    figure("  most watches of one kind at once", watches, at_most=1)
    figure("  report: CPU time", cost(folder, nodes, "report", out)[0], "s")
    figure("  report.html", (out / "report.html").stat().st_size / 1e6, "MB", at_most=5)

    # Without its last line the run is unfinished, so all is read, surveyed and judged again.
    journal = out / "journal.jsonl"
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:-1]))
    figure("  resume: CPU time", cost(folder, nodes, "resume", out)[0], "s")
    return float(1000 * seconds / pods)


each_pod = []
for size in map(int, sys.argv[1:] or ("100", "1000", "3000", "10000")):
    with tempfile.TemporaryDirectory() as name:
        each_pod.append(measure(Path(name), size))
figure("time for each pod, the last size over the first", each_pod[-1] / each_pod[0], at_most=1.5)
finish()
