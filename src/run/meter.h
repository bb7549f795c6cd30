/* Runs the suite's power command repeatedly during a step (see docs/telemetry.md). With every engine, the
 * command runs on the runner's machine. A container or a pod has neither the site's tools nor the rights to
 * use them, and a BMC or a PDU is reached over the network anyway. */
#pragma once

#include "engine/engine.h"

typedef struct Meter Meter;

/* Starts a meter for the node of JOB, which must outlive it. The suite must have a power command. */
Meter *meter_start(const Job *job);

/* Call when the job is released from the barrier, to begin the readings. On a cluster they also begin once
 * the scheduler has placed the job, since a job that runs alone may not wait at the barrier. */
void meter_go(Meter *meter);

/* Call when the job's attempt has ended. Gives it the mean of the readings taken during it, or the reason why
 * there is none. */
void meter_conclude(Meter *meter);

/* Ends a reading that is still going. */
void meter_free(Meter *meter);
