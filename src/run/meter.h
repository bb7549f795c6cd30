/* Runs the suite's power command again and again while a step runs (docs/telemetry.md).
 *
 * It runs beside the runner on every engine. A container or a pod has neither the site's tools nor its
 * rights, and a BMC or a PDU is reached over the network anyway. */
#pragma once

#include "engine/engine.h"

typedef struct Meter Meter;

/* For the node of JOB, which must outlive it. The suite must have a power command. */
Meter *meter_start(const Job *job);

/* Readings begin when the job is let go or, since one that is alone may not wait for that, when a scheduler
 * has placed it. */
void meter_go(Meter *meter);

/* Gives the job's attempt, which has ended, the mean of the readings that fell within it, or why there is
 * none. */
void meter_conclude(Meter *meter);

/* Ends a reading that is still going. */
void meter_free(Meter *meter);
