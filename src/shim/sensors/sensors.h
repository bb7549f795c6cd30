/* Collects the raw text of the machine's counters before, during and after the command, in bounded space
 * however long it runs. telemetry/interpret.c gives the text its meaning. The report gains:
 *
 *   "sensors": {"samples": [{"at": SECONDS, "stat": "cpu  1 2 ...", ..., "rapl": [...], "gpus": [ROW...]}],
 *               "gpu": {"waited": SECONDS, "complaint": TEXT,
 *                       "cards": [{"before": ROW, "after": ROW, "folds": [FOLD for each column]}]}}
 *
 * What cannot be read is left out. gpu/sampling.h describes a ROW and a FOLD. */
#pragma once

#include "gpu/vendor.h"

#include <stdio.h>

#define SENSORS_POLL_S 0.05

typedef struct {
    bool on;
    const char *gpus;        /* "all" that the command may use, the index of one of those, or NULL for none */
    const GpuVendor *vendor; /* of those */
    const char *gpu_sampler; /* seatrial itself, which asks the driver; NULL for the vendor's own tool */
    double gpu_wait;         /* for them to be idle */
} SensorOptions;

/* Called in this order. All do nothing unless OPTIONS are on. */
void sensors_open(const SensorOptions *options);
bool sensors_ready(void); /* to be polled: false while the GPUs are busy, for a bounded time */
void sensors_begin(void);
double sensors_tick(void); /* samples if that is due, and returns when it next is, on clock_now's scale */
/* Leaves no process; harmless if repeated, or if nothing began. Unless HURRIED, it may take a moment. */
void sensors_end(bool hurried);
void sensors_print(FILE *report);
