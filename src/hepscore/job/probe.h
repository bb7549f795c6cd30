/* Inspects the machine, using hep-score's own rules wherever the answer decides a command line. Each function
 * fills in its part of job->host. */
#pragma once

#include "hepscore/job/job.h"

void hep_probe_system(HepJob *job);

/* These two need the job's config, and the second needs the first to have run. */
void hep_probe_engine(HepJob *job);
void hep_probe_room(HepJob *job, const char *outdir);
