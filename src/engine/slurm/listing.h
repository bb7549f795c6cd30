/* Parses what sinfo, squeue and scontrol print. Lines in any other format are skipped. */
#pragma once

#include "base/data/json.h"

#define SINFO_FORMAT "--format=%N|%P|%a|%l|%T|%c|%m|%f|%G|%o|%E"
#define SQUEUE_FORMAT "--Format=JobID:|,Name:|,State:|,exit_code:|,NodeList:|,Reason:|,Comment:|,WorkDir:"

#define SHARING_FORMAT "--format=%R|%h"

/* A node, once for each partition that it is in. */
typedef struct {
    const char *name, *partition, *partition_state;
    bool by_default;   /* the partition is the site's default */
    double time_limit; /* the partition's, in seconds; may be infinity */
    const char *state, *reason, *address;
    int cpus;
    double memory;
    const char *features, *gres; /* as Slurm lists them; empty if there are none */
} SinfoRow;

typedef struct {
    const char *id, *name, *state, *nodes, *reason, *comment, *dir;
    int status; /* as from wait */
} SlurmJob;

/* POOL owns what these return. Nodes are sorted by name, and a node in several partitions is listed first
 * with the one that suits a job best. */
GPtrArray *listing_nodes(const char *text, Pool *pool);
GPtrArray *listing_jobs(const char *text, Pool *pool);
json_t *listing_switches(const char *topology, Pool *pool); /* node name to its leaf switch, or block */

/* The CPUs and memory that a node reserves for its own system. listing_overheads reads `scontrol --oneliner
 * show nodes`, and returns a table of these by node name, for the nodes that reserve any. */
typedef struct {
    int cpus;
    double memory;
} Overhead;

GHashTable *listing_overheads(const char *text, Pool *pool);

/* How many GPUs of TYPE (NULL for any) NODE has. MODEL gets their types, or NULL if they have none. */
int listing_gpus(const SinfoRow *node, const char *type, const char **model, Pool *pool);

/* From sinfo's SHARING_FORMAT: the names of the partitions that put several jobs on the same CPUs, even if
 * one of them asked for --exclusive. */
GPtrArray *listing_oversubscribed(const char *text, Pool *pool);

/* The value of the first KEY=VALUE or KEY = VALUE in what scontrol printed, or NULL. */
const char *listing_value(const char *text, const char *key, Pool *pool);

/* How the nodes' cgroup.conf turns a job's memory request into a limit, according to `scontrol show
 * config`. */
typedef struct {
    double scale; /* the limit that is set, for each byte that was asked for */
    double most;  /* the share of a node's memory that a job can get */
} MemoryRules;

MemoryRules listing_memory_rules(const char *config);

/* Whether NODE takes no job until an administrator returns it to service. */
bool node_is_out_of_service(const SinfoRow *node);

/* Whether JOB has neither ended nor been told to end. */
bool job_is_live(const SlurmJob *job);

/* Whether JOB is on its way back into the queue, or is held there after it had begun. */
bool job_is_requeued(const SlurmJob *job);
