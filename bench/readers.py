#!/usr/bin/env python3
"""readers.py: how fast each format is read, on samples of real output that are repeated to a large log."""

import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD, DATA, ROOT, figure, finish, run

MB = 10**6
SAMPLES: dict[str, str | Path] = {
    "nccl-tests, tagged, amid INFO lines": "outputs/nccl-tests/allreduce-old-mpirun-info.log",
    "nccl-tests, tables alone": "outputs/nccl-tests/allgather-32-ranks.log",
    "phoronix": "outputs/phoronix/simdjson.xml",
    "tf_cnn_benchmarks": "outputs/tf_cnn_benchmarks/resnet50-4gpu-real-data.log",
    "openalpr": "outputs/openalpr/one-plate-after-noise.txt",
    "fio": "outputs/fio/jobs-2.1.4.json",
    "iperf3": "outputs/iperf3/tcp-four-streams.json",
    "stress-ng": "outputs/stress-ng/cpu-vm.yaml",
    "sysbench": "outputs/sysbench/memory-per-cpu.txt",
    "osu": "outputs/osu/allreduce-full.txt",
    "hep-score": "hepscore/hs23-v2/result.json",
    "dcgm": "health/dcgm/v3-r3.json",
    "perftest": "health/perftest/write-bw-all-sizes.txt",
    "nvbandwidth": "health/nvbandwidth/v0.6-gh200.txt",
    "gpu-burn": "health/gpu-burn/8xa100.txt",
    "hpl": "health/hpl/intel.txt",
    "stream": "health/stream/zen.txt",
    "hyperfine": ROOT / "tests/fixtures/readers/hyperfine.json",
}
PASTED = (
    "clusters/nvidia-smi/8xh100-one-throttled-r535.q.txt",
    "health/nvidia-smi/nvlink-status-a100.txt",
    "health/ibstat/h100-all-active.txt",
    "health/lspci/four-devices.txt",
    "health/kernel-log/healthy.kmsg.txt",
)


def rate(log: Path, sample: bytes, size: int) -> float:
    written = log.write_bytes((sample + b"\n") * (size // len(sample)))
    return written / MB / float(run(BUILD / "bench" / "bench-read", log))


def paste_rate(paste: Path, size: int) -> float:
    """Of `check --from` as a whole, on what pdsh prints of many hosts, with their lines mixed."""
    lines = [line for name in PASTED for line in (DATA / name).read_text().splitlines()]
    hosts = size // sum(len(f"gpu000: {line}\n") for line in lines)
    written = paste.write_text("".join(f"gpu{host:03}: {line}\n" for line in lines for host in range(hosts)))
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([BUILD / "seatrial", "check", "--from", paste, "--json"], capture_output=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    assert len(json.loads(done.stdout)["cause"]["nodes"]) == hosts, "each host has a throttled GPU"
    return float(written / MB / seconds)


def import_seconds(log: Path, into: Path) -> float:
    start = time.monotonic()
    run(BUILD / "seatrial", "import", log, "-o", into)
    return time.monotonic() - start


with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch, "log")
    # A busy host can halve the rate for seconds on end, so each sample's rounds lie far apart.
    rounds = [
        {
            (name, size): rate(path, (DATA / name).read_bytes(), size * MB)
            for name in SAMPLES.values()
            for size in (4, 32)
        }
        for _ in range(3)
    ]
    for label, name in SAMPLES.items():
        small, large = (max(rates[name, size] for rates in rounds) for size in (4, 32))
        figure(label, large, "MB/s", at_least=30)
        figure(f"{label}: 32 MB over 4", large / small, at_least=0.5)

    small, large = (max(paste_rate(path, size * MB) for _ in range(3)) for size in (4, 32))
    figure("check --from, a paste of pdsh", large, "MB/s", at_least=30)
    figure("check --from, a paste of pdsh: 32 MB over 4", large / small, at_least=0.5)

    # One table in a debug log, from the start of the command to its result on disk.
    lines = (DATA / next(iter(SAMPLES.values()))).read_bytes().splitlines(keepends=True)
    noise = b"".join(line for line in lines if b"NCCL INFO" in line)
    total = path.write_bytes(b"".join(lines[:-10]) + noise * (200 * MB // len(noise)) + b"".join(lines[-10:]))
    best = min(import_seconds(path, Path(scratch, f"run-{n}")) for n in range(3))
    figure("seatrial import of 200 MB, copying it in", total / MB / best, "MB/s", at_least=30)
finish()
