/* The part of the sensors that follows a sampler of GPUs: a process that prints rows until it is killed.
 * Without gpus_open, the rest do nothing. */
#pragma once

#include "shim/sensors/sensors.h"

void gpus_open(const SensorOptions *options);
bool gpus_ready(void);
void gpus_begin(void);
void gpus_drain(void);
void gpus_close(bool last_look); /* LAST_LOOK: waits a moment for rows from after the command's end */

void gpus_put_rows(FILE *sample); /* the latest */
void gpus_print(FILE *report);
