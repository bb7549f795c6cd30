#!/usr/bin/env python3
"""hep-score-conformance.py live|replay|newer CASES: compares `seatrial hep-score` with what hep-score did.

Runs in an empty directory, with the stand-in engine and host of hep-score-helpers.bash.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

# Where hep-score has a defect on record: exit code, score (None: no result file) and words in the log.
CORRECTED = {
    "args-rules": (0, 2.0, "the argument 'two' is passed on as one word"),
    "config-all-skipped": (1, None, "there is no workload to run"),
    "config-numeric-version": (1, None, 'write "2.10", with the quotes'),
    "fail-continue": (2, -1, "a-bmk has 0 of 1"),
    "fail-exit-code": (2, -1, "b-bmk has 0 of 1"),
    "fail-null-score": (2, -1, "null"),
    "gpu-extra-args": (
        0,
        5123.4568,
        "the argument 'extra-args' is passed on as one word",
    ),
    "reps-12": (0, 2.275, "Final result: 2.275"),
    "retry-recovers": (0, 2.1, "Final result: 2.1"),
    "retry-stale-summary": (0, 2.1, "Final result: 2.1"),
    "zero-score": (2, -1, "a finite number above 0"),
}
# With no journal, nothing tells which of the four summaries the failed run left.
CORRECTED_REPLAY = {
    **CORRECTED,
    "retry-stale-summary": (2, -1, "4 good summaries, but repetitions is 3"),
}
PASSED_ON = {
    "args-rules": ["--ratio", "0.5", "--path", "a/b", "--two", "a b"],
    "gpu-extra-args": ["--extra-args", " --n-gpus 1 "],
}
# A bad summary fails its run there and then, which is retried or ends the workload.
ATTEMPTS = {
    "fail-flat-summary": 1,
    "fail-malformed-json": 4,
    "fail-missing-subscore": 2,
    "zero-score": 1,
}
VARYING = {
    "start_at",
    "end_at",
    "date",
    "duration",
    "system",
    "hepscore_ver",
    "seatrial",
    "score_per_core",
}


def same(what, ours, theirs):
    assert ours == theirs, f"{what}:\n  ours   {ours}\n  theirs {theirs}"


def steady(value):
    """VALUE with its order kept, less what differs from run to run."""
    if isinstance(value, dict):
        return {key: None if key in VARYING else steady(item) for key, item in value.items()}
    return value


def launch(case, expected, version, *arguments):
    host = expected["host"]
    script = Path(case.name, "script").absolute()
    script.parent.mkdir()
    if (case / "results").exists():
        shutil.copytree(case / "results", script, copy_function=shutil.copyfile)
        subprocess.run(["chmod", "-R", "u+w", script], check=True)
    for run, code in expected["attempt_exit_codes"].items():
        (script / run).parent.mkdir(parents=True, exist_ok=True)
        (script / f"{run}.sh").write_text(f"exit {code}\n")
    env = {
        "ENGINE_SCRIPT": str(script),
        "ENGINE_CALLS": str(script.with_name("calls")),
        "HOST_UID": "0" if host["root"] else "1000",
        "HOST_CORES": str(host["available_cores"]),
        "HOST_IN_CONTAINER": str(int(host["inside_container"])),
    }
    compat = ["--compat", "2.0"] if version.startswith("2") else []
    command = [
        "seatrial",
        "hep-score",
        *compat,
        *expected["cli"],
        "-f",
        case / "config.yaml",
        *arguments,
    ]
    return subprocess.run(
        command,
        env={**os.environ, **env},
        cwd=case.name,
        capture_output=True,
        text=True,
        timeout=120,
    )


def engine_calls(case, directory):
    path = Path(case.name, "calls")
    text = (
        path.read_text().replace(str(directory), "OUTDIR").replace(os.uname().machine, "x86_64")
        if path.exists()
        else ""
    )
    calls = [line.split("\x1f")[:-1] for line in text.split("\n") if line]
    for call in calls:
        if "--name" in call:
            del call[call.index("--name") : call.index("--name") + 2]
    return [[word for word in call if not word.startswith("--label=")] for call in calls]


def check_outcome(case, done, result, wanted, corrected):
    code, score, words = corrected.get(case.name, (wanted["exit_code"], wanted["score"], ""))
    same(f"exit code after\n{done.stderr}", done.returncode, code)
    assert words in done.stderr, f"missing '{words}' in\n{done.stderr}"
    same("score", result and result["score"], score)
    if result:
        same("status", result["status"], "failed" if score == -1 else "success")
        same(
            "hash",
            result["app_info"].get("config_hash") or result["app_info"]["hash"],
            wanted["hash"],
        )


def check_file(case, expected, text):
    """Of a run without a defect: the same keys, order, values and number formats."""
    ours, theirs = json.loads(text), json.loads((case / "result.json").read_text())
    same("format", text, json.dumps(ours))
    del ours["seatrial"]
    if (
        expected["upstream_version"] == "1.2"
    ):  # run as 1.5, which says more of the host and has no score_per_core
        del ours["environment"], theirs["environment"], theirs["score_per_core"]
    if ours["status"] == "failed":  # ours gives each failed run's reason
        del ours["benchmarks"], theirs["benchmarks"]
    same("result file", json.dumps(steady(ours)), json.dumps(steady(theirs)))


def check_calls(case, wanted, calls):
    runs = [call for call in calls if call[1] == "run" and call[2] != "--help"]
    added = PASSED_ON.get(case.name, [])
    for run in runs:
        start = run.index(added[0]) if added else 0
        same("arguments passed on", run[start : start + len(added)], added)
        del run[start : start + len(added)]
    same("runs", len(runs), ATTEMPTS.get(case.name, len(wanted["argv"])))
    for ours, theirs in zip(runs, wanted["argv"]):
        same("command line", ours, theirs)
    same(
        "removals",
        *(
            [call for call in each if call[1] == "rmi"]
            for each in (calls, wanted.get("other_engine_calls", []))
        ),
    )


def live(case, expected, wanted=None):
    version = "2.0" if wanted else expected["upstream_version"]
    done = launch(case, expected, version, "-o", "found.json", "out")
    path = Path(case.name, "found.json")
    result = json.loads(path.read_text()) if path.exists() else None
    check_outcome(case, done, result, wanted or expected, CORRECTED)
    same("corrected", case.name in CORRECTED, "upstream_defect" in expected)
    if version != "1.2":
        directory = next(Path(case.name).absolute().glob("out/HEPscore_*"), "OUTDIR")
        check_calls(case, wanted or expected, engine_calls(case, directory))
    if result and not wanted and case.name not in CORRECTED:
        check_file(case, expected, path.read_text())
    return True


def newer(case, expected):
    return "under_2.0rc6" in expected and live(case, expected, expected["under_2.0rc6"])


def replay(case, expected):
    if "replay" not in expected:
        return False
    done = launch(case, expected, expected["upstream_version"], "-r", "-o", "found.json", "script")
    result = json.loads(Path(case.name, "found.json").read_text())
    check_outcome(case, done, result, expected["replay"], CORRECTED_REPLAY)
    same("replay", result["settings"]["replay"], True)
    same(
        "runs",
        [call for call in engine_calls(case, "OUTDIR") if call[1] == "run" and call[2] != "--help"],
        [],
    )
    return True


def main():
    check = {"live": live, "replay": replay, "newer": newer}[sys.argv[1]]
    agreed = failed = 0
    for path in sorted(Path(sys.argv[2]).absolute().glob("*/expected.json")):
        try:
            agreed += check(path.parent, json.loads(path.read_text()))
        except AssertionError as error:
            print(f"{path.parent.name}: {error}")
            failed += 1
    print(f"{agreed} cases agree")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
