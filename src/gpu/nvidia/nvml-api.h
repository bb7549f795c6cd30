/* The part of NVML's binary interface that seatrial uses, declared here so that it builds without the
 * CUDA toolkit. tests/cli/nvml.bats holds these to NVIDIA's header. */
#pragma once

enum {
    STATUS_OK = 0,
    STATUS_BAD_ARGUMENT = 2,
    STATUS_UNSUPPORTED = 3,
    STATUS_NO_PERMISSION = 4,
    STATUS_TOO_SMALL = 7,
    STATUS_NO_DRIVER = 9,
    STATUS_NO_FUNCTION = 13,
    STATUS_GPU_LOST = 15,
    STATUS_RESET_REQUIRED = 16,
    STATUS_VERSION_MISMATCH = 18,
};

enum { DOMAIN_GRAPHICS = 0, DOMAIN_MEMORY = 2 };
enum { ECC_CORRECTED = 0, ECC_UNCORRECTED = 1, ECC_VOLATILE = 0, ECC_LIFETIME = 1 };
enum { SENSOR_DIE = 0, MOST_NVLINKS = 18, NAME_SIZE = 96 };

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
    X(DeviceGetComputeRunningProcesses_v3, (NvmlHandle, unsigned *, NvmlProcess *))                          \
    X(DeviceSetPersistenceMode, (NvmlHandle, unsigned))                                                      \
    X(DeviceSetGpuLockedClocks, (NvmlHandle, unsigned, unsigned))                                            \
    X(DeviceResetGpuLockedClocks, (NvmlHandle))                                                              \
    X(DeviceSetMemoryLockedClocks, (NvmlHandle, unsigned, unsigned))                                         \
    X(DeviceResetMemoryLockedClocks, (NvmlHandle))                                                           \
    X(DeviceSetApplicationsClocks, (NvmlHandle, unsigned, unsigned))                                         \
    X(DeviceResetApplicationsClocks, (NvmlHandle))                                                           \
    X(DeviceSetPowerManagementLimit, (NvmlHandle, unsigned))
