"""Holds a run's result.json to what was planted. It knows nothing of how seatrial finds a fault."""

import json
import re
from dataclasses import dataclass, field


@dataclass
class Planted:
    """One form of a fault, and what a report must say of it."""

    number: int
    how: str
    kind: str  # of suspect: node, link, rack or fabric
    nodes: frozenset[str]
    words: tuple[str, ...]  # patterns for the part and the symptom, which one finding must all match
    innocent: tuple[str, ...] = ()  # patterns for the node's other parts of that kind
    named: bool = False
    said: str = "its fleet did not run"


@dataclass
class Score:
    planted: list[Planted] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)

    def numbers(self, named: bool) -> set[int]:
        """A fault is named only if each of its forms was."""
        missed = {each.number for each in self.planted if not each.named}
        return {each.number for each in self.planted} - missed if named else missed

    def last_line(self, of: int) -> str:
        return f"{len(self.numbers(True))} of {of} faults named, {len(self.false_alarms)} false alarms"


def _findings(suspect: dict) -> list[str]:
    """What is said against it. Its inventory is left out, since that names every part."""
    texts = [fault["message"] for fault in suspect["faults"]]
    for each in suspect["evidence"]:
        if each["complaint"]:
            gpu = each.get("gpu") or ""
            texts.append(
                f"{each['workload']}: {each['complaint']}" + ("" if gpu in each["complaint"] else f" ({gpu})")
            )
    return texts


def _is_about(suspect: dict, planted: Planted) -> bool:
    """A rack or the fabric lists only those of its nodes that were still in the run."""
    nodes = set(suspect["nodes"])
    if suspect["kind"] != planted.kind:
        return False
    return (
        bool(nodes) and nodes <= planted.nodes
        if planted.kind in ("rack", "fabric")
        else nodes == planted.nodes
    )


def _judge(planted: Planted, result: dict, alarms: list[str]) -> tuple[bool, str]:
    suspects = [each for each in result["fleet"]["suspects"] if _is_about(each, planted)]
    if not suspects:
        return False, f"no such suspect; the verdict is {result['verdict']}"
    findings = [text for suspect in suspects for text in _findings(suspect)]
    fitting = [text for text in findings if all(re.search(word, text) for word in planted.words)]
    if not fitting:
        return False, f"a suspect, but not for that part: {'; '.join(findings)}"
    parts = json.dumps([_identity(part) for suspect in suspects for part in suspect.get("parts", [])])
    if any(re.search(other, parts) for other in planted.innocent):
        return False, f"a sound part of the node is blamed too: {parts}"
    if result["verdict"] == "pass":
        return False, "a suspect, and yet the run passed"
    if alarms:
        return False, f"named, but so was {alarms[0]}"
    return True, fitting[0]


def _identity(part: dict) -> list:
    return [part.get(key) for key in ("name", "uuid", "serial", "address")]


def score_run(score: Score, fleet: str, planted: list[Planted], result: dict | None):
    """RESULT is None if the run left none. A fleet with nothing planted must pass."""
    alarms = [
        f"{each['kind']} {each['name']}: {'; '.join(_findings(each)) or each['conclusion']}"
        for each in (result["fleet"]["suspects"] if result else [])
        if not any(_is_about(each, fault) for fault in planted)
    ]
    for each in planted:
        each.named, each.said = _judge(each, result, alarms) if result else (False, "the run left no result")
    if not planted and not alarms and (not result or result["verdict"] != "pass"):
        doubts = [
            claim["text"]
            for claim in (result or {}).get("claims", [])
            if claim["state"] not in ("held", "not-covered")
        ]
        alarms.append(
            f"healthy, and {result['verdict'] if result else 'without a result'}: {'; '.join(doubts[:3])}"
        )
    score.planted += planted
    score.false_alarms += [f"{fleet}: {alarm}" for alarm in alarms]
