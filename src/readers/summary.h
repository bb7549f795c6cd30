/* A workload's summary JSON: the shape that HEP workloads write (schemas/summary.schema.json). */
#pragma once

#include "base/problems.h"
#include "readers/readers.h"

extern const SummaryReader reader_summary;
extern const SummaryReader reader_flat_summary; /* from before hep-score 1.0: wl-scores is at the top */

bool summary_exists(const AttemptOutput *output);

/* The summary's path, of which the workload may give a pattern. The caller frees it. */
char *summary_find(const AttemptOutput *output, Error **err);
json_t *summary_read(const char *path, Error **err);

/* Reports every way in which SUMMARY, from the file NAME, departs from the schema. */
void summary_check(const json_t *summary, const char *name, Problems *problems);

/* Fails if SUMMARY, of a workload that was given a GPU, says that it ran on the CPU. */
bool summary_check_gpu(const json_t *summary, Error **err);
