/* Turns what an attempt left behind into samples. Other tools' formats are in formats.h. */
#pragma once

#include "model/attempt.h"
#include "model/facts.h"
#include "model/suite.h"

/* What there is to read. Paths are as they should appear in messages. */
typedef struct {
    const Workload *workload;
    const char *log, *results;
    bool gpu;       /* it asked for one */
    long processes; /* how many at least were started as one job; 0 if it was not several */
} AttemptOutput;

typedef struct {
    const char *name;
    /* Adds samples to ATTEMPT, and to FACTS what is worth keeping about the case. */
    bool (*read)(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts, Error **err);
} SummaryReader;

const char **reader_names(void); /* the caller frees the array */

/* Whether the workload's reader takes its output, in place of a file that must be there. */
bool readers_read_log(const Workload *workload);

/* An attempt that ended well becomes a failed one if a metric cannot be had. One that has failed keeps no
 * samples but the rows that a tool printed. */
void readers_collect(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts);

/* The part of that which follows the reading of a tool's log: patterns, and whether all is there. */
void readers_check(const AttemptOutput *output, Attempt *attempt);
