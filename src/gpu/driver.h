/* What can be read from a GPU, whether from its driver or from a saved nvidia-smi report. */
#pragma once

#include "base/data/json.h"
#include "gpu/vendor.h"

/* Each is a double, NaN where the GPU has no such value. A flag is 0 or 1. */
typedef enum {
    GPU_UTILISATION, /* a fraction */
    GPU_MEMORY_UTILISATION,
    GPU_MEMORY_TOTAL, /* bytes */
    GPU_MEMORY_USED,
    GPU_TEMPERATURE,          /* degrees Celsius */
    GPU_TEMPERATURE_LIMIT,    /* the most at which it is meant to work */
    GPU_TEMPERATURE_SLOWDOWN, /* where the hardware slows it down */
    GPU_TEMPERATURE_MARGIN,   /* the degrees left to its limit, which newer GPUs give in place of it */
    GPU_MEMORY_TEMPERATURE,
    GPU_MEMORY_TEMPERATURE_LIMIT,
    GPU_FAN, /* a fraction */
    GPU_PERFORMANCE_STATE,
    GPU_CLOCK, /* MHz; this one is the graphics clock */
    GPU_CLOCK_MAX,
    GPU_MEMORY_CLOCK,
    GPU_MEMORY_CLOCK_MAX,
    GPU_APPLICATION_CLOCK,
    GPU_APPLICATION_CLOCK_DEFAULT,
    GPU_APPLICATION_MEMORY_CLOCK,
    GPU_APPLICATION_MEMORY_CLOCK_DEFAULT,
    GPU_POWER,       /* watts */
    GPU_POWER_LIMIT, /* as it was set, and so the value to restore */
    GPU_POWER_LIMIT_ENFORCED,
    GPU_POWER_LIMIT_DEFAULT,
    GPU_POWER_LIMIT_MIN,
    GPU_POWER_LIMIT_MAX,
    GPU_ENERGY,                /* joules since the driver was loaded */
    GPU_CLOCK_REASONS,         /* a mask of ClockReason */
    GPU_THERMAL_SLOWDOWN_TIME, /* seconds since the driver was loaded */
    GPU_POWER_BRAKE_TIME,
    GPU_PERSISTENCE,
    GPU_COMPUTE_MODE, /* a ComputeMode */
    GPU_MIG,
    GPU_ECC,
    GPU_ECC_CORRECTED, /* since the driver was loaded */
    GPU_ECC_UNCORRECTED,
    GPU_ECC_DEFERRED, /* uncorrectable, in data that nothing has used yet */
    GPU_ECC_UNCORRECTED_LIFETIME,
    GPU_SRAM_THRESHOLD_EXCEEDED,
    GPU_CHANNEL_REPAIR_PENDING,
    GPU_TPC_REPAIR_PENDING,
    GPU_MEMORY_UNREPAIRABLE,
    GPU_REMAP_PENDING,
    GPU_REMAP_FAILED,
    GPU_REMAPPED_CORRECTED, /* rows, by the kind of error that they had */
    GPU_REMAPPED_UNCORRECTED,
    GPU_BANKS_WITHOUT_SPARES,
    GPU_RETIREMENT_PENDING,
    GPU_RETIREMENT_FAILED,
    GPU_RETIRED_PAGES, /* NVIDIA's, of which a GPU can retire 64 */
    GPU_BAD_PAGES,     /* AMD's, whose limit depends on the model */
    GPU_INFOROM_CORRUPT,
    GPU_RECOVERY,   /* a RecoveryAction */
    GPU_PCIE_WIDTH, /* lanes */
    GPU_PCIE_WIDTH_MAX,
    GPU_PCIE_REPLAYS,
    GPU_NVLINKS, /* how many it has */
    GPU_NVLINKS_UP,
    GPU_NVLINKS_DOWN, /* a mask of their numbers */
    GPU_NVLINK_SPEED, /* GB/s, of the slowest that is up */
    GPU_NVLINK_SPEED_BEST,
    GPU_NVLINK_CRC_ERRORS, /* this and the next three are sums over its links */
    GPU_NVLINK_BAD_PACKETS,
    GPU_NVLINK_RECOVERIES,
    GPU_NVLINK_FAILURES,
    GPU_FABRIC,        /* a FabricState */
    GPU_FABRIC_HEALTH, /* a FabricHealth */
    GPU_FABRIC_DEGRADED,
    GPU_FABRIC_ROUTE_RECOVERY,
    GPU_FABRIC_ROUTE_UNHEALTHY,
    GPU_FABRIC_TIMEOUT_RECOVERY,
    GPU_FABRIC_MISCONFIGURED,
    GPU_VALUE_COUNT
} GpuValue;

/* Speeds within this fraction of each other count as equal, since the same link is reported as 26.562 GB/s
 * with its coding overhead and as 25 without. */
#define NVLINK_SPEED_SLACK 0.1
#define SEE_LINKS "see 'nvidia-smi nvlink -s'; reset the GPU, and reseat it if links stay down or slow"

/* Its key in JSON. Snapshots hold these, so a name never changes. */
const char *gpu_value_name(GpuValue value);

/* Why the clock is below its maximum. */
typedef enum {
    REASON_IDLE = 0x1,
    REASON_APPLICATION_CLOCKS = 0x2,
    REASON_POWER_CAP = 0x4,
    REASON_HARDWARE_SLOWDOWN = 0x8,
    REASON_SYNC_BOOST = 0x10,
    REASON_SOFTWARE_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
    REASON_POWER_BRAKE = 0x80,
} ClockReason;

typedef enum { COMPUTE_SHARED = 0, COMPUTE_PROHIBITED = 2, COMPUTE_EXCLUSIVE = 3 } ComputeMode;

/* Registration with an NVSwitch fabric. The first three have NVML's numbers. */
typedef enum { FABRIC_NOT_STARTED = 1, FABRIC_IN_PROGRESS, FABRIC_READY, FABRIC_FAILED } FabricState;

/* These two have NVML's numbers. */
typedef enum { FABRIC_HEALTHY = 1, FABRIC_UNHEALTHY, FABRIC_LIMITED } FabricHealth;
typedef enum {
    RECOVERY_NONE,
    RECOVERY_RESET,
    RECOVERY_REBOOT,
    RECOVERY_DRAIN_PEERS,
    RECOVERY_DRAIN_AND_RESET,
    RECOVERY_OTHER /* this and any higher number are newer than seatrial */
} RecoveryAction;

/* The usual faults of a Gpu. */
#define GPU_IS_LOST "has fallen off the bus"
#define GPU_NEEDS_RESET "needs a reset"
#define GPU_LACKS_POWER "has a power cable that is not attached"

typedef struct {
    long pid;      /* as the host sees it, even from a container */
    double memory; /* bytes, or NaN */
    char name[64]; /* may be empty */
} GpuProcess;

typedef struct {
    int index;
    const char *name, *bus_id, *uuid, *serial, *vbios; /* may be NULL */
    const char *fault;                                 /* "needs a reset"; NULL if it can be used */
    double values[GPU_VALUE_COUNT];
    bool erred[GPU_VALUE_COUNT]; /* the driver gave an error for the value, and not just "unsupported" */
    const char *erred_field;     /* the first other field of a report that holds an error, or NULL */
    const char *ecc_blocks;      /* the parts of the chip that had the uncorrected errors, or NULL */
    GArray *processes;           /* of GpuProcess; NULL if unknown */
} Gpu;

/* All that one vendor's driver says. */
typedef struct {
    const GpuVendor *vendor;
    bool absent;         /* its library is not installed */
    const Error *broken; /* why it gave no answer, or NULL */
    const char *version, *cuda;
    int attached;    /* can exceed the GPUs that a saved report describes */
    GPtrArray *gpus; /* of Gpu */
    double seconds;  /* the node's uptime at the reading, or NaN */
    Pool *pool;      /* owns it */
} GpuDriver;

GpuDriver *gpu_driver_new(Pool *pool, const GpuVendor *vendor);
Gpu *gpu_driver_add(GpuDriver *driver); /* adds a GPU with every value unknown */
/* Returns GPU's list of processes, first making it an empty list if it was unknown. */
GArray *gpu_driver_processes(GpuDriver *driver, Gpu *gpu);
void gpu_driver_break(GpuDriver *driver, Error *error); /* takes ERROR */

bool gpu_name_has(const Gpu *gpu, const char *const *words); /* any of them */

/* Whether GPU is a module, such as SXM, which is always wired to the others on its board. A PCIe card may
 * have no NVLink bridge. */
bool gpu_is_module(const Gpu *gpu);

/* Gives GPU the fault that its GPU_RECOVERY stands for, unless it has one. */
void gpu_set_fault_from_recovery(Gpu *gpu);

/* Adds what another reading of the same GPU shows. Where the two disagree about a fault, the worse counts. */
void gpu_keep_worse(Gpu *gpu, const Gpu *other);

/* Convert to and from the JSON that a vendor's health_command prints. What is read points into OBJECT. */
json_t *gpu_driver_to_json(const GpuDriver *driver);
void gpu_driver_read(GpuDriver *driver, const json_t *object);
