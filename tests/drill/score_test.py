"""The drill's score must be able to fail."""

import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from faults import FORMS, NOT_PLANTED, TITLES
from fleets import deal
from score import Planted, Score, score_run


def suspect(*nodes, says="GPU 3: ECC is off", kind="node", parts=("GPU 3",)):
    return {
        "kind": kind,
        "name": nodes[0],
        "nodes": nodes,
        "conclusion": "",
        "faults": [{"message": says}],
        "evidence": [],
        "parts": [{"name": name} for name in parts],
        "serials": {"GPU 3": "ECC"},
    }


def result(*suspects, verdict="fail"):
    return {"verdict": verdict, "claims": [], "fleet": {"suspects": suspects}}


def ecc_off(node="a"):
    return Planted(14, "", "node", frozenset([node]), ("GPU 3", "ECC"), innocent=("GPU 4",))


def line(planted, outcome):
    score = Score()
    score_run(score, "fleet", planted, outcome)
    return score.last_line(1)


class Scoring(unittest.TestCase):
    def test_the_right_node_and_part_count(self):
        self.assertEqual(line([ecc_off()], result(suspect("a"))), "1 of 1 faults named, 0 false alarms")

    def test_anything_less_is_a_miss(self):
        for outcome in (
            None,
            result(verdict="pass"),
            result(verdict="not-judged"),
            result(suspect("a"), verdict="pass"),
            result(suspect("a", says="GPU 5: ECC is off")),
            result(suspect("a", says="GPU 3: it is hot")),
            result(suspect("a", parts=("GPU 3", "GPU 4"))),
        ):
            with self.subTest(outcome):
                self.assertEqual(line([ecc_off()], outcome), "0 of 1 faults named, 0 false alarms")

    def test_blaming_another_is_a_miss_and_a_false_alarm(self):
        for outcome in (
            result(suspect("b")),
            result(suspect("a"), suspect("b")),
            result(suspect("a", "b", kind="pair")),
            result(suspect("a", kind="rack")),
        ):
            with self.subTest(outcome):
                self.assertEqual(line([ecc_off()], outcome), "0 of 1 faults named, 1 false alarms")

    def test_every_form_must_be_named(self):
        self.assertEqual(
            line([ecc_off(), ecc_off("b")], result(suspect("a"))), "0 of 1 faults named, 0 false alarms"
        )

    def test_a_healthy_fleet_must_pass(self):
        self.assertEqual(line([], result(verdict="pass")), "0 of 1 faults named, 0 false alarms")
        for outcome in (
            None,
            result(verdict="not-judged"),
            result(verdict="inconclusive"),
            result(suspect("a")),
        ):
            with self.subTest(outcome):
                self.assertEqual(line([], outcome), "0 of 1 faults named, 1 false alarms")

    def test_each_form_is_dealt_once_and_each_fault_has_one(self):
        self.assertCountEqual([form for fleet in deal(FORMS, 1, 7, None) for form in fleet.forms], FORMS)
        self.assertEqual({form.number for form in FORMS} | NOT_PLANTED.keys(), set(range(1, 61)))
        self.assertEqual(len(TITLES), 60)


if __name__ == "__main__":
    unittest.main()
