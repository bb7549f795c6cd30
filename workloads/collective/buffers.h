/* A rank's send and receive buffers, on the host or on a CUDA device. They are filled and checked where they
 * are. */
#pragma once

#include "workloads/collective/loops.h"
#include "workloads/device/device.h"

typedef struct {
    float *send, *receive; /* addresses on the device */
    size_t length;         /* of each */
    /* Private: */
    Device *gpu;
    DeviceKernel *fill, *count_wrong;
    DeviceBuffer *received, *tally;
    const CollectiveLoops *loops;
    uint64_t wrong;
} Buffers;

/* POOL and DEVICE own the result between them. */
Buffers *buffers_new(Device *device, size_t length, Pool *pool, Error **err);

/* Sets at least the first LENGTH elements of receive to NaN. */
bool buffers_blank(Buffers *buffers, size_t length, Error **err);
bool buffers_fill(Buffers *buffers, float *to, Pattern pattern, Error **err);
bool buffers_check(Buffers *buffers, const float *from, Pattern pattern, Error **err);

/* Adds to WRONG the elements that checks have found wrong since the last call. */
bool buffers_tally(Buffers *buffers, uint64_t *wrong, Error **err);
