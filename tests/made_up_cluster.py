#!/usr/bin/env python3
"""A cluster of any size that we do not have: an API server, with its controllers and kubelets, on a socket.

    made_up_cluster.py DIR --nodes 1000 -- seatrial run SUITE

It runs the command with DIR/kubectl on the PATH, and then writes to DIR/load.json what the server had to bear.
Jobs, pods and events have the fields and go through the states that Kubernetes 1.34's do. No workload runs: each
pod logs what a shim would, with 1% of noise in its figures. Objects are put together as text, since a server
that formatted them would cost several times what its client does.
"""

import argparse
import asyncio
import base64
import json
import os
import random
import resource
import sys
import time
import zlib
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import made_up_snapshot

KUBECTL = """#!/bin/sh
case " $* " in *" config "*) exec echo '{"current-context": "made-up"}' ;; esac
for socket; do :; done
ln -s "${0%/*}/socket" "$socket"
echo Starting to serve
exec sleep 86400
"""
NODES_IN_RACK = 20
METRICS = {"matmul": ("fp64", "fp32"), "memory": ("copy", "triad"), "collective": ("busbw", "latency")}
UNITS = {"fp64": "GFLOP/s", "fp32": "GFLOP/s", "latency": "us"}
DATE = '"2026-01-01T00:00:00Z"'
STREAM = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
HOST: dict[str, str] = {"date": "1767225600"}
made_up_snapshot.host(HOST, "NODE", random.Random(1))
SNAPSHOT = made_up_snapshot.text("", {key: text for key, text in HOST.items() if "nvidia" not in key})


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def managed(count: int) -> str:
    """The record of who set which field, which is about half of a real object."""
    fields = {f"f:field{n}": {".": {}, "f:name": {}, "f:value": {}} for n in range(count)}
    return compact([{"manager": "kube-controller-manager", "operation": "Update", "fieldsV1": fields}])


MANAGED = {"jobs": managed(45), "pods": managed(60), "events": managed(5)}


def node_object(index: int) -> dict[str, Any]:
    name, amounts = f"n{index}", {"cpu": "224", "memory": "2113400000Ki", "pods": "110"}
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    labels["kubernetes.io/arch"] = "arm64" if os.uname().machine == "aarch64" else "amd64"
    status = {
        "capacity": amounts,
        "allocatable": amounts,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    rack = {"rack": f"r{index // NODES_IN_RACK}"}
    return {"metadata": {"name": name, "labels": labels | rack}, "spec": {}, "status": status}


def frame(output: bytes, summary: bytes) -> str:
    """The archive of shim/wire.h, in base64."""
    report = {"end": "exited", "exit_code": 0, "started": time.time() - 1, "wall": 1.0, "cpu": 224.0}
    report |= {"max_rss": 10**9, "granted": {"cpus": 224, "memory": 2113400000 * 1024}}
    text = output.replace(b"\n", b"")
    entries = [(b"r", b"", compact(report).encode()), (b"o", b"", output)]
    entries += [(b"f", b"summary.json", summary)] if summary else []
    archive, crc = b"", 0
    for kind, name, body in [*entries, (b"e", b"", b"%d %d 0 0 0" % (len(text), zlib.crc32(text)))]:
        entry = b"%s 420 %d %d\n%s%s" % (kind, len(body), len(name), name, body)
        crc = zlib.crc32(entry, crc)
        archive += b"%s%08x" % (entry, crc)
    return base64.b64encode(archive).decode()


class Client(asyncio.Protocol):
    """One connection."""

    def __init__(self, cluster: "Cluster") -> None:
        self.cluster, self.received = cluster, b""
        self.unsent: list[str] = []
        self.reading: list[Client] = []  # the watchers or the followers that it is among

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.cluster.count("connections", 1)

    def connection_lost(self, _: Exception | None) -> None:
        self.cluster.count("connections", -1)
        if self in self.reading:
            self.reading.remove(self)

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
        if ended and len(body) >= int(length or 0):
            self.received = b""
            method, target, _ = head.decode().split(" ", 2)
            path, _, query = target.partition("?")
            self.cluster.serve(self, method, path.split("/"), dict(parse_qsl(query)), body)

    def reply(self, text: str, code: int = 200) -> None:
        self.transport.write(f"HTTP/1.1 {code} \r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())

    def stream(self, text: str) -> None:
        if not self.unsent:
            asyncio.get_running_loop().call_soon(self.flush)
        self.unsent.append(text)

    def flush(self, last: bytes = b"") -> None:
        chunk, self.unsent = "".join(self.unsent).encode(), []
        if not self.transport.is_closing():
            self.transport.write(b"%x\r\n%s\r\n%s" % (len(chunk), chunk, last) if chunk else last)

    def end_stream(self) -> None:
        self.flush(b"0\r\n\r\n")


class Job:
    """A Job, its pod, and the shim in that."""

    def __init__(self, cluster: "Cluster", manifest: dict[str, Any]) -> None:
        self.cluster, self.name = cluster, manifest["metadata"]["name"]
        self.pod = f"{self.name}-abcde"
        template = manifest["spec"]["template"]
        spec, self.container = template["spec"], template["spec"]["containers"][0]
        required = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        self.node = required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
        token = next(each["value"] for each in self.container["env"] if each["name"] == "SEATRIAL_POD_TOKEN")
        self.mark = f"@seatrial:{token[:8]} "
        self.metadata, self.spec = compact(template["metadata"])[1:-1], compact(spec)[1:-1]
        self.lines: list[str] = []
        self.followers: list[Client] = []
        self.started = self.going = self.ended = self.deleted = False
        self.tell_job("ADDED", "{}")

    def tell_job(self, change: str, status: str) -> None:
        template = f'{{"metadata":{{{self.metadata}}},"spec":{{{self.spec}}}}}'
        rest = f'"spec":{{"backoffLimit":0,"template":{template}}},"status":{status}'
        self.cluster.tell("jobs", change, self.name, self.metadata, rest)

    def tell_pod(self, change: str, phase: str, state: str = "", placed: bool = True) -> None:
        well = phase == "Running"
        conditions = ",".join(
            f'{{"type":"{kind}","status":"{well}","lastProbeTime":null,"lastTransitionTime":{DATE}}}'
            for kind in (
                "PodReadyToStartContainers",
                "Initialized",
                "Ready",
                "ContainersReady",
                "PodScheduled",
            )
        )
        container = f'"name":"workload","state":{{{state}}},"lastState":{{}},"ready":true,"restartCount":0'
        image = f'"image":"seatrial","imageID":"example.org/seatrial@sha256:{"0" * 64}"'
        status = (
            f',"conditions":[{conditions}],"podIP":"10.0.0.1","containerStatuses":[{{{container},{image}}}]'
        )
        node = f',"nodeName":"{self.node}"' if placed else ""
        rest = f'"spec":{{{self.spec}{node}}},"status":{{"phase":"{phase}"{status if state else ""}}}'
        self.cluster.tell("pods", change, self.pod, self.metadata, rest)

    def tell_event(self, kind: str, reason: str) -> None:
        if f"reason!={reason}" in self.cluster.event_selector:
            return
        name = self.pod if kind == "Pod" else self.name
        rest = f'"involvedObject":{{"kind":"{kind}","name":"{name}"}},"reason":"{reason}","type":"Normal"'
        rest += f',"message":"{reason}","source":{{"component":"kubelet"}},"firstTimestamp":{DATE},"count":1'
        self.cluster.tell("events", "ADDED", f"{name}.{reason}", f'"creationTimestamp":{DATE}', rest)

    def log(self, *lines: str) -> None:
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime()) + f".{len(self.lines):09}Z"
        self.lines += [f"{stamp} {line}\n" for line in lines]
        for follower in self.followers:
            follower.stream("".join(self.lines[-len(lines) :]))

    def start(self) -> None:
        if self.deleted:
            return
        self.started = True
        self.tell_pod("ADDED", "Pending", placed=False)
        self.tell_event("Job", "SuccessfulCreate")
        self.tell_job("MODIFIED", '{"active":1}')
        self.tell_pod("MODIFIED", "Pending")
        self.tell_pod("MODIFIED", "Pending", '"waiting":{"reason":"ContainerCreating"}')
        for reason in ("Scheduled", "Pulled", "Created", "Started"):
            self.tell_event("Pod", reason)
        self.tell_pod("MODIFIED", "Running", f'"running":{{"startedAt":{DATE}}}')
        self.cluster.count("pods", 1)
        if "--barrier" in self.container["command"]:
            self.log(self.mark + "holding 4000", self.mark + "ready 4001")
        else:
            self.go()

    def go(self) -> None:
        if not self.going:
            asyncio.get_running_loop().call_later(self.cluster.options.seconds, self.finish)
        self.going = True

    def finish(self) -> None:
        if self.ended:
            return
        words, speed = self.container["args"], 80 if self.node in self.cluster.options.slow else 100
        builtin = next((word for word in words[:2] if word in METRICS), None)
        scores = {name: random.gauss(speed, 1) for name in METRICS.get(builtin or "", ())}
        report = {"wl-scores": scores, "units": {name: UNITS.get(name, "GB/s") for name in scores}}
        output = f"speed {random.gauss(speed, 1):.3f}\n"
        output = SNAPSHOT.replace("NODE", self.node) if "seatrial:snapshot" in words else output
        data = frame(output.encode(), compact({"report": report}).encode() if builtin else b"")
        parts = (f"{self.mark}data {data[at : at + 4096]}" for at in range(0, len(data), 4096))
        self.log(*output.splitlines(), self.mark + "begin", *parts)
        self.end("MODIFIED")
        self.tell_job("MODIFIED", '{"succeeded":1,"conditions":[{"type":"Complete","status":"True"}]}')

    def end(self, change: str) -> None:
        self.ended = True
        while self.followers:
            self.followers.pop().end_stream()
        self.tell_pod(change, "Succeeded", '"terminated":{"exitCode":0,"containerID":"containerd://1"}')

    def delete(self) -> None:
        self.deleted = True
        self.tell_job("DELETED", "{}")
        if self.started:
            self.end("DELETED")
            self.cluster.count("pods", -1)


class Cluster:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.version = options, 1
        self.event_selector: list[str] = []  # the latest watch's
        self.placed = 0.0  # when the newest Job gets its pod
        self.jobs: dict[str, Job] = {}
        self.objects: dict[str, dict[str, str]] = {"jobs": {}, "pods": {}}  # events are not kept
        self.versions: Counter[str] = Counter()  # that of the last change to each kind
        self.watchers: dict[str, list[Client]] = {"jobs": [], "pods": [], "events": []}
        self.lists: list[list[str]] = []  # those that are being read page by page
        self.now: Counter[str] = Counter()
        self.load: dict[str, Counter[str]] = {"most": Counter(), "all": Counter()}

    def count(self, what: str, change: int) -> None:
        self.now[what] += change
        self.load["most"][what] = max(self.load["most"][what], self.now[what])
        self.load["all"][what] += change > 0

    def tell(self, kind: str, change: str, name: str, metadata: str, rest: str) -> None:
        self.version += 1
        identity = f'"name":"{name}","uid":"{name}","resourceVersion":"{self.version}"'
        text = f'{{"metadata":{{{identity},{metadata},"managedFields":{MANAGED[kind]}}},{rest}}}'
        if kind in self.objects:
            self.objects[kind][name], self.versions[kind] = text, self.version
        if change == "DELETED":
            del self.objects[kind][name]
        for watcher in self.watchers[kind]:
            watcher.stream(f'{{"type":"{change}","object":{text}}}\n')

    def watch(self, client: Client, kind: str, query: dict[str, str]) -> None:
        """It keeps no history. A watch that has missed something gets the state of each object instead."""
        client.transport.write(STREAM)
        client.reading = watchers = self.watchers[kind]
        watchers.append(client)
        if kind == "events":
            self.event_selector = query.get("fieldSelector", "").split(",")
        self.load["most"][f"watches of {kind}"] = max(self.load["most"][f"watches of {kind}"], len(watchers))
        if int(query["resourceVersion"]) < self.versions[kind]:
            for text in self.objects[kind].values():
                client.stream(f'{{"type":"MODIFIED","object":{text}}}\n')

        def end_round() -> None:
            if client in watchers:
                watchers.remove(client)
                client.end_stream()

        asyncio.get_running_loop().call_later(int(query["timeoutSeconds"]), end_round)

    def page(self, kind: str, query: dict[str, str]) -> str:
        number, start, version = map(
            int, query.get("continue", f"{len(self.lists)} 0 {self.version}").split()
        )
        if kind == "nodes" and "fieldSelector" in query:
            return compact({"items": [node_object(int(query["fieldSelector"].partition("=n")[2]))]})
        if not start:
            nodes = (compact(node_object(n)) for n in range(self.options.nodes if kind == "nodes" else 0))
            self.lists.append([*nodes, *self.objects.get(kind, {}).values()])
        items, end = self.lists[number], start + int(query.get("limit", 10**9))
        more = f',"continue":"{number} {end} {version}"' if end < len(items) else ""
        self.lists[number] = items if more else []
        return (
            f'{{"metadata":{{"resourceVersion":"{version}"{more}}},"items":[{",".join(items[start:end])}]}}'
        )

    def read_log(self, client: Client, job: Job, query: dict[str, str]) -> None:
        self.load["all"]["logs"] += 1
        client.transport.write(STREAM)
        client.stream("".join(line for line in job.lines if line >= query.get("sinceTime", "")[:19]))
        if job.ended or "follow" not in query:
            client.end_stream()
        else:
            client.reading = job.followers
            job.followers.append(client)

    def write_job(self, client: Client, method: str, name: str, body: bytes) -> None:
        manifest = json.loads(body) if method == "POST" else None
        name = manifest["metadata"]["name"] if manifest else name
        self.count("writes", -1)
        if manifest and name not in self.jobs:
            self.jobs[name] = Job(self, manifest)
            client.reply(self.objects["jobs"][name], 201)
            self.placed = max(self.placed, time.monotonic()) + 1 / self.options.rate
            asyncio.get_running_loop().call_at(self.placed, self.jobs[name].start)
        elif manifest:
            client.reply('{"reason":"AlreadyExists","message":"it exists"}', 409)
        elif name in self.jobs:
            self.jobs.pop(name).delete()
            client.reply('{"status":"Success"}')
        else:
            client.reply('{"message":"not found"}', 404)

    def serve(self, client: Client, method: str, path: list[str], query: dict[str, str], body: bytes) -> None:
        self.load["all"]["requests"] += 1
        kind, pod = path[-1], path[6].partition(":")[0] if len(path) > 7 and path[5] == "pods" else ""
        job = self.jobs.get(pod.removesuffix("-abcde"))
        if "watch" in query:
            self.watch(client, kind, query)
        elif job and kind == "log":
            self.read_log(client, job, query)
        elif job and kind == "go":
            job.go()
            client.reply("")
        elif "jobs" in path and method != "GET":
            self.count("writes", 1)
            asyncio.get_running_loop().call_later(0.001, self.write_job, client, method, kind, body)
        elif method == "DELETE":  # of the Lease, which owns the rest
            while self.jobs:
                self.jobs.popitem()[1].delete()
            client.reply("{}")
        elif method != "GET":
            client.reply('{"metadata":{"name":"made-up","uid":"1"},"status":{"allowed":true}}')
        elif kind == "version":
            client.reply('{"gitVersion":"v1.34.0"}')
        elif kind.endswith("s") and not pod:
            client.reply(self.page(kind, query))
        else:
            client.reply('{"message":"not found"}', 404)


async def run(options: argparse.Namespace) -> int:
    folder, cluster = options.dir.resolve(), Cluster(options)
    folder.mkdir(exist_ok=True)
    (folder / "kubectl").write_text(KUBECTL)
    (folder / "kubectl").chmod(0o755)
    await asyncio.get_running_loop().create_unix_server(
        lambda: Client(cluster), folder / "socket", backlog=4096
    )
    path = f"{folder}:{os.environ['PATH']}"
    command = await asyncio.create_subprocess_exec(*options.command, env=os.environ | {"PATH": path})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    status = await command.wait()
    (folder / "load.json").write_text(json.dumps(cluster.load | {"left": len(cluster.jobs)}))
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs a command against a made-up cluster.")
    parser.add_argument("dir", type=Path)
    parser.add_argument("--nodes", type=int, required=True, help="they are called n0, n1 and so on")
    parser.add_argument("--slow", action="append", default=[], metavar="NODE", help="it scores 20%% less")
    parser.add_argument("--seconds", type=float, default=0, help="for which each workload runs")
    parser.add_argument("--rate", type=float, default=1e9, help="the most pods that it starts in a second")
    parser.add_argument("command", nargs="+")
    sys.exit(asyncio.run(run(parser.parse_args())))


if __name__ == "__main__":
    main()
