"""What the trial of faults needs to know of each engine: its lab, its image, and where to look for litter."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from common import ROOT, run

LAB = ROOT / "tests" / "lab"
IMAGE = "localhost/soak:1"


@dataclass
class Bench:
    engine: str
    faults: int  # for each study
    pace: float  # about how many seconds a step takes
    box: str = ""  # the lab that it runs in
    litter: list[str] = field(default_factory=list)  # a command that lists what runs have left
    contained: bool = False
    nodes: bool = False
    hosts: str = ""  # for an engine that has to be told which nodes there are


def containers(engine):
    return [engine, "ps", "--all", "--quiet", "--filter", "label=seatrial.run"]


OBJECTS = ["kubectl", "get", "jobs,pods,configmaps,secrets,leases", "-l", "seatrial/run", "-o", "name"]
ON_HOSTS = [
    "sh",
    "-c",
    "pgrep -l '^st-'; for n in 7 8; do find /proc/$(cat /run/lab/node$n.pid)/root/tmp/ -name 'seatrial*'; done",
]
BENCHES = {
    bench.engine: bench
    for bench in (
        Bench("native", 175, 0.08),
        Bench("podman", 20, 1, "engines", containers("podman"), contained=True),
        Bench("docker", 20, 1, "engines", containers("docker"), contained=True),
        Bench("apptainer", 20, 0.5, "engines", contained=True),
        Bench("kubernetes", 20, 3, "cluster", OBJECTS, contained=True, nodes=True),
        Bench("slurm", 20, 2, "slurm", ["squeue", "--noheader"], nodes=True),
        Bench("ssh", 20, 0.3, "ssh", ON_HOSTS, nodes=True, hosts="node[7-8]"),
    )
}


def run_in_box(box, argv):
    """The output of a command that runs in a new lab of that kind."""
    if box != "cluster":
        return run(*([LAB / f"with-{box}"] if box else []), *argv)
    with tempfile.TemporaryDirectory() as state:
        env = {"SEATRIAL_LAB_DIR": state}
        run(LAB / "lab", "up", env=env)
        try:
            return run(LAB / "lab", "exec", "env", f"SEATRIAL_LAB_DIR={state}", *argv, env=env)
        finally:
            run(LAB / "lab", "down", env=env)


def make_image(bench, folder):
    """The name of an image with a shell, which the engine then has."""
    if bench.engine == "kubernetes":
        return "localhost/busybox:lab"
    root = folder / "root"
    for name in "bin", "dev", "etc", "proc", "sys", "tmp", "var/tmp":
        (root / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    for applet in "sh", "sleep", "od", "tr":
        (root / "bin" / applet).symlink_to("busybox")
    if bench.engine == "apptainer":
        return str(root)
    with tarfile.open(folder / "root.tar", "w") as archive:
        archive.add(root, ".")
    run(bench.engine, "import", "--change", "ENV PATH=/bin", folder / "root.tar", IMAGE)
    return IMAGE


def shared_directory(bench, folder):
    """A new directory that workloads can write in: its path here, and its path on the nodes."""
    here = there = folder / "ledger"
    if bench.engine == "kubernetes":
        there = Path("/srv") / folder.name
        here = Path(os.environ["SEATRIAL_LAB_DIR"]) / "cluster" / "srv" / folder.name
    elif bench.engine == "ssh":
        here = there = Path("/run/lab") / folder.name
    here.mkdir()
    here.chmod(0o777)
    (here / "entries").touch()
    (here / "entries").chmod(0o666)
    return here, there


def litter(bench, folder):
    """The processes, containers, jobs and scratch files that the run in that folder has left."""
    processes = subprocess.run(["pgrep", "-af", folder.name], capture_output=True, text=True).stdout
    files = [str(path) for name in (".seatrial*", ".slurm") for path in folder.rglob(name)]
    return processes.splitlines() + (run(*bench.litter).splitlines() if bench.litter else []) + files
