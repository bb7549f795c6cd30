/* The parts of a Result that come from several cases together: sweeps, slowdowns beside neighbours, and a
 * fleet's suspects. */
#pragma once

#include "model/parts.h"
#include "model/result.h"

/* Medians over a point's runs. Each is NaN where unknown. */
typedef struct {
    double cpus, cpu_seconds;
    double memory;    /* known only under a memory limit, since the server's cgroup may otherwise be shared */
    double throttled; /* a share of the time */
    double client_cpus; /* of the client's busiest copy */
} ServerUse;

/* Whether a server's size meets its client's gates. */
typedef enum { ENOUGH_UNKNOWN, ENOUGH_YES, ENOUGH_NO } Enough;

typedef struct {
    const CaseResult *result;
    Resources resources; /* if the sweep has a server, this and THROTTLED are the server's */
    long copies;
    /* These are NaN where unknown. Speed-up and efficiency are relative to the first point that was
     * measured. */
    Interval throughput, speedup;
    Interval share; /* of the best point's throughput */
    double efficiency;
    double throttled;        /* seconds in each run */
    const char *disturbance; /* what slowed it in at least half of its runs, or NULL */
    bool contender; /* the runs do not rule out that it is the best or, among sizes, that it is enough */
    /* Only in a sweep of a server: */
    ServerUse server;
    const char *client_limit; /* how the client was itself the bottleneck, as a clause; or NULL */
    Enough enough;
} SweepPoint;

/* Why a sweep has no answer. */
typedef enum {
    SWEEP_ANSWERED,
    SWEEP_NO_PASS,
    SWEEP_MISSING_POINT, /* a point that might have been the best has no throughput */
    SWEEP_DISTURBED,
    SWEEP_TOO_SHORT, /* a run ended before its CPU quota could act */
    SWEEP_TOO_FEW_RUNS,
    SWEEP_NOISE,
    SWEEP_CLIENT_BOUND,    /* the load generator was the bottleneck, and not the server */
    SWEEP_INCONSISTENT,    /* a size met the gates, and a larger one missed them */
    SWEEP_THREADS_IGNORED, /* a point kept more CPUs busy than it was told to start threads */
} SweepObstacle;

/* The cases of a workload on one node that differ only along AXES. */
typedef struct {
    const Workload *workload;
    const char *label;
    json_t *fixed;     /* the other parameters */
    GPtrArray *axes;   /* of parameters' names */
    bool sizes;        /* the axes are resources, and the points are in order of size */
    bool alternatives; /* the points are choices to pick from, and not parts of the suite's score */
    GPtrArray *points; /* of SweepPoint */
    /* Each may be NULL. */
    const MetricResult *metric;
    const SweepPoint *top;     /* the point with the highest median, among those that passed */
    const SweepPoint *answer;  /* the smallest size that is proven enough, or else the proven winner */
    const SweepPoint *culprit; /* the point that OBSTACLE is about */
    SweepObstacle obstacle;
    const Workload *server; /* the server whose resources are swept; NULL if they are WORKLOAD's own */
    bool by_gates;          /* it has a server, and a size is enough if WORKLOAD meets its gates */
    long more_runs;         /* about how many more runs would settle the answer; 0 if no number would */
} Sweep;

static inline bool sweep_scans_threads(const Sweep *sweep)
{
    return sweep->sizes && strcmp(sweep->axes->pdata[0], "threads") == 0;
}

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
    /* what disturbed the runs without neighbours, if that is why it is undecided; otherwise NULL */
    const char *disturbance;
    long more_runs; /* about how many more runs would decide it; 0 if no number would */
} Slowdown;

/* What is to blame. SUSPECT_PAIR is two nodes that are slow together, where no test could tell whether one of
 * them or their link is at fault. */
typedef enum { SUSPECT_NODE, SUSPECT_LINK, SUSPECT_PAIR, SUSPECT_RACK, SUSPECT_FABRIC } SuspectKind;
const char *suspect_kind_name(SuspectKind kind);

/* A part that the evidence against a suspect points to. */
typedef struct {
    const Part *part;
    const char *node;  /* the node that has the part; NULL for a rail that spans many nodes */
    GPtrArray *faults; /* of text: the findings and failures that name it */
} SuspectPart;

/* The figure of one case among its peers: that of its worst part, if it has parts. */
typedef struct {
    double value;
    const Case *bench_case;
} PeerFigure;

/* One figure that falls short. */
typedef struct {
    const SuspectPart *part; /* or NULL */
    const CaseResult *result;
    const MetricResult *metric;
    const PartSeries *series; /* the part's samples; NULL if the figure is the whole case's */
    double value;
    Expectation expectation;
    const GArray *peers; /* of PeerFigure: those of the healthy peers, in ascending order. May be NULL */
} SuspectFigure;

/* The log of an attempt that shows a fault. */
typedef struct {
    const char *path;  /* relative to the run's directory */
    const char *focus; /* the name that the log uses for the faulty part, or NULL */
    const char *text;  /* its start, its end, and the first mention of FOCUS; NULL if it was not read */
} SuspectLog;

typedef struct {
    SuspectKind kind;
    const char *name, *conclusion;
    GPtrArray *nodes;    /* of Node */
    GPtrArray *evidence; /* of CaseResult */
    GPtrArray *faults;   /* of Finding: what its snapshots show. This and EVIDENCE are never both empty */
    /* fleet/suspect-details.h fills in the rest. */
    GPtrArray *parts, *figures, *logs;
    GPtrArray *repeat; /* of words: the options with which a retest runs just what shows the fault */
} Suspect;

/* "the rack r1 is a suspect", in POOL. */
const char *suspect_as_reason(const Suspect *suspect, Pool *pool);

/* From best to worst. A node is implicated if it shares a failure that no test has pinned on it: that of a
 * link, a rack or the fabric, or one that all nodes had. */
typedef enum { NODE_ACCEPTED, NODE_NOT_JUDGED, NODE_IMPLICATED, NODE_SUSPECT, NODE_STATUS_COUNT } NodeStatus;
extern const char *const node_status_names[NODE_STATUS_COUNT];

/* What a fleet's run has shown of one node. */
typedef struct {
    const char *name;
    const Node *node;
    NodeStatus status;
    const char *why;                /* a clause, which leaves out its name; NULL if it is accepted */
    Verdict objection;              /* the worst verdict against this node in particular */
    GPtrArray *passed;              /* of names: the workloads that it passed */
    GPtrArray *owed;                /* of names: the workloads that apply to it and that it has not passed */
    const NodeInventory *inventory; /* NULL unless a report needs it */
} NodeRuling;

struct Acceptance {
    GPtrArray *nodes;   /* of NodeRuling, by name */
    GPtrArray *counted; /* the same, without the sound nodes that only took part in a retest as partners */
    GHashTable *by_name;
    guint absent;      /* nodes that the suite requires, and that were not there to be tested */
    const char *doubt; /* why the run as a whole is unproven, in which case it accepts no node; or NULL */
};

Acceptance *acceptance_new(Pool *pool);

/* Finds the ruling on NODE, or adds one that accepts it. */
NodeRuling *acceptance_add(Acceptance *acceptance, Pool *pool, const Node *node);

/* These return NULL if the node has no ruling, or if either argument is NULL. */
NodeRuling *acceptance_find(const Acceptance *acceptance, const char *node);
const NodeInventory *acceptance_inventory(const Acceptance *acceptance, const char *node);

guint acceptance_count(const Acceptance *acceptance, NodeStatus status); /* among COUNTED */

static inline guint acceptance_total(const Acceptance *acceptance)
{
    return acceptance->counted->len + acceptance->absent;
}

/* What suspects and rulings call a node that a scheduler was left to choose. */
static inline const char *node_title(const Node *node)
{
    return node->name ?: "?";
}
