/* Something that tracks particles fast: the CPU's cores, or a device. */
#pragma once

#include "workloads/common/simd.h"
#include "workloads/common/team.h"
#include "workloads/device/device.h"
#include "workloads/track/program.h"

typedef struct Tracker Tracker;
struct Tracker {
    const char *kernel; /* the instruction set, or the entry point in track.kernel */
    /* Takes COUNT fresh particles through TURNS. SECONDS gets the time that a score is based on. */
    bool (*track)(Tracker *tracker, Particle *particles, size_t count, int turns, double *seconds,
                  Error **err);
};

/* How work is laid over a device. Every shape gives the right answer. */
typedef struct {
    size_t width; /* particles for each work item: 1, 2, 4 or 8 */
    size_t group; /* work items */
    /* Bounds on one launch, so that a long run is not taken for a hang. */
    size_t most_particles;
    double most_flop;
} Shape;

Shape shape_choose(const DeviceInfo *info, size_t particles);

/* A tracker borrows what it is made from, and is freed with g_free. */
Tracker *tracker_on_cpu(const Program *program, Simd simd, Team *team);
Tracker *tracker_on_device(const Program *program, Device *device, Shape shape, Error **err);
