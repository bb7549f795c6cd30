"""track_xtrack.py LATTICE: prints Xtrack's serial rate on the benchmark's beam. track.py runs this."""

import gzip
import json
import os
import sys
import tempfile
import time

import numpy as np
import xtrack as xt

PARTICLES, TURNS, RUNS = 200, 5, 3


def rate(line: xt.Line) -> float:
    """By CPU time, so that a busy machine cannot make the peer look slow."""
    beam = xt.Particles(p0c=7e12, mass0=938.272046e6, px=np.linspace(0, 1e-6, PARTICLES))
    start = time.process_time()
    line.track(beam, num_turns=TURNS)
    return float(beam.at_turn.sum()) / (time.process_time() - start)


with gzip.open(sys.argv[1]) as file:
    lattice = xt.Line.from_dict(json.load(file))
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)  # it compiles its kernel where it stands
    lattice.build_tracker()
    print(max(rate(lattice) for _ in range(RUNS)))
