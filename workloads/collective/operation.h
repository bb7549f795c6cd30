/* The six collectives: what each moves, and nccl-tests' arithmetic for it. Elements are floats. */
#pragma once

#include "base/error.h"

typedef enum { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL, BROADCAST, SEND_RECEIVE } Collective;

typedef struct {
    const char *name; /* of nccl-tests' program, without _perf */
    Collective kind;
    bool sends_each, receives_each; /* whether that buffer has a block for each rank, or just one */
    bool sums;
} Operation;

/* Hyphens, underscores and case do not matter. */
const Operation *operation_find(const char *name, Error **err);

/* The blocks in the larger of its two buffers. */
size_t operation_blocks(const Operation *operation, int ranks);

/* The elements in a block when BYTES are asked for. */
size_t operation_count(const Operation *operation, size_t bytes, int ranks);

/* Bus bandwidth over algorithm bandwidth. */
double operation_bus_factor(const Operation *operation, int ranks);
