/* The ranks of a run. A World carries what they tell each other, and a Transport the data that is measured.
 * A process has one of each. Their calls block, under watch.h's deadline; freeing their pool closes them. */
#pragma once

#include "workloads/collective/launch.h"
#include "workloads/collective/operation.h"
#include "workloads/device/device.h"

typedef struct {
    int rank, size;
    /* Rank 0 gets SIZE bytes from each rank in ALL. */
    bool (*gather)(const void *mine, void *all, size_t size, Error **err);
    /* Each gets rank 0's bytes. */
    bool (*share)(void *bytes, size_t size, Error **err);
    bool (*barrier)(Error **err);
} World;

const World *world_of_mpi(Pool *pool, Error **err);
const World *world_of_tcp(const Launch *launch, Pool *pool, Error **err);

typedef struct {
    Collective kind;
    const float *send;
    float *receive;
    size_t count; /* in one block */
    int root;
    /* NULL when out of place. In place, one buffer lies within the other, and this is room for a copy. */
    float *spare;
} Call;

typedef struct {
    const char *library;
    size_t longest;         /* the largest count that it accepts */
    bool scatters_to_start; /* in place, a reduce-scatter's result is the first block, not the rank's own */
    bool (*start)(const Call *call, Error **err);
    bool (*finish)(Error **err); /* waits for all that was started; NULL if start does */
    bool (*barrier)(Error **err);
} Transport;

const Transport *transport_of_mpi(void);                    /* after world_of_mpi */
const Transport *transport_of_tcp(Pool *pool, Error **err); /* after world_of_tcp */
const Transport *transport_of_nccl(const World *ranks, Device *device, Pool *pool, Error **err);

/* These load a library, so that its absence is known before anything starts. */
bool mpi_load(Error **err);
bool nccl_load(Error **err);
