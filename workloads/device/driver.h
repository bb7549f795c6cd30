/* What device.c needs of OpenCL and of CUDA. Errors need not name the device: device.c adds that. */
#pragma once

#include "workloads/device/device.h"

enum { MOST_ARGUMENTS = 32 };

/* STATE is what open returned. Programs, kernels and host memory go into the POOL that open was given. */
typedef struct {
    bool (*list)(int threads, GArray *found, Error **err); /* leaves kind and id to the caller */
    void *(*open)(int index, Pool *pool, Error **err);
    void *(*allocate)(void *state, size_t size, Error **err);
    void (*release)(void *buffer);
    void *(*allocate_host)(void *state, size_t size, Error **err);
    bool (*write)(void *state, void *buffer, size_t offset, const void *from, size_t size, Error **err);
    bool (*read)(void *state, void *buffer, size_t offset, void *to, size_t size, Error **err);
    bool (*fill)(void *state, void *buffer, uint8_t byte, size_t size, Error **err);
    void *(*build)(void *state, const char *program, Error **err);
    void *(*kernel)(void *state, void *program, const char *name, Error **err);
    /* Each argument has its value by now: a buffer's is its handle. */
    bool (*launch)(void *state, void *kernel, size_t groups, size_t group, const KernelArgument *arguments,
                   Error **err);
    bool (*poll)(void *state, bool *finished, Error **err); /* never blocks */
    /* Queues the start or the END of a timer, and reads it once both have been reached. Both are NULL where
     * the host's clock must do. */
    bool (*mark)(void *state, bool end, Error **err);
    bool (*elapsed)(void *state, double *seconds, Error **err);

    /* Only CUDA has the remaining operations. select makes this device the one that later calls go to. */
    bool (*select)(void *state, Error **err);
    bool (*free_memory)(void *state, size_t *bytes, Error **err);
    bool (*queue_write)(void *state, void *buffer, const void *from, size_t size, CopyLane lane, Error **err);
    bool (*queue_read)(void *state, void *buffer, void *to, size_t size, CopyLane lane, Error **err);
    bool (*peer)(void *state, void *other, DevicePeer *out, Error **err);
    bool (*reach)(void *other, bool allowed, Error **err);
    bool (*queue_to_peer)(void *state, void *from, void *other, void *to, size_t size, Error **err);
} Driver;

extern const Driver driver_cpu, driver_opencl, driver_cuda; /* the CPU's has list alone */
