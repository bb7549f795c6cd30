/* The timed run, and the checks around it. */
#pragma once

#include "workloads/track/agreement.h"
#include "workloads/track/tracker.h"

typedef struct {
    double seconds;
    long particle_turns; /* completed ones only */
    long lost;
    Agreement agreement; /* with the scalar maps */
} Measurement;

/* Fails if TRACKER disagrees with the scalar maps of LATTICE, which run on TEAM, or no turn is completed. */
bool benchmark_run(const Lattice *lattice, Tracker *tracker, Team *team, size_t count, int turns,
                   Measurement *out, Error **err);
