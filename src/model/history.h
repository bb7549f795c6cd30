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

/* What is recorded with a figure. Each is an object as judge/conditions.h makes them. */
typedef enum {
    CONDITIONS_NODE,
    CONDITIONS_SERIALS,
    CONDITIONS_DEVICE,
    CONDITIONS_SOFTWARE, /* this and the next are of the test, and not of the machine */
    CONDITIONS_SETTINGS,
    CONDITIONS_COUNT
} ConditionsKind;

typedef struct LevelChange LevelChange;

/* The median of one run's samples. */
typedef struct {
    double value;
    double level; /* of the series at this run */
    const PastRun *run;
    guint column; /* the place of its run among those that have its figure */
    guint samples;
    bool disturbed;                             /* by other load */
    const LevelChange *change;                  /* that begins with this value, or NULL */
    const json_t *conditions[CONDITIONS_COUNT]; /* like ones are the same object */
} PastValue;

/* A series may be of a team of nodes, under one of these names. No host's name has a space. */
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

/* One metric of like cases. */
typedef struct {
    const char *key; /* see figure_key */
    const char *workload, *metric, *unit;
    const char *label; /* "encode cpus=2" */
    json_t *params;
    Better better;
    bool weakest;      /* it is of each node's weakest GPU, and not of all together */
    bool logs;         /* all its values are positive, and so changes are ratios */
    int revision;      /* of the workload. Each revision has a PastFigure of its own */
    GPtrArray *runs;   /* of PastRun: those that have it */
    GPtrArray *series; /* of PastSeries, by node */
    PastSeries *fleet; /* the typical node's, if enough nodes ran together; or NULL */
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

/* Something else that changed then. */
typedef struct {
    Difference difference;
    bool of_test;     /* the workload, its settings or seatrial, and not the machine */
    GPtrArray *nodes; /* of names */
} ConditionChange;

/* What happened at one time to some nodes, in all their figures. */
struct LevelChange {
    bool gradual;
    bool of_fleet;     /* most of the nodes share it */
    bool test_changed; /* so that it says nothing of the machines */
    /* The first run at the new level. LAST is a later one if it was gradual, or if the nodes changed in turn.
     */
    const PastRun *first, *last;
    const PastRun *earliest, *latest; /* where the figures alone leave it */
    GPtrArray *nodes;                 /* of names */
    guint of_nodes;                   /* how many were measured on both sides of it */
    GPtrArray *figures;               /* of FigureChange, the largest first */
    GPtrArray *conditions;            /* of ConditionChange */
};

typedef struct {
    const char *kind, *name;
    guint runs, of_runs; /* in how many it was a suspect, and how many tested it */
    guint spells;        /* the unbroken stretches of those */
    const PastRun *first, *last;
    bool still;           /* it was one in the latest run that tested it */
    const char *evidence; /* the first that its last run had against it */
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
    guint searched;              /* the series that were long enough to show a change */
    guint too_short;             /* and the others */
    Pool *pool;
} History;
