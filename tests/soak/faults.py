#!/usr/bin/env python3
"""faults.py [ENGINE...]: signals, suspends, moves and copies runs at random moments, and resumes them.

Each kind of study runs on each engine, in the lab, and is held to the ledger that its workloads keep. A run
that goes wrong is kept, and its directory is named.
"""

import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benches import BENCHES, litter, make_image, run_in_box, shared_directory
from common import BUILD, figure, finish
from ledger import MUST_BE_NONE, STUDIES, audit, make_suite, samples_of

SEATRIAL = BUILD / "seatrial"
RUNS = 6
PATIENCE = 600  # seconds, for what only a broken run takes that long over


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)


class Trial:
    """One run, through all its runners."""

    def __init__(self, bench, folder, chance):
        self.bench, self.folder, self.chance = bench, folder, chance
        self.out = folder / "out"
        self.counts: Counter[str] = Counter()
        self.known: list[list[float]] = []
        self.start("run", folder / "suite.yaml", "-o", self.out)
        wait_until(lambda: self.events() or self.ended())  # before its first line there is no run to resume

    def start(self, *arguments):
        self.settled_in = self.events() + 2  # by then it has recorded where it works
        with open(self.folder / "log", "a") as log:
            self.runner = subprocess.Popen([SEATRIAL, *arguments], stdout=log, stderr=log)

    def ended(self):
        return self.runner.poll() is not None

    def events(self):
        journal = self.out / "journal.jsonl"
        return journal.read_bytes().count(b"\n") if journal.exists() else 0

    def result(self):
        report = subprocess.run([SEATRIAL, "report", self.out, "-f", "json"], capture_output=True)
        result = json.loads(report.stdout)
        now = samples_of(result)
        self.counts["samples lost"] += sum(len(set(old) - set(new)) for old, new in zip(self.known, now))
        self.known = now
        return result

    def resume(self):
        self.runner.wait(PATIENCE)
        self.result()
        self.start("resume", self.out)

    def linger(self):
        time.sleep(self.chance.uniform(0, self.bench.pace))

    def end_with(self, number):
        self.runner.send_signal(number)
        self.resume()

    def suspend(self):
        self.runner.send_signal(signal.SIGSTOP)
        self.linger()
        self.runner.send_signal(signal.SIGCONT)

    def suspend_and_kill(self):
        self.runner.send_signal(signal.SIGSTOP)
        self.linger()
        self.end_with(signal.SIGKILL)

    def kill_and_move(self):
        self.runner.kill()
        self.runner.wait()
        self.move()

    def move(self):
        old, self.out = self.out, self.out.rename(self.folder / f"out-{self.counts['faults']}")
        self.resume()
        shutil.rmtree(old, ignore_errors=True)  # a step that was just starting makes its directory anew

    def resume_a_copy(self):
        wait_until(lambda: self.events() >= self.settled_in or self.ended())
        self.runner.send_signal(signal.SIGSTOP)
        copy = self.folder / "copy"
        subprocess.run(["cp", "-a", self.out, copy], capture_output=True)  # its files may be going
        subprocess.run([SEATRIAL, "resume", copy], capture_output=True, timeout=PATIENCE)
        shutil.rmtree(copy)
        self.runner.send_signal(signal.SIGCONT)

    def strike(self):
        """Lets the run go on for a few events and a part of a step. Returns whether it was then still going."""
        until = self.events() + self.chance.choice((0, 1, 2, 4, 6, 8))
        wait_until(lambda: self.events() >= until or self.ended())
        self.linger()
        if self.ended():
            return False
        signals = [signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]
        others = [self.suspend, self.suspend_and_kill, self.move, self.kill_and_move, self.resume_a_copy]
        fault = self.chance.choice(signals + others)
        with open(self.folder / "log", "a") as log:
            print(f"-- after {self.events()} events:", getattr(fault, "__name__", fault), file=log)
        fault() if callable(fault) else self.end_with(fault)
        self.counts["faults"] += 1
        return True

    def conclude(self, ledger):
        self.counts["runs"] += 1
        self.runner.wait(PATIENCE)
        self.counts.update(audit(self.result(), (ledger / "entries").read_text(), RUNS))
        wait_until(lambda: not litter(self.bench, self.folder), 30 * self.bench.pace)
        left = litter(self.bench, self.folder)
        self.counts["things left behind"] += len(left)
        with open(self.folder / "log", "a") as log:
            print("-- left behind:", left, file=log)


def try_study(bench, study, image):
    counts: Counter[str] = Counter()
    chance, kept = random.Random(), []
    while counts["faults"] < bench.faults and not kept:
        folder = Path(tempfile.mkdtemp(prefix="soak-"))
        ledger, ledger_on_nodes = shared_directory(bench, folder)
        (folder / "suite.yaml").write_text(json.dumps(make_suite(bench, study, RUNS, image, ledger_on_nodes)))
        trial = Trial(bench, folder, chance)
        while counts["faults"] + trial.counts["faults"] < bench.faults and trial.strike():
            continue
        trial.conclude(ledger)
        counts.update(trial.counts)
        if any(trial.counts[name] for name in MUST_BE_NONE):
            kept.append(str(folder))
        else:
            shutil.rmtree(folder)
    return {"engine": bench.engine, "study": study, "counts": counts, "kept": kept}


def try_engine(bench):
    with tempfile.TemporaryDirectory() as scratch:
        image = make_image(bench, Path(scratch)) if bench.contained else None
        for study in STUDIES:
            print(json.dumps(try_study(bench, study, image)), flush=True)


def main(engines):
    def in_lab(engine):
        return run_in_box(BENCHES[engine].box, [Path(__file__).resolve(), "--here", engine])

    total: Counter[str] = Counter()
    with ThreadPoolExecutor(len(engines)) as threads:
        for line in (line for lines in threads.map(in_lab, engines) for line in lines.splitlines()):
            trial = json.loads(line)
            total.update(trial["counts"])
            unit = f"{trial['counts']['samples']} samples"
            figure(f"faults: {trial['engine']}, {trial['study']}", trial["counts"].get("faults", 0), unit)
            for folder in trial["kept"]:
                print("  went wrong:", folder, [name for name in MUST_BE_NONE if trial["counts"].get(name)])
    figure("faults", total.pop("faults"), at_least=1000 if len(engines) == len(BENCHES) else None)
    for name in sorted(total, key=lambda name: name in MUST_BE_NONE):
        figure(name, total[name], at_most=0 if name in MUST_BE_NONE else None)
    finish()


if sys.argv[1:2] == ["--here"]:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # if we ignored it, so would each runner
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    try_engine(BENCHES[sys.argv[2]])
else:
    main(sys.argv[1:] or list(BENCHES))
