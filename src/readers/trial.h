/* What the reader of a tool's format makes of a log: a trial for each time that the tool ran. */
#pragma once

#include "base/quantity.h"
#include "model/attempt.h"
#include "readers/log.h"

enum { MOST_TRIALS = 100000, MOST_TRIAL_SAMPLES = 20000 };

typedef struct Format Format;

typedef struct {
    const Format *format;
    const char *file;
    Attempt *attempt; /* it keeps its samples if it fails */
    json_t *params;   /* of strings: what was run. Trials that differ here are different cases */
    json_t *setting;  /* likewise, but these name a case only where they differ within an import */
} Trial;

typedef struct {
    const Format *format;
    const char *file;
    char *text;        /* as log_clean gives it */
    GPtrArray *trials; /* of Trial */
} Source;

struct Format {
    const char *name;
    const char *marks[4]; /* a text that has any of these is in this format */
    const char *advice;   /* how to get this format from the tool */
    void (*read)(Source *source);
};

/* How a metric is measured. A unit must outlive the attempt. */
typedef struct {
    const char *unit;
    bool lower, detail; /* as in Sample */
} Measure;

Trial *trial_begin(Source *source);
void trial_free(Trial *trial);

/* Adds nothing if VALUE is not finite. A metric that is added several times gets their median. */
void trial_add(Trial *trial, const char *name, double value, Measure measure);
void trial_add_of(Trial *trial, const char *subject, const char *name, double value, Measure measure);

/* The first failure stands. LINE is 0 if none is to blame. */
void trial_fail(Trial *trial, long line, const char *format, ...) G_GNUC_PRINTF(3, 4);
void trial_cut_off(Trial *trial, long line, const char *lacking);

/* Sets KEY in a trial's params or setting, unless the value is NULL or empty. */
void trial_label(json_t *labels, const char *key, const char *value);
void trial_label_word(json_t *labels, const char *key, Word word);

/* Leaves one sample of each name, and fails a trial that has none. */
void trial_end(Trial *trial);

/* TEXT in lower case, with _ for each stretch of other than letters and digits. The caller frees it. */
char *name_from(const char *text);
