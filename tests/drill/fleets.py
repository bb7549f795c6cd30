"""Deals the faults out to fleets, and runs `seatrial run acceptance` on one."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from faults import Form
from gpus import Gpu
from nodes import Nic, Node, key_file
from score import Planted

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = ("nvml", "cuda", "cblas")
RUN_SECONDS = 1800  # a hung collective waits out several deadlines
# For each scope of fault: the most faults in one fleet, and the sound nodes beside them.
COMPANY = {
    "node": (12, 4),
    "network": (3, 5),
    "link": (1, 8),
    "rack": (1, 8),
    "fabric": (1, 8),
    "amd": (3, 2),
}
ON_NODES = ("node", "network", "amd")
LEAST_NODES = 8


class Fleet:
    def __init__(self, number: int, scope: str, forms: list[Form], seed: int, data: Path | None):
        """A fleet with no FORMS is healthy."""
        self.number, self.scope, self.forms, self._seed, self._data = number, scope, forms, seed, data
        self.name = f"{number:02}-{scope if forms else 'healthy'}"
        self.noise = random.Random(f"{seed} {number}")
        self.nodes, self.fabric, self.planted = [], {}, []

    def build(self, names: tuple[str, ...] | None, gpus: int):
        """NAMES are those of a cluster whose nodes are given."""
        on_nodes = self.scope in ON_NODES
        size = max(on_nodes * len(self.forms) + COMPANY[self.scope][1], LEAST_NODES)
        names = names or [f"gpu{self.number}{index + 1:02}" for index in range(size)]
        for index, name in enumerate(names):
            node = Node(name, f"r{self.number}{'ab'[index >= len(names) // 2]}", self._seed, self._data)
            node.keep_gpus(gpus)
            if self.scope == "amd":
                node.make_amd()
            self.nodes.append(node)
        for form, node in zip(self.forms, self.noise.sample(self.nodes, len(self.forms))):
            self.planted.append(self._plant_on(node, form) if on_nodes else self._plant_between(form))

    def _plant_on(self, node: Node, form: Form) -> Planted:
        part, symptom = form.plant(node, self.noise.choice(node.gpus), self.noise.choice(node.nics))
        like = node.gpus if isinstance(part, Gpu) else node.nics if isinstance(part, Nic) else []
        innocent = tuple(each.pattern for each in like if each is not part)
        words = (getattr(part, "pattern", part), symptom)
        return Planted(form.number, form.how, "node", frozenset([node.name]), words, innocent)

    def _plant_between(self, form: Form) -> Planted:
        nodes, symptom = form.plant(self)
        return Planted(form.number, form.how, form.scope, frozenset(node.name for node in nodes), (symptom,))

    def write(self, directory: Path):
        directory.mkdir(parents=True, exist_ok=True)
        for node in self.nodes:
            node.write(directory)
            node.mount(directory)
        (directory / "fabric.ini").write_text(key_file(self.fabric))

    def remove(self, directory: Path):
        for node in self.nodes:
            node.unmount(directory)
        shutil.rmtree(directory)
        self.nodes = []

    def accept(self, directory: Path, build: Path, out: Path, options: list[str]) -> dict | None:
        """Runs the shipped suite, while the nodes' clocks go on and the faults that wait for a load strike."""
        suite = os.environ.get("DRILL_SUITE", "acceptance --level quick").split()
        command = [build / "seatrial", "run", *suite, *options, "--output", out / self.name]
        with (out / f"{self.name}.txt").open("w") as report:
            runner = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=report, stderr=report, cwd=out
            )
        deadline = time.monotonic() + RUN_SECONDS
        while runner.poll() is None:
            if time.monotonic() > deadline:
                runner.send_signal(signal.SIGKILL if time.monotonic() > deadline + 60 else signal.SIGINT)
            loaded = {file.name.partition(".")[0] for file in directory.glob("*.busy")}
            for node in self.nodes:
                if node.name in loaded and node.under_load:
                    while node.under_load:
                        node.under_load.pop(0)()
                    node.write(directory)
                node.tick(directory)
            time.sleep(1)
        result = out / self.name / "result.json"
        return json.loads(result.read_text()) if result.exists() else None


def variables(node: Path, build: Path) -> dict[str, str]:
    """What makes a process see the node whose files start with the path NODE."""
    return {
        "SEATRIAL_SYSROOT": f"{node}.root",
        "STAND_IN_NODE": f"{node}.ini",
        "NVML_MACHINE": f"{node}.xml",
        "NVML_STATE": f"{node}.nvml",
        "OCL_ICD_VENDORS": f"{node}.tools",  # which has none, so that no OpenCL of this machine's is found
        "LD_LIBRARY_PATH": ":".join(f"{build}/stand-ins/{name}" for name in LIBRARIES),
        "PATH": f"{build}/stand-ins/tools:{build}/stand-ins/perftest:/usr/bin:/bin",
    }


def deal(forms: list[Form], healthy: int, seed: int, data: Path | None, singly: bool = False) -> list[Fleet]:
    """The fleets that will take longest come first."""
    noise, hands = random.Random(seed), []
    for scope, (most, _) in COMPANY.items():
        own = [form for form in forms if form.scope == scope]
        noise.shuffle(own)
        count = len(own) if singly else -(-len(own) // most)
        hands += [(scope, own[first::count]) for first in range(count)]
    hands += [("node", [])] * healthy
    hands.sort(
        key=lambda hand: (not any(form.waits for form in hand[1]), hand[0] == "node" and bool(hand[1]))
    )
    return [Fleet(number, scope, hand, seed, data) for number, (scope, hand) in enumerate(hands, 1)]
