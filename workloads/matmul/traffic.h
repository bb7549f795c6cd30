/* Copies between the host and a CUDA GPU that run beside its products, as they do in training. */
#pragma once

#include "base/pool.h"
#include "workloads/device/device.h"

typedef struct {
    DeviceBuffer *buffer;
    char *sent, *received;
    size_t size;
    int trips; /* there and back */
} Traffic;

/* Makes ready copies of the first bytes of DATA that last for about SECONDS, until POOL is freed. */
bool traffic_init(Traffic *traffic, Device *device, const void *data, size_t size, double seconds, Pool *pool,
                  Error **err);
bool traffic_start(const Traffic *traffic, Error **err);
/* Once the device has been waited for: whether what was sent has come back. */
bool traffic_verify(const Traffic *traffic, Error **err);
