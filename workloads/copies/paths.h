/* Copies between every two CUDA GPUs, one path at a time. */
#pragma once

#include "base/pool.h"
#include "workloads/device/device.h"

typedef struct {
    double rate;      /* in GB/s */
    const char *kind; /* what joins them; healthy paths of one kind are equally fast */
} GpuPath;

/* Copies SIZE bytes along each path between the Devices of GPUS, for about DURATION in all, and verifies
 * every copy. POOL owns the result, a square with a row for each sender and an empty diagonal. */
GpuPath *paths_measure(const GPtrArray *gpus, size_t size, double duration, Pool *pool, Error **err);
