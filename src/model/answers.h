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
    double throttled;        /* seconds in each run */
    const char *disturbance; /* what held it back in at least half of its runs, or NULL */
    bool contender;          /* the runs leave open that it is the best or, among sizes, that it is enough */
} SweepPoint;

/* Why a sweep has no answer. */
typedef enum {
    SWEEP_ANSWERED,
    SWEEP_NO_PASS,
    SWEEP_MISSING_POINT, /* one that might have been the best has no throughput */
    SWEEP_DISTURBED,
    SWEEP_TOO_SHORT, /* a run ended before its CPU quota could act */
    SWEEP_TOO_FEW_RUNS,
    SWEEP_NOISE,
} SweepObstacle;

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
    const SweepPoint *top;     /* of those that passed, the one with the highest median */
    const SweepPoint *answer;  /* the smallest size that is proven enough, or else the proven winner */
    const SweepPoint *culprit; /* the one that OBSTACLE is about */
    SweepObstacle obstacle;
} Sweep;

static inline const SweepPoint *sweep_recommended(const Sweep *sweep)
{
    return sweep->sizes ? sweep->answer : NULL;
}

char *sweep_unit(const Sweep *sweep);        /* of the throughput, or NULL. The caller frees it */
json_t *sweep_resources(const Sweep *sweep); /* the recommended point's, as a suite would have them */

/* Where a slowdown's interval lies against the suite's tolerance. */
typedef enum { SLOWDOWN_UNMEASURED, SLOWDOWN_TOLERABLE, SLOWDOWN_UNDECIDED, SLOWDOWN_HARMFUL } SlowdownKind;
extern const char *const slowdown_kind_names[];

typedef struct {
    const CaseResult *alone, *together;
    const char *metric; /* NULL if FACTOR is unknown */
    Interval factor;
    double overlap;
    SlowdownKind kind;
    const char *disturbance; /* of the runs alone, if that is why it is undecided; otherwise NULL */
} Slowdown;

/* What is to blame. SUSPECT_PAIR is two nodes that are slow together, where no test could tell whether one of
 * them or their link is at fault. */
typedef enum { SUSPECT_NODE, SUSPECT_LINK, SUSPECT_PAIR, SUSPECT_RACK, SUSPECT_FABRIC } SuspectKind;
const char *suspect_kind_name(SuspectKind kind);

typedef struct {
    SuspectKind kind;
    const char *name, *conclusion;
    GPtrArray *nodes;    /* of Node */
    GPtrArray *evidence; /* of CaseResult */
    GPtrArray *faults;   /* of Finding: what its snapshots show. It has some of these, or of those */
} Suspect;
