"""What every benchmark needs: where things are, running them, and judging a figure by its target."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
DATA = Path(os.environ.get("SEATRIAL_DATA", ROOT.parent / "shared" / "data"))
LHC_FLOP = 716_754  # track's work for each particle-turn on the LHC, with every drift joined that can be

_missed: list[str] = []


def run(*argv: object, env: dict[str, str] | None = None) -> str:
    """The standard output of a command that has to succeed."""
    words = [str(word) for word in argv]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def measured(*argv: object) -> tuple[float, float]:
    """The seconds and the peak bytes of a command that has to succeed."""
    with tempfile.NamedTemporaryFile("r") as usage:
        run("time", "-o", usage.name, "-f", "%e %M", *argv)
        seconds, kibibytes = map(float, usage.read().split())
    return seconds, kibibytes * 1024


def workload(*arguments: object, env: dict[str, str] | None = None) -> Any:
    """The summary of one run of seatrial-workload."""
    return json.loads(run(BUILD / "seatrial-workload", *arguments, "--json", env=env))


def python_tools(name: str, *packages: str) -> Path:
    """The bin directory of a cached virtual environment that has those packages."""
    return Path(run(ROOT / "scripts" / "python-tools", name, *packages).strip())


def figure(
    name: str, value: float, unit: str = "", *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Prints a measurement and, if it has a target, whether that is met."""
    line = f"{name:<52} {value:>12,.{0 if abs(value) >= 1000 or isinstance(value, int) else 3}f} {unit:<17}"
    if at_least is not None or at_most is not None:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        target = f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}"
        target = f"{at_least:g}..{at_most:g}" if at_least is not None and at_most is not None else target
        line += f" {target:<8} {'met' if met else 'MISSED'}"
        if not met:
            _missed.append(name)
    print(line.rstrip(), flush=True)


def finish() -> NoReturn:
    sys.exit(f"missed: {'; '.join(_missed)}" if _missed else 0)
