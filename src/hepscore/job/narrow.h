/* Keeps a run to its batch slot, or to --threads, and says how many CPUs its workloads will load. */
#pragma once

#include "hepscore/job/job.h"

/* The job must have its config and its engine. Release 2.0 passes ncores to the workloads. Earlier releases
 * cannot, and their workloads count the CPUs that they may run on, so for those this narrows the affinity
 * mask. */
void hep_narrow(HepJob *job);

/* Narrows the affinity mask again when a run is resumed. */
void hep_narrow_again(HepJob *job);
