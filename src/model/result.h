/* A judged run. judge/ makes one from a Record, and report/ shows it. */
#pragma once

#include "model/claim.h"
#include "model/record.h"

#include <math.h>

/* A median with its 95% interval. The bounds are NaN with one sample, and all three with none. */
typedef struct {
    double value, low, high;
} Interval;

extern const Interval interval_unknown;

json_t *interval_json(Interval interval);

/* Below this many samples, order statistics give an interval that is far too wide, or none. */
enum { FEWEST_FOR_RANKS = 10 };

/* Whether it is too wide to say anything, so that people are told "too few runs" in its place. Judging always
 * uses the bounds themselves. */
bool interval_is_vague(Interval interval);

/* The figures that stand for healthy hardware. */
typedef struct {
    guint count;
    double median, deviation;
} Consensus;

/* One metric over the like cases of a fleet. */
typedef struct {
    const char *class; /* the workload, its parameters and the hardware */
    const char *metric, *unit;
    Better better;
    guint count;
    double median, deviation, least, most;
    bool primary;
    Consensus best;        /* the best group that agrees, or the baseline */
    bool from_baseline;    /* which also gives COUNT, MEDIAN and DEVIATION */
    int revision;          /* that its cases ran */
    int baseline_revision; /* of a baseline that was not used because its revision is another; or 0 */
    double limit;          /* past which a value is an outlier; NaN with too few cases */
    bool at_odds;          /* the values within the limit do not agree */
    bool far_apart;        /* and that is by far, not just for want of a group */
    GArray *values;
    GPtrArray *kinds; /* of Peers: one for each kind of part, where a case has several. May be NULL */
} Peers;

/* The samples of one metric that came from one part of a node: a GPU, or whatever the workload names. */
typedef struct {
    const char *name;    /* a GPU's UUID, "mlx5_3", "GPU 2 to GPU 5" */
    const char *serial;  /* as the workload gave it, or NULL */
    const char *gpus[2]; /* the UUIDs of the GPU that it is, or of the two that it joins; otherwise NULL */
    int copy;            /* the one of several that had it in every run, or -1 */
    const char *kind;    /* only parts of one kind, with one link, are each other's peers. May be NULL */
    const Breakdown *origin; /* of its latest sample, or NULL */
    double link;             /* the rate of its own link in the metric's unit, or NaN */
    GArray *samples;         /* of double */
    Interval interval;
    Expectation expectation;
    const Peers *peers;    /* the fleet's parts of its kind, if its case has other kinds too; or NULL */
    const char *shortfall; /* how it falls short of that or of its peers, as a clause; or NULL */
} PartSeries;

/* The figure of a case's worst part or copy, or the case's own if it has neither. */
typedef struct {
    double value;
    int copy;               /* whose it is, or -1 */
    const PartSeries *part; /* whose it is, or NULL */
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
    bool primary;           /* declared; failing that, reported by the workload; failing that, wall time */
    bool detail;            /* one of many that a reader gives, and not declared: tables leave it out */
    GArray *samples;        /* of double: one for each measured step that was ok; if none was, that failed */
    Interval interval;
    Interval *copies; /* of a reported metric, where several copies have it */
    guint copy_count;
    GPtrArray *parts;        /* of PartSeries, likewise; NULL unless the part of every sample is known */
    bool by_gpu;             /* its parts are the GPUs that its copies ran on, and not the workload's own */
    Expectation expectation; /* of its weakest part or copy, or else of the whole */
    const Peers *peers;      /* in a fleet, or NULL */
    const Peers *pairs;      /* for a larger team, the same figure of the pairs; or NULL */
    bool gated;
    Verdict gate;
    guint runs_beyond; /* its gate */
    guint below_floor; /* how many of its parts are past their expectation's limit; a whole counts as one */
} MetricResult;

static inline bool metric_has_reference(const MetricResult *metric)
{
    return metric->declared && metric->declared->reference;
}

/* Whether it, or every one of its parts, has an expectation. */
bool metric_is_held_by_floor(const MetricResult *metric);
const char *metric_floor_text(const MetricResult *metric, Pool *pool); /* "the floor of the H100 SXM" */

/* Those that PART of METRIC is compared with, or NULL. PART may be NULL. */
const Peers *metric_peers_of(const MetricResult *metric, const PartSeries *part);

/* Primary, or else one of the workload's own figures. */
static inline bool metric_is_reported(const MetricResult *metric)
{
    return metric->primary || (!metric->detail && !usage_metric(metric->name));
}

/* For METRIC's INTERVAL, or that of one of its parts. With enough samples the bounds are values that were
 * measured, and those are worth showing however far apart they are. */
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
    const char *gpu; /* the UUID of the one that it is about, or NULL */
} Flag;

/* In a fleet. A case that could not be run is neither sound nor has a complaint. */
typedef struct {
    bool sound;
    const char *complaint;      /* what stands against its nodes */
    const char *lag;            /* how it falls short of its peers or of the pairs, or NULL */
    bool starved;               /* other load explains that it fell short */
    bool echoes;                /* an earlier case has the same reason, and speaks for it */
    const MetricResult *metric; /* the one that is furthest behind its peers, or NULL */
    Weakest weakest;            /* by that metric */
} Standing;

/* A node whose collectives did not go the way that they should, as its own log shows. */
typedef struct {
    const Node *node;
    const char *conclusion; /* what happened, and what to do */
} Stray;

typedef struct {
    const Case *bench_case;
    GPtrArray *claims; /* of Claim; add to them with case_claim, which keeps the next three in step */
    Verdict verdict;
    const char *reason, *hint; /* of the claim that decided it; NULL for a pass */
    const Attempt *evidence;   /* the attempt that the reason speaks of, or NULL */
    bool excused;       /* it tries a size of its server, so the gates that it misses count against nothing */
    bool measured;      /* it has all the samples that were asked for */
    GPtrArray *metrics; /* of MetricResult */
    GPtrArray *flags;   /* of Flag */
    GrantRange granted; /* to its measured attempts */
    guint gpu_faults;   /* its GPUs that were slowed down, or did not reach their power */
    Power power;
    Divisor cores;
    Standing standing;
    /* Of Stray, where they explain why it failed; otherwise NULL. It is empty if all nodes went astray alike.
     */
    GPtrArray *strays;
    Pool *pool; /* the Result's */
} CaseResult;

/* Why a warning is given, with the cause that matters most first. A terminal shows like ones as one. */
typedef enum {
    WARN_UNRESTORED, /* the machine's settings were left changed */
    WARN_AFTERWARDS, /* gates or runs were added to a finished run */
    WARN_UNREAD,     /* the engine ignores some keys */
    WARN_PIPE,       /* a command could fail unseen */
    WARN_FLEET,
    WARN_STUDY,
    WARN_RETRIED,
    WARN_RESUMED, /* on another machine, or with another release */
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
    GPtrArray *all_claims;   /* once it is concluded: those, and then each case's */
    Verdict verdict;         /* of ALL_CLAIMS */
    const char *added_gates; /* as the options that gave them after the run; or NULL */
    Verdict own_verdict;     /* without those */
    bool scored;             /* whether the suite has references at all */
    bool swept;              /* it has no score, since a workload with references ran as alternatives */
    bool stale_references;   /* some were measured with another revision than the one that ran */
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

/* A warning is for what a reader should know. It never stands in for a claim that does not hold. */
void result_warn(Result *result, WarningCause cause, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The texts of CLAIM must last as long as the result. */
void result_claim(Result *result, Claim claim);
void case_claim(CaseResult *result, Claim claim);

const MetricResult *case_metric(const CaseResult *result, const char *name); /* or NULL */
const MetricResult *case_main_metric(const CaseResult *result); /* the first primary one, or NULL */

/* Whether its verdict weighs on the run's. */
static inline bool case_has_trouble(const CaseResult *result)
{
    return result->verdict != VERDICT_PASS && !result->excused;
}

/* "ok", how its last attempt ended if that is why it has no figures, or else its verdict. */
const char *case_outcome(const CaseResult *result);

/* How many times better than its reference METRIC is. It must have one. */
Interval metric_ratio(const MetricResult *metric);
