/* The end of a hep-score run: its score, in the log and in the result file. */
#pragma once

#include "hepscore/job/job.h"
#include "model/record.h"

/* Checks that the job's outfile can be written, so that a mistake shows before the run starts. */
bool hep_check_outfile(const HepJob *job, Error **err);

/* Scores DIR, writes the result file and returns the exit code. RECORD may be NULL, and so may HALT, which
 * says why the run ended early. */
int hep_conclude(HepJob *job, const char *dir, const Record *record, const Error *halt);
