#include "workloads/common/meter.h"

#include "base/os/clock.h"

#include <math.h>

Meter meter_start(double duration)
{
    return (Meter){ .start = clock_now(), .duration = duration };
}

bool meter_add(Meter *meter, double work, double seconds, double now)
{
    double elapsed = now - meter->start;
    bool more = elapsed < meter->duration;
    int window = more ? (int)(METER_WINDOWS * elapsed / meter->duration) : METER_WINDOWS - 1;
    if (meter->count == 0 || (window > meter->latest && window < METER_WINDOWS))
        meter->count++;
    meter->latest = window;
    meter->windows[meter->count - 1].work += work;
    meter->windows[meter->count - 1].seconds += seconds;
    return more;
}

static double rate_of(const Meter *meter, int window)
{
    return meter->windows[window].work / meter->windows[window].seconds;
}

double meter_rate(const Meter *meter)
{
    double sorted[METER_WINDOWS] = { 0 };
    for (int i = 0; i < meter->count; i++) {
        int at = i;
        for (; at > 0 && sorted[at - 1] > rate_of(meter, i); at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = rate_of(meter, i);
    }
    return (sorted[(meter->count - 1) / 2] + sorted[meter->count / 2]) / 2;
}

double meter_fall(const Meter *meter)
{
    return fmax(0, 1 - rate_of(meter, meter->count - 1) / rate_of(meter, 0));
}

json_t *meter_rates(const Meter *meter)
{
    json_t *rates = json_array();
    for (int i = 0; i < meter->count; i++)
        json_array_append_new(rates, json_figure(rate_of(meter, i)));
    return rates;
}
