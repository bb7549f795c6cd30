/* The three arrays of a Chain, in the host's memory or on a device, and their measurement. */
#pragma once

#include "workloads/common/meter.h"
#include "workloads/common/placement.h"
#include "workloads/common/team.h"
#include "workloads/device/device.h"
#include "workloads/memory/chain.h"

enum { BLOCK = 512 }; /* arrays are a whole number of blocks of this many elements */

extern const char *const operation_names[OPERATIONS];

typedef struct Arrays Arrays;
struct Arrays {
    size_t length;            /* of each, in elements */
    const char *const *kinds; /* of kernel, NULL-terminated: the fastest is used */
    Chain chain;

    /* Does PASSES from the chain as it stands, or on a device queues them. It does not advance the chain. */
    bool (*run)(Arrays *self, Operation operation, int kind, long passes, Error **err);
    bool (*check)(Arrays *self, int array, Mismatch *mismatch, Error **err);

    Device *device; /* or NULL for the host's memory */
};

/* Both fill the arrays. POOL owns the result. arrays_on_cpu binds each member of TEAM to its place. */
Arrays *arrays_on_cpu(size_t length, const Placement *placement, Team *team, Pool *pool, Error **err);
Arrays *arrays_on_device(size_t length, Device *device, Team *team, Pool *pool, Error **err);

/* For each NUMA node of arrays_on_cpu: its threads, and whether their pages are on it. */
json_t *arrays_nodes(const Arrays *arrays);

/* Times OPERATION in GB/s, counting 8 bytes for each element read or written, and then verifies it. */
bool arrays_measure(Arrays *arrays, Operation operation, double duration, Meter *meter, const char **kind,
                    Error **err);
