/* Reads an attempt's output and result files into samples. Other tools' formats are in formats.h. */
#pragma once

#include "model/attempt.h"
#include "model/facts.h"
#include "model/suite.h"

/* What there is to read. Paths are as they should appear in messages. */
typedef struct {
    const Workload *workload;
    const char *log, *results;
    bool gpu;       /* the workload asked for a GPU */
    long processes; /* the least number started as one job, or 0 if there was just one */
} AttemptOutput;

typedef struct {
    const char *name;
    /* Adds samples to ATTEMPT, and to FACTS what is worth keeping about the case. */
    bool (*read)(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts, Error **err);
} SummaryReader;

const char **reader_names(void); /* the caller frees the array */

/* Whether the workload's reader reads its output, and not a summary file. */
bool readers_read_log(const Workload *workload);

/* Reads ATTEMPT's samples. An attempt that succeeded becomes a failed one if a metric cannot be read. A
 * failed attempt keeps no samples, except the rows that a tool printed. */
void readers_collect(const AttemptOutput *output, Attempt *attempt, CaseFacts *facts);

/* The last stage of readers_collect, for a tool's log that has already been read. It applies the `match`
 * patterns, and checks that every declared metric is there. */
void readers_check(const AttemptOutput *output, Attempt *attempt);
