"""Real sshd for simulated nodes. Each has a network and a name of its own, inside tests/lab/with-box."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

from fleets import ROOT, Fleet, variables

LAB = [ROOT / "tests/lab/with-box"]
BOX, NAMES, GPUS = "box", None, 8  # it makes as many nodes as a fleet needs
HOME = Path("/run/home")
SSHD_CONFIG = f"""HostKey {HOME}/host-key
AuthorizedKeysFile {HOME}/.ssh/id_ed25519.pub
PidFile none
PrintMotd no
"""
BOOT = """hostname $1
ip link add eth0 type veth peer name $1 netns $PPID
nsenter --target $PPID --net ip link set $1 up master fleet0
printf '%s\\n' 'link set lo up' "address add $2/16 dev eth0" 'link set eth0 up' | ip -batch -
shift 2
exec /usr/sbin/sshd -D -e "$@"
"""


@contextlib.contextmanager
def site(build: Path):
    """Gives root a home with a key, and makes the bridge. Outside the box, this would alter the real machine."""
    assert os.environ.get("SEATRIAL_LAB_BOX") == BOX
    (HOME / ".ssh").mkdir(parents=True)
    Path("/run/sshd").mkdir()
    for file, old, new in (
        ("passwd", r"^(root:[^:]*:0:0:[^:]*):.*", rf"\1:{HOME}:/bin/sh"),
        ("shadow", r"^root:[^:]*:", "root:*:"),
        ("nsswitch.conf", r"^hosts:.*", "hosts: files"),
    ):
        path = Path("/etc", file)
        path.write_text(re.sub(old, new, path.read_text(), flags=re.MULTILINE))
    for key in ("host-key", ".ssh/id_ed25519"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", HOME / key], check=True)
    (HOME / ".ssh/known_hosts").write_text("* " + (HOME / "host-key.pub").read_text())
    (HOME / ".ssh/config").write_text("KexAlgorithms curve25519-sha256\nCiphers aes128-gcm@openssh.com\n")
    (HOME / "sshd_config").write_text(SSHD_CONFIG)
    bridge = "link add fleet0 up type bridge\naddress add 10.78.0.1/16 dev fleet0\n"
    subprocess.run(["ip", "-batch", "-"], input=bridge, text=True, check=True)
    nodes = Path("/run/drill")
    nodes.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=3500G", "nodes", nodes], check=True
    )  # as large as their disks
    yield nodes


def start(name: str, number: int, settings: dict[str, str], log: Path) -> subprocess.Popen:
    """NUMBER, which gives it its address, is different for every node, and at least 100."""
    address = f"10.78.{number // 100}.{number % 100 + 1}"
    with open("/etc/hosts", "a") as hosts:
        hosts.write(f"{address} {name}\n")
    options = [
        "-f",
        HOME / "sshd_config",
        "-o",
        "SetEnv=" + " ".join(f'"{k}={v}"' for k, v in settings.items()),
    ]
    with log.open("w") as output:
        command = ["unshare", "--net", "--uts", "sh", "-euc", BOOT, "boot", name, address, *options]
        sshd = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    deadline = time.monotonic() + 60
    while "Server listening" not in log.read_text():
        if sshd.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"sshd did not start on {name}: {log.read_text()}")
        time.sleep(0.02)
    return sshd


@contextlib.contextmanager
def serve(fleet: Fleet, directory: Path, build: Path):
    daemons = []
    try:
        for index, node in enumerate(fleet.nodes):
            (directory / f"{node.name}.tmp").mkdir()
            settings = variables(directory / node.name, build) | {"TMPDIR": f"{directory}/{node.name}.tmp"}
            daemons.append(
                start(node.name, 100 * fleet.number + index, settings, directory / f"{node.name}.sshd")
            )
        (directory / "hosts").write_text("".join(f"{node.name} rack={node.rack}\n" for node in fleet.nodes))
        yield ["-e", "ssh", "--nodes", f"@{directory}/hosts"]
    finally:
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()
