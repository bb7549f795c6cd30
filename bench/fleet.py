#!/usr/bin/env python3
"""Judging a run of 10,000 nodes from its directory, and opening the page of one with 1,000."""

import json
import sys
import tempfile
import time
from pathlib import Path

from common import BUILD, ROOT, figure, finish, measured, run

sys.path.append(str(ROOT / "tests"))
from made_up import slow_nodes, write_fleet  # noqa: E402

SEATRIAL = BUILD / "seatrial"


def seconds_to_show(page: Path) -> float:
    start = time.monotonic()
    browser = ("chromium", "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND")
    run(*browser, f"--user-data-dir={page.parent / 'profile'}", f"--screenshot={page}.png", page.as_uri())
    return time.monotonic() - start


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_fleet(SEATRIAL, folder / "large", 10_000)
    for form in ("txt", "html", "json"):
        seconds, peak = measured(SEATRIAL, "report", folder / "large", "-o", folder / f"out.{form}")
        figure(f"10,000 nodes, to {form}: time", seconds, "s", at_most=5)
        figure(f"10,000 nodes, to {form}: peak memory", peak / 1e6, "MB", at_most=500)
    named = {
        suspect["name"] for suspect in json.loads((folder / "out.json").read_text())["fleet"]["suspects"]
    }
    slow = {f"n{n}" for n in slow_nodes(10_000)}
    figure("slow nodes named", 100 * len(named & slow) / len(slow), "%", at_least=99)

    write_fleet(SEATRIAL, folder / "usual", 1000)
    page, empty = folder / "report.html", folder / "empty.html"
    run(SEATRIAL, "report", folder / "usual", "-o", page)
    empty.write_text("<p>")
    figure("1,000 nodes: report.html", page.stat().st_size / 1e6, "MB", at_most=5)
    figure("starting Chromium and showing an empty page", min(seconds_to_show(empty) for _ in range(3)), "s")
    figure("starting Chromium and showing that", min(seconds_to_show(page) for _ in range(3)), "s", at_most=2)
finish()
