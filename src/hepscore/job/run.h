/* Runs, resumes and replays hep-score's results directory, with the same runner as every other command. Each
 * function returns one of hep-score's exit codes. */
#pragma once

#include "hepscore/job/job.h"

int hep_run(HepJob *job, const char *outdir);
int hep_replay(HepJob *job, const char *dir);

/* DIR holds a run whose origin has "hep-score". */
int hep_resume(const char *dir, HepLogger log);
