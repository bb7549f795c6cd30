/* Looks at the machine, by hep-score's rules where those decide a command line. Each function fills in its
 * part of the job's host. */
#pragma once

#include "hepscore/job/job.h"

void hep_probe_system(HepJob *job);

/* These two need the job's config, and the second needs the first to have run. */
void hep_probe_engine(HepJob *job);
void hep_probe_room(HepJob *job, const char *outdir);
