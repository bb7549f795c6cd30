#!/usr/bin/env python3
"""import-conformance.py DATA: imports each sample of real output, and holds it to its expected values."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path


def imported(path):
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run(["seatrial", "import", path, "-o", out, "--json"], capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    cases = json.loads(done.stdout)["cases"]
    return [attempt | {"case": case} for case in cases for attempt in case["attempts"]]


def has(run, ok, **expected):
    assert (run["outcome"] == "ok") == ok, run.get("reason")
    found = run["metrics"] | run.get("notes", {})
    for name, value in expected.items():
        same = name not in found if value is None else math.isclose(found[name], value, rel_tol=1e-6)
        assert same, f"{name}: expected {value}, found {found.get(name)}"


def size_name(size):
    power = max(power for power in range(4) if size % 1024**power == 0)
    return f"{size // 1024**power}{['B', 'KiB', 'MiB', 'GiB'][power]}"


def nccl_tests(runs, expected):
    for run, want in zip(runs, expected["runs"], strict=True):
        figures = {key: want[key] for key in ("ranks", "hosts", "peak_busbw", "avg_busbw", "out_of_bounds")}
        for half, suffix in (("out_of_place", ""), ("in_place", "_in_place")) if want["last_row"] else ():
            for name, key in (("time", "time_us"), ("algbw", "algbw"), ("busbw", "busbw")):
                figures[f"{name}_{size_name(want['last_row']['size'])}{suffix}"] = want["last_row"][half][key]
        has(run, want["complete"] and not want["out_of_bounds"], **figures)
        assert want["program"] in (None, run["case"]["params"]["collective"] + "_perf")
        # Rows of size 0 have no metric, and count as 0 in the average.
        cells = [value for name, value in run["metrics"].items() if name.startswith("busbw_")]
        assert not want["complete"] or abs(sum(cells) / (2 * want["rows"]) - want["avg_busbw"]) < 0.006


def phoronix(runs, expected):
    assert [run["case"]["run_info"]["system"] for run in runs] == expected["systems"]
    has(runs[0], not expected["empty_values"])
    assert (
        sum(len(run["metrics"]) for run in runs) == expected["results"] * len(runs) - expected["empty_values"]
    )
    for probe in (probe for probe in expected["probes"] if probe["value"] is not None):
        metrics = runs[expected["systems"].index(probe["system"])]["case"]["metrics"].values()
        wanted = probe["value"], probe["scale"], {"HIB": "higher", "LIB": "lower"}[probe["proportion"]]
        assert wanted in [(metric["value"], metric["unit"], metric["better"]) for metric in metrics], probe


def tf_cnn_benchmarks(runs, expected):
    (run,) = runs
    has(
        run,
        expected["complete"],
        images_per_second=expected["total_images_per_sec"],
        last_step_images_per_second=expected["last_step_images_per_sec"],
        step_lines=expected["step_lines"],
    )
    assert run["case"]["params"].get("model") == expected["model"]
    assert run["case"]["run_info"].get("mode") == expected["mode"]


def openalpr(runs, expected):
    (run,), (image,) = runs, expected["images"] or [{}]
    plates = len(image["plates"]) if image else None
    has(run, not expected["malformed_json_lines"], latency_p50=image.get("processing_time_ms"), plates=plates)


def fio(runs, expected):
    for job in expected["jobs"]:
        for side in ("read", "write"):
            keys = {"bw": "bw_kib_s", "iops": "iops", "latency": "clat_mean_us"}
            has(
                *runs,
                True,
                **{f"{job['name']}_{side}_{name}": job[side][key] or None for name, key in keys.items()},
            )


def iperf3(runs, expected):
    figures = {name: expected[f"{name}_bits_per_second"] for name in ("sent", "received")}
    has(*runs, True, retransmits=expected["retransmits"], **figures)


def stress_ng(runs, expected):
    keys = {"ops": "bogo_ops", "rate": "bogo_ops_per_second_real_time", "seconds": "wall_clock_time"}
    for each in expected["stressors"]:
        has(*runs, True, **{f"{each['name']}_{name}": each[key] for name, key in keys.items()})


def sysbench(runs, expected):
    keys = {
        "events": "events",
        "seconds": "total_time_s",
        "bandwidth": "mib_per_sec",
        "latency_mean": "latency_avg_ms",
    }
    for run, want in zip(runs, expected["runs"], strict=True):
        has(run, True, **{name: want[key] for name, key in keys.items()})


def osu(runs, expected):
    rows = expected["first_row"], expected["last_row"]
    has(*runs, True, **{f"latency_{size_name(size)}": value for size, value in rows})


def hep_score(runs, result):
    ok = result["status"] == "success" and result["score"] > 0
    scores = {
        f"{workload}_{name}": value
        for workload, named in result["wl-scores"].items()
        for name, value in named.items()
        if not name.endswith("_ref")
    }
    has(*runs, ok, score=result["score"] if ok else None, **scores)


data = Path(sys.argv[1])
samples = [path for path in data.glob("outputs/*/*") if not path.name.endswith(".expected.json")]
results = list(data.glob("hepscore/*/result.json"))
assert samples and results
for sample in samples + results:
    print(sample, flush=True)
    labels = json.loads((sample if sample in results else sample.with_suffix(".expected.json")).read_text())
    name, found = labels.get("format", "hep-score"), imported(sample)
    assert {run["case"]["workload"] for run in found} == {name}
    globals()[name.replace("-", "_")](found, labels)
