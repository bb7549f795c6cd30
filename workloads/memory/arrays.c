#include "workloads/memory/arrays.h"

#include "base/os/clock.h"
#include "base/quantity.h"

/* Passes are timed in rounds of up to this long, beside which starting and waiting take no time. */
#define ROUND_SECONDS 0.1
enum { MOST_PASSES = 100000, TRIES = 2 };
enum { MOST_CUDA_PASSES = 15 }; /* the device's own clock does not count the waiting */

const char *const operation_names[OPERATIONS] = { "copy", "triad" };

static bool time_passes(Arrays *arrays, Operation operation, int kind, long passes, double *seconds,
                        Error **err)
{
    double start = clock_now();
    Device *device = arrays->device;
    if ((device && !device_timer_start(device, err)) || !arrays->run(arrays, operation, kind, passes, err))
        return false;
    *seconds = clock_now() - start;
    if (device && !device_timer_stop(device, seconds, err))
        return false;
    while (passes-- > 0)
        chain_next(&arrays->chain, operation);
    return true;
}

static bool verify(Arrays *arrays, Operation operation, Error **err)
{
    Mismatch wrong = { 0 };
    if (!arrays->check(arrays, arrays->chain.sums, &wrong, err) ||
        (!wrong.found && !arrays->check(arrays, arrays->chain.steps, &wrong, err)))
        return false;
    if (!wrong.found)
        return true;
    error_set(err,
              "wrong answer after %s: element %" G_GUINT64_FORMAT " has the bits %016" G_GINT64_MODIFIER
              "x instead of %016" G_GINT64_MODIFIER "x",
              operation_names[operation], wrong.index, double_bits(wrong.value), double_bits(wrong.expected));
    return error_hint(err, "suspect the memory: look at its ECC counters, and run a memory test");
}

bool arrays_measure(Arrays *arrays, Operation operation, double duration, Meter *meter, const char **kind,
                    Error **err)
{
    const Chain before = arrays->chain;
    int best = 0;
    double seconds, shortest = INFINITY;
    for (int try = 0; try < TRIES; try++)
        for (int k = 0; arrays->kinds[k]; k++) {
            if (!time_passes(arrays, operation, k, 1, &seconds, err))
                return false;
            if (seconds < shortest) {
                shortest = seconds;
                best = k;
            }
        }
    *kind = arrays->kinds[best];

    double each_round = fmin(duration / METER_WINDOWS, ROUND_SECONDS);
    bool on_cuda = arrays->device && device_info(arrays->device)->kind == DEVICE_CUDA;
    /* Six copies leave the arrays as they were, and so could not be told from doing nothing. Neither a round
     * nor the total may therefore be a multiple of six. */
    long passes = (long)fmin(ceil(each_round / shortest), on_cuda ? MOST_CUDA_PASSES : MOST_PASSES) | 1;
    double gigabytes = 1e-9 * (operation == COPY ? 2 : 3) * sizeof(double) * (double)arrays->length;
    *meter = meter_start(duration);
    do {
        if (!time_passes(arrays, operation, best, passes, &seconds, err))
            return false;
    } while (meter_add(meter, (double)passes * gigabytes, seconds, clock_now()));
    bool unmoved = arrays->chain.sums == before.sums && arrays->chain.steps == before.steps;
    return (!unmoved || time_passes(arrays, operation, best, 1, &seconds, err)) &&
           verify(arrays, operation, err);
}
