/* The part of NVML's binary interface that seatrial uses, declared here so that it builds without the
 * CUDA toolkit. tests/cli/nvml.bats checks it against NVIDIA's header. */
#pragma once

enum {
    STATUS_OK = 0,
    STATUS_BAD_ARGUMENT = 2,
    STATUS_UNSUPPORTED = 3,
    STATUS_NO_PERMISSION = 4,
    STATUS_TOO_SMALL = 7,
    STATUS_NO_POWER = 8,
    STATUS_NO_DRIVER = 9,
    STATUS_TIMEOUT = 10,
    STATUS_INTERRUPTS = 11,
    STATUS_NO_FUNCTION = 13,
    STATUS_CORRUPT_INFOROM = 14,
    STATUS_GPU_LOST = 15,
    STATUS_RESET_REQUIRED = 16,
    STATUS_VERSION_MISMATCH = 18,
    STATUS_UNKNOWN = 999,
};

enum { DOMAIN_GRAPHICS = 0, DOMAIN_MEMORY = 2 };
enum { ECC_CORRECTED = 0, ECC_UNCORRECTED = 1, ECC_VOLATILE = 0, ECC_LIFETIME = 1 };
enum { SENSOR_DIE = 0, MOST_NVLINKS = 18, NAME_SIZE = 96 };
enum { THRESHOLD_SLOWDOWN = 1, THRESHOLD_MEMORY = 2, THRESHOLD_GPU = 3 };
enum { LINK_REPLAY = 0, LINK_RECOVERY = 1, LINK_CRC_FLIT = 2, LINK_CRC_DATA = 3 };

/* Those of NVLink's counters are in nvlink-counters.h. */
enum {
    FIELD_RETIRED_SINGLE_BIT = 29,
    FIELD_RETIRED_DOUBLE_BIT = 30,
    FIELD_MEMORY_TEMPERATURE = 82,
    FIELD_NVLINK_SPEED = 164, /* MB/s */
    FIELD_RESET_STATUS = 226,
    FIELD_DRAIN_STATUS = 227,
    FIELD_RECOVERY_ACTION = 230,
    FIELD_THERMAL_SLOWDOWN_NS = 270,
    FIELD_POWER_BRAKE_NS = 271,
};
enum { TYPE_DOUBLE, TYPE_UNSIGNED, TYPE_UNSIGNED_LONG, TYPE_WIDE, TYPE_SIGNED_WIDE, TYPE_SIGNED, TYPE_SHORT };

/* The position of each answer in the fabric's health mask. Each answer has two bits, except the
 * configuration's, which has four. */
enum {
    SHIFT_DEGRADED = 0,
    SHIFT_ROUTE_RECOVERY = 2,
    SHIFT_ROUTE_UNHEALTHY = 4,
    SHIFT_TIMEOUT_RECOVERY = 6,
    SHIFT_CONFIGURATION = 8
};
enum { ANSWER_TRUE = 1, ANSWER_FALSE = 2, CONFIGURATION_CORRECT = 1 };

/* What the first member of a versioned struct must hold. */
#define STRUCT_VERSION(size, version) ((unsigned)(size) | (version) << 24U)

typedef struct NvmlOpaque *NvmlHandle;

typedef struct {
    unsigned gpu, memory;
} NvmlUtilisation;

typedef struct {
    unsigned long long total, free, used;
} NvmlMemory;

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} NvmlPci;

typedef struct {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
} NvmlProcess;

typedef struct {
    unsigned char cluster[16];
    unsigned status, clique;
    unsigned char state;
} NvmlFabric;

/* Version 3. Version 2 ends before the summary. */
typedef struct {
    unsigned version;
    unsigned char cluster[16];
    unsigned status, clique;
    unsigned char state;
    unsigned health;
    unsigned char summary;
} NvmlFabricHealth;

typedef struct {
    unsigned id, scope;
    long long timestamp, latency;
    unsigned type, status;
    union {
        double real;
        unsigned plain;
        int signed_plain;
        unsigned long long wide;
        long long signed_wide;
        unsigned short narrow;
    } value;
} NvmlField;

typedef struct {
    unsigned version;
    unsigned long long counts[11];
    unsigned threshold_exceeded;
} NvmlSram;

typedef struct {
    unsigned version, channel_pending, tpc_pending;
} NvmlRepair;

typedef struct {
    unsigned flag;
} NvmlUnrepairable;

typedef struct {
    unsigned version;
    int degrees;
} NvmlMargin;

/* How many banks have all, most, some, one and none of their spare rows. */
typedef struct {
    unsigned max, high, partial, low, none;
} NvmlSpareRows;

/* X(name without "nvml", parameters). Each returns a status. */
#define NVML_FUNCTIONS(X)                                                                                    \
    X(Init_v2, (void))                                                                                       \
    X(Shutdown, (void))                                                                                      \
    X(SystemGetDriverVersion, (char *, unsigned))                                                            \
    X(SystemGetCudaDriverVersion, (int *))                                                                   \
    X(SystemGetProcessName, (unsigned, char *, unsigned))                                                    \
    X(DeviceGetCount_v2, (unsigned *))                                                                       \
    X(DeviceGetHandleByIndex_v2, (unsigned, NvmlHandle *))                                                   \
    X(DeviceGetName, (NvmlHandle, char *, unsigned))                                                         \
    X(DeviceGetSerial, (NvmlHandle, char *, unsigned))                                                       \
    X(DeviceGetVbiosVersion, (NvmlHandle, char *, unsigned))                                                 \
    X(DeviceGetUUID, (NvmlHandle, char *, unsigned))                                                         \
    X(DeviceGetPciInfo_v3, (NvmlHandle, NvmlPci *))                                                          \
    X(DeviceGetUtilizationRates, (NvmlHandle, NvmlUtilisation *))                                            \
    X(DeviceGetMemoryInfo, (NvmlHandle, NvmlMemory *))                                                       \
    X(DeviceGetTemperature, (NvmlHandle, unsigned, unsigned *))                                              \
    X(DeviceGetClockInfo, (NvmlHandle, unsigned, unsigned *))                                                \
    X(DeviceGetMaxClockInfo, (NvmlHandle, unsigned, unsigned *))                                             \
    X(DeviceGetApplicationsClock, (NvmlHandle, unsigned, unsigned *))                                        \
    X(DeviceGetDefaultApplicationsClock, (NvmlHandle, unsigned, unsigned *))                                 \
    X(DeviceGetPowerUsage, (NvmlHandle, unsigned *))                                                         \
    X(DeviceGetPowerManagementLimit, (NvmlHandle, unsigned *))                                               \
    X(DeviceGetEnforcedPowerLimit, (NvmlHandle, unsigned *))                                                 \
    X(DeviceGetPowerManagementDefaultLimit, (NvmlHandle, unsigned *))                                        \
    X(DeviceGetPowerManagementLimitConstraints, (NvmlHandle, unsigned *, unsigned *))                        \
    X(DeviceGetTotalEnergyConsumption, (NvmlHandle, unsigned long long *))                                   \
    X(DeviceGetCurrentClocksEventReasons, (NvmlHandle, unsigned long long *))                                \
    X(DeviceGetCurrentClocksThrottleReasons, (NvmlHandle, unsigned long long *))                             \
    X(DeviceGetPersistenceMode, (NvmlHandle, unsigned *))                                                    \
    X(DeviceGetComputeMode, (NvmlHandle, unsigned *))                                                        \
    X(DeviceGetMigMode, (NvmlHandle, unsigned *, unsigned *))                                                \
    X(DeviceGetEccMode, (NvmlHandle, unsigned *, unsigned *))                                                \
    X(DeviceGetTotalEccErrors, (NvmlHandle, unsigned, unsigned, unsigned long long *))                       \
    X(DeviceGetRemappedRows, (NvmlHandle, unsigned *, unsigned *, unsigned *, unsigned *))                   \
    X(DeviceGetRetiredPagesPendingStatus, (NvmlHandle, unsigned *))                                          \
    X(DeviceGetCurrPcieLinkWidth, (NvmlHandle, unsigned *))                                                  \
    X(DeviceGetMaxPcieLinkWidth, (NvmlHandle, unsigned *))                                                   \
    X(DeviceGetNvLinkState, (NvmlHandle, unsigned, unsigned *))                                              \
    X(DeviceGetGpuFabricInfo, (NvmlHandle, NvmlFabric *))                                                    \
    X(DeviceGetGpuFabricInfoV, (NvmlHandle, NvmlFabricHealth *))                                             \
    X(DeviceGetNvLinkErrorCounter, (NvmlHandle, unsigned, unsigned, unsigned long long *))                   \
    X(DeviceGetFieldValues, (NvmlHandle, int, NvmlField *))                                                  \
    X(DeviceGetTemperatureThreshold, (NvmlHandle, unsigned, unsigned *))                                     \
    X(DeviceGetMarginTemperature, (NvmlHandle, NvmlMargin *))                                                \
    X(DeviceGetFanSpeed, (NvmlHandle, unsigned *))                                                           \
    X(DeviceGetPerformanceState, (NvmlHandle, unsigned *))                                                   \
    X(DeviceGetSramEccErrorStatus, (NvmlHandle, NvmlSram *))                                                 \
    X(DeviceGetRepairStatus, (NvmlHandle, NvmlRepair *))                                                     \
    X(DeviceGetUnrepairableMemoryFlag_v1, (NvmlHandle, NvmlUnrepairable *))                                  \
    X(DeviceGetRowRemapperHistogram, (NvmlHandle, NvmlSpareRows *))                                          \
    X(DeviceGetPcieReplayCounter, (NvmlHandle, unsigned *))                                                  \
    X(DeviceValidateInforom, (NvmlHandle))                                                                   \
    X(DeviceGetComputeRunningProcesses_v3, (NvmlHandle, unsigned *, NvmlProcess *))                          \
    X(DeviceSetPersistenceMode, (NvmlHandle, unsigned))                                                      \
    X(DeviceSetGpuLockedClocks, (NvmlHandle, unsigned, unsigned))                                            \
    X(DeviceResetGpuLockedClocks, (NvmlHandle))                                                              \
    X(DeviceSetMemoryLockedClocks, (NvmlHandle, unsigned, unsigned))                                         \
    X(DeviceResetMemoryLockedClocks, (NvmlHandle))                                                           \
    X(DeviceSetApplicationsClocks, (NvmlHandle, unsigned, unsigned))                                         \
    X(DeviceResetApplicationsClocks, (NvmlHandle))                                                           \
    X(DeviceSetPowerManagementLimit, (NvmlHandle, unsigned))
