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
    /* Which GPUs to sample: "all" that the command may use, the index of one of them, or NULL for none. */
    const char *gpus;
    const GpuVendor *vendor; /* the vendor of those GPUs */
    const char *gpu_sampler; /* seatrial itself, which asks the driver; NULL for the vendor's own tool */
    double gpu_wait;         /* seconds to wait for the GPUs to become idle */
} SensorOptions;

/* Call these in this order. They do nothing unless options->on is set. */
void sensors_open(const SensorOptions *options);
bool sensors_ready(void); /* to be polled: false while the GPUs are busy, for a bounded time */
void sensors_begin(void);
/* Takes a sample if one is due. Returns when to call it again, on clock_now's scale. */
double sensors_tick(void);
/* Ends the sampler's processes. It is harmless if repeated, or if sampling never began. Unless HURRIED, it
 * waits briefly for a last GPU reading. */
void sensors_end(bool hurried);
void sensors_print(FILE *report);
