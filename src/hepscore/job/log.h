/* What a job logs. The wording follows hep-score's, since sites' scripts look for it. */
#pragma once

#include "hepscore/job/job.h"

void hep_log(const HepJob *job, const char *level, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Logs a warning, and keeps it for the result file. */
void hep_warn(HepJob *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

int hep_log_error(const HepJob *job, const Error *error, int exit_code); /* returns EXIT_CODE */
bool hep_log_problems(HepJob *job, Problems *problems); /* returns whether none is an error */
void hep_log_banner(const HepJob *job, const char *dir);
