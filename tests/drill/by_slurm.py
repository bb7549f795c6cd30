"""The two nodes of tests/lab/with-slurm, as simulated nodes. Slurm's TaskProlog gives each job its node's variables."""

import contextlib
import os
from pathlib import Path

from fleets import ROOT, Fleet, variables

LAB = ["env", "SEATRIAL_LAB_GPUS=8", ROOT / "tests/lab/with-slurm"]
BOX, NAMES, GPUS = "slurm", ("node1", "node2"), 8


@contextlib.contextmanager
def site(build: Path):
    yield Path(os.environ["SEATRIAL_LAB_HOOKS"])


@contextlib.contextmanager
def serve(fleet: Fleet, directory: Path, build: Path):
    exports = variables(directory / "$SLURMD_NODENAME", build).items()
    prolog = directory.parent / "task-prolog"
    prolog.write_text("#!/bin/sh\n" + "".join(f'echo "export {name}={value}"\n' for name, value in exports))
    prolog.chmod(0o755)
    yield ["-e", "slurm"]
