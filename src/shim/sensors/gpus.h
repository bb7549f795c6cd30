/* The GPU part of the sensors. It reads from a sampler, which is a process that prints a row for each GPU at
 * intervals until it is killed. Unless gpus_open was called, the other functions do nothing. */
#pragma once

#include "shim/sensors/sensors.h"

void gpus_open(const SensorOptions *options);
bool gpus_ready(void);
void gpus_begin(void);
void gpus_drain(void);
/* With LAST_LOOK, it first waits briefly for rows from after the command's end. */
void gpus_close(bool last_look);

void gpus_put_rows(FILE *sample); /* each GPU's latest row */
void gpus_print(FILE *report);
