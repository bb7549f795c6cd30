/* Turns the raw text that the shim collects (shim/sensors/sensors.h) into an attempt's telemetry. */
#pragma once

#include "model/telemetry.h"

/* Returns NULL if the shim's REPORT has no sensors. A report without "cpu" comes from the client of a
 * container engine, whose control group says nothing about the workload, so those figures stay unknown. */
Telemetry *telemetry_interpret(const json_t *report);
