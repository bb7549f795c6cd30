#!/usr/bin/env python3
"""Input just past each stated limit must be refused, by name, within seconds and with little memory."""

import gzip
import json
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, ROOT, figure, finish

CAP = 512 << 20
MIB = 1 << 20
NCCL = (ROOT / "tests/fixtures/readers/nccl-tests.log").read_text()
VALIDATE, DRY_RUN, IMPORT = "seatrial validate", "seatrial run --dry-run", "seatrial import"
CHECK, TRACK = "seatrial check --from", "seatrial-workload track --lattice"


def suite(count=1, **keys):
    return json.dumps(
        {"workloads": {f"w{i}": {"command": "true {{a}}", "matrix": {"a": [1]}} | keys for i in range(count)}}
    )


def aliases():
    levels = "".join(f"x-{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12))
    return "x-0: &a0 [lol]\n" + levels


def lattice(elements):
    return json.dumps(
        {"elements": {"d": {"__class__": "Drift", "length": 1}}, "element_names": ["d"] * elements}
    )


# A number stands for a file of that many zero bytes.
LIMITS = [
    ("suite: size", VALIDATE, 4 * MIB + 1, "4 MiB"),
    ("suite: nesting", VALIDATE, "[" * 100_000, "64"),
    ("suite: aliases", VALIDATE, aliases(), "alias"),
    ("suite: workloads", VALIDATE, suite(1001), "1000"),
    ("suite: metrics", VALIDATE, suite(metrics={f"m{i}": {} for i in range(1001)}), "1000"),
    ("suite: combinations", VALIDATE, suite(matrix={"a": list(range(10_001))}), "10000"),
    ("suite: cases", DRY_RUN, suite(11, matrix={"a": list(range(10_000))}), "100000"),
    ("suite: runs", VALIDATE, suite(repeat=1_000_001), "1000000"),
    ("suite: copies", VALIDATE, suite(copies=4097), "4096"),
    ("summary: size", VALIDATE, '{"report": {"wl-scores": {"a": 1}}}' + " " * 16 * MIB, "MiB"),
    ("log: size", IMPORT, 1024 * MIB + 1, "1 GiB"),
    ("log: nesting of JSON", IMPORT, '{"fio version": "3", "jobs": ' + "[" * 100_000, "JSON"),
    ("log: nesting of XML", IMPORT, "<PhoronixTestSuite>" + "<a>" * 100_000, "64"),
    ("log: runs", IMPORT, "# Collective test starting: a_perf\n" * 100_001, "100000"),
    ("cluster's objects: nesting", CHECK, '{"kind": "List", "items": [' + '{"a":' * 100_000, "deep"),
    ("hep-score config: size", "seatrial hep-score . -f", MIB + 1, "1 MiB"),
    ("Helm values: size", "seatrial suites --from-helm", MIB + 1, "1 MiB"),
    ("resource plans: size", "seatrial provision sdi-plan --plan p -l a=b", 4 * MIB + 1, "4 MiB"),
    ("lattice: unpacked size", TRACK, gzip.compress(b" " * 65 * MIB), "64 MiB"),
    ("lattice: values", TRACK, "[" + "0," * 4_000_001 + "0]", "values"),
    ("lattice: elements", TRACK, lattice(500_001), "500000"),
]

with tempfile.TemporaryDirectory() as name:
    path = Path(name, "input")
    for what, command, content, words in LIMITS:
        with path.open("wb") as out:
            if isinstance(content, int):
                out.truncate(content)
            else:
                out.write(content if isinstance(content, bytes) else content.encode())
        program, *arguments = command.split()
        start = time.monotonic()
        done = subprocess.run(
            ["prlimit", f"--as={CAP}", BUILD / program, *arguments, path],
            capture_output=True,
            text=True,
            cwd=name,
            timeout=60,
        )
        seconds, said = (
            time.monotonic() - start,
            " ".join((done.stderr + done.stdout).replace(",", "").split()),
        )
        refused = 0 < done.returncode < 5 and words in said
        figure(what, seconds if refused else float("inf"), "s", at_most=5)
        if not refused:
            print(f"  exit status {done.returncode}: {said[:300]}")
finish()
