"""The suites of the trial of faults, whose workloads keep their own account, and the audit of a result by it."""

from collections import Counter

STUDIES = ("plain", "sweep", "neighbours", "fleet")

# Each execution reports a figure of its own. It enters that when it begins, and when it has only to exit.
# Of several copies or ranks, the first speaks for the step.
COMMAND = """[ "${RANK:-0}{{copy}}" = 00 ] || { echo figure 0; exit; }
n=1000.$(od -An -N4 -tu4 /dev/urandom | tr -d ' ')1
echo began NAME $n >>LEDGER; sleep 0.02; echo figure $n; echo finished NAME $n >>LEDGER"""

MUST_BE_NONE = (
    "samples lost",
    "samples invented, or under another case",
    "samples repeated",
    "samples missing or too many",
    "executions unaccounted for",
    "attempts that failed or did not start",
    "runs that stopped by themselves, or failed",
    "things left behind",
)


def make_suite(bench, study, runs, image, ledger):
    def workload(command, **more):
        mount = {"image": image, "mounts": [{"source": str(ledger), "target": "/ledger"}]}
        return {"command": f"{command} # {ledger}", **(mount if bench.contained else {}), **more}

    def measured(name, **more):
        path = "/ledger/entries" if bench.contained else f"{ledger}/entries"
        metrics = {
            "n": {
                "match": r"^figure (\S+)$",
                "better": "higher",
                **({"min": 999} if study == "fleet" else {}),
            }
        }
        return workload(COMMAND.replace("NAME", name).replace("LEDGER", path), metrics=metrics, **more)

    suite = {"engine": {"type": bench.engine}, "repeat": runs, "workloads": {"a": measured("a")}}
    if bench.hosts:
        suite["nodes"] = bench.hosts
    if study == "plain":
        suite["workloads"]["b"] = measured("b")
    elif study == "sweep":
        suite["workloads"]["a"] = measured("a{{copies}}", matrix={"copies": [1, 2]})
    elif study == "neighbours":
        suite["interference"] = "pairs"
        suite["workloads"]["idle"] = workload("sleep 600; true", support=True)
    else:
        suite["fleet"] = True
        if bench.nodes:
            suite["nodes"] = bench.hosts or "all"
            suite["workloads"]["pairs"] = measured("pairs", span=2, launcher="torchrun")
    return suite


def samples_of(result):
    return [case["metrics"].get("n", {}).get("samples", []) for case in result["cases"]]


def name_of(case):
    return case["workload"] + case["params"].get("copies", "")


def audit(result, entries, runs):
    """Holds a finished run to the lines of its ledger."""
    counts = Counter()
    lines = [line.split() for line in entries.splitlines()]
    finished = {(name, float(n)) for what, name, n in lines if what == "finished"}
    unexplained = Counter(name for what, name, _ in lines if what == "began")
    samples = []
    for case, values in zip(result["cases"], samples_of(result)):
        samples += [(name_of(case), value) for value in values]
        counts["samples missing or too many"] += abs(runs - len(values))
        outcomes = Counter(attempt["outcome"] for attempt in case["attempts"])
        counts["attempts that failed or did not start"] += outcomes.total() - sum(
            outcomes[harmless] for harmless in ("ok", "interrupted", "stopped")
        )
        cut_short = {attempt["step"] for attempt in case["attempts"] if attempt["outcome"] == "interrupted"}
        counts["steps cut short, and run again"] += len(cut_short)
        unexplained[name_of(case)] -= len(values) + len(cut_short)
    # Runs this short may leave a study without an answer, which is no fault of the runner's.
    counts["runs that stopped by themselves, or failed"] = int(
        not result["finished"] or result["verdict"] == "fail"
    )
    counts["samples"] = len(samples)
    counts["samples repeated"] = len(samples) - len(set(samples))
    counts["samples invented, or under another case"] = len(set(samples) - finished)
    counts["executions unaccounted for"] = (+unexplained).total()
    counts["of those, cut short after their last line"] = len(finished - set(samples))
    return counts
