#!/usr/bin/env python3
"""What the runner costs, beside hyperfine and ReFrame."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD, figure, finish, python_tools, run

SEATRIAL = BUILD / "seatrial"

REFRAME_TEST = """
import reframe as rfm

@rfm.simple_test
class Nothing(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    executable = "true"

    @sanity_function
    def ran(self):
        return True
"""


def hyperfine(command: str, runs: int, work: Path) -> float:
    run("hyperfine", "-N", "--warmup", 10, "--runs", runs, "--export-json", work / "hyperfine.json", command)
    return float(json.loads((work / "hyperfine.json").read_text())["results"][0]["median"])


def run_true(runs: int, work: Path) -> tuple[Any, float]:
    """The result, and the seconds that the whole command took for each attempt."""
    out = tempfile.mkdtemp(dir=work)
    start = time.perf_counter()
    text = run(SEATRIAL, "run", "--runs", runs, "-o", out, "--json", "--", "true")
    seconds = time.perf_counter() - start
    return json.loads(text), seconds / runs


def timing(work: Path) -> None:
    ours, theirs = [], []
    for _ in range(5):  # in turns, so that drift favours neither
        ours.append(run_true(200, work)[0]["cases"][0]["metrics"]["wall_time"]["value"])
        theirs.append(hyperfine("true", 200, work))
    mine, peer = 1e3 * statistics.median(ours), 1e3 * statistics.median(theirs)
    figure("time reported for `true`: seatrial", mine, "ms")
    figure("time reported for `true`: hyperfine -N", peer, "ms")
    figure("  difference", abs(mine - peer), "ms", at_most=0.3)
    figure("seatrial --version", 1e3 * hyperfine(f"{SEATRIAL} --version", 100, work), "ms", at_most=15)


def cpu_seconds(pids: list[int]) -> float:
    files = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in files) / 1e9


def peak_bytes(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])


def presence(name: str, script: str, work: Path) -> None:
    """The runner's and the shim's CPU and memory over the ten seconds in which SCRIPT runs."""
    begun = work / "begun"
    begun.unlink(missing_ok=True)
    command = f"touch {begun}; sleep 1; {script} & sleep 11; wait"
    with tempfile.TemporaryDirectory(dir=work) as out:
        argv = [str(SEATRIAL), "run", "--runs", "1", "-o", out, "--", "sh", "-c", command]
        runner = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while not begun.exists() and runner.poll() is None:
            time.sleep(0.05)
        pids = [runner.pid, *map(int, run("pgrep", "-P", runner.pid).split())]
        before, start = cpu_seconds(pids), time.monotonic()
        time.sleep(11)
        share = (cpu_seconds(pids) - before) / (time.monotonic() - start)
        memory = sum(map(peak_bytes, pids))
        if runner.wait() != 0:
            raise SystemExit(f"the run of `{script}` failed")
    figure(f"runner and shim, {name}: CPU", 100 * share, "% of a core", at_most=0.1)
    figure(f"runner and shim, {name}: memory", memory / 1e6, "MB", at_most=20)


def scaling(work: Path) -> None:
    few = [run_true(1000, work)[1] for _ in range(2)]
    many = run_true(10000, work)[1]
    few += [run_true(1000, work)[1] for _ in range(2)]
    figure("each of 1,000 attempts, journal and all", 1e3 * statistics.median(few), "ms")
    figure("each of 10,000 attempts", 1e3 * many, "ms")
    figure("  ratio (within the disk's noise of 1)", many / statistics.median(few), at_most=1.1)

    reframe = python_tools("reframe", "reframe-hpc==4.8.4") / "reframe"
    (work / "nothing.py").write_text(REFRAME_TEST)
    start = time.perf_counter()
    arguments = ["-c", work / "nothing.py", "--prefix", work, "--exec-policy=serial", "--repeat", 50, "-r"]
    run(reframe, *arguments, env={"HOME": str(work)})
    each = (time.perf_counter() - start) / 50
    figure("each of 50 tests in ReFrame", 1e3 * each, "ms")
    figure("  times seatrial's cost", each / statistics.median(few))


with tempfile.TemporaryDirectory() as directory:
    timing(Path(directory))
    presence("quiet workload", "true", Path(directory))
    presence("1 GB of output", "yes | head -c 1000000000", Path(directory))
    scaling(Path(directory))
finish()
