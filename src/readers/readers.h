/* Turns what an attempt left behind into samples. A new format is one file and a line in readers.c. */
#pragma once

#include "model/attempt.h"
#include "model/suite.h"

/* What there is to read. Paths are as they should appear in messages. */
typedef struct {
    const Workload *workload;
    const char *log, *results;
    bool gpu; /* it asked for one */
} Evidence;

typedef struct {
    const char *name;
    /* Adds samples to ATTEMPT, and to FACTS what is worth keeping about the case. */
    bool (*read)(const Evidence *evidence, Attempt *attempt, json_t *facts, Error **err);
} Reader;

const char **reader_names(void); /* the caller frees the array */

/* For an attempt that ended well. It becomes a failed one, without samples, if a metric cannot be had. */
void readers_collect(const Evidence *evidence, Attempt *attempt, json_t *facts);
