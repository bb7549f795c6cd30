/* The arrays in a device's memory. The host fills and checks them, a piece at a time. */
#include "workloads/memory/arrays.h"

enum { PIECE = 4 << 20 }; /* elements */

typedef struct {
    Arrays base;
    Team *team;
    DeviceKernel *kernels[OPERATIONS];
    DeviceBuffer *arrays[3];
    double *piece;
} OnDevice;

typedef struct {
    const OnDevice *self;
    int array;
    uint64_t first;
    size_t count;
    Mismatch *mismatches; /* one for each member, or NULL to fill */
} DeviceTask;

static void fill_or_check(int member, void *data)
{
    const DeviceTask *task = data;
    const OnDevice *self = task->self;
    size_t members = (size_t)team_size(self->team), at = task->count * member / members;
    size_t count = task->count * (member + 1) / members - at;
    if (task->mismatches)
        chain_check(&self->base.chain, task->array, task->first + at, count, self->piece + at,
                    &task->mismatches[member]);
    else
        chain_fill(&self->base.chain, task->array, task->first + at, count, self->piece + at);
}

static bool fill(OnDevice *self, int array, Error **err)
{
    for (size_t first = 0; first < self->base.length; first += PIECE) {
        DeviceTask task = { self, array, first, MIN(PIECE, self->base.length - first) };
        team_run(self->team, fill_or_check, &task);
        if (!buffer_write(self->arrays[array], first * sizeof(double), self->piece,
                          task.count * sizeof(double), err))
            return false;
    }
    return true;
}

static bool check(Arrays *base, int array, Mismatch *mismatch, Error **err)
{
    OnDevice *self = (OnDevice *)base;
    g_autofree Mismatch *mismatches = g_new0(Mismatch, team_size(self->team));
    for (size_t first = 0; first < base->length && !mismatch->found; first += PIECE) {
        DeviceTask task = { self, array, first, MIN(PIECE, base->length - first), mismatches };
        memset(self->piece, 0, sizeof(double)); /* it may hold the right answer from last time */
        if (!buffer_read(self->arrays[array], first * sizeof(double), self->piece,
                         task.count * sizeof(double), err))
            return false;
        team_run(self->team, fill_or_check, &task);
        for (int i = team_size(self->team); i-- > 0;)
            if (mismatches[i].found)
                *mismatch = mismatches[i];
    }
    return true;
}

static bool run(Arrays *base, Operation operation, G_GNUC_UNUSED int kind, long passes, Error **err)
{
    OnDevice *self = (OnDevice *)base;
    Chain chain = base->chain;
    for (long i = 0; i < passes; i++) {
        Pass pass = chain_next(&chain, operation);
        KernelArgument to = ARG_BUFFER(self->arrays[pass.to]), from = ARG_BUFFER(self->arrays[pass.from]);
        if (!kernel_launch(self->kernels[operation], base->length / 2, BLOCK / 2,
                           operation == COPY ? ARGUMENTS(to, from)
                                             : ARGUMENTS(to, from, ARG_BUFFER(self->arrays[pass.other]),
                                                         ARG(double, TRIAD_FACTOR)),
                           err))
            return false;
    }
    return true;
}

Arrays *arrays_on_device(size_t length, Device *device, Team *team, Pool *pool, Error **err)
{
    static const char *const kinds[] = { "16-byte accesses", NULL };
    OnDevice *self = pool_alloc(pool, sizeof *self);
    *self = (OnDevice){ { length, kinds, CHAIN_START, run, check, device }, team };
    for (Operation operation = 0; operation < OPERATIONS; operation++) {
        self->kernels[operation] = device_kernel(device, "memory", operation_names[operation], err);
        if (!self->kernels[operation])
            return NULL;
    }
    for (int i = 0; i < 3; i++) {
        self->arrays[i] = pool_keep(pool, buffer_new(device, length * sizeof(double), NULL, err),
                                    (GDestroyNotify)buffer_release);
        if (!self->arrays[i])
            return NULL;
    }
    self->piece = device_host_memory(device, MIN(PIECE, length) * sizeof(double), err);
    return self->piece && fill(self, self->base.chain.sums, err) && fill(self, self->base.chain.steps, err)
               ? &self->base
               : NULL;
}
