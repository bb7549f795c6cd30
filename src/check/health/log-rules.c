#include "check/health/log-rules.h"

#include "check/health/ports.h"
#include "check/health/xid.h"

#define PART(pattern) "(?<part>" pattern ")"
#define ADDRESS PART(PCI_ADDRESS_PATTERN)
#define CODE "(?<code>\\d{1,5})\\b"
#define WITHIN_LINES(count) "(?:.*\\n){0," #count "}?.*"
#define PCIE_SECTION WITHIN_LINES(4) "PCIe error(?:" WITHIN_LINES(10) "device_id: " ADDRESS ")?"
/* Loop devices, optical drives and similar devices report errors in ordinary use. */
#define DISK PART("(?:sd|vd|xvd|nvme|mmcblk|md)\\w+")
/* These report errors when a container's volume is detached. A local disk beneath one reports its own. */
#define MAPPED PART("(?:dm-|rbd)\\d+")
#define NUMBERED_OOPS " \\[#\\d+\\]"
#define AER_SOURCE ".* received(?:(?::| from) " ADDRESS ")?"
#define INTERFACE "(?<![\\w.-])" PART("[\\w.-]+")
#define VOLUME "(?!loop|nbd|zram|ram)" PART("[\\w-]+")

#define FAILS(layer, what, fix)                                                                              \
    {                                                                                                        \
        LAYER_##layer, HEALTH_FAIL, what, fix                                                                \
    }
#define WARNS(layer, what, fix)                                                                              \
    {                                                                                                        \
        LAYER_##layer, HEALTH_WARN, what, fix                                                                \
    }

#define STANDS_OUT(when, layer, what, fix)                                                                   \
    {                                                                                                        \
        LAYER_##layer, HEALTH_WARN, what, fix, LOG_##when                                                    \
    }

#define POWER_CYCLE "drain the node and power-cycle it; if it recurs, reseat or replace the card"
#define RESEAT "reseat that device, its riser and its cables; replace it if that does not help"
#define WATCH "nothing yet; have that part looked at if it keeps recurring"
#define FIND_PART "find the DIMM or CPU in the BMC's event log, or with ras-mc-ctl, and replace it"
#define CHECK_DISK                                                                                           \
    "read the disk's state with 'smartctl -a', check its cable, and replace it if it is failing"
#define REPAIR "check the disk beneath it, then unmount the file system and repair it"
#define READ_TRACE "read the trace after that line for the driver at fault, and reboot"
#define COOL "check the fans, the airflow and the inlet temperature"

#define OFF_THE_BUS FAILS(HARDWARE, "it fell off the bus", POWER_CYCLE)
#define NO_START(layer) FAILS(layer, "the driver could not start it", POWER_CYCLE)
#define CORRUPT_PAGE FAILS(MEMORY, "a page of memory was corrupt", FIND_PART)
#define DAMAGED FAILS(DISK, "it is damaged", REPAIR)
#define MAPPED_ERRORS WARNS(DISK, "I/O errors", "unless it was being detached, check the storage beneath it")
#define OOPS FAILS(KERNEL, "the kernel crashed in a task", READ_TRACE)

/* A port that was never cabled says so once, as its driver starts. */
static const LogMeaning *unplugged_meaning(G_GNUC_UNUSED int code, const LogLine *line)
{
    enum { START_SECONDS = 600 };
    static const LogMeaning meaning =
        WARNS(RDMA, "a cable was unplugged", "unless that is meant, " CHECK_CABLE);
    return line->clock == LOG_CLOCK_UPTIME && line->time < START_SECONDS ? NULL : &meaning;
}

const LogRule log_rules[] = {
    { "Linux version ", "^Linux version \\d", .clue = LOG_CLUE_BOOT },
    { "-- Boot ", "^-- Boot \\w+ --", .clue = LOG_CLUE_BOOT },
    { "-- Reboot --", "^-- ", .clue = LOG_CLUE_BOOT },
    { "scsi host", "^scsi host" CODE ": (?:usb-storage|uas)", .clue = LOG_CLUE_USB_ADAPTER },
    { "scsi host", "^scsi host" CODE ": ", .clue = LOG_CLUE_OTHER_ADAPTER },
    { "Attached SCSI ", "^sd " CODE "\\S+ \\[" DISK "\\]", .clue = LOG_CLUE_DISK },
    { "logical blocks: (", "^sd " CODE "\\S+ \\[" DISK "\\]", .clue = LOG_CLUE_DISK },

    /* NVIDIA */
    { "NVRM: Xid", "Xid \\((?:PCI:)?" ADDRESS "[^)]*\\): " CODE, "GPU", .code_name = "Xid", xid_meaning },
    { "NVRM: Xid", "Xid \\((?:PCI:|\\d)", "GPU", .decode = xid_meaning },
    { "SXid (PCI:", "SXid \\(PCI:" ADDRESS "\\): " CODE "(?!, (?:Severity|Data))", "NVSwitch",
      .code_name = "SXid", sxid_meaning },
    { "detected NVSwitch", "fatal error " CODE, "NVSwitch", .code_name = "SXid", sxid_meaning,
      .program = "fabricmanage" },
    { "aborting fabric manager", NULL, NULL,
      FAILS(FABRIC, "the fabric manager gave up",
            "see that every GPU and NVSwitch is on the bus, and restart nvidia-fabricmanager"),
      .program = "fabricmanage" },
    { "The NVIDIA GPU", "NVRM: The NVIDIA GPU " ADDRESS WITHIN_LINES(2) "fallen off the bus", "GPU",
      OFF_THE_BUS, .more_lines = 2 },
    { "fallen off the bus", "NVRM: ", "GPU", OFF_THE_BUS },
    { "RmInitAdapter failed", "NVRM: ", "GPU", NO_START(HARDWARE) },
    { "necessary power cables", "NVRM: ", "GPU",
      FAILS(HARDWARE, "it lacks power", "connect its power cables") },
    { "region assigned to your NVIDIA", "NVRM: .*is invalid", NULL,
      FAILS(HARDWARE, "a GPU was given no address space",
            "enable decoding above 4 GB in the firmware, or boot with pci=realloc") },
    { "API mismatch", "NVRM: ", NULL,
      WARNS(DRIVER, "a program's NVIDIA library was of another version than the driver",
            "reboot after an upgrade of the driver, and keep its libraries out of images") },
    { "detected invalid context", "nv_get_p2p_free_callback", NULL,
      WARNS(RDMA, "nvidia-peermem met an invalid context",
            "upgrade NVIDIA's driver if jobs that use GPUDirect RDMA fail") },

    /* AMD */
    { "hardware error", "amdgpu.*(?<! 0 )(?<! 0 new )uncorrectable hardware error", "GPU",
      FAILS(HARDWARE, "an uncorrectable error", POWER_CYCLE) },
    { "hardware error", "amdgpu.*\\b[1-9]\\d* (?:new )?(?:correctable|deferred) hardware errors", "GPU",
      WARNS(ECC, "corrected or deferred errors", WATCH) },
    { "poison is consumed", "amdgpu", "GPU", FAILS(HARDWARE, "it used corrupt data", POWER_CYCLE) },
    { "poison consumption", "amdgpu.*(?:is issued|[1-9]\\d* (?:new )?poison)", "GPU",
      FAILS(HARDWARE, "it used corrupt data", POWER_CYCLE) },
    { "Saved bad pages", "reaches threshold", "GPU",
      FAILS(HARDWARE, "it has too many bad pages", "replace the GPU") },
    { "RAS records:", "\\d exceed (?:error )?threshold", "GPU",
      FAILS(HARDWARE, "it has too many bad pages", "replace the GPU") },
    { "RAS records:", "exceeds 90% of threshold", "GPU",
      WARNS(ECC, "it is near its limit of bad pages", "plan to replace the GPU") },
    { "ASIC reset failed", "with err", "GPU", FAILS(HARDWARE, "a reset failed", POWER_CYCLE) },
    { "GPU Recovery Failed", NULL, "GPU", FAILS(HARDWARE, "a reset failed", POWER_CYCLE) },
    { "PCIe error recovery failed", NULL, "GPU", FAILS(HARDWARE, "a reset failed", POWER_CYCLE) },
    { "Fatal error during GPU init", NULL, "GPU", NO_START(HARDWARE) },
    { "GPU reset", "GPU reset\\(\\d+\\) failed", "GPU", FAILS(HARDWARE, "a reset failed", POWER_CYCLE) },
    { "GPU reset", "amdgpu.*GPU reset begin", "GPU", WARNS(HARDWARE, "it was reset", WATCH) },
    { "device lost from bus", "amdgpu", "GPU", OFF_THE_BUS },
    { "qcm fence wait loop timeout", NULL, "GPU", WARNS(HARDWARE, "a queue hung", WATCH) },
    { "timeout, signaled seq", "ring ", "GPU", WARNS(HARDWARE, "a queue hung", WATCH) },
    { "CTF) detected", "amdgpu", "GPU", FAILS(HARDWARE, "it overheated", COOL) },
    { "GPU is throttled", NULL, "GPU", WARNS(CLOCKS, "it was throttled", COOL) },
    { "page fault (src_id", NULL, "GPU",
      WARNS(PROCESSES, "an application used a bad address, which is no hardware fault",
            "debug that application") },
    { "Accelerator Check Architecture", "events logged", "GPU",
      WARNS(HARDWARE, "it logged a machine check", WATCH) },

    /* PCIe. Where the firmware handles errors, it reports them in several lines. */
    { "PCIe Bus Error", "severity=Uncorrect", "device", FAILS(PCIE, "an uncorrectable error", RESEAT) },
    { "PCIe Bus Error", "severity=Correct", "device", WARNS(PCIE, "corrected errors", WATCH) },
    /* The port's line is the only one if the device no longer answers. */
    { "Fatal) error ", "Uncorrect" AER_SOURCE, "device", FAILS(PCIE, "an uncorrectable error", RESEAT) },
    { "Corrected error received", "Correct" AER_SOURCE, "device", WARNS(PCIE, "corrected errors", WATCH) },
    { "error message received", "Correct" AER_SOURCE, "device", WARNS(PCIE, "corrected errors", WATCH) },
    { "evice recovery failed", "(?:AER|DPC): ", "port",
      FAILS(PCIE, "its device did not recover from an error", RESEAT) },
    { "PCI system error (SERR)", "NMI: ", NULL,
      FAILS(PCIE, "a device signalled a system error",
            "find the device in the BMC's event log, and reseat or replace it") },
    { "containment event", "DPC: ", "port", FAILS(PCIE, "it cut off its device after an error", RESEAT) },
    { "pciehp: Slot(", "\\): (?:Link Down|Card not present)(?!/Up)", "port",
      FAILS(PCIE, "its slot lost its device", "unless it was pulled on purpose, " RESEAT),
      .excuse = "thunderbolt" },
    { "event severity", "severity: (?:recoverable|fatal)" PCIE_SECTION, "device",
      FAILS(PCIE, "the firmware reports an uncorrectable error", RESEAT), .more_lines = 14 },
    { "event severity", "severity: corrected" PCIE_SECTION, "device",
      WARNS(PCIE, "the firmware reports corrected errors", WATCH), .more_lines = 14 },

    /* CPUs and memory */
    { "event severity", "Error\\]: event severity: (?:recoverable|fatal)", NULL,
      FAILS(MEMORY, "the firmware reports an uncorrected hardware error", FIND_PART) },
    { "event severity", "Error\\]: event severity: corrected", NULL,
      WARNS(MEMORY, "the firmware reports corrected hardware errors", WATCH) },
    { "[Hardware Error]: ", "Machine Check Exception|: (?:Uncorrected,|System Fatal error|Machine check: )",
      NULL, FAILS(MEMORY, "an uncorrected machine check", FIND_PART) },
    { "[Hardware Error]: ", "Machine check events logged|Machine Check: |: (?:Corrected|Deferred) error",
      NULL, WARNS(MEMORY, "machine checks were logged", "decode them with ras-mc-ctl or mcelog") },
    { "Memory failure: ",
      "0x\\w+: (?:recovery action|Sending SIGBUS|Killing|forcibly killing|already hardware poisoned)", NULL,
      CORRUPT_PAGE },
    { "hardware memory corruption", "MCE.*Killing", NULL, CORRUPT_PAGE },
    { "Uncorrected hardware memory", "error in user-access", NULL, CORRUPT_PAGE },
    { "Uncorrected memory error", "in page 0x", NULL, CORRUPT_PAGE },
    { "Memory error not recovered", NULL, NULL, CORRUPT_PAGE },
    { "Kernel accessed poison", NULL, NULL, CORRUPT_PAGE },
    { "EDAC MC", "MC\\d+: [1-9]\\d* UE .*?\\bon " PART("[^(]*[^( ]"), "DIMM",
      FAILS(MEMORY, "an uncorrected error", "replace that DIMM") },
    { "EDAC MC", "MC\\d+: [1-9]\\d* CE .*?\\bon " PART("[^(]*[^( ]"), "DIMM",
      WARNS(MEMORY, "corrected errors", WATCH) },
    { "cpu clock throttled", "temperature above threshold", NULL,
      WARNS(CLOCKS, "a CPU was throttled for heat", COOL) },
    { "cpu clock is throttled", "temperature is above", NULL,
      WARNS(CLOCKS, "a CPU was throttled for heat", COOL) },

    /* Network adapters */
    { "health compromised", "mlx5", "NIC", FAILS(RDMA, "its firmware stopped", POWER_CYCLE) },
    { "hardware error", "mlx5.*unrecoverable hardware error", "NIC",
      FAILS(RDMA, "an unrecoverable hardware error", POWER_CYCLE) },
    { "leak of a command resource", "mlx5", "NIC", FAILS(RDMA, "its firmware did not answer", POWER_CYCLE) },
    { "Fatal error ", "mlx5.*Fatal error \\d+ detected", "NIC", FAILS(RDMA, "a fatal error", POWER_CYCLE) },
    { "health recovery f", "mlx5.*recovery (?:failed|flow aborted)", "NIC",
      FAILS(RDMA, "it did not recover from an error", POWER_CYCLE) },
    { "_one failed with error", "mlx5_(?:init|load)_one", "NIC", NO_START(RDMA) },
    { "Firmware over ", "mlx5.*state, aborting", "NIC", NO_START(RDMA) },
    { " synd 0x", "mlx5.* synd 0x\\w+: (?:irisc not responding|HW fatal error)", "NIC",
      FAILS(RDMA, "its firmware stopped", POWER_CYCLE) },
    { " synd 0x", "mlx5.* synd 0x\\w+: (?!unrecoverable)", "NIC",
      STANDS_OUT(ODD_UNDER_LOAD, RDMA, "its firmware reported an error", WATCH) },
    { "insufficient power on the PCIe", "mlx5", "NIC",
      STANDS_OUT(ODD, RDMA, "its slot offers too little power",
                 "if its ports go down, move it to a 75 W slot") },
    { "Port module event", "High Temperature", "NIC",
      STANDS_OUT(ODD, RDMA, "a transceiver is too hot", COOL) },
    { "Port module event", "event\\[error\\]", "NIC",
      STANDS_OUT(ODD_UNDER_LOAD, RDMA, "a cable has a fault", CHECK_CABLE) },
    { "Port module event", "Cable unplugged", "NIC", .decode = unplugged_meaning },
    { "High temperature on sensors", "mlx5", "NIC", STANDS_OUT(ODD, RDMA, "it is too hot", COOL) },
    { "TX timeout detected", "mlx5", "NIC", WARNS(RDMA, "a transmit queue hung", WATCH) },
    { "NETDEV WATCHDOG", INTERFACE "(?: \\(\\w+\\))?: (?:NETDEV WATCHDOG: )?(?:CPU: \\d+: )?transmit queue",
      "interface", WARNS(NETWORK, "a transmit queue hung", WATCH) },
    /* A driver also logs a link as down when its interface is configured or given to a pod. */
    { "ost carrier", "\\b" PART("ib[\\w.]+") ": [Ll]ost carrier", "interface",
      FAILS(RDMA, "its link is flapping", CHECK_CABLE), .burst = true, .program = "systemd-network" },
    { "ost carrier", "(?<![\\w-])" PART("(?:en|eth|bond|rdma)[\\w.]+") ": [Ll]ost carrier", "interface",
      FAILS(NETWORK, "its link is flapping", CHECK_CABLE), .burst = true, .program = "systemd-network" },
    { "Link down", "mlx5_core \\S+ " INTERFACE ": Link down", "interface",
      WARNS(RDMA, "its link keeps going down", CHECK_CABLE), .burst = true },
    { "Link is Down", INTERFACE ":? (?:NIC )?Link is Down", "interface",
      WARNS(NETWORK, "its link keeps going down", CHECK_CABLE), .burst = true },

    /* Disks and file systems. A healthy disk may refuse to discard or to zero blocks. */
    { " error, dev ",
      "(?:I/O|timeout|critical \\w+|device offline) error, dev " DISK
      ", sector (?!.*(?:DISCARD|WRITE_ZEROES|WRITE_SAME))",
      "disk", FAILS(DISK, "I/O errors", CHECK_DISK) },
    { "Buffer I/O error", "on dev(?:ice)? " DISK, "disk", FAILS(DISK, "I/O errors", CHECK_DISK) },
    { " error, dev ", "I/O error, dev " MAPPED ", sector (?!.*(?:DISCARD|WRITE_ZEROES|WRITE_SAME))", "volume",
      MAPPED_ERRORS },
    { "Buffer I/O error", "on dev(?:ice)? " MAPPED, "volume", MAPPED_ERRORS },
    { " I/O error", "XFS \\(" DISK "\\): (?:metadata|log|log recovery \\w+) I/O error", "disk",
      FAILS(DISK, "I/O errors", CHECK_DISK) },
    { " I/O error", "XFS \\(" MAPPED "\\): (?:metadata|log|log recovery \\w+) I/O error", "volume",
      MAPPED_ERRORS },
    { "Aborting journal", "on device " DISK, "the file system on",
      FAILS(DISK, "errors shut it down", REPAIR) },
    { "Aborting journal", "on device " MAPPED, "volume", MAPPED_ERRORS },
    { "reset failed, giving up", PART("ata[\\d.]+") ": reset", "port",
      WARNS(DISK, "its disk did not answer a reset", CHECK_DISK) },
    { "Medium Error", "\\[" DISK "\\].*Sense Key", "disk", FAILS(DISK, "it has bad sectors", CHECK_DISK) },
    { "Device offlined", PART("\\d+:\\d+:\\d+:\\d+") ": Device offlined", "disk",
      FAILS(DISK, "it was taken offline", CHECK_DISK) },
    { "nvme nvme",
      "nvme " PART(
          "nvme\\d+") ": (?:controller is down|Device not ready|Removing after probe|Disabling device"
                      "|.*timeout, disable controller)",
      "disk", FAILS(DISK, "its controller stopped", CHECK_DISK) },
    { "nvme nvme", "nvme " PART("nvme\\d+") ": .*timeout, (?:reset|abort)", "disk",
      WARNS(DISK, "commands timed out", CHECK_DISK) },
    { "Disk failure on", "Disk failure on " DISK, "disk", FAILS(DISK, "its array gave it up", CHECK_DISK) },
    { "-fs error (device", "\\(device " VOLUME, "the file system on", DAMAGED },
    { "Remounting filesystem read-only", "\\(" VOLUME "\\): Remounting", "the file system on",
      FAILS(DISK, "errors made it read-only", REPAIR) },
    { "forced readonly", "BTRFS.*\\(device " VOLUME, "the file system on",
      FAILS(DISK, "errors made it read-only", REPAIR) },
    { "Shutting down filesystem", "XFS \\(" VOLUME "\\): (?!User)", "the file system on",
      FAILS(DISK, "errors shut it down", REPAIR) },
    { "shut down due to log error", "XFS \\(" VOLUME, "the file system on",
      FAILS(DISK, "errors shut it down", REPAIR) },
    { "run xfs_repair", "XFS \\(" VOLUME, "the file system on", DAMAGED },
    { "detected at ", "XFS \\(" VOLUME "\\): Metadata (?:corruption|CRC error)", "the file system on",
      DAMAGED },
    { "BTRFS critical", "\\(device " VOLUME ".*corrupt (?:leaf|node)", "the file system on", DAMAGED },
    { "BTRFS error",
      "\\(device " VOLUME ".*(?:transid verify failed|unable to fixup|errs: wr .*(?:corrupt|gen) [1-9])",
      "the file system on", DAMAGED },
    { "BTRFS error", "bdev /dev/" DISK " errs: ", "disk", FAILS(DISK, "I/O errors", CHECK_DISK) },
    { "BTRFS error", "\\(device " MAPPED ".* errs: wr ", "volume", MAPPED_ERRORS },
    { "BTRFS warning", "\\(device " VOLUME ".*(?:csum|checksum verify) failed", "the file system on",
      WARNS(DISK, "a checksum was wrong", "run 'btrfs scrub', and check the disk beneath it") },
    /* The counts are kept on the disk, and shown at each mount. */
    { "errs: wr ", "BTRFS info \\(device " VOLUME, "the file system on",
      WARNS(DISK, "it had errors before it was mounted",
            "once the disk is healthy, clear them with 'btrfs device stats -z'") },
    { "not responding", "nfs: server " PART("\\S+") " not responding", "NFS server",
      WARNS(DISK, "it did not answer", "check that server and the network to it") },

    /* The kernel itself. A cgroup's own OOM kill is worded otherwise. */
    { "soft lockup", "BUG: soft lockup - CPU", NULL, FAILS(KERNEL, "a CPU locked up", READ_TRACE) },
    { "hard LOCKUP", "detected hard LOCKUP", NULL, FAILS(KERNEL, "a CPU locked up", READ_TRACE) },
    { "detected stall", "rcu\\w* (?:self-)?detected stall", NULL,
      STANDS_OUT(ODD_UNDER_LOAD, KERNEL, "a CPU stalled", READ_TRACE) },
    { "blocked for more than", "task .*:\\d+ blocked", NULL,
      STANDS_OUT(ODD_UNDER_LOAD, KERNEL, "tasks hung",
                 "read the trace after that line for the disk, mount or driver that they waited for") },
    { "Kernel panic", "panic - not syncing", NULL, FAILS(KERNEL, "the kernel panicked", READ_TRACE) },
    { "kernel BUG at", "BUG at \\S+:\\d+!", NULL, OOPS },
    /* Every architecture numbers its oopses so, whatever it calls them. */
    { " [#1] P", ": [[:xdigit:]]+ \\[#1\\] PREEMPT", NULL, OOPS },
    { " [#1] S", ": [[:xdigit:]]+ \\[#1\\] SMP", NULL, OOPS },
    /* Later oopses count too, since the first may have been overwritten, or be older than --since. */
    { ": 0000 [#", NUMBERED_OOPS, NULL, OOPS },
    { "Oops: 0", NUMBERED_OOPS, NULL, OOPS },
    { "protection fault", NUMBERED_OOPS, NULL, OOPS },
    { "Internal error: ", NUMBERED_OOPS, NULL, OOPS },
    { "BUG: kernel NULL", "pointer dereference", NULL, OOPS },
    { "nable to handle ", "to handle (?:page fault|kernel (?:paging|NULL))", NULL, OOPS },
    { "Out of memory: Kill", "process \\d+", NULL,
      STANDS_OUT(ODD_UNDER_LOAD, KERNEL, "the machine ran out of memory and killed a process",
                 "give jobs memory limits, and see that no daemon was killed") },
    { 0 },
};
