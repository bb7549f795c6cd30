/* Times a collective, and checks every element of every repetition. */
#pragma once

#include "workloads/collective/buffers.h"
#include "workloads/collective/sweep.h"
#include "workloads/collective/world.h"

typedef struct {
    const Sweep *sweep;
    const World *world;
    const Transport *transport;
    Buffers *buffers;
    bool on_host;
    size_t batch_length;  /* the same on every rank */
    uint32_t repetitions; /* so far */
} MeasureSetup;

/* What one rank saw. */
typedef struct {
    double seconds; /* for one operation */
    uint64_t wrong; /* elements, warm-ups included */
} Timing;

/* The elements of each buffer that a batch of short operations may take up. */
size_t measure_batch_length(const DeviceInfo *device);

/* The length that buffers need, when the longest operation has LENGTH elements. */
size_t measure_buffer_length(const MeasureSetup *setup, size_t length);

/* Every rank calls this together. COUNT is that of one block. */
bool measure(MeasureSetup *setup, size_t count, Place place, Timing *timing, Error **err);
