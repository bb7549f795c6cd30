/* What the reader of a tool's format makes of a log: a run for each time that the tool ran. */
#pragma once

#include "base/quantity.h"
#include "model/attempt.h"
#include "readers/log.h"

enum { MOST_TOOL_RUNS = 100000, MOST_TOOL_RUN_SAMPLES = 20000 };

typedef struct ToolFormat ToolFormat;

typedef struct {
    const ToolFormat *format;
    const char *file;
    Attempt *attempt; /* it keeps its samples if it fails */
    json_t *params;   /* of strings: what was run. Runs that differ here are different cases */
    json_t *setting;  /* likewise, but these name a case only where they differ within an import */
    json_t *variant;  /* likewise, but only where the params and the setting do not tell cases apart */
    long processes;   /* that took part, if its format counts them */
    long line; /* where it starts. A reader that sets this has it failed by a launcher's word of a crash */
    const GArray *places; /* its log's, while that is read */
} ToolRun;

typedef struct {
    const ToolFormat *format;
    const char *file;
    char *text;           /* as log_clean gives it */
    GPtrArray *runs;      /* of ToolRun */
    const char *command;  /* that wrote it, or NULL if that is not known */
    const GArray *places; /* of guint: if the text is a part of the file, where each of its lines is there */
} ToolLog;

struct ToolFormat {
    const char *name;
    const char *marks[6]; /* a text that has any of these is in this format */
    const char *advice;   /* how to get this format from the tool */
    void (*read)(ToolLog *log);
    bool counts_processes;
    enum {
        WRITERS_ALONE, /* each process that runs the tool prints results of its own */
        WRITERS_FIRST, /* one process may print them for a whole job */
        WRITERS_ALL,   /* every process of a job prints the job's */
    } writers;
};

/* How a metric is measured. A unit must outlive the attempt. */
typedef struct {
    const char *unit;
    bool lower, detail; /* as in Sample */
} Measure;

ToolRun *tool_run_begin(ToolLog *log);
void tool_run_free(ToolRun *run);

/* Adds nothing if VALUE is not finite. A metric that is added several times gets their median. */
void tool_run_add(ToolRun *run, const char *name, double value, Measure measure);
void tool_run_add_of(ToolRun *run, const char *subject, const char *name, double value, Measure measure);

/* The first failure stands. LINE is 0 if none is to blame. */
void tool_run_fail(ToolRun *run, long line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void tool_run_cut_off(ToolRun *run, long line, const char *lacking);

/* Says that a run which has not failed shows nothing of the machine, and what to do about that. */
void tool_run_not_judged(ToolRun *run, const char *why, const char *hint);

/* Sets KEY in a run's params, setting or variant, unless the value is NULL or empty. */
void tool_run_label(json_t *labels, const char *key, const char *value);
void tool_run_label_word(json_t *labels, const char *key, Word word);
void tool_run_label_number(json_t *labels, const char *key, double value); /* unless it is 0 or NaN */

/* Leaves one sample of each name, and fails a run that has none. */
void tool_run_end(ToolRun *run);

/* TEXT in lower case, with _ for each stretch of other than letters and digits. The caller frees it. */
char *name_from(const char *text);
