#!/usr/bin/env python3
"""Snapshots of a healthy server that we do not have: 2 sockets, 8 H100s, 8 InfiniBand NICs and 8 NVMe disks.

The layout follows an HGX system's, and the figures are made up. Those that differ between healthy machines,
such as counters and serial numbers, follow from the node's name.

    made_up_snapshot.py NAME...        prints a snapshot for each name
    made_up_snapshot.py --count 1000   prints those of gpu0001 to gpu1000
"""

import argparse
import random
import sys

Items = dict[str, str]

PCI = "/sys/bus/pci/devices"
DRIVER = "580.105.08"
GPUS = [f"0000:{0x10 + 0x18 * slot + 3:02x}:00.0" for slot in range(8)]
COUNTERS = (
    "link_downed link_error_recovery symbol_error port_rcv_errors port_xmit_discards "
    "local_link_integrity_errors excessive_buffer_overrun_errors"
).split()
BRIDGE, INTEL, BROADCOM, MELLANOX = "0x060400", "0x8086", "0x1000", "0x15b3"
Link = tuple[int, int]  # GT/s and lanes
Part = tuple[str, str, str, str]  # class, vendor, device and driver

ROOT_PORT: Part = (BRIDGE, INTEL, "0x352a", "pcieport")
SWITCH_PORT: Part = (BRIDGE, BROADCOM, "0xc030", "pcieport")
H100: Part = ("0x030200", "0x10de", "0x2330", "nvidia")
NVSWITCH: Part = ("0x068000", "0x10de", "0x22a3", "nvidia-nvswitch")
CONNECTX_7: Part = ("0x020700", MELLANOX, "0x1021", "mlx5_core")
CONNECTX_6: Part = ("0x020000", MELLANOX, "0x101d", "mlx5_core")
X550: Part = ("0x020000", INTEL, "0x1563", "ixgbe")
NVME: Part = ("0x010802", "0x144d", "0xa80a", "nvme")


def _uuid(noise: random.Random) -> str:
    return f"{noise.getrandbits(32):08x}-0000-4000-8000-{noise.getrandbits(48):012x}"


def _put(items: Items, directory: str, files: dict[str, object]) -> None:
    items.update({f"{directory}/{name}": str(text) for name, text in files.items()})


def _device(items: Items, above: str, address: str, part: Part, most: Link, now: Link | None = None) -> str:
    """Adds a PCI device below the path ABOVE, and returns its own path."""
    path, (speed, width) = f"{above}/0000:{address}", now or most
    files: dict[str, object] = {
        "@": f"../../../devices/{path}",
        "driver@": f"../../../../bus/pci/drivers/{part[3]}",
        "class": part[0],
        "vendor": part[1],
        "device": part[2],
        "numa_node": int(int(address[:2], 16) >= 0x70),
        "current_link_speed": f"{speed}.0 GT/s PCIe",
        "current_link_width": width,
        "max_link_speed": f"{most[0]}.0 GT/s PCIe",
        "max_link_width": most[1],
        "power_state": "D0",
        "aer_dev_correctable": "TOTAL_ERR_COR 0",
        "aer_dev_nonfatal": "TOTAL_ERR_NONFATAL 0",
        "aer_dev_fatal": "TOTAL_ERR_FATAL 0",
    }
    if part[0] == BRIDGE:
        files["config:acs"] = "001f 0000"
    _put(items, f"{PCI}/0000:{address}", files)
    return path


def _switch(items: Items, bus: int, link: Link, cards: list[tuple[Part, Link]]) -> None:
    """A root port on BUS, with a switch that has a port for each card, and one that is empty."""
    root = _device(items, f"pci0000:{bus:02x}", f"{bus:02x}:01.0", ROOT_PORT, (32, 16), link)
    switch = _device(items, root, f"{bus + 1:02x}:00.0", SWITCH_PORT, link)
    for index, (part, own) in enumerate(cards):
        port = _device(items, switch, f"{bus + 2:02x}:{index:02x}.0", SWITCH_PORT, link, own)
        _device(items, port, f"{bus + 3 + index:02x}:00.0", part, own)
    _device(items, switch, f"{bus + 2:02x}:1f.0", SWITCH_PORT, link, (5, 0))


def _interface(items: Items, name: str, address: str, speed: int, noise: random.Random) -> None:
    up = speed > 0
    files: dict[str, object] = {
        "device@": f"../../../0000:{address}",
        "type": 1,
        "flags": "0x1003",
        "operstate": "up" if up else "down",
        "carrier": int(up),
        "carrier_up_count": int(up),
        "carrier_down_count": 1,
        "speed": speed,
        "duplex": "full" if up else "unknown",
        "mtu": 9000 if speed > 10_000 else 1500,
        "statistics/rx_packets": noise.randrange(10**8, 10**9) * up,
        "statistics/rx_crc_errors": 0,
    }
    _put(items, f"/sys/class/net/{name}", files)


def _rdma(items: Items, index: int, address: str, interface: str | None, noise: random.Random) -> None:
    directory = f"/sys/class/infiniband/mlx5_{index}"
    card: dict[str, object] = {
        "device@": f"../../../0000:{address}",
        "device/driver@": "../../../../bus/pci/drivers/mlx5_core",
        "fw_ver": "22.41.1000" if interface else "28.41.1000",
        "board_id": "MT_0000000359" if interface else "MT_0000000838",
        "hca_type": "MT4125" if interface else "MT4129",
        "node_guid": ":".join(f"{noise.getrandbits(16):04x}" for _ in range(4)),
    }
    port: dict[str, object] = {
        "state": "4: ACTIVE",
        "phys_state": "5: LinkUp",
        "rate": "100 Gb/sec (2X HDR)" if interface else "400 Gb/sec (4X NDR)",
        "link_layer": "Ethernet" if interface else "InfiniBand",
        "lid": hex(0 if interface else noise.randrange(2, 9000)),
        "sm_lid": hex(0 if interface else 1),
        "counters/port_rcv_packets": noise.randrange(10**10, 10**11),
        "counters/port_xmit_packets": noise.randrange(10**10, 10**11),
        "hw_counters/rnr_nak_retry_err": 0,
        "hw_counters/local_ack_timeout_err": noise.randrange(3),
        "hw_counters/roce_slow_restart": 0,
    }
    port.update({f"counters/{name}": 0 for name in COUNTERS})
    if interface:
        port["gid_attrs/ndevs/0"] = interface
    _put(items, directory, card)
    _put(items, f"{directory}/ports/1", port)


def _bus(items: Items, noise: random.Random) -> None:
    for slot in range(8):
        bus = 0x10 + 0x18 * slot
        _switch(items, bus, (32, 16), [(H100, (32, 16)), (CONNECTX_7, (32, 16)), (NVME, (16, 4))])
        _rdma(items, slot, f"{bus + 4:02x}:00.0", None, noise)
        serial, model = f"S64HNN0{noise.randrange(10**7):07}", "SAMSUNG MZQL23T8HCLS-00A07"
        disk: dict[str, object] = {"size": 7501476528, "ro": 0, "removable": 0, "device/model": model}
        _put(items, f"/sys/block/nvme{slot}n1", {**disk, "device/serial": serial, "device/state": "live"})
        controller: dict[str, object] = {"state": "live", "model": model, "serial": serial}
        _put(items, f"/sys/class/nvme/nvme{slot}", {**controller, "address": f"0000:{bus + 5:02x}:00.0"})
    _switch(items, 0xE0, (16, 2), [(NVSWITCH, (16, 2))] * 4)
    for bus, part, link in ((0x02, X550, (8, 4)), (0x06, CONNECTX_6, (16, 16))):
        root = _device(items, f"pci0000:{bus:02x}", f"{bus:02x}:01.0", ROOT_PORT, (32, 16), link)
        for function in range(2):
            _device(items, root, f"{bus + 1:02x}:00.{function}", part, link)
    _interface(items, "eno1", "03:00.0", 10_000, noise)
    _interface(items, "eno2", "03:00.1", -1, noise)  # it has no cable
    for function in range(2):
        _interface(items, f"ens1f{function}", f"07:00.{function}", 100_000, noise)
        _rdma(items, 8 + function, f"07:00.{function}", f"ens1f{function}", noise)


def host(items: Items, name: str, noise: random.Random) -> None:
    memory = 2_113_400_000 + noise.randrange(50_000)
    items["/proc/uptime"] = f"{noise.randrange(80_000, 90_000)}.25 18000000.50"
    items["/proc/loadavg"] = "0.08 0.05 0.01 1/2412 90210"
    items["/proc/meminfo"] = f"MemTotal:       {memory} kB\nMemAvailable:   {memory - 21_000_000} kB"
    items["/proc/self/limits"] = (
        "Limit                     Soft Limit           Hard Limit           Units\n"
        "Max locked memory         unlimited            unlimited            bytes"
    )
    items["/proc/cpuinfo"] = (
        "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Intel(R) Xeon(R) Platinum 8480C\n"
        "microcode\t: 0x2b000620\nflags\t\t: fpu sse2 avx2 avx512f amx_tile"
    )
    items["/proc/driver/nvidia/version"] = (
        f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {DRIVER}"
    )
    boot = _uuid(noise)
    _put(
        items, "/proc/sys/kernel", {"hostname": name, "osrelease": "6.8.0-60-generic", "random/boot_id": boot}
    )
    _put(
        items,
        "/sys/class/dmi/id",
        {"sys_vendor": "Example", "product_name": "HGX-8", "bios_version": "2.4.1"},
    )
    cpus: dict[str, object] = {"online": "0-223", "present": "0-223", "smt/control": "on"}
    _put(items, "/sys/devices/system/cpu", {**cpus, "cpu0/cpufreq/scaling_governor": "performance"})
    for node, cpulist in enumerate(("0-55,112-167", "56-111,168-223")):
        meminfo = f"Node {node} MemTotal:       {memory // 2} kB"
        _put(items, f"/sys/devices/system/node/node{node}", {"cpulist": cpulist, "meminfo": meminfo})
        _put(items, f"/sys/devices/system/edac/mc/mc{node}", {"ce_count": 0, "ue_count": 0})
    _put(items, "/sys/module", {"nvidia/version": DRIVER, "nvidia_peermem/version": DRIVER})
    items["/proc/self/mountinfo"] = "29 1 259:2 / / rw,relatime - ext4 /dev/nvme0n1p2 rw"
    items["statvfs /"] = "3779301580800 3401371422720 234422272 233000000"
    items["blocked processes"] = ""
    items["/dev/kmsg"] = (
        "5,0,0,-;Linux version 6.8.0-60-generic\n6,1,9000000,-;nvidia-nvlink: Nvlink Core is up"
    )


def _smi(uuids: list[str], noise: random.Random) -> str:
    report = f"==============NVSMI LOG==============\n\nDriver Version : {DRIVER}\nCUDA Version : 13.0\n\n"
    report += f"Attached GPUs : {len(GPUS)}\n"
    for address, uuid in zip(GPUS, uuids):
        report += f"""GPU 0000{address.upper()}
    Product Name : NVIDIA H100 80GB HBM3
    Persistence Mode : Enabled
    Serial Number : 165{noise.randrange(10**10):010}
    GPU UUID : {uuid}
    VBIOS Version : 96.00.99.00.01
    PCI
        Bus Id : 0000{address.upper()}
        GPU Link Info
            Link Width
                Max : 16x
                Current : 16x
        Replays Since Reset : 0
    Performance State : P0
    Clocks Event Reasons
        Idle : Active
        HW Slowdown : Not Active
    FB Memory Usage
        Total : 81559 MiB
        Used : 0 MiB
    Compute Mode : Default
    Utilization
        GPU : 0 %
    ECC Mode
        Current : Enabled
    ECC Errors
        Volatile
            DRAM Correctable : 0
            DRAM Uncorrectable : 0
    Remapped Rows
        Pending : No
        Remapping Failure Occurred : No
    Fabric
        State : Completed
        Status : Success
    Processes : None

"""
    return report.rstrip()


def items(name: str) -> Items:
    """The texts of the snapshot by their keys, for a test to alter."""
    noise = random.Random(name)
    found = {"date": "1767225600"}
    host(found, name, noise)
    _bus(found, noise)
    uuids = [f"GPU-{_uuid(noise)}" for _ in GPUS]
    found["nvidia-smi -q"] = _smi(uuids, noise)
    links = "".join(f"\n\t Link {link}: 26.562 GB/s" for link in range(18))
    found["nvidia-smi nvlink -s"] = "\n".join(
        f"GPU {gpu}: NVIDIA H100 80GB HBM3 (UUID: {uuid}){links}" for gpu, uuid in enumerate(uuids)
    )
    return found


def text(name: str, found: Items) -> str:
    lines = [f"seatrial snapshot 1 {name}"]
    for key, value in found.items():
        if "\n" in value:
            lines += [f"read {key}", *(f"| {line}".rstrip() for line in value.split("\n"))]
        else:
            lines.append(f"read {key} = {value}" if value else f"read {key}")
    return "\n".join([*lines, "end of snapshot\n"])


def _pad(found: Items) -> None:
    """Brings it to the size of a real one, with 3,000 lines of log and 200 lines of report for each GPU."""
    found["/dev/kmsg"] += "".join(
        f"\n6,{line},{9_000_000 + line},-;pci 0000:{line % 256:02x}:00.0: "
        f"BAR 0 [mem 0x{line:08x}000-0x{line:08x}fff 64bit pref]: assigned"
        for line in range(2, 3000)
    )
    unread = "".join(f"        {f'Reading {line}':<34}: N/A\n" for line in range(165))
    found["nvidia-smi -q"] = found["nvidia-smi -q"].replace(
        "    Processes :", f"    Others\n{unread}    Processes :"
    )
    counters = "".join(
        f"\n\t Link {link}: {kind} Errors: 0" for link in range(18) for kind in ("Replay", "Recovery", "CRC")
    )
    headings = (line for line in found["nvidia-smi nvlink -s"].split("\n") if line.startswith("GPU"))
    found["nvidia-smi nvlink -e"] = "\n".join(heading + counters for heading in headings)


def snapshot(name: str, full_size: bool = False) -> str:
    found = items(name)
    if full_size:
        _pad(found)
    return text(name, found)


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints snapshots of made-up healthy servers.")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--count", type=int, default=0, help="this many more, from gpu0001 on")
    parser.add_argument("--full-size", action="store_true", help="with as much to read as a real one has")
    options = parser.parse_args()
    for name in options.names + [f"gpu{number + 1:04}" for number in range(options.count)]:
        sys.stdout.write(snapshot(name, options.full_size))


if __name__ == "__main__":
    main()
