/* A suite, with its defaults filled in. suite/ makes one; docs/suites.md explains each key. */
#pragma once

#include "base/data/json.h"
#include "base/units.h"
#include "engine/list.h"
#include "model/hardware.h"
#include "model/pod.h"
#include "model/require.h"
#include "model/study.h"
#include "model/tune.h"

/* Either RUNS, or PRECISION with its bounds. */
typedef struct {
    long runs, warmup;
    double precision, budget;
    long min, max;
    bool until_clear; /* a comparison may also stop once its answer is beyond doubt */
} Repeat;

/* Set for the suite, and for any workload that differs. */
typedef struct {
    Repeat repeat;
    double timeout; /* infinity for none */
    long retries;
} Policy;

/* AUTO takes the RDMA devices of a node that has any. REQUIRED also refuses a node that has none. */
typedef enum { RDMA_NO, RDMA_REQUIRED, RDMA_AUTO } RdmaWish;

/* Zero or NULL means no limit. */
typedef struct {
    double cpus, memory;
    const char *cpuset;
    long gpus;      /* -1 for all */
    int gpu_vendor; /* an index into gpu_vendor_names */
    RdmaWish rdma;
} Resources;

/* Has one of SOURCE, CLAIM, NFS and MEMORY. */
typedef struct {
    const char *target;
    const char *source; /* on the host; relative to the suite's directory */
    const char *claim;  /* a PersistentVolumeClaim */
    const char *nfs;    /* SERVER:/PATH */
    double memory;      /* the size of an empty directory in memory */
    bool readonly;
} Mount;

/* Whether the mount has any effect outside a container. An in-memory /dev/shm has none, since the machine has
 * its own. */
static inline bool mount_matters_on_host(const Mount *mount)
{
    return !mount->memory || strcmp(mount->target, "/dev/shm") != 0;
}

typedef enum { BETTER_UNSTATED, BETTER_HIGHER, BETTER_LOWER } Better;
extern const char *const better_names[];

/* How the values of copies that ran together make one. */
typedef enum { COMBINE_UNSTATED, COMBINE_SUM, COMBINE_MEAN, COMBINE_WORST } Combine;

/* What a gate is on. */
typedef enum { GATE_UNSTATED, GATE_MEDIAN, GATE_EVERY_RUN } GateOn;

typedef struct {
    const char *name;
    const char *match, *key; /* with neither, the metric is a score in the summary or a measure of usage */
    const char *unit;
    Better better;
    double reference; /* 0 if it is no part of the score */
    double min, max;  /* NaN for no gate */
    /* The units in which MIN and MAX were written, while the metric's own unit is still unknown. */
    const char *min_unit, *max_unit;
    Combine combine;
    GateOn gate;
    /* only some hardware reports it, and a fleet passes even with nothing to compare it with */
    bool optional;
    bool added;    /* added after the run only to carry a gate, so it does not make other metrics secondary */
    double effect; /* in place of fleet.effect; or 0 */
} Metric;

bool metric_has_gate(const Metric *metric);
bool metric_may_be_absent(const Metric *metric); /* false for a metric with a gate or a reference */
bool metric_gates_every_run(const Metric *metric);

/* Converts the metric's gate to UNIT, which is the unit of its values and may be NULL. Fails if the units are
 * incompatible. */
bool metric_convert_gate(Metric *metric, const char *unit, Error **err);
char *metric_gate_text(const Metric *metric, Scale scale); /* "min 1 ms, max 2 ms". The caller frees it */

/* What every attempt measures, whatever the workload reports. */
typedef enum { USAGE_WALL_TIME, USAGE_CPU_TIME, USAGE_MAX_RSS, USAGE_COUNT } UsageMetric;
extern const Metric usage_metrics[USAGE_COUNT];

/* Has at most one of the two. */
typedef struct {
    const char **argv;
    const char *script; /* for sh -c */
} CommandLine;

#define ENGINE_IGNORES "the %s engine ignores %s"
#define PIPE_HIDES_FAILURE "a pipe hides failures: if %s fails, only the last command's exit code is seen"

/* AUTO becomes NO if no node shows a GPU, and otherwise TOGETHER. A case's Needs have the outcome. */
typedef enum { EACH_GPU_NO, EACH_GPU_SINGLY, EACH_GPU_TOGETHER, EACH_GPU_AUTO } EachGpu;

typedef enum { LAUNCHER_NONE, LAUNCHER_TORCHRUN, LAUNCHER_MPI, LAUNCHER_CLIENT } Launcher;

/* The hardware that a workload is for. If a node lacks it, the workload is left out there, and does not
 * fail. */
typedef enum {
    ONLY_WITH_ANYTHING,
    ONLY_WITH_GPUS,
    ONLY_WITH_SEVERAL_GPUS,
    ONLY_WITH_RDMA,
    ONLY_WITH_SEVERAL_NODES
} OnlyWith;

/* Which nodes of a cluster to run on, once each. With none of these, the scheduler picks one. */
typedef struct {
    const char *selector; /* a label selector, or "all" */
    const char **names;
} NodeChoice;

typedef struct {
    const char *name;
    const char *builtin, *image;
    long revision; /* of the builtin, when the references and gates were measured; 0 if not stated */
    CommandLine command;
    const char **args;
    const char *prepare; /* for sh -c, before each attempt and outside its time */
    const char *workdir;
    json_t *env, *files;  /* objects of strings */
    const char **secrets; /* names of variables that are passed on and never recorded */
    GPtrArray *mounts;    /* of Mount */
    Resources resources;
    json_t *engine_args; /* engine name to array of strings */
    json_t *matrix;      /* parameter to array of strings */
    long copies;
    long threads; /* of each copy; 0 to start one for each usable CPU */
    EachGpu each_gpu;
    OnlyWith only_with;
    bool sustained;  /* it must bring its GPUs to their power, with no slowdown */
    double overhead; /* the seconds that a run takes beyond a builtin's --duration, for estimates; or 0 */
    NodeChoice nodes;
    Span span;
    Launcher launcher;      /* as written: see workload_launcher */
    PodSettings pod;        /* as written */
    PodSettings merged_pod; /* POD on top of the suite's settings and its network's */
    bool support;           /* never measured; runs only beside others */
    const char *ready;      /* of a supporting workload: a pattern that its output has once it can be used */
    const char **beside;    /* names of workloads that are kept running beside this one */
    const char *reader;
    bool reads_tool_log; /* its reader is for a tool's log, whose rows are kept even if the attempt fails */
    const char *summary; /* the file's name in the results directory, or "none" */
    GPtrArray *metrics;  /* of Metric */
    double weight;
    Policy policy;
    bool own_builtin; /* a builtin in no image that the suite names, and so this build's own */
    /* Its engine_args give it a GPU that its resources do not show. A suite has no key for this. hep-score
     * mode sets it, because that mode must keep hep-score's own command lines. */
    bool gpu_in_engine_args;
} Workload;

typedef struct {
    const char *type;
    const char *program;      /* the engine's client, if not the usual one */
    json_t *args;             /* engine name to array of strings */
    json_t *env;              /* for the client */
    const char *unset_secret; /* a name in ENV whose value was not saved, and is not in the environment */
    const char *builtin_image;
    double start_timeout, pull_timeout;
    long parallel; /* nodes at a time */
#define MEMBER(name, Type) Type name;
    ENGINE_SETTINGS(MEMBER)
#undef MEMBER
} EngineSettings;

enum { SHORTEST_SECRET = 4 }; /* a shorter secret is not masked, since it would match ordinary text */
#define URL_PASSWORD "://[^/@:\\s]*:([^/\\s]+)@"

/* A number that is not given is 0. */
typedef struct {
    const char *name;
    long runs, rounds;
    double timeout;
    json_t *values;       /* an object of strings */
    const char **without; /* names of workloads */
} Level;

typedef enum { ORDER_INTERLEAVED, ORDER_SEQUENCE } Order;
typedef enum { ON_FAILURE_CONTINUE, ON_FAILURE_STOP } OnFailure;
typedef enum { PULL_MISSING, PULL_ALWAYS, PULL_NEVER, PULL_ON_USE } Pull;
typedef enum { LAYOUT_NESTED, LAYOUT_FLAT } Layout;

typedef struct {
    const char *name, *description;
    EngineSettings engine;
    Policy policy;    /* cleared once the workloads have inherited it */
    NodeChoice nodes; /* also cleared once the workloads have inherited it */
    Require require;
    TelemetrySettings telemetry;
    Tune tune;
    Interference interference;
    double tolerance; /* the loss that a study accepts; 0 for the default */
    json_t *against;  /* an object of strings: the parameters that mark the base of a comparison. Or NULL */
    double fail_on_regression; /* a share of the base's figure; 0 for no such gate */
    FleetSettings fleet;
    HardwareTable hardware;         /* the user's own */
    HardwareTable shipped_hardware; /* empty unless HARDWARE is enabled */
    const char *level;
    GPtrArray *levels; /* of Level; cleared once the workloads have taken the chosen one */
    Order order;
    OnFailure on_failure;
    Pull pull;
    bool remove_images, shim;
    Layout layout;
    const char *log_name;
    GPtrArray *workloads; /* of Workload; never empty */

    bool swept;           /* --sweep gave a key several values */
    const char *left_out; /* the workloads that --only left out, with commas between; or NULL */
    const char *unread;   /* the keys that its engine ignores, with commas between; or NULL */
    const char *dir;      /* absolute; relative paths start here */
    json_t *piped;        /* by workload, the command whose failure a pipe would hide; or NULL */
    GPtrArray *secrets;   /* the values that must not be recorded, as far as this process knows them */
    json_t *resolved;     /* reads back as this suite, but for the secrets in engine.env */
    const char *hash;     /* SHA-256 of what is run and how it is judged, whatever the engine or spelling */
    Pool *pool;           /* owns all of the above */
} Suite;

void suite_free(Suite *suite);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)

const Workload *suite_workload(const Suite *suite, const char *name);
bool workload_interferes(const Suite *suite, const Workload *workload); /* as victim or neighbour */
bool suite_compares_workloads(const Suite *suite); /* whether `against` names one of them as the base */
const Metric *workload_metric(const Workload *workload, const char *name); /* NULL unless declared */
int workload_references(const Workload *workload); /* how many of its metrics are part of the score */
bool workload_has_engine_arg(const Workload *workload, const char *pattern); /* for any engine */
bool workload_has_gate(const Workload *workload);
bool workload_matches_output(const Workload *workload); /* whether any metric has a `match` */
bool workloads_run_the_same(const Workload *one, const Workload *other); /* program, image and arguments */
const Metric *usage_metric(const char *name);
Better metric_better(const Workload *workload, const char *name); /* never BETTER_UNSTATED */

static inline Launcher workload_launcher(const Workload *workload)
{
    return workload->launcher ?: spans(&workload->span) ? LAUNCHER_TORCHRUN : LAUNCHER_NONE;
}

static inline bool workload_is_only_for_gpus(const Workload *workload)
{
    return workload->only_with == ONLY_WITH_GPUS || workload->only_with == ONLY_WITH_SEVERAL_GPUS;
}

/* Whether its copies are the ranks of one job, whose metrics rank 0 reports. */
static inline bool workload_has_ranks(const Workload *workload)
{
    return workload_launcher(workload) && workload->launcher != LAUNCHER_CLIENT;
}

/* The number of combinations in its matrix, and the combination with the index POINT. The last parameter
 * changes fastest. */
size_t workload_points(const Workload *workload);
json_t *workload_params(const Workload *workload, size_t point);

/* These give the workload's setting, unless a case's PARAMS override it. */
Resources workload_resources(const Workload *workload, const json_t *params, Pool *pool);
long workload_copies(const Workload *workload, const json_t *params);
long workload_threads(const Workload *workload, const json_t *params);

/* Whether its matrix has `threads`, and each value is a number of them. Other values are only text. */
bool workload_scans_threads(const Workload *workload);

static inline double suite_tolerance(const Suite *suite)
{
    return suite->tolerance ? suite->tolerance : 0.05;
}

static inline bool nodes_chosen(const NodeChoice *nodes)
{
    return nodes->selector || nodes->names;
}
