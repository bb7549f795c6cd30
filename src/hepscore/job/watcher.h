/* Follows the runner: logs each run as hep-score would, and gathers their output in NAME.log. */
#pragma once

#include "hepscore/job/job.h"
#include "run/run.h"

/* Carries out RUN as run_execute does. */
bool hep_watch_run(HepJob *job, Run *run, Error **err);
