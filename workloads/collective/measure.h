/* Times a collective, and checks every element of every repetition. */
#pragma once

#include "workloads/collective/buffers.h"
#include "workloads/collective/sweep.h"
#include "workloads/collective/world.h"

typedef struct {
    const Sweep *sweep;
    const World *world;
    const Transport *transport;
    Device *device;
    Buffers *buffers;
    bool on_host;
    size_t memory;        /* the least that any rank's device has */
    uint32_t repetitions; /* so far */
} MeasureSetup;

/* What one rank saw. */
typedef struct {
    double seconds; /* for one operation */
    uint64_t wrong; /* elements, warm-ups included */
} Timing;

/* The bytes that a message may have, when its size is ours to choose. */
size_t measure_largest_message(const MeasureSetup *setup);

/* The length that buffers need, when the longest operation has LENGTH elements. */
size_t measure_buffer_length(const MeasureSetup *setup, size_t length);

/* Every rank calls this together. COUNT is that of one block. */
bool measure(MeasureSetup *setup, size_t count, long iterations, Place place, Timing *timing, Error **err);
