/* Keeps a run to its batch slot, or to --threads, and says how many CPUs its workloads will load. */
#pragma once

#include "hepscore/job/job.h"

/* Needs the job's config and engine. 2.0 tells the workloads with ncores. Earlier releases cannot, and their
 * workloads count the CPUs that they may run on, so this narrows the affinity mask. */
void hep_narrow(HepJob *job);

/* Does that again for a run that is resumed. */
void hep_narrow_again(HepJob *job);
