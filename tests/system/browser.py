#!/usr/bin/python3
"""Opens reports in headless Chromium. ./out is the awkward run; pictures are left in $SHOTS, if that is set."""

import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

TESTS = Path(__file__).resolve().parent.parent
sys.path.append(str(TESTS))
from made_up import write_fleet  # noqa: E402
from made_up_history import Nights  # noqa: E402

STUDIES = {
    "repeat": 2,
    "workloads": {
        "swept": {
            "command": "echo rate 5",
            "matrix": {"copies": [1, 2, 4]},
            "metrics": {"rate": {"match": "rate (.*)"}},
        },
        "long": {"command": ["sleep", "5.5"], "repeat": 1},
    },
}
NEIGHBOURS = {
    "repeat": 1,
    "interference": "pairs",
    "workloads": {w: {"command": ["sleep", "0.3"]} for w in "ab"},
}


def seatrial(*arguments):
    subprocess.run(["seatrial", *arguments], capture_output=True)


def make_runs():
    for name, suite in (("studies", STUDIES), ("neighbours", NEIGHBOURS)):
        Path(f"{name}.yaml").write_text(json.dumps(suite))
        seatrial("run", f"{name}.yaml", "-o", name)
    seatrial("import", TESTS / "fixtures/readers/nccl-tests.log", "-o", "nccl")
    write_fleet(Path(shutil.which("seatrial")), Path("fleet"), 1000)
    seatrial("report", "fleet", "-o", "fleet/report.html")
    Nights(24, 8).write(Path(shutil.which("seatrial")), Path("history"), range(24))
    seatrial("history", "history", "-o", "history/report.html")
    Path("compared").mkdir()
    seatrial("compare", "out", "out", "--fail-on-regression", "3%", "-o", "compared/report.html")


def start_browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def show(name, width, scheme):
    """Checks what holds for every page, and returns its text."""
    size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get(Path(name, "report.html").resolve().as_uri())
    assert browser.get_log("browser") == [], name
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width, name
    assert ("rgb(255" in browser.execute_script("return getComputedStyle(document.body).background")) == (
        scheme == "light"
    )
    assert "nan" not in "".join(svg.get_attribute("innerHTML") for svg in select("figure > svg")).lower()
    if shots := os.environ.get("SHOTS"):
        height = min(2600, browser.execute_script("return document.documentElement.scrollHeight"))
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size | {"height": height})
        browser.save_screenshot(f"{shots}/{name}-{width}.png")
        Path(shots, f"{name}.pdf").write_bytes(base64.b64decode(browser.print_page()))
    return select("body")[0].text


def select(selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def column(number):
    return [cell.text for cell in select(f".beside .sortable td:nth-child({number})")]


make_runs()
with start_browser() as browser:
    for width, scheme in ((1200, "light"), (360, "dark")):
        text = show("out", width, scheme)
        assert text.startswith("✕ fail") and text.count('<script>document.title="run"</script>') >= 3
        assert browser.title.endswith(": fail") and not select("img") and len(select("script")) == 1
        assert (
            len(select("circle.sample")) == 3
            and select(".interval")
            and select(".reference")
            and select(".gate")
        )

        text = show("studies", width, scheme)
        assert "recommended" in text and "time (s)" in text and "machine load (busy CPUs)" in text
        for expected in (["5.000", "10.00", "20.00"], ["20.00", "10.00", "5.000"]):
            select(".beside .sortable th button")[1].click()
            assert column(2) == expected

        show("neighbours", width, scheme)
        assert len(select(".matrix td")) == 4 and not select(".matrix .harmful, .matrix .tolerable")

        text = show("nccl", width, scheme)
        assert "bus bandwidth (GB/s)" in text and "message size" in text and "1 GiB" in text

        assert "kernel: 6.8.0-60, then 6.11.0-9" in show("history", width, scheme)
        select(".history summary")[0].click()
        assert sum(plot.size["width"] > 100 for plot in select("details[open] .nodes svg")) == 8

        assert "Base: out" in show("compared", width, scheme) and len(select("script")) == 1

        text = show("fleet", width, scheme)
        assert text.startswith("950 of 1000 nodes accepted") and "To reproduce it" in text
        assert [tile.text for tile in select(".map span")[:2]] == ["✕ n7", "✕ n27"]
        assert len(select(".map span, .map i")) == 1000 and "kubectl cordon n7" in text
assert Path("fleet/report.html").stat().st_size <= 5e6
