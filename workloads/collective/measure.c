/* Repetitions run back to back in batches, each with its result in its own part of the buffers. A batch is
 * filled before the clock starts and checked after it stops. */
#include "workloads/collective/measure.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "workloads/collective/watch.h"

enum { ALIGNMENT = 64, LONGEST_LED = 16 << 20 }; /* elements */

size_t measure_largest_message(const MeasureSetup *setup)
{
    return MIN(setup->memory / 16, setup->on_host ? 256 * MIB : SIZE_MAX);
}

/* How many elements of each buffer a batch of short operations may take. On the host a batch should stay in
 * cache, as a loop over one buffer does. On a GPU it must be long enough to hide the kernel launches. */
static size_t batch_length(const MeasureSetup *setup)
{
    return (setup->on_host ? MIB / 4 : MIN(1024 * MIB, setup->memory / 16)) / sizeof(float);
}

static size_t aligned(size_t length)
{
    return (length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Ranks leave a barrier at different times, which can make an exchange over TCP take half as long again. So
 * on the host each batch starts with an untimed repetition and has at least two timed ones, unless that would
 * take too much memory. */
static size_t leading(const MeasureSetup *setup, size_t length)
{
    return setup->on_host && length <= LONGEST_LED;
}

static size_t batch_size(const MeasureSetup *setup, size_t length, long left)
{
    size_t lead = leading(setup, length);
    return lead + MIN(MAX(batch_length(setup) / aligned(length), 1 + lead), (size_t)left);
}

size_t measure_buffer_length(const MeasureSetup *setup, size_t length)
{
    const Sweep *sweep = setup->sweep;
    size_t most = (size_t)MAX(MAX(sweep->iterations, sweep->warmups), sweep->latency * LATENCY_ITERATIONS);
    size_t led = setup->on_host ? aligned(MIN(length, LONGEST_LED)) : 0;
    return MAX(aligned(length), led + MAX(2 * led, MIN(batch_length(setup), most * aligned(length))));
}

/* The sum of what ranks FIRST to LAST send, from their element AT on. */
static Pattern pattern_of(const MeasureSetup *setup, size_t slot, int first, int last, size_t at,
                          size_t count)
{
    uint32_t salt = pattern_mix(setup->repetitions + (uint32_t)slot + 1);
    return (Pattern){ .count = count,
                      .first = salt + (uint32_t)at,
                      .key = pattern_mix((uint32_t)first + 1) | 1,
                      .until = pattern_mix((uint32_t)last + 2) | 1,
                      .shift = 8 + g_bit_storage((gulong)setup->world->size - 1) };
}

/* The slot whose data is sent. On the host a batch shares one where it can, since more would crowd the cache.
 */
static size_t source(const MeasureSetup *setup, size_t slot, Place place)
{
    return setup->on_host && place == OUT_OF_PLACE ? 0 : slot;
}

static Call call_in_slot(const MeasureSetup *setup, size_t slot, size_t count, Place place)
{
    const Operation *operation = setup->sweep->operation;
    size_t stride = aligned(count * operation_blocks(operation, setup->world->size));
    float *send = setup->buffers->send + source(setup, slot, place) * stride;
    float *receive = setup->buffers->receive + slot * stride;
    Call call = { operation->kind, send, receive, count, (int)setup->sweep->root };
    if (place == IN_PLACE) {
        size_t own = count * (size_t)setup->world->rank;
        call.spare = send;
        call.send = receive + (call.kind == ALL_GATHER ? own : 0);
        call.receive += call.kind == REDUCE_SCATTER && !setup->transport->scatters_to_start ? own : 0;
    }
    return call;
}

static bool fill(MeasureSetup *setup, size_t slot, const Call *call, Error **err)
{
    int rank = setup->world->rank;
    size_t length = call->count * (setup->sweep->operation->sends_each ? (size_t)setup->world->size : 1);
    return buffers_fill(setup->buffers, (float *)call->send, pattern_of(setup, slot, rank, rank, 0, length),
                        err);
}

static bool check(MeasureSetup *setup, size_t slot, const Call *call, Error **err)
{
    const Operation *operation = setup->sweep->operation;
    int rank = setup->world->rank, size = setup->world->size;
    size_t at = operation->sends_each ? call->count * (size_t)rank : 0;
    for (int block = 0; block < (operation->receives_each ? size : 1); block++) {
        int from = call->kind == BROADCAST      ? call->root
                   : call->kind == SEND_RECEIVE ? (rank + size - 1) % size
                                                : block;
        if (!buffers_check(setup->buffers, call->receive + call->count * (size_t)block,
                           pattern_of(setup, slot, from, operation->sums ? size - 1 : from, at, call->count),
                           err))
            return false;
    }
    return true;
}

static bool run_batch(MeasureSetup *setup, const Call *calls, size_t slots, size_t lead, Place place,
                      Timing *timing, Error **err)
{
    const Transport *transport = setup->transport;
    for (size_t i = 0; i < slots; i++)
        if (source(setup, i, place) == i && !fill(setup, i, &calls[i], err))
            return false;
    if (!transport->barrier(err) || (lead && !transport->start(&calls[0], err)))
        return false;
    if (!device_timer_start(setup->device, err))
        return false;
    for (size_t i = lead; i < slots; i++)
        if (!transport->start(&calls[i], err))
            return false;
    double seconds;
    if (!device_timer_mark_end(setup->device, err) || (transport->finish && !transport->finish(err)) ||
        !device_timer_stop(setup->device, &seconds, err))
        return false;
    timing->seconds += seconds;
    /* Checking would take memory bandwidth, or the CPU itself, from a rank that is still being timed. */
    if (!transport->barrier(err))
        return false;
    for (size_t i = 0; i < slots; i++)
        if (!check(setup, source(setup, i, place), &calls[i], err))
            return false;
    setup->repetitions += (uint32_t)slots;
    return buffers_tally(setup->buffers, &timing->wrong, err);
}

static bool repeat(MeasureSetup *setup, size_t count, Place place, long times, Timing *timing, Error **err)
{
    const Operation *operation = setup->sweep->operation;
    size_t length = count * operation_blocks(operation, setup->world->size);
    g_autofree char *step =
        g_strdup_printf("%s of %s, %s", operation->name, bytes_rounded((double)(length * sizeof(float))).text,
                        place_names[place]);
    timing->seconds = 0;
    while (times > 0) {
        size_t slots = batch_size(setup, length, times), lead = leading(setup, length);
        g_autofree Call *calls = g_new(Call, slots);
        for (size_t i = 0; i < slots; i++)
            calls[i] = call_in_slot(setup, i, count, place);
        watch_step("%s", step);
        if (!buffers_blank(setup->buffers, slots * aligned(length), err) ||
            !run_batch(setup, calls, slots, lead, place, timing, err))
            return error_prefix(err, "%s", step);
        times -= (long)(slots - lead);
    }
    return true;
}

bool measure(MeasureSetup *setup, size_t count, long iterations, Place place, Timing *timing, Error **err)
{
    *timing = (Timing){ 0 };
    if (!repeat(setup, count, place, setup->sweep->warmups, timing, err) ||
        !repeat(setup, count, place, iterations, timing, err))
        return false;
    timing->seconds /= (double)iterations;
    return true;
}
