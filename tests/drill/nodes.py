"""A simulated server: its /sys, /proc and /dev, what its tools print, and its description for the stand-ins.

It starts as the healthy server of made_up_snapshot.py. Where the recordings are present, its GPUs' reports, its
InfiniBand counters and its kernel log are those of real machines. A fault then alters it in Python, and
`write` puts on disk whatever has changed.
"""

import ctypes
import os
import random
import re
import struct
import subprocess
import time
from pathlib import Path

import made_up_snapshot
from gpus import MODEL, Gpu, heat
from made_up_snapshot import PCI

RDMA = "/sys/class/infiniband"
SHARED = "files1:/home /home/shared nfs4"
SMART = """smartctl 7.3 2022-02-28 r5338 [x86_64-linux-6.8.0-60-generic] (local build)

=== START OF INFORMATION SECTION ===
Model Number:                       {model}
Serial Number:                      {serial}

=== START OF SMART DATA SECTION ===
SMART overall-health self-assessment test result: PASSED

SMART/Health Information (NVMe Log 0x02)
Critical Warning:                   0x00
Temperature:                        34 Celsius
Available Spare:                    100%
Available Spare Threshold:          10%
Percentage Used:                    {used}%
Media and Data Integrity Errors:    0
"""


class Nic:
    def __init__(self, index: int, address: str):
        self.name, self.address = f"mlx5_{index}", address
        self.directory = f"{RDMA}/{self.name}"
        self.port = f"{self.directory}/ports/1"
        self.pattern = rf"\b{self.name}\b|{address}"
        self.speeds = {}  # its group in the node's description, for the stand-in for perftest


class Node:
    def __init__(self, name: str, rack: str, seed: int, data: Path | None):
        self.name, self.rack, self.data = name, rack, data
        self.noise = noise = random.Random(f"{seed} {name}")
        self.files = {key: text for key, text in made_up_snapshot.items(name).items() if key.startswith("/")}
        self.driver = made_up_snapshot.DRIVER
        self.gpus = [Gpu(index, address, noise, data) for index, address in enumerate(made_up_snapshot.GPUS)]
        self.nics = [Nic(index, self.files[f"{RDMA}/mlx5_{index}/device@"][-12:]) for index in range(8)]
        self.tools = {}  # a command line, and its exit code and output. These go before the GPUs' own
        self.groups = {"node": {"name": name, "rack": rack}}
        self.nvml_status = 0
        self.full, self.hung = [], []  # mount points
        self.under_load = []  # functions that are called once its GPUs are first busy
        self._booted = time.monotonic() - noise.randrange(80_000, 900_000)
        self._written, self._held = {}, []
        self._equip()
        if data:
            self._take_recordings(data / "health")
        self._wear()
        self._vary_speeds()

    @property
    def uptime(self) -> float:
        return time.monotonic() - self._booted

    def log(self, *lines: str, ago: float = 0, level: int = 4):
        number = int(self.files["/dev/kmsg"].rpartition("\n")[2].split(",")[1])
        for number, line in enumerate(lines, number + 1):
            self.files["/dev/kmsg"] += f"\n{level},{number},{int((self.uptime - ago) * 1e6)},-;{line}"

    def add(self, path: str, count: int):
        """Raises the counter that ends the file."""
        self.files[path] = re.sub(r"\d+$", lambda old: str(int(old[0]) + count), self.files[path])

    def remove(self, *prefixes: str):
        self.files = {key: text for key, text in self.files.items() if not key.startswith(prefixes)}

    def above(self, address: str, hops: int = 1) -> str:
        """The address of a bridge on the way to that device."""
        return self.files[f"{PCI}/{address}/@"].split("/")[-1 - hops]

    def unplug(self, gpu: Gpu):
        self.remove(
            f"{PCI}/{gpu.address}/",
            f"/proc/driver/nvidia/gpus/{gpu.address}/",
            f"/dev/nvidia{len(self.gpus) - 1}",
        )
        self.gpus.remove(gpu)
        for index, each in enumerate(self.gpus):
            each.index = index
            each.show(minor=index)
            self._list(each)

    def keep_gpus(self, count: int):
        """A smaller server has no NVSwitches."""
        for gpu in self.gpus[count:]:
            self.unplug(gpu)
            self.remove(f"{PCI}/0000:e")

    def say(self, command: str, old: str, new: str, code: int = 0):
        """Alters what a tool prints."""
        text, count = re.subn(old, new, self.tools[command][1], count=1)
        assert count, f"'{command}' does not print '{old}'"
        self.tools[command] = (code, text)

    def _list(self, gpu: Gpu):
        self.files[f"/dev/nvidia{gpu.index}"] = ""
        self.files[f"/proc/driver/nvidia/gpus/{gpu.address}/information"] = (
            f"Model: \t\t {MODEL}\nGPU UUID: \t {gpu.uuid}\nBus Location: \t {gpu.address}\n"
            f"Device Minor: \t {gpu.index}"
        )

    def _equip(self):
        files, noise = self.files, self.noise
        for gpu in self.gpus:
            self._list(gpu)
        for index in range(10):
            files[f"/dev/infiniband/uverbs{index}"] = ""
            files[f"/sys/class/infiniband_verbs/uverbs{index}/ibdev"] = f"mlx5_{index}"
        files |= {"/dev/nvidiactl": "", "/dev/nvidia-uvm": "", "/dev/infiniband/rdma_cm": ""}
        files["/sys/class/dmi/id/product_serial"] = f"SX{noise.randrange(10**8):08}"
        files["/sys/class/dmi/id/product_uuid"] = f"{noise.getrandbits(32):08x}-0000-1000-8000-3cecef000001"
        files["/sys/class/ipmi/ipmi0/dev"] = "240:0"
        for controller in range(2):
            for slot in range(16):
                dimm = f"/sys/devices/system/edac/mc/mc{controller}/dimm{slot}"
                files[f"{dimm}/dimm_label"] = f"CPU_SrcID#{controller}_MC#0_Chan#{slot // 2}_DIMM#{slot % 2}"
                files |= {f"{dimm}/dimm_ce_count": "0", f"{dimm}/dimm_ue_count": "0", f"{dimm}/size": "65536"}
        files["/proc/self/mountinfo"] += (
            "\n31 29 259:4 / /scratch rw,relatime - ext4 /dev/nvme1n1 rw"
            "\n33 29 0:52 / /home/shared rw,relatime - nfs4 files1:/home rw,vers=4.2,hard"
        )
        files["/etc/fstab"] = (
            f"/dev/nvme0n1p2 / ext4 defaults 0 1\n/dev/nvme1n1 /scratch ext4 defaults 0 2\n{SHARED} _netdev 0 0"
        )
        files |= {"/scratch/.keep": "", "/home/shared/.keep": ""}
        for disk in range(8):
            about = {key: files[f"/sys/class/nvme/nvme{disk}/{key}"] for key in ("model", "serial")}
            self.tools[f"smartctl -H -A -i /dev/nvme{disk}"] = (
                0,
                SMART.format(used=noise.randrange(4), **about),
            )
        sensors = [f"Fan{n:<13} | 3{n}h | ok  |  7.1 | {noise.randrange(70, 80)}20 RPM" for n in range(1, 9)]
        sensors += [f"PS{n} Status       | 6{n}h | ok  | 10.{n} | Presence detected" for n in range(1, 7)]
        sensors += [
            "Inlet Temp       | 04h | ok  |  7.1 | 23 degrees C",
            "Fan9             | 39h | ns  |  7.1 | Disabled",
        ]
        self.tools["ipmitool sdr elist"] = (0, "\n".join(sensors) + "\n")
        cleared = "   1 | 01/05/2024 | 10:00:00 | Event Logging Disabled #0x72 | Log area reset/cleared | Asserted\n"
        self.tools["ipmitool sel elist last 50"] = (0, cleared)

    def _take_recordings(self, health: Path):
        for index, nic in enumerate(self.nics):
            card = health / f"sysfs/h100/class/infiniband/mlx5_{index % 2}"
            for file in filter(Path.is_file, card.rglob("*")):
                self.files[f"{nic.directory}/{file.relative_to(card)}"] = file.read_text().strip()
        for record in (health / "kernel-log/healthy.kmsg.txt").read_text().splitlines():
            if match := re.match(r"(\d+),\d+,(\d+),[^;]*;(.*)", record):
                self.log(match[3], ago=self.uptime - int(match[2]) / 1e6, level=int(match[1]))

    def _wear(self):
        """What sound servers show after some use. None of it is a reason to refuse one."""
        noise = self.noise
        for gpu in self.gpus:
            idle = noise.randrange(28, 40)
            gpu.show(**heat(idle), replays=noise.choice((0, 0, 3, 120)))
            gpu.under["busy"] = heat(idle + noise.randrange(12, 18))
            gpu.under["tensor"] = heat(idle + noise.randrange(30, 38)) | {"power_cap": "Active"}
        noise.choice(self.gpus).show(
            corrected=noise.randrange(4), corrected_ever=17, rows_corrected=noise.randrange(3)
        )
        gpu, nic = noise.choice(self.gpus), noise.choice(self.nics)
        self.add(f"{nic.port}/counters/symbol_error", noise.randrange(20))
        self.add(f"{PCI}/{nic.address}/aer_dev_correctable", noise.randrange(9))
        oddities = [
            f"{gpu.xid} 13, pid=41733, name=python, Graphics SM Warp Exception on (GPC 3, TPC 0, SM 1): Out Of Range Address",
            f"{gpu.xid} 43, pid=41733, name=python, Ch 00000008",
            "Memory cgroup out of memory: Killed process 52110 (python) total-vm:91844120kB, anon-rss:66984212kB",
            f"mlx5_core {nic.address}: mlx5_cmd_out_err:838:(pid 3121): ACCESS_REG(0x805) op_mod(0x1) failed, "
            "status bad operation(0x2), syndrome (0x305684), err(-22)",
            "nvidia-nvswitch2: SXid (PCI:0000:e5:00.0): 12028, Non-fatal, Link 61 egress non-posted PRIV error (First)",
            "perf: interrupt took too long (2510 > 2500), lowering kernel.perf_event_max_sample_rate to 79500",
        ]
        self.log(*noise.sample(oddities, 2), ago=50_000)

        def traffic():
            for each in self.nics:
                for counter in ("counters/port_rcv_packets", "counters/port_xmit_packets"):
                    if f"{each.port}/{counter}" in self.files:
                        self.add(f"{each.port}/{counter}", noise.randrange(10**8, 10**9))
            self.add(f"{PCI}/{gpu_port}/aer_dev_correctable", noise.randrange(3))

        gpu_port = self.above(gpu.address)
        self.under_load.append(traffic)

    def _vary_speeds(self):
        """Sound parts differ, and those of one node lean the same way."""
        lean = self.noise.gauss(1, 0.005)

        def about(value: float, spread: float) -> float:
            return value * lean * (1 + spread * max(-2.5, min(2.5, self.noise.gauss(0, 1))))

        for gpu in self.gpus:
            gpu.speeds = {
                "speed": about(1, 0.015),
                "memory_rate": about(3000, 0.005),
                "path_factor": about(1, 0.005),
            }
            gpu.speeds |= {way: about(54, 0.015) for way in ("to_device", "from_device")}
            gpu.speeds["fall"] = self.noise.uniform(0, 0.04)
        for nic in self.nics:
            nic.speeds = {
                "loopback": about(384, 0.005),
                "wire": about(384, 0.005),
                "latency": about(1.7, 0.03),
            }
        # The CPU is timed by the real clock. Its products are long, so that waiting for a real CPU hardly counts.
        self.groups |= {"cpu": {"speed": about(0.05, 0.015)}, "nccl": {}}

    def report(self) -> str:
        """What `nvidia-smi -q` prints."""
        head = {"Driver Version": self.driver, "CUDA Version": "13.0", "Attached GPUs": len(self.gpus)}
        lines = "".join(f"{name:<41} : {value}\n" for name, value in head.items())
        return f"\n==============NVSMI LOG==============\n\n{lines}" + "\n".join(
            gpu.text() for gpu in self.gpus
        )

    def _answers(self) -> dict[str, tuple[int | str, str]]:
        def each(part):
            return "".join(f"GPU {gpu.index}: {MODEL} (UUID: {gpu.uuid})\n{part(gpu)}" for gpu in self.gpus)

        return {
            "nvidia-smi -q": (0, self.report()),
            "nvidia-smi nvlink -s": (0, each(Gpu.link_states)),
            "nvidia-smi nvlink -e": (0, each(Gpu.link_counters)),
        } | self.tools

    def _description(self) -> str:
        groups = {
            **self.groups,
            "gpu": {"count": len(self.gpus), "name": MODEL, **self.groups.get("gpu", {})},
        }
        for gpu in self.gpus:
            groups[f"gpu {gpu.index}"] = {"uuid": gpu.uuid, "pci": gpu.address, **gpu.speeds}
        groups |= {f"nic {nic.name}": nic.speeds for nic in self.nics}
        return key_file(groups)

    def _place(self, key: str) -> str:
        """Where a file really is: sysfs keeps a device's files under /sys/devices, and links to them."""
        match = re.match(rf"({PCI}/[^/]+|/sys/class/(infiniband|net)/([^/]+))/(.*)", key)
        if not match:
            return key
        home, kind, name, rest = match.groups()
        if rest.startswith("device/"):
            return self._place(f"{PCI}/{self.files[home + '/device@'][-12:]}/{rest[7:]}")
        if kind:
            return self._place(f"{PCI}/{self.files[home + '/device@'][-12:]}/{kind}/{name}/{rest}")
        return f"/sys/{self.files[home + '/@'].lstrip('./')}/{rest}"

    def _contents(self) -> dict[str, str | bytes]:
        """By their paths, from the fleet's directory. That of a link ends with @."""
        root, tree = f"{self.name}.root", {}
        for key, text in self.files.items():
            if key.endswith("/@"):
                tree[f"{root}{key[:-2]}@"] = text
            elif key.endswith("/config:acs"):
                tree[root + self._place(key)[:-4]] = _bridge_config(text)
            else:
                tree[root + self._place(key)] = text if key.endswith("@") else text + "\n"
            if key.startswith("/sys/class/") and key.endswith("/device@"):
                tree[f"{root}{key[:-8]}@"] = "../.." + self._place(key)[4:-8]
        for command, (code, text) in self._answers().items():
            tree[f"{self.name}.tools/{re.sub('[ /]', '_', command)}"] = f"{code}\n{text}"
        versions = f"<driver_version>{self.driver}</driver_version><cuda_version>13.0</cuda_version>"
        tree[f"{self.name}.xml"] = (
            f"<nvidia_smi_log>{versions}{''.join(map(Gpu.xml, self.gpus))}</nvidia_smi_log>"
        )
        changes = [f"{gpu.index}/{line}\n" for gpu in self.gpus for line in gpu.changes()]
        tree[f"{self.name}.nvml"] = "".join(changes) + f"all/nvmlInit_v2={self.nvml_status}\n"
        tree[f"{self.name}.ini"] = self._description()
        return tree

    def write(self, directory: Path):
        self.files["/proc/uptime"] = f"{self.uptime:.2f} 18000000.50"
        contents = self._contents()
        for name in self._written.keys() - contents.keys():
            (directory / name.rstrip("@")).unlink()
        for folder in {os.path.dirname(name) for name in contents.keys() - self._written.keys()}:
            os.makedirs(directory / folder, exist_ok=True)
        for name, content in contents.items():
            if self._written.get(name) != content:
                _put(f"{directory}/{name}", content, fresh=name not in self._written)
        self._written = contents

    def tick(self, directory: Path):
        _put(f"{directory}/{self.name}.root/proc/uptime", f"{self.uptime:.2f} 18000000.50\n", fresh=False)

    def mount(self, directory: Path):
        """Only a real file system can be full, or hang. This one hangs since nothing answers for it."""
        root = f"{directory}/{self.name}.root"
        for point in self.full:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1M", "full", root + point], check=True)
            Path(root + point, "checkpoint").write_bytes(bytes(2**20))
        for point in self.hung:
            self._held.append(os.open("/dev/fuse", os.O_RDWR))
            options = f"fd={self._held[-1]},rootmode=40000,user_id=0,group_id=0".encode()
            if ctypes.CDLL(None, use_errno=True).mount(b"hung", (root + point).encode(), b"fuse", 0, options):
                raise OSError(ctypes.get_errno(), f"cannot mount FUSE on {root}{point}")

    def unmount(self, directory: Path):
        for descriptor in self._held:
            os.close(descriptor)
        for point in self.full + self.hung:
            subprocess.run(["umount", "-lc", f"{directory}/{self.name}.root{point}"], check=True)

    def make_amd(self):
        """Puts MI300Xs in the place of its H100s. No stand-in computes for them, so they have only their health."""
        self.remove("/dev/nvidia", "/proc/driver/nvidia", "/sys/module/nvidia", f"{PCI}/0000:e")
        self.files |= {"/dev/kfd": "", "/sys/module/amdgpu/version": "6.10.5"}
        for gpu in self.gpus:
            card = {
                "class": "0x120000",
                "vendor": "0x1002",
                "device": "0x74a1",
                "driver@": "../../../../bus/pci/drivers/amdgpu",
                "product_name": "AMD Instinct MI300X OAM",
                "serial_number": gpu.serial,
                "unique_id": gpu.uuid[-12:],
                "vbios_version": "113-M3000100-102",
                "mem_info_vram_total": "206141652992",
                "mem_info_vram_used": "297762816",
                "gpu_busy_percent": "0",
                "ras/features": "feature mask: 0x3fbb",
                "ras/gpu_vram_bad_pages": "",
                "hwmon/hwmon0/temp2_label": "junction",
                "hwmon/hwmon0/temp2_input": "41000",
                "hwmon/hwmon0/temp2_crit": "100000",
                f"drm/renderD{128 + gpu.index}/dev": f"226:{128 + gpu.index}",
            }
            card |= {
                f"ras/{block}_err_count": "ue: 0\nce: 0" for block in ("umc", "gfx", "sdma", "xgmi_wafl")
            }
            self.files |= {f"{PCI}/{gpu.address}/{name}": text for name, text in card.items()}
            self.files[f"/dev/dri/renderD{128 + gpu.index}"] = ""
        self.files["/dev/kmsg"] = "5,0,0,-;Linux version 6.8.0-60-generic"


def key_file(groups: dict[str, dict]) -> str:
    return "".join(
        f"[{group}]\n" + "".join(f"{key}={value}\n" for key, value in keys.items())
        for group, keys in groups.items()
    )


def _bridge_config(acs: str) -> bytes:
    """A bridge's configuration space, whose one extended capability is ACS."""
    config = bytearray(4096)
    struct.pack_into("<H", config, 0x0A, 0x0604)
    struct.pack_into("<IHH", config, 0x100, 0x0001000D, *(int(word, 16) for word in acs.split()))
    return bytes(config)


def _put(path: str, content: str | bytes, fresh: bool):
    """A file that a reader may have open is replaced at once, as the kernel's seem to be."""
    if path.endswith("@"):
        os.symlink(content, path[:-1])
        return
    with open(path if fresh else path + ".new", "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    if not fresh:
        os.replace(path + ".new", path)
