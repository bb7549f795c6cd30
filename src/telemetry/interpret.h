/* From the raw text that the shim collects (shim/sensors/sensors.h) to the note that docs/telemetry.md
 * describes. */
#pragma once

#include "base/data/json.h"

/* NULL if REPORT has no sensors. A report without "cpu" is that of a container engine's client, whose control
 * group says nothing about the workload. */
json_t *telemetry_interpret(const json_t *report);

/* Its GPUs, from the sensors' "gpu" part, for an attempt of that many SECONDS. */
json_t *telemetry_gpus(const json_t *raw, double seconds);

/* VALUE to four significant digits, or null. */
json_t *telemetry_figure(double value);
