/* The parts of a suite about the machine's state: what is watched, and what is set. */
#pragma once

#include "base/data/json-struct.h"

typedef struct {
    bool enabled;
    double gpu_wait;
    const char *power_command;            /* for sh -c; or NULL */
    double power_interval, power_timeout; /* 0 for the defaults */
} TelemetrySettings;

/* Zero or NULL leaves a setting alone, and -1 is the most that the GPU allows. */
typedef struct {
    bool persistence;
    long gpu_clock, gpu_memory_clock; /* MHz */
    long power_limit;                 /* watts */
    const char *governor;
    /* For the pods that hold the settings on a cluster's nodes. */
    double hold;
    json_t *patch;
} Tune;

static inline bool tune_sets_gpus(const Tune *tune)
{
    return tune->persistence || tune->gpu_clock || tune->gpu_memory_clock || tune->power_limit;
}

static inline bool tune_wanted(const Tune *tune)
{
    return tune_sets_gpus(tune) || tune->governor;
}

#define SETTING_GPU_CLOCK "gpu_clock"
#define CLOCK_LOCKED "locked"
#define CLOCK_APPLICATION "application" /* the older way, for a clock that cannot be locked */

enum { CLOCK_STEP_MHZ = 15 }; /* A GPU rounds a clock to a step of at most this. */

/* Exactly one member is set. NUMBER is NaN if it is not that member. */
typedef struct {
    double number;
    const char *text; /* not owned */
    bool on;
} TuneValue;

extern const JsonType json_as_tune_value;

/* A setting that has been made and read back. Its texts are not owned. */
typedef struct {
    const char *name; /* its key under `tune:` */
    TuneValue value;
    int gpu;          /* the index of the GPU that has it, or -1 */
    const char *uuid; /* of that GPU, or NULL */
    const char *how;  /* for a clock, CLOCK_LOCKED or CLOCK_APPLICATION */
    int cpus;         /* for a governor, how many CPUs have it; otherwise -1 */
} TuneSetting;

GPtrArray *tune_settings_new(void);                                    /* of TuneSetting */
TuneSetting *tune_settings_add(GPtrArray *settings, const char *name); /* for the caller to fill in */
json_t *tune_settings_to_json(const GPtrArray *settings);

typedef struct {
    const char *name;
    GPtrArray *settings;
} TunedNode;

/* A table of TunedNode by name, from an OBJECT that has an array of settings for each node. */
GHashTable *tuned_nodes_from_json(const json_t *object);

/* NODES and NAME may be NULL. If only one node is tuned then that is the answer whatever NAME is, because a
 * run on one machine may be resumed on a machine of another name. */
const TunedNode *tuned_nodes_find(GHashTable *nodes, const char *name);

/* The hidden command that makes the settings, keeps them until it is told to end, and then restores them. It
 * prints one line of JSON at the start: {"since": DATE, "settings": [...]}, or {"error", "hint"} if it fails.
 * It prints another at the end: {"restored": [LINE...]}, with "error" and "hint" if a setting could not be
 * restored. */
#define HOLD_COMMAND "hold-settings"
