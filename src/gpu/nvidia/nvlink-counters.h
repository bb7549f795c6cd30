/* The error counters of one NVLink, as nvidia-smi labels them and as NVML numbers them. */
#pragma once

#include "gpu/driver.h"

typedef struct {
    GpuValue sum; /* that it is added to */
    unsigned field;
    const char *label;
} NvlinkCounter;

/* Each row is X(sum, label, field, the field's name in nvml.h after NVML_FI_DEV_NVLINK_). The first three are
 * for Hopper and older GPUs, and the rest for Blackwell. Errors that FEC corrects are normal and remote
 * errors belong to the peer, so neither is counted. */
#define NVLINK_COUNTERS(X)                                                                                   \
    X(GPU_NVLINK_BAD_PACKETS, "Replay Errors", 161, ERROR_DL_REPLAY)                                         \
    X(GPU_NVLINK_RECOVERIES, "Recovery Errors", 162, ERROR_DL_RECOVERY)                                      \
    X(GPU_NVLINK_CRC_ERRORS, "CRC Errors", 163, ERROR_DL_CRC)                                                \
    X(GPU_NVLINK_BAD_PACKETS, "Malformed packet Errors", 206, COUNT_MALFORMED_PACKET_ERRORS)                 \
    X(GPU_NVLINK_BAD_PACKETS, "Buffer overrun Errors", 207, COUNT_BUFFER_OVERRUN_ERRORS)                     \
    X(GPU_NVLINK_BAD_PACKETS, "Rx Errors", 208, COUNT_RCV_ERRORS)                                            \
    X(GPU_NVLINK_BAD_PACKETS, "Rx General Errors", 210, COUNT_RCV_GENERAL_ERRORS)                            \
    X(GPU_NVLINK_FAILURES, "Local link integrity Errors", 211, COUNT_LOCAL_LINK_INTEGRITY_ERRORS)            \
    X(GPU_NVLINK_RECOVERIES, "Link recovery successful events", 213, COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS)  \
    X(GPU_NVLINK_FAILURES, "Link recovery failed events", 214, COUNT_LINK_RECOVERY_FAILED_EVENTS)            \
    X(GPU_NVLINK_CRC_ERRORS, "Effective Errors", 219, COUNT_EFFECTIVE_ERRORS)                                \
    X(GPU_NVLINK_BAD_PACKETS, "Symbol Errors", 221, COUNT_SYMBOL_ERRORS)

#define NVLINK_COUNTER_ROW(sum, label, field, name) { sum, field, label },
static const NvlinkCounter nvlink_counters[] = { NVLINK_COUNTERS(NVLINK_COUNTER_ROW) };
