/* Compiles only if our declarations agree with NVIDIA's nvml.h, of CUDA 12.2 or later. */
#if __has_include(<nvml.h>)
#include "gpu/driver.h"
#include "gpu/nvidia/nvml-api.h"

#include <nvml.h>
#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours);
#define FIELD(type, ours, their_type, theirs)                                                                \
    SAME(sizeof(type), sizeof(their_type))                                                                   \
    SAME(offsetof(type, ours), offsetof(their_type, theirs))                                                 \
    SAME(sizeof((type *)0)->ours, sizeof((their_type *)0)->theirs)

// clang-format off
SAME(STATUS_OK, NVML_SUCCESS)
SAME(STATUS_BAD_ARGUMENT, NVML_ERROR_INVALID_ARGUMENT)
SAME(STATUS_UNSUPPORTED, NVML_ERROR_NOT_SUPPORTED)
SAME(STATUS_NO_PERMISSION, NVML_ERROR_NO_PERMISSION)
SAME(STATUS_TOO_SMALL, NVML_ERROR_INSUFFICIENT_SIZE)
SAME(STATUS_NO_DRIVER, NVML_ERROR_DRIVER_NOT_LOADED)
SAME(STATUS_NO_FUNCTION, NVML_ERROR_FUNCTION_NOT_FOUND)
SAME(STATUS_GPU_LOST, NVML_ERROR_GPU_IS_LOST)
SAME(STATUS_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED)
SAME(STATUS_VERSION_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH)
SAME(DOMAIN_GRAPHICS, NVML_CLOCK_GRAPHICS)
SAME(DOMAIN_MEMORY, NVML_CLOCK_MEM)
SAME(ECC_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED)
SAME(ECC_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED)
SAME(ECC_VOLATILE, NVML_VOLATILE_ECC)
SAME(ECC_LIFETIME, NVML_AGGREGATE_ECC)
SAME(SENSOR_DIE, NVML_TEMPERATURE_GPU)
SAME(NAME_SIZE, NVML_DEVICE_NAME_V2_BUFFER_SIZE)
SAME(NAME_SIZE, NVML_DEVICE_UUID_V2_BUFFER_SIZE)
SAME(REASON_IDLE, nvmlClocksEventReasonGpuIdle)
SAME(REASON_APPLICATION_CLOCKS, nvmlClocksEventReasonApplicationsClocksSetting)
SAME(REASON_POWER_CAP, nvmlClocksEventReasonSwPowerCap)
SAME(REASON_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown)
SAME(REASON_SYNC_BOOST, nvmlClocksEventReasonSyncBoost)
SAME(REASON_SOFTWARE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown)
SAME(REASON_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown)
SAME(REASON_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)
SAME(COMPUTE_SHARED, NVML_COMPUTEMODE_DEFAULT)
SAME(COMPUTE_PROHIBITED, NVML_COMPUTEMODE_PROHIBITED)
SAME(COMPUTE_EXCLUSIVE, NVML_COMPUTEMODE_EXCLUSIVE_PROCESS)
SAME(FABRIC_NOT_STARTED, NVML_GPU_FABRIC_STATE_NOT_STARTED)
SAME(FABRIC_IN_PROGRESS, NVML_GPU_FABRIC_STATE_IN_PROGRESS)
SAME(FABRIC_READY, NVML_GPU_FABRIC_STATE_COMPLETED)
FIELD(NvmlUtilisation, gpu, nvmlUtilization_t, gpu)
FIELD(NvmlUtilisation, memory, nvmlUtilization_t, memory)
FIELD(NvmlMemory, total, nvmlMemory_t, total)
FIELD(NvmlMemory, used, nvmlMemory_t, used)
FIELD(NvmlPci, bus_id, nvmlPciInfo_t, busId)
FIELD(NvmlProcess, pid, nvmlProcessInfo_t, pid)
FIELD(NvmlProcess, memory, nvmlProcessInfo_t, usedGpuMemory)
FIELD(NvmlFabric, status, nvmlGpuFabricInfo_t, status)
FIELD(NvmlFabric, state, nvmlGpuFabricInfo_t, state)

/* The layouts agree, so their types can stand for ours. An enum is compatible with unsigned. */
#define NvmlHandle nvmlDevice_t
#define NvmlUtilisation nvmlUtilization_t
#define NvmlMemory nvmlMemory_t
#define NvmlPci nvmlPciInfo_t
#define NvmlProcess nvmlProcessInfo_t
#define NvmlFabric nvmlGpuFabricInfo_t
#define SIGNATURE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(nvml##name), unsigned parameters), #name);
NVML_FUNCTIONS(SIGNATURE)
// clang-format on
#endif
