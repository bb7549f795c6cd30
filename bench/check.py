#!/usr/bin/env python3
"""`seatrial check` at scale: saved files beside jq, and the lab's API server beside kubectl."""

import contextlib
import hashlib
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from common import BUILD, ROOT, figure, finish, run

SEATRIAL = BUILD / "seatrial"
LAB = ROOT / "tests" / "lab" / "lab"
LIVE_NODES = 1000


def node(number: int) -> dict[str, Any]:
    """As large as an operator's node with feature discovery and a full image cache. The first lacks a GPU."""
    labels = {f"feature.node.kubernetes.io/cpu-cpuid.FEATURE{i}": "true" for i in range(90)}
    labels |= {f"nvidia.com/gpu.deploy.{part}": "true" for part in ("driver", "device-plugin", "dcgm")}
    labels |= {
        "nvidia.com/gpu.present": "true",
        "nvidia.com/gpu.count": "8",
        "nvidia.com/gpu.memory": "81559",
        "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3",
        "nvidia.com/cuda.driver-version.full": "570.86.15",
    }
    size = {
        "cpu": "192",
        "memory": "2000Gi",
        "ephemeral-storage": "7Ti",
        "pods": "110",
        "nvidia.com/gpu": "8",
    }
    images = [
        {
            "names": [
                f"registry.example.org/team/image-{i}@sha256:{hashlib.sha256(bytes([i])).hexdigest()}",
                f"registry.example.org/team/image-{i}:v1.{i}",
            ],
            "sizeBytes": 1_000_000_000 + i,
        }
        for i in range(50)
    ]
    conditions = [
        {"type": kind, "status": str(kind == "Ready"), "reason": f"Kubelet{kind}", "message": "as posted"}
        for kind in ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")
    ]
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": f"gpu-{number}",
            "labels": labels,
            "annotations": {
                "nfd.node.kubernetes.io/feature-labels": ",".join(k.split("/")[1] for k in labels)
            },
        },
        "status": {
            "capacity": size,
            "allocatable": size | {"nvidia.com/gpu": "8" if number else "7"},
            "conditions": conditions,
            "images": images,
        },
    }


def pod(number: int) -> dict[str, Any]:
    container = {
        "name": "train",
        "image": "registry.example.org/team/train:v1",
        "env": [{"name": f"SETTING_{i}", "value": "some value"} for i in range(20)],
        "resources": {"limits": {"nvidia.com/gpu": "4"}},
    }
    spec = {"nodeName": f"gpu-{number}", "containers": [container]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"train-{number}"}, "spec": spec}


def as_yaml(value: Any, indent: str) -> Iterator[str]:
    """Lines in kubectl's style."""
    for key, item in value.items() if isinstance(value, dict) else (("-", item) for item in value):
        if not isinstance(item, dict | list):
            yield f"{indent}{key}{':' * (key != '-')} {json.dumps(item)}"
        elif key == "-":
            first, *rest = as_yaml(item, indent + "  ")
            yield from (f"{indent}- {first.lstrip()}", *rest)
        else:
            yield from (f"{indent}{key}:", *as_yaml(item, indent + "  " * isinstance(item, dict)))


def save(path: Path, count: int) -> None:
    def render(number: int) -> str:
        if path.suffix == ".yaml":
            return "\n".join(as_yaml([node(number)], "")) + "\n"
        return "," * (number > 0) + json.dumps(node(number), indent=4)

    usual = render(1)
    with path.open("w") as out:
        out.write(("items:\n" if path.suffix == ".yaml" else '{"items": [') + render(0))
        out.writelines(usual.replace('"gpu-1"', f'"gpu-{number}"') for number in range(1, count))
        out.write("kind: List\n" if path.suffix == ".yaml" else '], "kind": "List"}\n')


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(*argv: object, runs: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """The best of several runs."""
    times = []
    for _ in range(runs):
        start = clock()
        subprocess.run([str(word) for word in argv], stdout=subprocess.DEVNULL)
        times.append(clock() - start)
    return min(times)


def peaks(pid: int, found: dict[int, float]) -> None:
    with contextlib.suppress(OSError, IndexError):
        found[pid] = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            peaks(int(child), found)


def megabytes(nodes: int, *argv: object) -> float:
    """The peak memory of a check and of its children, added up. Its conclusion has to be right."""
    found: dict[int, float] = {}
    with tempfile.TemporaryFile() as out:
        child = subprocess.Popen([str(word) for word in (SEATRIAL, "check", "--json", *argv)], stdout=out)
        while child.poll() is None:
            peaks(child.pid, found)
            time.sleep(0.002)
        out.seek(0)
        result = json.load(out)
    if result["cause"]["nodes"] != ["gpu-0"] or len(result["nodes"]) < nodes:
        sys.exit(f"the check did not find the one sick node among {nodes}: {result['cause']}")
    return sum(found.values())


def files(scratch: Path) -> None:
    times = []
    for form, count in (("json", 1000), ("json", 10_000), ("yaml", 1000), ("yaml", 10_000)):
        path = scratch / f"nodes.{form}"
        save(path, count)
        times.append(
            seconds(SEATRIAL, "check", "--from", path, runs=3 if count == 1000 else 1, clock=cpu_time)
        )
        figure(
            f"{count:,} nodes, {path.stat().st_size / 1e6:.0f} MB of {form.upper()}", times[-1], "s of CPU"
        )
        figure("  peak memory", megabytes(count, "--from", path), "MB", at_most=150)
        if len(times) == 1:
            figure(
                "  time over that of `jq empty`",
                times[0] / seconds("jq", "empty", path, clock=cpu_time),
                at_most=1,
            )
    figure("time for 10,000 nodes over that for 1,000", times[1] / times[0], at_most=12)


def live() -> None:
    """Inside the lab."""
    for make in (node, pod):
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(map(make, range(LIVE_NODES)))})
        create = ["kubectl", "create", "--validate=false", "-f", "-"]
        subprocess.run(create, input=items, text=True, stdout=subprocess.DEVNULL, check=True)
    ours = seconds(SEATRIAL, "check", "-e", "kubernetes", runs=5)
    figure(f"{LIVE_NODES:,} nodes and as many pods, from an API server", ours, "s", at_most=2)
    figure("  peak memory, with kubectl proxy", megabytes(LIVE_NODES, "-e", "kubernetes"), "MB", at_most=150)
    peer = seconds("kubectl", "get", "nodes,pods", "-A", "-o", "json")
    figure("  time over that of `kubectl get -o json`", ours / peer, at_most=1)


def main() -> None:
    if sys.argv[1:] == ["live"]:
        live()
        finish()
    with tempfile.TemporaryDirectory() as scratch:
        files(Path(scratch))
    if sys.argv[1:] != ["files"]:
        # Nodes without a kubelet stay Ready for this long.
        os.environ["SEATRIAL_LAB_NODE_GRACE"] = "1h"
        os.environ.setdefault("SEATRIAL_LAB_DIR", f"{tempfile.gettempdir()}/seatrial-lab-bench")
        if subprocess.run([LAB, "up"], stdout=subprocess.DEVNULL).returncode != 0:
            print("not measured against an API server: the lab did not start")
            finish()
        try:
            if subprocess.run([LAB, "exec", sys.executable, __file__, "live"]).returncode != 0:
                sys.exit("missed a target against the API server")
        finally:
            run(LAB, "down")
    finish()


main()
