"""An H100 as its driver shows it: in the text of `nvidia-smi -q`, and to the stand-in for NVML."""

import copy
import functools
import random
import re
from pathlib import Path
from xml.etree import ElementTree

MODEL = "NVIDIA H100 80GB HBM3"
REASON = "clocks_event_reasons/clocks_event_reason_"
WIDTH = "pci/pci_gpu_link_info/link_widths/"
GENERATION = "pci/pci_gpu_link_info/pcie_gen/"
POWER = "gpu_power_readings/"

# Each reading's place in the text, its place in the XML, and what a healthy, idle GPU shows there.
# fmt: off
READINGS = {
    "model": ("Product Name", "product_name", MODEL),
    "persistence": ("Persistence Mode", "persistence_mode", "Enabled"),
    "mig": ("MIG Mode/Current", "mig_mode/current_mig", "Disabled"),
    "mig_pending": ("MIG Mode/Pending", "mig_mode/pending_mig", "Disabled"),
    "serial": ("Serial Number", "serial", ""),
    "uuid": ("GPU UUID", "uuid", ""),
    "minor": ("Minor Number", "minor_number", ""),
    "vbios": ("VBIOS Version", "vbios_version", "96.00.99.00.01"),
    "inforom": ("Inforom Version/Image Version", "inforom_version/img_version", "G520.0200.00.05"),
    "reset": ("GPU Reset Status/Reset Required", "gpu_reset_status/reset_required", "No"),
    "address": ("PCI/Bus Id", "pci/pci_bus_id", ""),
    "generation_max": ("PCI/GPU Link Info/PCIe Generation/Max", GENERATION + "max_link_gen", "5"),
    "generation": ("PCI/GPU Link Info/PCIe Generation/Current", GENERATION + "current_link_gen", "5"),
    "width_max": ("PCI/GPU Link Info/Link Width/Max", WIDTH + "max_link_width", "16x"),
    "width": ("PCI/GPU Link Info/Link Width/Current", WIDTH + "current_link_width", "16x"),
    "replays": ("PCI/Replays Since Reset", "pci/replay_counter", "0"),
    "state": ("Performance State", "performance_state", "P0"),
    "idle": ("Clocks Event Reasons/Idle", REASON + "gpu_idle", "Active"),
    "clocks_set": ("Clocks Event Reasons/Applications Clocks Setting", REASON + "applications_clocks_setting", "Not Active"),
    "power_cap": ("Clocks Event Reasons/SW Power Cap", REASON + "sw_power_cap", "Not Active"),
    "slowdown": ("Clocks Event Reasons/HW Slowdown", REASON + "hw_slowdown", "Not Active"),
    "hardware_thermal": ("Clocks Event Reasons/HW Slowdown/HW Thermal Slowdown", REASON + "hw_thermal_slowdown", "Not Active"),
    "power_brake": ("Clocks Event Reasons/HW Slowdown/HW Power Brake Slowdown", REASON + "hw_power_brake_slowdown", "Not Active"),
    "sync_boost": ("Clocks Event Reasons/Sync Boost", REASON + "sync_boost", "Not Active"),
    "software_thermal": ("Clocks Event Reasons/SW Thermal Slowdown", REASON + "sw_thermal_slowdown", "Not Active"),
    "memory": ("FB Memory Usage/Total", "fb_memory_usage/total", "81559 MiB"),
    "used": ("FB Memory Usage/Used", "fb_memory_usage/used", "0 MiB"),
    "free": ("FB Memory Usage/Free", "fb_memory_usage/free", "81007 MiB"),
    "mode": ("Compute Mode", "compute_mode", "Default"),
    "utilisation": ("Utilization/Gpu", "utilization/gpu_util", "0 %"),
    "memory_utilisation": ("Utilization/Memory", "utilization/memory_util", "0 %"),
    "ecc": ("ECC Mode/Current", "ecc_mode/current_ecc", "Enabled"),
    "ecc_pending": ("ECC Mode/Pending", "ecc_mode/pending_ecc", "Enabled"),
    "corrected": ("ECC Errors/Volatile/DRAM Correctable", "ecc_errors/volatile/dram_correctable", "0"),
    "uncorrected": ("ECC Errors/Volatile/DRAM Uncorrectable", "ecc_errors/volatile/dram_uncorrectable", "0"),
    "corrected_ever": ("ECC Errors/Aggregate/DRAM Correctable", "ecc_errors/aggregate/dram_correctable", "0"),
    "uncorrected_ever": ("ECC Errors/Aggregate/DRAM Uncorrectable", "ecc_errors/aggregate/dram_uncorrectable", "0"),
    "sram_ever": ("ECC Errors/Aggregate/SRAM Uncorrectable Parity", "ecc_errors/aggregate/sram_uncorrectable_parity", "0"),
    "sram_threshold": ("ECC Errors/Aggregate/SRAM Threshold Exceeded", "ecc_errors/aggregate/sram_threshold_exceeded", "No"),
    "rows_corrected": ("Remapped Rows/Correctable Error", "remapped_rows/remapped_row_corr", "0"),
    "rows_uncorrected": ("Remapped Rows/Uncorrectable Error", "remapped_rows/remapped_row_unc", "0"),
    "remap_pending": ("Remapped Rows/Pending", "remapped_rows/remapped_row_pending", "No"),
    "remap_failed": ("Remapped Rows/Remapping Failure Occurred", "remapped_rows/remapped_row_failure", "No"),
    "celsius": ("Temperature/GPU Current Temp", "temperature/gpu_temp", ""),
    "margin": ("Temperature/GPU T.Limit Temp", "temperature/gpu_temp_tlimit", ""),
    "memory_celsius": ("Temperature/Memory Current Temp", "temperature/memory_temp", ""),
    "watts": ("GPU Power Readings/Power Draw", POWER + "power_draw", "71.97 W"),
    "power_limit": ("GPU Power Readings/Current Power Limit", POWER + "current_power_limit", "700.00 W"),
    "power_requested": ("GPU Power Readings/Requested Power Limit", POWER + "requested_power_limit", "700.00 W"),
    "power_default": ("GPU Power Readings/Default Power Limit", POWER + "default_power_limit", "700.00 W"),
    "clock": ("Clocks/Graphics", "clocks/graphics_clock", "345 MHz"),
    "memory_clock": ("Clocks/Memory", "clocks/mem_clock", "2619 MHz"),
    "application_clock": ("Applications Clocks/Graphics", "applications_clocks/graphics_clock", "1980 MHz"),
    "default_clock": ("Default Applications Clocks/Graphics", "default_applications_clocks/graphics_clock", "1980 MHz"),
    "max_clock": ("Max Clocks/Graphics", "max_clocks/graphics_clock", "1980 MHz"),
    "fabric": ("Fabric/State", "fabric/state", "Completed"),
    "fabric_status": ("Fabric/Status", "fabric/status", "Success"),
    "processes": ("Processes", None, "None"),
}
PROCESS = {
    "pid": ("Processes/Process ID", "processes/process_info/pid"),
    "process_type": ("Processes/Process ID/Type", "processes/process_info/type"),
    "process_name": ("Processes/Process ID/Name", "processes/process_info/process_name"),
    "process_memory": ("Processes/Process ID/Used GPU Memory", "processes/process_info/used_memory"),
}
# fmt: on
PLACES = READINGS | PROCESS
LIMIT_CELSIUS = 87
NVLINKS = 18


@functools.cache
def _recorded(data: Path | None):
    """The text and the XML of the first GPU of two real servers, or nothing for each."""
    if not data:
        return {}, ElementTree.Element("gpu")
    folder = data / "clusters/nvidia-smi"
    block = (folder / "8xh100-one-throttled-r535.q.txt").read_text().split("\nGPU 0000")[1]
    fields, path = {}, []
    for line in filter(str.strip, block.split("\n")[1:]):
        name, _, value = line.partition(" : ")
        path[(len(name) - len(name.lstrip())) // 4 - 1 :] = [name.strip()]
        fields[tuple(path)] = value
    return fields, ElementTree.parse(folder / "8xh100-r570.xml").find("gpu")


def heat(celsius: int, memory: int | None = None) -> dict[str, str]:
    memory = memory or celsius + 7
    return {
        "celsius": f"{celsius} C",
        "margin": f"{LIMIT_CELSIUS - celsius} C",
        "memory_celsius": f"{memory} C",
    }


class Gpu:
    def __init__(self, index: int, address: str, noise: random.Random, data: Path | None):
        self.index, self.address, self._data = index, address, data
        digits = f"{noise.getrandbits(128):032x}"
        self.uuid = "GPU-" + "-".join(re.match("(.{8})(.{4})(.{4})(.{4})(.*)", digits).groups())
        self.serial = f"165{noise.randrange(10**10):010}"
        self.readings = {name: row[2] for name, row in READINGS.items()}
        self.show(serial=self.serial, uuid=self.uuid, minor=index, address="0000" + address.upper())
        self.under = {"busy": {}, "tensor": {}}  # readings that hold only under that load
        self.failing_calls = {}  # NVML's functions, and the status of each
        self.links_down = set()
        self.link_errors = {}  # by link and label
        self.speeds = {}  # its group in the node's description, for the stand-in for CUDA

    def show(self, **readings):
        self.readings.update({name: str(value) for name, value in readings.items()})

    @property
    def xid(self) -> str:
        return f"NVRM: Xid (PCI:{self.address[:-2]}):"

    @property
    def pattern(self) -> str:
        """Matches any name of this GPU."""
        return rf"(?i){self.address[:-2]}|{self.uuid}|{self.serial}|\bGPU {self.index}\b"

    def text(self) -> str:
        fields = dict(_recorded(self._data)[0])
        for name, value in self.readings.items():
            path = tuple(PLACES[name][0].split("/"))
            for length in range(1, len(path)):
                fields.setdefault(path[:length], "")
            fields[path] = value
        order = {path: place for place, path in enumerate(fields)}
        lines = [f"GPU 0000{self.address.upper()}"]
        for path in sorted(fields, key=lambda path: [order[path[: end + 1]] for end in range(len(path))]):
            name = "    " * len(path) + path[-1]
            lines.append(f"{name:<41} : {fields[path]}" if fields[path] else name)
        return "\n".join(lines) + "\n"

    def xml(self) -> str:
        root = copy.deepcopy(_recorded(self._data)[1])
        root.set("id", self.readings["address"])
        values = {PLACES[name][1]: value for name, value in self.readings.items() if PLACES[name][1]}
        values["nvlinks"] = "".join("01"[link not in self.links_down] for link in range(NVLINKS))
        for path, value in values.items():
            element = root
            for name in path.split("/"):
                below = element.find(name)
                element = ElementTree.SubElement(element, name) if below is None else below
            element.text = value
        return ElementTree.tostring(root, encoding="unicode")

    def changes(self) -> list[str]:
        """The lines of NVML_STATE, each without the GPU's number."""
        lines = [f"{call}={status}" for call, status in self.failing_calls.items()]
        lines += [f"link{link}/{label}={count}" for (link, label), count in self.link_errors.items()]
        for load, readings in self.under.items():
            lines += [f"{load}/{PLACES[name][1]}={value}" for name, value in readings.items()]
        return lines

    def link_states(self) -> str:
        if len(self.links_down) == NVLINKS:
            return "NVML: Unable to retrieve NVLink information as all links are inactive\n"
        states = ("<inactive>" if link in self.links_down else "26.562 GB/s" for link in range(NVLINKS))
        return "".join(f"\t Link {link}: {state}\n" for link, state in enumerate(states))

    def link_counters(self) -> str:
        return "".join(
            f"\t Link {link}: {label}: {self.link_errors.get((link, label), 0)}\n"
            for link in range(NVLINKS)
            for label in ("Replay Errors", "Recovery Errors", "CRC Errors")
        )
