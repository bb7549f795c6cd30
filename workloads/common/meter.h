/* A rate that is sampled for a set time. The time is cut into ten windows, so that a disturbance does not
 * move the result and a decline shows. */
#pragma once

#include "base/data/json.h"

enum { METER_WINDOWS = 10 };

typedef struct {
    double start, duration;
    int count; /* of the windows that have a sample */
    int latest;
    struct {
        double work, seconds;
    } windows[METER_WINDOWS];
} Meter;

Meter meter_start(double duration);

/* Records that WORK took SECONDS and ended at NOW, on clock_now's scale. Returns whether time is left. */
bool meter_add(Meter *meter, double work, double seconds, double now);

/* These need at least one sample. */
double meter_rate(const Meter *meter);   /* the median of the windows */
double meter_fall(const Meter *meter);   /* from the first window to the last, as a fraction; at least 0 */
json_t *meter_rates(const Meter *meter); /* of each window */
