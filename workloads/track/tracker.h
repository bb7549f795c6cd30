/* Something that tracks particles fast: the CPU's cores, or a device. */
#pragma once

#include "workloads/common/simd.h"
#include "workloads/common/team.h"
#include "workloads/track/program.h"

typedef struct Tracker Tracker;
struct Tracker {
    /* Takes COUNT fresh particles through TURNS. SECONDS gets the time that a score is based on. */
    bool (*track)(Tracker *tracker, Particle *particles, size_t count, int turns, double *seconds,
                  Error **err);
    void (*free)(Tracker *tracker);
};

static inline void tracker_free(Tracker *tracker)
{
    if (tracker)
        tracker->free(tracker);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

/* A tracker borrows what it is made from. */
Tracker *tracker_on_cpu(const Program *program, Simd simd, Team *team);
