/* The parts of a suite about the machine's state: what is watched, and what is set. */
#pragma once

#include "base/data/json.h"

typedef struct {
    bool enabled;
    double gpu_wait;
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

/* The hidden command that makes the settings, holds them until it is told to end, and restores them. It
 * prints a line of JSON when it holds them, {"since": DATE, "settings": [...]}, or fails to, {"error",
 * "hint"}; and one when it ends, {"restored": [LINE...]}, with "error" and "hint" if some setting is left. */
#define HOLD_COMMAND "hold-settings"
