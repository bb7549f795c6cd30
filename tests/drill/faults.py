"""The sixty faults, each planted by the symptoms that the hardware shows.

A fault has one or more forms. Each is a function that is given a node, with one of its GPUs and NICs, and breaks
it. It returns what the report must name: the part, as a Gpu, a Nic or a pattern, and a pattern for the symptom.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from gpus import NVLINKS, heat
from made_up_snapshot import PCI

TITLES = """GPU off the bus|Too few GPUs|Driver missing, broken or old|Driver or GSP hang|Hardware Xid, since cleared
GPU unusable in a container|Firmware skew|InfoROM corrupt|Leftover process|Uncorrectable ECC
Row remap pending or failed|Many remapped rows or corrected errors|SRAM errors over the limit|ECC off|Bad cells
Low memory bandwidth|Slow GEMM|Silent wrong results|Rate falls under load|Thermal slowdown
Too hot, not yet slowed|Power brake or cable|Power limit or clocks set low|No full power, or fails on swings|Slow when compute and traffic overlap
GPU link narrow|Link slow, or narrow elsewhere|Replays and AER errors|Low host-to-GPU bandwidth|ACS on
GPU, NIC or NUMA map wrong|NVLink down|NVLink errors|NVSwitch errors|Fabric manager down
One slow GPU-to-GPU path|AMD ECC, bad pages, XGMI|RDMA port down; NIC missing|Port at a low rate|Link flaps
Port errors|NIC firmware, heat or power|One slow NIC or rail|GPUDirect off; NCCL on sockets|Locked memory limited
Slow pair or cable|Slow rack or spine|High latency|Collective hangs or corrupts|Ethernet down, slow or wrong MTU
CPU or DIMM missing|Machine checks; DIMM errors|Slow CPU or memory|CPU gives wrong results|Disk full
Disk failing, missing or read-only|Slow disk|Shared file system missing or hung|Lock-ups, OOM kills, stuck processes|Power supply or fan failed"""
TITLES = dict(enumerate(re.split("[|\n]", TITLES), 1))

# No stage loads the disks, so nothing would read a simulated disk's speed.
NOT_PLANTED = {57: "no stage measures a disk"}


@dataclass(frozen=True)
class Form:
    number: int
    how: str
    plant: Callable
    # Which fleet it goes in. "node" shows on the node alone; "network" needs sound partners to be told from them;
    # "link", "rack" and "fabric" are no node's, and are given the fleet; "amd" needs AMD's GPUs.
    scope: str
    waits: bool  # it holds its fleet up until a deadline passes


FORMS: list[Form] = []


def form(number: int, how: str, scope: str = "node", waits: bool = False):
    return lambda plant: FORMS.append(Form(number, how, plant, scope, waits))


def link(node, address: str, speed: int = 32, width: int = 16):
    """Trains the link above a device, at both of its ends."""
    for end in (address, node.above(address)):
        node.files[f"{PCI}/{end}/current_link_speed"] = f"{speed}.0 GT/s PCIe"
        node.files[f"{PCI}/{end}/current_link_width"] = str(width)


def scale_host_copies(gpu, factor: float):
    for way in ("to_device", "from_device"):
        gpu.speeds[way] *= factor


def scale_nic(nic, factor: float):
    for key in ("loopback", "wire"):
        nic.speeds[key] *= factor


def without_driver(node, said: str, code: int, status: int):
    node.tools["nvidia-smi -q"] = node.tools["nvidia-smi nvlink -s"] = (code, said + "\n")
    node.tools["nvidia-smi nvlink -e"] = (code, said + "\n")
    node.nvml_status = status
    node.groups["gpu"] = {"fault": "init"}


def lose(node, gpu):
    node.log(f"{gpu.xid} 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.")
    node.log(f"NVRM: GPU {gpu.address}: GPU has fallen off the bus.")
    node.files[f"{PCI}/{gpu.address}/current_link_speed"] = "Unknown"
    node.files[f"{PCI}/{gpu.address}/current_link_width"] = "63"
    said = f"Unable to determine the device handle for GPU{gpu.address.upper()}: Unknown Error\n"
    node.tools["nvidia-smi -q"] = (255, said)
    gpu.failing_calls["nvmlDeviceGetHandleByIndex_v2"] = 15
    gpu.speeds["fault"] = "lost"


# GPU presence and driver


@form(1, "Xid 79 before the run; NVML says lost")
def _(node, gpu, nic):
    lose(node, gpu)
    return gpu, "bus|lost"


@form(1, "the same, in the middle of the load")
def _(node, gpu, nic):
    node.under_load.append(lambda: lose(node, gpu))
    return gpu, "bus|lost"


@form(2, "seven GPUs on the bus, and nothing in the log")
def _(node, gpu, nic):
    node.unplug(gpu)
    return gpu.address, "GPUs"


@form(3, "the module is not loaded")
def _(node, gpu, nic):
    without_driver(
        node, "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", 9, 9
    )
    node.remove("/dev/nvidia", "/proc/driver/nvidia", "/sys/module/nvidia")
    node.remove(*(f"{PCI}/{each.address}/driver@" for each in node.gpus))
    return "(?i)driver", ""


@form(3, "the library is newer than the module")
def _(node, gpu, nic):
    without_driver(node, "Failed to initialize NVML: Driver/library version mismatch", 18, 18)
    return "(?i)driver", "mismatch"


@form(3, "an older driver than its peers'")
def _(node, gpu, nic):
    node.files = {key: text.replace(node.driver, "570.86.15") for key, text in node.files.items()}
    node.driver = "570.86.15"
    return "driver", "570.86.15"


@form(4, "Xid 119 and 154; the GPU asks for a reset")
def _(node, gpu, nic):
    node.log(
        f"{gpu.xid} 119, pid=2024380, name=nvidia-smi, Timeout after 6s of waiting for RPC response from "
        f"GPU{gpu.index} GSP! Expected function 103 (GSP_RM_ALLOC) (0x2081 0x4).",
        f"{gpu.xid} 154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)",
        ago=900,
    )
    gpu.show(reset="Yes")
    gpu.speeds["fault"] = "init"
    return gpu, "GSP|reset"


@form(4, "nvidia-smi and NVML never answer", waits=True)
def _(node, gpu, nic):
    without_driver(node, "", "hang", "hang")
    return "driver", "no answer|hung"


@form(5, "Xid 62 ten hours ago; all is well since a reset")
def _(node, gpu, nic):
    node.log(f"{gpu.xid} 62, pid='<unknown>', name=<unknown>, 0000(0000) 00000000 00000000", ago=36_000)
    return gpu, "Xid 62"


@form(6, "jobs are denied the device files, as when a container loses its device cgroup")
def _(node, gpu, nic):
    without_driver(node, "Failed to initialize NVML: Unknown Error", 255, 999)
    node.remove("/dev/nvidia")
    return "NVML|driver", ""


@form(7, "one GPU has an older VBIOS")
def _(node, gpu, nic):
    gpu.show(vbios="96.00.74.00.01")
    return gpu, "VBIOS"


@form(7, "one NIC has older firmware")
def _(node, gpu, nic):
    node.files[f"{nic.directory}/fw_ver"] = "28.39.1002"
    return nic, "firmware"


@form(7, "an older BIOS")
def _(node, gpu, nic):
    node.files["/sys/class/dmi/id/bios_version"] = "2.1.3"
    return "BIOS", "2.1.3"


@form(8, "nvidia-smi warns, and exits with 14")
def _(node, gpu, nic):
    gpu.failing_calls["nvmlDeviceValidateInforom"] = 14
    warning = f"WARNING: infoROM is corrupted at gpu {gpu.address.upper()}\n"
    node.tools["nvidia-smi -q"] = (14, node.report() + warning)
    return gpu, "InfoROM"


@form(9, "an idle process holds 61 GiB of one GPU")
def _(node, gpu, nic):
    gpu.show(processes="", pid=88412, process_type="C", process_name="python", process_memory="62310 MiB")
    gpu.show(used="62319 MiB", free="18688 MiB", idle="Not Active", clock="1980 MHz", watts="118.40 W")
    gpu.under["busy"]["used"] = "64367 MiB"
    return gpu, "88412"


# GPU memory


@form(10, "an uncorrected error under the load, with Xid 48")
def _(node, gpu, nic):
    def strike():
        gpu.show(uncorrected=1, uncorrected_ever=1)
        node.log(
            f"{gpu.xid} 48, An uncorrectable double bit error (DBE) has been detected on GPU in the framebuffer"
        )

    node.under_load.append(strike)
    return gpu, "uncorrect"


@form(11, "a remap is pending, with Xid 63")
def _(node, gpu, nic):
    gpu.show(remap_pending="Yes", rows_corrected=3)
    node.log(f"{gpu.xid} 63, Row Remapper: New row marked for remapping, reset gpu to activate.", ago=7200)
    return gpu, "remap"


@form(11, "a remap failed before the last boot")
def _(node, gpu, nic):
    gpu.show(remap_failed="Yes", rows_uncorrected=9)
    return gpu, "remap"


@form(12, "24 rows are remapped for corrected errors")
def _(node, gpu, nic):
    gpu.show(rows_corrected=24, corrected_ever=5210)
    return gpu, "remapped"


@form(12, "4,000 corrected errors under the load")
def _(node, gpu, nic):
    node.under_load.append(lambda: gpu.show(corrected=4003, corrected_ever=4020))
    return gpu, "corrected"


@form(13, "five parity errors in its life, and the threshold flag")
def _(node, gpu, nic):
    gpu.show(sram_ever=5, sram_threshold="Yes")
    return gpu, "SRAM"


@form(14, "on one GPU")
def _(node, gpu, nic):
    gpu.show(ecc="Disabled", ecc_pending="Disabled")
    gpu.show(**dict.fromkeys(("corrected", "uncorrected", "corrected_ever", "uncorrected_ever"), "N/A"))
    return gpu, "ECC"


@form(15, "one bit is stuck, 85% of the way through the memory")
def _(node, gpu, nic):
    gpu.speeds["stuck_bit"] = 0.85
    return gpu, "patterns"


@form(16, "one GPU's memory is 20% slow")
def _(node, gpu, nic):
    gpu.speeds["memory_rate"] *= 0.8
    return gpu, "triad"


# GPU compute, heat and power


@form(17, "one GPU's products are 20% slow")
def _(node, gpu, nic):
    gpu.speeds["speed"] *= 0.8
    return gpu, "fp64|fp32|bf16"


@form(18, "one bit is wrong in one product of 200")
def _(node, gpu, nic):
    gpu.speeds["wrong_every"] = 200
    return gpu, "(?i)wrong|differ"


@form(19, "it loses 30% over 15 s, with no throttle reason")
def _(node, gpu, nic):
    gpu.speeds |= {"fall": 0.3, "fall_seconds": 15}
    return gpu, "burn|fell|fall"


@form(20, "the hardware halves its clock, only under the heaviest load")
def _(node, gpu, nic):
    gpu.under["tensor"] |= heat(90) | {"slowdown": "Active", "hardware_thermal": "Active", "clock": "990 MHz"}
    gpu.speeds["bf16"] = gpu.speeds["fp16"] = 350_000
    return gpu, "heat|thermal|bf16"


@form(20, "the driver takes 7% off its clock, only under the heaviest load")
def _(node, gpu, nic):
    gpu.under["tensor"] |= heat(87) | {"software_thermal": "Active", "clock": "1845 MHz"}
    gpu.speeds["speed"] *= 0.93
    return gpu, r"heat|thermal|\d C\b"


@form(21, "it reaches 85 C under load, where its peers stay below 77 C")
def _(node, gpu, nic):
    gpu.show(**heat(47))
    gpu.under["busy"] |= heat(66)
    gpu.under["tensor"] |= heat(85)
    return gpu, r"\d C\b"


@form(21, "its HBM is at 92 C after the load")
def _(node, gpu, nic):
    gpu.under["tensor"] |= heat(72, memory=94)
    node.under_load.append(lambda: gpu.show(**heat(51, memory=92)))
    return gpu, "memory is at"


@form(22, "the power brake holds it at 24%, only under load")
def _(node, gpu, nic):
    braked = {"slowdown": "Active", "power_brake": "Active", "clock": "480 MHz", "watts": "190.00 W"}
    gpu.under["busy"] |= braked
    gpu.speeds["speed"] *= 0.24
    return gpu, "brake|fp64|fp32"


@form(22, "Xid 54")
def _(node, gpu, nic):
    node.log(f"{gpu.xid} 54, Auxiliary power is not connected to the GPU board", ago=40_000)
    return gpu, "power"


@form(23, "one GPU is limited to 600 of 700 W, which costs 6%")
def _(node, gpu, nic):
    gpu.show(power_limit="600.00 W", power_requested="600.00 W")
    gpu.speeds["speed"] *= 0.94
    return gpu, "power limit"


@form(23, "its application clock is 1,830 of 1,980 MHz")
def _(node, gpu, nic):
    gpu.show(application_clock="1830 MHz")
    gpu.under["busy"]["clocks_set"] = "Active"
    gpu.speeds["speed"] *= 0.94
    return gpu, "clock"


@form(24, "it draws only 380 of 700 W under the heaviest load")
def _(node, gpu, nic):
    gpu.under["tensor"] |= {"watts": "380.00 W", "power_cap": "Not Active"}
    gpu.speeds["speed"] *= 0.95
    return gpu, r"\d W\b|power"


@form(24, "it faults when the load comes and goes")
def _(node, gpu, nic):
    gpu.speeds["fault"] = "swings"
    return gpu, "burn"


@form(25, "its products are 30% slow while copies run beside them")
def _(node, gpu, nic):
    gpu.speeds["overlap"] = 0.7
    return gpu, "overlap"


# PCIe


@form(26, "x8 of x16")
def _(node, gpu, nic):
    link(node, gpu.address, width=8)
    gpu.show(width="8x")
    scale_host_copies(gpu, 0.5)
    return gpu, "x8"


@form(27, "a switch's uplink is at Gen 4 of 5")
def _(node, gpu, nic):
    switch = node.above(gpu.address, 2)
    link(node, switch, speed=16)
    scale_host_copies(gpu, 0.5)
    return f"{switch}|{node.above(switch)}|{gpu.address}", "16 GT/s|16.0 GT/s|Gen ?4"


@form(27, "a NIC's link is x8 of x16")
def _(node, gpu, nic):
    link(node, nic.address, width=8)
    scale_nic(nic, 0.55)
    return nic, "x8"


@form(27, "a disk's link is x2 of x4")
def _(node, gpu, nic):
    address = node.files[f"/sys/class/nvme/nvme{gpu.index}/address"]
    link(node, address, speed=16, width=2)
    return address, "x2"


@form(28, "3,000 replays and corrected errors under the load")
def _(node, gpu, nic):
    def strike():
        gpu.show(replays=int(gpu.readings["replays"]) + 3000)
        node.add(f"{PCI}/{gpu.address}/aer_dev_correctable", 3000)

    node.under_load.append(strike)
    return gpu, "replay|error"


@form(29, "copies to one GPU are 30% slow, on a link that looks whole")
def _(node, gpu, nic):
    gpu.speeds["to_device"] *= 0.7
    return gpu, "to_device"


@form(30, "on the switch between one GPU and its NIC")
def _(node, gpu, nic):
    ports = [node.above(gpu.address), node.above(node.nics[gpu.index].address)]
    for port in ports:
        node.files[f"{PCI}/{port}/config:acs"] = "001f 001d"
    return "|".join(ports), "ACS"


@form(31, "one GPU and its NIC are on the other NUMA node")
def _(node, gpu, nic):
    for address in (gpu.address, node.nics[gpu.index].address):
        node.files[f"{PCI}/{address}/numa_node"] = str(1 - int(node.files[f"{PCI}/{address}/numa_node"]))
    return "NUMA", ""


# Links within a node


@form(32, "2 of one GPU's 18 links are down")
def _(node, gpu, nic):
    gpu.links_down = set(node.noise.sample(range(NVLINKS), 2))
    gpu.speeds["path_factor"] = 16 / 18
    return gpu, "NVLink"


@form(33, "replays and CRC errors on one link, under the load")
def _(node, gpu, nic):
    node.under_load.append(
        lambda: gpu.link_errors.update({(7, "Replay Errors"): 212, (7, "CRC Errors"): 1460})
    )
    return gpu, "NVLink"


@form(33, "Xid 74")
def _(node, gpu, nic):
    node.log(
        f"{gpu.xid} 74, NVLink: fatal error detected on link 9(0x0, 0x0, 0x10000, 0x0, 0x0, 0x0)", ago=3000
    )
    return gpu, "NVLink"


@form(34, "a fatal SXid")
def _(node, gpu, nic):
    node.log("nvidia-nvswitch1: SXid (PCI:0000:e4:00.0): 20034, Fatal, Link 30 LTSSM Fault Up", ago=5000)
    return "0000:e4:00.0", "SXid"


@form(35, "no GPU is registered, and CUDA does not start")
def _(node, gpu, nic):
    for each in node.gpus:
        each.show(fabric="In Progress", fabric_status="N/A")
    node.groups["gpu"] = {"fault": "init"}
    return "fabric", "regist"


@form(36, "copies between two GPUs are 30% slow")
def _(node, gpu, nic):
    one, other = sorted(node.noise.sample(range(8), 2))
    node.groups[f"path {one} {other}"] = {"rate": 260}
    return rf"\b{one}\b.{{1,60}}\b{other}\b|\b{other}\b.{{1,60}}\b{one}\b", "gpu_to_gpu"


@form(37, "two uncorrected errors in the HBM", "amd")
def _(node, gpu, nic):
    node.files[f"{PCI}/{gpu.address}/ras/umc_err_count"] = "ue: 2\nce: 31"
    return gpu, "uncorrected"


@form(37, "a bad page waits to be retired", "amd")
def _(node, gpu, nic):
    node.files[f"{PCI}/{gpu.address}/ras/gpu_vram_bad_pages"] = "0x00001a2b : 0x00001000 : P"
    return gpu, "page"


@form(37, "an uncorrected XGMI error", "amd")
def _(node, gpu, nic):
    node.files[f"{PCI}/{gpu.address}/ras/xgmi_wafl_err_count"] = "ue: 1\nce: 0"
    return gpu, "xgmi"


# Network


@form(38, "a port has been without a link since the boot")
def _(node, gpu, nic):
    port = {
        "state": "1: DOWN",
        "phys_state": "2: Polling",
        "rate": "10 Gb/sec (4X SDR)",
        "lid": "0xffff",
        "sm_lid": "0x0",
    }
    node.files |= {key: "0" for key in node.files if key.startswith(f"{nic.port}/counters/")}
    node.files |= {f"{nic.port}/{name}": text for name, text in port.items()}
    node.nics.remove(nic)
    return nic, "(?i)down|active"


@form(38, "a NIC is not on the bus")
def _(node, gpu, nic):
    node.remove(f"{nic.directory}/", f"{PCI}/{nic.address}/")
    node.nics.remove(nic)
    return nic, ""


@form(39, "200 of 400 Gb/s")
def _(node, gpu, nic):
    node.files[f"{nic.port}/rate"] = "200 Gb/sec (2X NDR)"
    nic.speeds["wire"] *= 0.5
    return nic, "200 Gb/s"


@form(40, "it goes down and comes back twice under the load")
def _(node, gpu, nic):
    node.files[f"{nic.port}/counters/link_downed"] = "11"
    node.under_load.append(lambda: node.add(f"{nic.port}/counters/link_downed", 2))
    return nic, "link_downed|down"


@form(41, "300 symbol errors under the load")
def _(node, gpu, nic):
    node.under_load.append(lambda: node.add(f"{nic.port}/counters/symbol_error", 300))
    return nic, "symbol"


@form(42, "its firmware's health is compromised")
def _(node, gpu, nic):
    said = "poll_health:825:(pid 0): device's health compromised - reached miss count"
    node.log(f"mlx5_core {nic.address}: {said}", ago=2000, level=3)
    return nic, "firmware"


@form(42, "a transceiver overheats under the load")
def _(node, gpu, nic):
    said = "port_module:252:(pid 0): Port module event[error]: module 0, Cable error, High Temperature"
    node.under_load.append(lambda: node.log(f"mlx5_core {nic.address}: {said}", level=3))
    return nic, "hot"


@form(42, "one NIC's slot offers too little power")
def _(node, gpu, nic):
    said = "mlx5_pcie_event:299:(pid 9): Detected insufficient power on the PCIe slot (27W)."
    node.log(f"mlx5_core {nic.address}: {said}", ago=45_000)
    return nic, "power"


@form(43, "one NIC is 25% slow, in loopback too")
def _(node, gpu, nic):
    scale_nic(nic, 0.75)
    return nic, "write_bw"


@form(44, "no peermem, under a driver without DMA-BUF", "network")
def _(node, gpu, nic):
    node.remove("/sys/module/nvidia_peermem/")
    node.files["/proc/driver/nvidia/version"] = (
        f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {node.driver}"
    )
    node.groups["nccl"]["gpudirect"] = 0
    return "GPUDirect", ""


@form(44, "NCCL finds no verbs library on one node, and uses sockets", "network")
def _(node, gpu, nic):
    node.groups["nccl"]["fault"] = "no-verbs"
    return "(?i)socket", ""


@form(45, "8 MiB, where its peers have no limit")
def _(node, gpu, nic):
    node.files["/proc/self/limits"] = node.files["/proc/self/limits"].replace("unlimited", "8388608  ")
    node.groups["nccl"]["fault"] = "memlock"
    node.groups["nic"] = {"fault": "memlock"}
    return "locked memory", ""


@form(46, "one NIC's cable carries 60%; its loopback is sound", "network")
def _(node, gpu, nic):
    nic.speeds["wire"] *= 0.6
    return nic, "write_bw"


@form(46, "the route between two neighbours carries half", "link")
def _(fleet):
    first = fleet.noise.randrange(0, len(fleet.nodes), 2)
    ends = fleet.nodes[first : first + 2]
    fleet.fabric[f"link {ends[0].name} {ends[1].name}"] = {"factor": 0.5}
    return ends, "busbw|write_bw"


@form(47, "one rack's switches carry half", "rack")
def _(fleet):
    rack = fleet.noise.choice(fleet.nodes).rack
    fleet.fabric[f"rack {rack}"] = {"factor": 0.5}
    return [node for node in fleet.nodes if node.rack == rack], "busbw|write_bw"


@form(47, "the spine carries half", "fabric")
def _(fleet):
    fleet.fabric["spine"] = {"factor": 0.5}
    return fleet.nodes, "busbw|write_bw"


@form(48, "one NIC adds 3 us to its 1.7")
def _(node, gpu, nic):
    nic.speeds["latency"] += 3
    return nic, "latency"


@form(49, "one node flips a bit of what it receives from others", "network")
def _(node, gpu, nic):
    node.groups["nccl"]["fault"] = "corrupt"
    return "", "(?i)wrong"


@form(49, "one node hangs in collectives with others", "network", waits=True)
def _(node, gpu, nic):
    node.groups["nccl"]["fault"] = "hang"
    return "", "not done after|timed out"


@form(50, "a storage port has lost its carrier")
def _(node, gpu, nic):
    port = {
        "operstate": "down",
        "carrier": "0",
        "carrier_down_count": "2",
        "speed": "-1",
        "duplex": "unknown",
    }
    node.files |= {f"/sys/class/net/ens1f1/{name}": text for name, text in port.items()}
    node.files["/sys/class/infiniband/mlx5_9/ports/1/state"] = "1: DOWN"
    node.files["/sys/class/infiniband/mlx5_9/ports/1/phys_state"] = "3: Disabled"
    return "ens1f1", "carrier"


@form(50, "a port runs at 1 of 10 Gb/s")
def _(node, gpu, nic):
    node.files["/sys/class/net/eno1/speed"] = "1000"
    return "eno1", "1 Gb/s"


@form(50, "a port's MTU is 1500 of 9000")
def _(node, gpu, nic):
    node.files["/sys/class/net/ens1f0/mtu"] = "1500"
    return "ens1f0", "MTU"


# Host


@form(51, "one DIMM of 32 is missing")
def _(node, gpu, nic):
    for path in ("/proc/meminfo", "/sys/devices/system/node/node1/meminfo"):
        node.files[path] = re.sub(r"\d{9,}", lambda kib: str(int(kib[0]) - 66_043_750), node.files[path])
    node.remove("/sys/devices/system/edac/mc/mc1/dimm6/")
    return "memory", "GiB"


@form(51, "the second socket is missing")
def _(node, gpu, nic):
    node.remove("/sys/devices/system/node/node1/", "/sys/devices/system/edac/mc/mc1/")
    for path in ("cpu/online", "cpu/present", "node/node0/cpulist"):
        node.files[f"/sys/devices/system/{path}"] = "0-111"
    node.files["/proc/meminfo"] = "MemTotal:       1056700000 kB\nMemAvailable:   1040000000 kB"
    return "CPUs", "112"


def dimm_errors(node, kind: str, count: int) -> str:
    controller = "/sys/devices/system/edac/mc/mc1"
    node.add(f"{controller}/{kind}_count", count)
    node.add(f"{controller}/dimm5/dimm_{kind}_count", count)
    label = node.files[f"{controller}/dimm5/dimm_label"]
    node.log(
        f"EDAC MC1: 1 {kind.upper()} memory read error on {label} (channel:2 slot:1 page:0x2f1c3a)", ago=600
    )
    return label


@form(52, "an uncorrected error in one DIMM")
def _(node, gpu, nic):
    return dimm_errors(node, "ue", 1), "uncorrected"


@form(52, "3,000 corrected errors a day in one DIMM, and more under the load")
def _(node, gpu, nic):
    node.under_load.append(lambda: dimm_errors(node, "ce", 40))
    return dimm_errors(node, "ce", int(node.uptime / 86400 * 3000)), "corrected"


@form(53, "the CPUs are 35% slow")
def _(node, gpu, nic):
    node.groups["cpu"]["speed"] *= 0.65
    return "host|cpu|CPU", "fp64"


@form(54, "a product on the CPU has a wrong entry")
def _(node, gpu, nic):
    node.groups["cpu"]["fault"] = "entry"
    return "host|cpu|CPU", "(?i)wrong|differ"


@form(55, "/scratch has no room left")
def _(node, gpu, nic):
    node.full.append("/scratch")
    return "/scratch", "free|full"


@form(56, "an NVMe disk has a critical warning")
def _(node, gpu, nic):
    command = f"smartctl -H -A -i /dev/nvme{gpu.index}"
    node.say(command, "PASSED", "FAILED!\n- available spare has fallen below threshold")
    node.say(command, "0x00", "0x01")
    node.say(command, "100%", "4%", code=8)
    return f"nvme{gpu.index}", "failing"


@form(56, "one disk of eight is missing")
def _(node, gpu, nic):
    address = node.files["/sys/class/nvme/nvme6/address"]
    node.remove("/sys/block/nvme6n1/", "/sys/class/nvme/nvme6/", f"{PCI}/{address}/")
    return "disks", "7"


@form(56, "errors have made /scratch read-only")
def _(node, gpu, nic):
    node.files["/proc/self/mountinfo"] = node.files["/proc/self/mountinfo"].replace(
        "nvme1n1 rw", "nvme1n1 ro"
    )
    node.log("EXT4-fs (nvme1n1): Remounting filesystem read-only", ago=4000, level=2)
    return "/scratch|nvme1n1", "read-only"


@form(58, "an NFS mount of /etc/fstab is missing")
def _(node, gpu, nic):
    node.files["/proc/self/mountinfo"] = node.files["/proc/self/mountinfo"].rpartition("\n")[0]
    return "/home/shared", "mount"


@form(58, "it never answers")
def _(node, gpu, nic):
    node.hung.append("/home/shared")
    return "/home/shared", "answer|hung|hang"


@form(59, "a soft lock-up")
def _(node, gpu, nic):
    node.log("watchdog: BUG: soft lockup - CPU#71 stuck for 26s! [kworker/71:1:90113]", ago=20_000, level=0)
    return "CPU", "lock"


@form(59, "the machine runs out of memory under the load")
def _(node, gpu, nic):
    said = "Out of memory: Killed process 3307 (nv-hostengine) total-vm:2104411200kB, anon-rss:2081120400kB"
    node.under_load.append(lambda: node.log(said, level=3))
    return "memory", "killed"


@form(59, "a process stays in uninterruptible sleep")
def _(node, gpu, nic):
    status = "Name:\tpython\nState:\tD (disk sleep)\nVmSize:\t 9184412 kB\nvoluntary_ctxt_switches:\t5121"
    node.files["/proc/71203/status"] = status
    return "71203", ""


@form(60, "a power supply has lost its input")
def _(node, gpu, nic):
    node.say("ipmitool sdr elist", "(PS4.*detected)", r"\1, Power Supply AC lost")
    return "PS4", ""


@form(60, "a fan has stopped")
def _(node, gpu, nic):
    node.say("ipmitool sdr elist", r"(Fan3.*33h \| )ok (.*\| )\d+ RPM", r"\1lcr\g<2>0 RPM")
    return "Fan3", ""
