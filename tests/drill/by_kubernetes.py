"""The two nodes of the lab's cluster, as simulated nodes. The pods run seatrial's own image."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from fleets import ROOT, Fleet, variables
from gpus import MODEL

LAB = [ROOT / "tests/lab/with-cluster"]
BOX, NAMES, GPUS = "cluster", ("node1", "node2"), 2  # each GPU takes a pod, and pods are dear
INSIDE = Path("/srv/drill")  # where nodes and pods see the site's directory
IMAGE = "localhost/seatrial:drill"  # the plain form, since the stand-ins take the place of what --gpu adds
RUNC = """#!/bin/sh
for word; do
    [ "$last" != --bundle ] || /srv/drill/gpu-runtime "$word" || exit
    last=$word
done
exec /run/real-runc "$@"
"""
# The pod that takes a snapshot looks for tools on the node itself, and drops its variables.
INSTALL = """runc=$(command -v runc)
cp "$runc" /run/real-runc
mount --bind /srv/drill/runc "$runc"
mount --bind "/srv/drill/$(hostname).bin" /usr/local/bin
"""


def lab(*words):
    subprocess.run([ROOT / "tests/lab/lab", *words], check=True, stdout=subprocess.DEVNULL)


def write_script(path: Path, text: str):
    path.write_text(text)
    path.chmod(0o755)


@contextlib.contextmanager
def site(build: Path):
    shared = Path(os.environ["SEATRIAL_LAB_DIR"], "cluster/srv/drill")
    shutil.copytree(build / "stand-ins", shared / "stand-ins", symlinks=True)
    shutil.copy(ROOT / "tests/drill/gpu-runtime", shared)
    write_script(shared / "runc", RUNC)
    subprocess.run(
        [build / "seatrial", "image", "build", "-t", IMAGE, "-o", shared / "image.tar"],
        check=True,
        capture_output=True,
    )
    lab("load-image", shared / "image.tar")
    offers = json.dumps({"status": {"capacity": {"nvidia.com/gpu": str(GPUS), "rdma/ib": "63"}}})
    for name in NAMES:
        (shared / f"{name}.bin").mkdir()
        lab("node-exec", name, "sh", "-euc", INSTALL)
        lab("kubectl", "patch", "node", name, "--subresource=status", "-p", offers)
        lab("kubectl", "label", "node", name, f"nvidia.com/gpu.product={MODEL.replace(' ', '-')}")
        lab(
            "kubectl",
            "wait",
            f"node/{name}",
            r"--for=jsonpath={.status.allocatable.rdma/ib}=63",
            "--timeout=60s",
        )
    yield shared


@contextlib.contextmanager
def serve(fleet: Fleet, directory: Path, build: Path):
    for path in (directory, *directory.glob("*.root/dev/**/*")):  # for pods that are not root
        path.chmod(0o777)
    for node in fleet.nodes:
        own = variables(INSIDE / directory.name / node.name, INSIDE)
        settings = {"variables": own, "gpus": [gpu.uuid for gpu in node.gpus]}
        (directory.parent / f"{node.name}.json").write_text(json.dumps(settings))
        for tool in ("nvidia-smi", "smartctl", "ipmitool"):
            script = (
                f'#!/bin/sh\nSTAND_IN_NODE={own["STAND_IN_NODE"]} exec {INSIDE}/stand-ins/tools/{tool} "$@"\n'
            )
            write_script(directory.parent / f"{node.name}.bin/{tool}", script)
    yield ["-e", "kubernetes", "--builtin-image", IMAGE]
