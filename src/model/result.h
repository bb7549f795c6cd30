/* A judged run. judge/ makes one from a Record, and report/ shows it. */
#pragma once

#include "model/claim.h"
#include "model/record.h"

#include <math.h>

/* The items of an ARRAY of double. */
static inline const double *doubles_of(const GArray *array)
{
    return (const double *)(const void *)array->data;
}

/* A median with its 95% interval. The bounds are NaN with one sample, and all three with none. */
typedef struct {
    double value, low, high;
} Interval;

extern const Interval interval_unknown;

json_t *interval_json(Interval interval);

/* Below this many samples, order statistics give an interval that is far too wide, or none. */
enum { FEWEST_FOR_RANKS = 10 };

/* Whether INTERVAL is too wide to say anything, so that reports show "too few runs" in its place. Judging
 * always uses the bounds themselves. */
bool interval_is_vague(Interval interval);

/* Summarises the figures that are taken to come from healthy hardware. */
typedef struct {
    guint count;
    double median, deviation;
} Consensus;

/* One metric over the cases of a fleet that are each other's peers. */
typedef struct {
    const char *class; /* the workload, its parameters and the hardware */
    const char *metric, *unit;
    Better better;
    guint count;
    double median, deviation, least, most;
    double own_median; /* the median of VALUES, even where a baseline gives MEDIAN */
    bool primary;
    Consensus best;     /* the best group that agrees, or the baseline */
    bool from_baseline; /* BEST is from a baseline, and so are COUNT, MEDIAN and DEVIATION */
    int revision;       /* the revision that its cases ran */
    /* the baseline's revision, if the baseline was not used because that differs; or 0 */
    int baseline_revision;
    double limit;   /* a value beyond this is an outlier; NaN with too few cases */
    bool at_odds;   /* the values within the limit do not agree */
    bool far_apart; /* they disagree widely, and not just by too much to form a group */
    GArray *values;
    GPtrArray *kinds; /* of Peers: one for each kind of part, where a case has several. May be NULL */
} Peers;

/* The samples of one metric that came from one part of a node: a GPU, or whatever the workload names. */
typedef struct {
    const char *name;    /* a GPU's UUID, "mlx5_3", "GPU 2 to GPU 5" */
    const char *serial;  /* as the workload gave it, or NULL */
    const char *gpus[2]; /* a GPU's UUID, or the UUIDs of the two GPUs that a path joins; otherwise NULL */
    int copy;            /* the copy that had this part in every run, if there are several copies; or -1 */
    const char *kind;    /* parts are peers only if their kind and link are the same. May be NULL */
    const Breakdown *origin; /* of its latest sample, or NULL */
    double link;             /* the rate of its own link in the metric's unit, or NaN */
    GArray *samples;         /* of double */
    Interval interval;
    Expectation expectation;
    const Peers *peers;    /* the fleet's parts of its kind, if its case has other kinds too; or NULL */
    const char *shortfall; /* how it falls short of its expectation or of its peers, as a clause; or NULL */
} PartSeries;

/* The figure of a case's worst part or copy, or the case's own if it has neither. */
typedef struct {
    double value;
    int copy;               /* the copy that gave the value, or -1 */
    const PartSeries *part; /* the part that gave the value, or NULL */
} Weakest;

/* The UUID of the GPU whose figure it is, or NULL. */
static inline const char *weakest_gpu(const Weakest *weakest)
{
    return weakest->part && !weakest->part->gpus[1] ? weakest->part->gpus[0] : NULL;
}

typedef struct {
    const char *name, *unit;
    Better better;
    const Metric *declared; /* NULL unless the suite names it */
    /* true of declared metrics; if there are none, of reported ones; and otherwise of wall time */
    bool primary;
    bool detail; /* one of many that a reader gives, and not declared: tables leave it out */
    /* of double: one for each measured step that was ok or, if none was, for each that failed */
    GArray *samples;
    Interval interval;
    Interval *copies; /* one for each copy, if several copies report the metric */
    guint copy_count;
    GPtrArray *parts;        /* of PartSeries; NULL unless the part behind every sample is known */
    bool by_gpu;             /* its parts are the GPUs that its copies ran on, and not the workload's own */
    Expectation expectation; /* of its weakest part or copy, or else of the whole */
    const Peers *peers;      /* in a fleet, or NULL */
    const Peers *pairs;      /* for a larger team, the same figure of the pairs; or NULL */
    bool gated;
    Verdict gate;
    guint runs_beyond; /* how many runs were beyond its gate */
    guint below_floor; /* how many of its parts are past their floor or ceiling; 0 or 1 if it has no parts */
} MetricResult;

/* 1 if higher is better, and -1 if lower is. */
static inline double metric_sign(const MetricResult *metric)
{
    return metric->better == BETTER_HIGHER ? 1 : -1;
}

static inline bool metric_has_reference(const MetricResult *metric)
{
    return metric->declared && metric->declared->reference;
}

/* Whether the metric, and each of its parts, has a floor or a ceiling. */
bool metric_has_floor(const MetricResult *metric);
const char *metric_floor_text(const MetricResult *metric, Pool *pool); /* "the floor of the H100 SXM" */

/* The peers that PART of METRIC is compared with, or NULL. PART may be NULL. */
const Peers *metric_peers_of(const MetricResult *metric, const PartSeries *part);

/* Whether the metric is primary, or is one that the workload reported and that is not a detail. */
static inline bool metric_is_reported(const MetricResult *metric)
{
    return metric->primary || (!metric->detail && !usage_metric(metric->name));
}

/* Like interval_is_vague, for the INTERVAL of METRIC or of one of its parts. With enough samples the bounds
 * are measured values, which are worth showing however far apart they are. */
static inline bool metric_is_vague(const MetricResult *metric, Interval interval)
{
    return metric->samples->len < FEWEST_FOR_RANKS && interval_is_vague(interval);
}

/* The cores or the watts that a figure is divided by. */
typedef struct {
    double value;       /* NaN if unknown */
    const char *basis;  /* where it comes from, such as "the CPUs that it was granted"; NULL if unknown */
    const char *reason; /* why it is unknown; otherwise NULL */
} Divisor;

#define THREADS_BASIS "the threads that it was told to start"
#define SLOT_BASIS "the batch slot that $%s declares"

/* Mean watts, or NaN. WATTS is what the rates are divided by, and the others are what the sensors showed. */
typedef struct {
    Divisor watts;
    double cpu, gpu;
} Power;

typedef enum {
    FLAG_STEAL,
    FLAG_OTHER_LOAD,
    FLAG_THROTTLED,
    FLAG_MEMORY_PRESSURE,
    FLAG_GPU_BUSY,
    FLAG_GPU_IDLE,
    FLAG_GPU_SLOWDOWN,
    FLAG_ECC,
    FLAG_GPU_UNWATCHED,
    FLAG_SHORTFALL,
    FLAG_KIND_COUNT
} FlagKind;

extern const char *const flag_names[FLAG_KIND_COUNT];

/* Something that may have disturbed an attempt's figures. It changes no verdict, except that a fleet does
 * not blame a node that was starved. */
typedef struct {
    FlagKind kind;
    const Step *step;
    const Attempt *attempt;
    const char *message;
    const char *gpu; /* the UUID of the GPU that it is about, or NULL */
} Flag;

/* How a case stands among its peers in a fleet. A case that could not be run is not sound, and has no
 * complaint either. */
typedef struct {
    bool sound;
    const char *complaint;      /* the evidence against its nodes, or NULL */
    const char *lag;            /* how it falls short of its peers or of the pairs, or NULL */
    bool starved;               /* other load explains that it fell short */
    bool repeats_reason;        /* an earlier case has the same reason, so reports leave this one out */
    const MetricResult *metric; /* the metric that is furthest behind its peers, or NULL */
    Weakest weakest;            /* its weakest part or copy in METRIC */
} Standing;

/* A node whose own log shows that its collectives did not use the transport that they should. */
typedef struct {
    const Node *node;
    const char *conclusion; /* what happened, and what to do */
} TransportFault;

typedef struct {
    const Case *bench_case;
    GPtrArray *claims; /* of Claim. Add to it with case_claim, which updates VERDICT, REASON and HINT */
    Verdict verdict;
    const char *reason, *hint; /* of the claim that decided it; NULL for a pass */
    const Attempt *evidence;   /* the attempt that the reason speaks of, or NULL */
    bool excused;       /* it is a point in a sweep of a server, so a missed gate does not fail the run */
    bool measured;      /* it has all the samples that were asked for */
    GPtrArray *metrics; /* of MetricResult */
    GPtrArray *flags;   /* of Flag */
    GrantRange granted; /* to its measured attempts */
    guint gpu_faults;   /* how many of its GPUs were slowed down, or did not reach their power */
    Power power;
    Divisor cores;
    Standing standing;
    /* Of TransportFault, if the transport explains why the case failed; otherwise NULL. It is empty if all
     * nodes have the same fault. */
    GPtrArray *transport_faults;
    Pool *pool; /* the Result's */
} CaseResult;

/* Why a warning is given, with the cause that matters most first. A terminal merges warnings that have the
 * same cause and pattern. */
typedef enum {
    WARN_UNRESTORED, /* the machine's settings were left changed */
    WARN_AFTERWARDS, /* gates or runs were added to a finished run */
    WARN_UNREAD,     /* the engine ignores some keys */
    WARN_PIPE,       /* a command could fail unseen */
    WARN_FLEET,
    WARN_STUDY,
    WARN_RETRIED,
    WARN_RESUMED, /* the run was resumed on another machine, or with another release */
    WARN_PARTIAL,
    WARN_REVISION, /* figures come from different revisions of a builtin, or from different libraries */
    WARN_DIVISOR,  /* the cores or the watts are not what was asked for */
    WARN_FLAG,     /* and one more for each FlagKind */
    WARN_CHECK = WARN_FLAG + FLAG_KIND_COUNT, /* and one more for each Layer */
    WARN_DRIFT = WARN_CHECK + LAYER_COUNT,
    WARN_IMPRECISE,
    WARN_NOISE,
    WARN_CAUSE_COUNT
} WarningCause;

typedef struct {
    WarningCause cause;
    const char *text;
    const char
        *pattern; /* the format that it was made from, which tells different warnings of one cause apart */
} Warning;

typedef struct Acceptance Acceptance; /* model/answers.h */

typedef struct {
    const Record *record;
    GPtrArray *claims;       /* of Claim: those about the run as a whole. Each case has its own */
    GPtrArray *all_claims;   /* after judge_conclude: CLAIMS, followed by each case's claims */
    Verdict verdict;         /* of ALL_CLAIMS */
    const char *added_gates; /* the options that added gates after the run, or NULL */
    Verdict own_verdict;     /* the verdict without the added gates */
    bool scored;             /* whether the suite has references at all */
    bool swept;              /* it has no score, since a workload with references ran as alternatives */
    bool stale_references;   /* some references are for another revision than the one that ran */
    Interval score;          /* NaN unless every case was measured */
    Divisor cores, watts;    /* of the scored cases, blended as the score is */
    json_t *tags;            /* the run's own, to which a report may add */
    GrantRange granted;      /* to the measured attempts of all cases */
    GPtrArray *cases;        /* of CaseResult */
    GPtrArray *warnings;     /* of Warning */
    /* See model/answers.h. */
    GPtrArray *sweeps, *slowdowns, *contrasts, *peers, *suspects;
    /* Of names: the suspects of the earlier run that this retest has cleared, and the others. May be NULL. */
    GPtrArray *cleared, *uncleared;
    Acceptance *acceptance; /* NULL unless it is a fleet's */
    Pool *pool;
} Result;

static inline double score_per(const Result *result, Divisor divisor)
{
    return result->score.value / divisor.value;
}

/* NaN unless METRIC is a rate of a case that was measured. A time or a size per core would mean nothing. */
static inline double metric_per(const CaseResult *result, const MetricResult *metric, Divisor divisor)
{
    return result->measured && metric->better == BETTER_HIGHER ? metric->interval.value / divisor.value : NAN;
}

json_t *divisor_json(Divisor divisor);

/* SCORE per core and per watt, and what it was divided by. */
json_t *quotients_json(double score, Divisor cores, Divisor watts);

void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

/* A warning tells the reader something, and never changes the verdict. Whatever should change it must be a
 * claim. */
void result_warn(Result *result, WarningCause cause, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The texts of CLAIM must last as long as the result. */
void result_claim(Result *result, Claim claim);
void case_claim(CaseResult *result, Claim claim);

const MetricResult *case_metric(const CaseResult *result, const char *name); /* or NULL */
const MetricResult *case_main_metric(const CaseResult *result); /* the first primary one, or NULL */

/* Whether the case's verdict keeps the run from passing. */
static inline bool case_has_trouble(const CaseResult *result)
{
    return result->verdict != VERDICT_PASS && !result->excused;
}

/* "ok" for a measured case. Otherwise it is the outcome of the attempt that stopped the case, or failing that
 * the case's verdict. */
const char *case_outcome(const CaseResult *result);

/* How many times better than its reference METRIC is. It must have one. */
Interval metric_ratio(const MetricResult *metric);
