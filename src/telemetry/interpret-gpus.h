#pragma once

#include "model/telemetry.h"

/* Adds the GPUs in RAW, which is the "gpu" part of the shim's sensors, or else why they could not be read.
 * SECONDS is how long the attempt lasted. */
void telemetry_interpret_gpus(Telemetry *telemetry, const json_t *raw, double seconds);
