/* Many runs' figures over time. history/ makes one from their digests, and report/ shows it. */
#pragma once

#include "model/comparison.h"

typedef struct {
    const char *path; /* as the user typed it */
    const char *id, *suite;
    double started;
    bool finished;
    Verdict verdict;
    guint index; /* among the history's runs */
} PastRun;

/* The groups of conditions that are recorded with each value. Each is an object as judge/conditions.h
 * describes. */
typedef enum {
    CONDITIONS_NODE,
    CONDITIONS_SERIALS,
    CONDITIONS_DEVICE,
    CONDITIONS_SOFTWARE, /* this and CONDITIONS_SETTINGS describe the test, and not the machine */
    CONDITIONS_SETTINGS,
    CONDITIONS_COUNT
} ConditionsKind;

typedef struct LevelChange LevelChange;

/* The median of one run's samples. */
typedef struct {
    double value;
    double level; /* the series' fitted level at this run */
    const PastRun *run;
    guint column; /* the index of its run in the figure's RUNS */
    guint samples;
    bool disturbed;            /* by other load */
    const LevelChange *change; /* the change that begins with this value, or NULL */
    /* equal conditions are the same object, so compare their addresses */
    const json_t *conditions[CONDITIONS_COUNT];
} PastValue;

/* The owner of a series is a node, or a team of nodes under one of these names. They cannot clash with a
 * host's name, which has no space. */
#define OWNER_ALL "all nodes"
#define OWNER_RACK "rack " /* and its name */

static inline bool owner_is_team(const char *name)
{
    return g_str_equal(name, OWNER_ALL) || g_str_has_prefix(name, OWNER_RACK);
}

typedef struct {
    const char *node;
    GArray *values; /* of PastValue, in order of time; never empty */
    double noise;   /* as a share of the level, or NaN */
    bool apart;     /* it has a change that is not the whole fleet's */
} PastSeries;

static inline PastValue *past_value(const PastSeries *series, guint i)
{
    return &g_array_index(series->values, PastValue, i);
}

static inline PastValue *past_latest(const PastSeries *series)
{
    return past_value(series, series->values->len - 1);
}

/* One metric of one workload, with one choice of parameters and one revision. */
typedef struct {
    const char *key; /* see figure_key */
    const char *workload, *metric, *unit;
    const char *label; /* "encode cpus=2" */
    json_t *params;
    Better better;
    bool weakest;      /* its values are those of each node's weakest GPU, and not of all its GPUs together */
    bool logs;         /* all its values are positive, and so changes are ratios */
    int revision;      /* of the workload. Each revision has a PastFigure of its own */
    GPtrArray *runs;   /* of PastRun: the runs that have this figure */
    GPtrArray *series; /* of PastSeries, by node */
    PastSeries *fleet; /* the series of a typical node, if enough nodes ran together; or NULL */
} PastFigure;

/* How one figure took part in a change. The levels are the medians over its nodes. */
typedef struct {
    const PastFigure *figure;
    double before, after;
    GPtrArray *nodes; /* of names */
} FigureChange;

static inline bool figure_change_is_worse(const FigureChange *change)
{
    return (change->after < change->before) == (change->figure->better == BETTER_HIGHER);
}

/* A condition that changed at the same time as a level. */
typedef struct {
    Difference difference;
    bool of_test;     /* the workload, its settings or seatrial, and not the machine */
    GPtrArray *nodes; /* of names */
} ConditionChange;

/* What happened at one time to some nodes, in all their figures. */
struct LevelChange {
    bool gradual;
    bool of_fleet;     /* most of the nodes share it */
    bool test_changed; /* the test changed too, so the change says nothing about the machines */
    /* The first run at the new level. LAST is a later one if it was gradual, or if the nodes changed in turn.
     */
    const PastRun *first, *last;
    const PastRun *earliest, *latest; /* the range in which FIRST may lie, going by the figures alone */
    GPtrArray *nodes;                 /* of names */
    guint of_nodes;                   /* how many nodes were measured both before and after it */
    GPtrArray *figures;               /* of FigureChange, the largest first */
    GPtrArray *conditions;            /* of ConditionChange */
};

typedef struct {
    const char *kind, *name;
    guint runs, of_runs; /* in how many it was a suspect, and how many tested it */
    guint spells;        /* how many unbroken stretches of runs it was a suspect in */
    const PastRun *first, *last;
    bool still;           /* it was a suspect in the latest run that tested it */
    const char *evidence; /* the first piece of evidence against it in the run LAST */
} RepeatSuspect;

/* A workload went from one revision to another. No series spans that, so no change is looked for across it.
 */
typedef struct {
    const char *workload;
    int before, after;
    const PastRun *first; /* the first run with the revision AFTER */
} RevisionChange;

typedef struct {
    const char *path, *why;
} LeftOut;

typedef struct {
    GPtrArray *runs;             /* of PastRun, in order of time */
    GPtrArray *left_out;         /* of LeftOut */
    GPtrArray *nodes;            /* of names */
    GPtrArray *figures;          /* of PastFigure */
    GPtrArray *changes;          /* of LevelChange, in order of time */
    GPtrArray *revision_changes; /* of RevisionChange, in order of time */
    GPtrArray *suspects;         /* of RepeatSuspect, the most frequent first */
    guint searched;              /* how many series were long enough to show a change */
    guint too_short;             /* how many series were not */
    Pool *pool;
} History;
