/* Jobs, from sbatch to their end. Their progress is read from files in the run's directory. Slurm is asked
 * only about those that are silent: seldom, and with one squeue for them all. */
#pragma once

#include "engine/slurm/slurm.h"

/* These are the operations of an Engine. A step's job is submitted once all its members have been started. */
bool jobs_start(Job *job, Error **err);
Adoption jobs_adopt(Job *job);
void jobs_go(Job *job);
void jobs_stop(Job *job);
void jobs_release(Job *job);

/* Once every member has been released. */
void jobs_close(Session *session);
