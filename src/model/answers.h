/* The parts of a Result that come from several cases together: sweeps, slowdowns beside neighbours, and a
 * fleet's suspects. */
#pragma once

#include "model/result.h"

typedef struct {
    const CaseResult *result;
    Resources resources;
    long copies;
    /* NaN where unknown. Speed-up and efficiency are over the first point that was measured. */
    Interval throughput, speedup;
    Interval share; /* of the best point's throughput */
    double efficiency;
    double throttled; /* seconds in each run */
} SweepPoint;

/* The cases of a workload on one node that differ only along AXES. */
typedef struct {
    const Workload *workload;
    const char *label;
    json_t *fixed;     /* the other parameters */
    GPtrArray *axes;   /* of parameters' names */
    bool sizes;        /* they are resources, and the points are in order of size */
    bool alternatives; /* the points are choices to pick from, and not parts of the suite's score */
    GPtrArray *points; /* of SweepPoint */
    /* Each may be NULL. */
    const MetricResult *metric;
    const SweepPoint *best, *recommended;
    const SweepPoint *proven; /* the smallest whose whole interval is within the tolerance */
} Sweep;

char *sweep_unit(const Sweep *sweep);        /* of the throughput, or NULL. The caller frees it */
json_t *sweep_resources(const Sweep *sweep); /* the recommended point's, as a suite would have them */

typedef struct {
    const CaseResult *alone, *together;
    const char *metric; /* NULL if FACTOR is unknown */
    Interval factor;
    double overlap;
} Slowdown;

/* Whether it is within TOLERANCE, in the manner of a gate. */
Verdict slowdown_verdict(const Slowdown *slowdown, double tolerance);

/* What is to blame. SUSPECT_PAIR is two nodes that are slow together, where no test could tell whether one of
 * them or their link is at fault. */
typedef enum { SUSPECT_NODE, SUSPECT_LINK, SUSPECT_PAIR, SUSPECT_RACK, SUSPECT_FABRIC } SuspectKind;
const char *suspect_kind_name(SuspectKind kind);

typedef struct {
    SuspectKind kind;
    const char *name, *conclusion;
    GPtrArray *nodes;    /* of Node */
    GPtrArray *evidence; /* of CaseResult; never empty */
} Suspect;
