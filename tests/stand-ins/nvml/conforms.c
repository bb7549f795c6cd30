/* Compiles only if our declarations agree with NVIDIA's nvml.h. tests/cli/nvml.bats says how new it must be.
 */
#if __has_include(<nvml.h>)
#include "gpu/driver.h"
#include "gpu/nvidia/nvlink-counters.h"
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
SAME(STATUS_NO_POWER, NVML_ERROR_INSUFFICIENT_POWER)
SAME(STATUS_TIMEOUT, NVML_ERROR_TIMEOUT)
SAME(STATUS_INTERRUPTS, NVML_ERROR_IRQ_ISSUE)
SAME(STATUS_CORRUPT_INFOROM, NVML_ERROR_CORRUPTED_INFOROM)
SAME(STATUS_UNKNOWN, NVML_ERROR_UNKNOWN)
SAME(THRESHOLD_SLOWDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN)
SAME(THRESHOLD_MEMORY, NVML_TEMPERATURE_THRESHOLD_MEM_MAX)
SAME(THRESHOLD_GPU, NVML_TEMPERATURE_THRESHOLD_GPU_MAX)
SAME(LINK_REPLAY, NVML_NVLINK_ERROR_DL_REPLAY)
SAME(LINK_RECOVERY, NVML_NVLINK_ERROR_DL_RECOVERY)
SAME(LINK_CRC_FLIT, NVML_NVLINK_ERROR_DL_CRC_FLIT)
SAME(LINK_CRC_DATA, NVML_NVLINK_ERROR_DL_CRC_DATA)
SAME(FIELD_RETIRED_SINGLE_BIT, NVML_FI_DEV_RETIRED_SBE)
SAME(FIELD_RETIRED_DOUBLE_BIT, NVML_FI_DEV_RETIRED_DBE)
SAME(FIELD_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP)
SAME(FIELD_RESET_STATUS, NVML_FI_DEV_RESET_STATUS)
SAME(FIELD_DRAIN_STATUS, NVML_FI_DEV_DRAIN_AND_RESET_STATUS)
SAME(FIELD_NVLINK_SPEED, NVML_FI_DEV_NVLINK_GET_SPEED)
SAME(FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION)
SAME(FIELD_THERMAL_SLOWDOWN_NS, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN)
SAME(FIELD_POWER_BRAKE_NS, NVML_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN)
SAME(TYPE_DOUBLE, NVML_VALUE_TYPE_DOUBLE)
SAME(TYPE_UNSIGNED, NVML_VALUE_TYPE_UNSIGNED_INT)
SAME(TYPE_WIDE, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG)
SAME(TYPE_SIGNED_WIDE, NVML_VALUE_TYPE_SIGNED_LONG_LONG)
SAME(TYPE_SIGNED, NVML_VALUE_TYPE_SIGNED_INT)
SAME(TYPE_SHORT, NVML_VALUE_TYPE_UNSIGNED_SHORT)
SAME(SHIFT_DEGRADED, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW)
SAME(SHIFT_ROUTE_RECOVERY, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY)
SAME(SHIFT_ROUTE_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY)
SAME(SHIFT_TIMEOUT_RECOVERY, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY)
SAME(SHIFT_CONFIGURATION, NVML_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION)
SAME(ANSWER_TRUE, NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_TRUE)
SAME(ANSWER_FALSE, NVML_GPU_FABRIC_HEALTH_MASK_ROUTE_UNHEALTHY_FALSE)
SAME(CONFIGURATION_CORRECT, NVML_GPU_FABRIC_HEALTH_MASK_INCORRECT_CONFIGURATION_NONE)
SAME(FABRIC_HEALTHY, NVML_GPU_FABRIC_HEALTH_SUMMARY_HEALTHY)
SAME(FABRIC_UNHEALTHY, NVML_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY)
SAME(FABRIC_LIMITED, NVML_GPU_FABRIC_HEALTH_SUMMARY_LIMITED_CAPACITY)
SAME(RECOVERY_RESET, NVML_GPU_RECOVERY_ACTION_GPU_RESET)
SAME(RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT)
SAME(RECOVERY_DRAIN_PEERS, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P)
SAME(RECOVERY_DRAIN_AND_RESET, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
SAME(STRUCT_VERSION(sizeof(NvmlFabricHealth), 3), nvmlGpuFabricInfo_v3)
SAME(STRUCT_VERSION(offsetof(NvmlFabricHealth, summary), 2), nvmlGpuFabricInfo_v2)
SAME(STRUCT_VERSION(sizeof(NvmlSram), 1), nvmlEccSramErrorStatus_v1)
SAME(STRUCT_VERSION(sizeof(NvmlRepair), 1), nvmlRepairStatus_v1)
SAME(STRUCT_VERSION(sizeof(NvmlMargin), 1), nvmlMarginTemperature_v1)
#define COUNTER(sum, label, field, name) SAME(field, NVML_FI_DEV_NVLINK_##name)
NVLINK_COUNTERS(COUNTER)
FIELD(NvmlFabricHealth, status, nvmlGpuFabricInfo_v3_t, status)
FIELD(NvmlFabricHealth, state, nvmlGpuFabricInfo_v3_t, state)
FIELD(NvmlFabricHealth, health, nvmlGpuFabricInfo_v3_t, healthMask)
FIELD(NvmlFabricHealth, summary, nvmlGpuFabricInfo_v3_t, healthSummary)
FIELD(NvmlField, id, nvmlFieldValue_t, fieldId)
FIELD(NvmlField, scope, nvmlFieldValue_t, scopeId)
FIELD(NvmlField, type, nvmlFieldValue_t, valueType)
FIELD(NvmlField, status, nvmlFieldValue_t, nvmlReturn)
FIELD(NvmlField, value, nvmlFieldValue_t, value)
FIELD(NvmlSram, threshold_exceeded, nvmlEccSramErrorStatus_v1_t, bThresholdExceeded)
FIELD(NvmlRepair, channel_pending, nvmlRepairStatus_v1_t, bChannelRepairPending)
FIELD(NvmlRepair, tpc_pending, nvmlRepairStatus_v1_t, bTpcRepairPending)
FIELD(NvmlUnrepairable, flag, nvmlUnrepairableMemoryStatus_v1_t, bUnrepairableMemory)
FIELD(NvmlMargin, degrees, nvmlMarginTemperature_v1_t, marginTemperature)
FIELD(NvmlSpareRows, none, nvmlRowRemapperHistogramValues_t, none)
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
#define NvmlFabricHealth nvmlGpuFabricInfo_v3_t
#define NvmlField nvmlFieldValue_t
#define NvmlSram nvmlEccSramErrorStatus_v1_t
#define NvmlRepair nvmlRepairStatus_v1_t
#define NvmlUnrepairable nvmlUnrepairableMemoryStatus_v1_t
#define NvmlMargin nvmlMarginTemperature_v1_t
#define NvmlSpareRows nvmlRowRemapperHistogramValues_t
#define SIGNATURE(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(nvml##name), unsigned parameters), #name);
NVML_FUNCTIONS(SIGNATURE)
// clang-format on
#endif
