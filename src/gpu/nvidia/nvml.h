/* NVIDIA's management library, loaded at run time. Any call can hang on a broken driver, so use this
 * only in a child process that has a deadline. */
#pragma once

#include "base/error.h"
#include "gpu/driver.h"

typedef struct Nvml Nvml;
typedef struct NvmlOpaque *NvmlHandle;

typedef struct {
    const Nvml *nvml;
    NvmlHandle handle;
    int index;                                                  /* can change at boot, unlike the UUID */
    char name[96], uuid[96], serial[32], vbios[32], bus_id[32]; /* empty if unknown */
    const char *fault; /* why it cannot be used at all, once any call has said so; else NULL */
    bool erred;        /* a call of the last nvml_read gave an error, and not just "unsupported" */
} NvmlGpu;

/* ABSENT, which may be NULL, tells a machine without the library from one whose driver is broken. */
Nvml *nvml_open(bool *absent, Error **err);
void nvml_close(Nvml *nvml);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nvml, nvml_close)

const char *nvml_driver_version(const Nvml *nvml); /* empty if unknown */
const char *nvml_cuda_version(const Nvml *nvml);   /* the newest that the driver supports */
int nvml_count(const Nvml *nvml);
NvmlGpu *nvml_gpu(const Nvml *nvml, int index); /* owned by NVML; a lost GPU is listed too */

/* Asks the driver now. NaN, never zero, if it has no answer. */
double nvml_read(NvmlGpu *gpu, GpuValue value);

/* Its compute processes, as GpuProcess, or NULL if the driver does not say. The caller frees it. */
GArray *nvml_processes(NvmlGpu *gpu);

/* These need root, and their effect outlives the process. NVML has no call that reads a clock's lock back. A
 * clock of 0 resets the setting. */
bool nvml_set_persistence(NvmlGpu *gpu, bool on, Error **err);
bool nvml_lock_clock(NvmlGpu *gpu, unsigned mhz, Error **err);
bool nvml_lock_memory_clock(NvmlGpu *gpu, unsigned mhz, Error **err);
bool nvml_set_application_clocks(NvmlGpu *gpu, unsigned memory_mhz, unsigned graphics_mhz, Error **err);
bool nvml_set_power_limit(NvmlGpu *gpu, double watts, Error **err);
