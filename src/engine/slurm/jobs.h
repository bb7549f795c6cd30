/* A member as a part of its step's batch job. This is the transport of a RemoteJob: it reaches the shim
 * through files in the run's directory (events.h). */
#pragma once

#include "engine/remote/remote-job.h"

/* These are the operations of an Engine. A step's job is submitted once all its members have been started. */
bool jobs_start(Job *job, Error **err);
Adoption jobs_adopt(Job *job);

/* Once every member has been released. */
void jobs_close(Session *session);

/* Implements Engine.setup. It removes the jobs and files of steps that an earlier runner had journalled but
 * not yet released when it was killed. */
bool jobs_tidy(Session *session, Error **err);
