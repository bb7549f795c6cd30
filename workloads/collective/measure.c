/* Repetitions run back to back in batches, each with its result in its own part of the buffers. A batch is
 * filled before the clock starts and checked after it stops. */
#include "workloads/collective/measure.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "workloads/collective/watch.h"

enum { ALIGNMENT = 64, LONGEST_LED = 16 << 20 }; /* elements */

/* On the host a batch stays in cache, as a loop over one buffer does. A GPU's must hide its launches. */
size_t measure_batch_length(const DeviceInfo *device)
{
    return (device->kind == DEVICE_CPU ? MIB / 4 : MIN(1024 * MIB, device->memory / 16)) / sizeof(float);
}

static size_t aligned(size_t length)
{
    return (length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* Ranks leave a barrier out of step, which can make an exchange over TCP take half as long again. So on the
 * host an untimed repetition leads each batch, and two follow, unless that would take too much memory. */
static size_t leading(const Rig *rig, size_t length)
{
    return rig->on_host && length <= LONGEST_LED;
}

static size_t batch_size(const Rig *rig, size_t length, long left)
{
    size_t lead = leading(rig, length);
    return lead + MIN(MAX(rig->batch_length / aligned(length), 1 + lead), (size_t)left);
}

size_t measure_buffer_length(const Rig *rig, size_t length)
{
    size_t most = (size_t)MAX(rig->sweep->iterations, rig->sweep->warmups);
    size_t led = rig->on_host ? aligned(MIN(length, LONGEST_LED)) : 0;
    return MAX(aligned(length), led + MAX(2 * led, MIN(rig->batch_length, most * aligned(length))));
}

/* The sum of what ranks FIRST to LAST send, from their element AT on. */
static Pattern pattern_of(const Rig *rig, size_t slot, int first, int last, size_t at, size_t count)
{
    uint32_t salt = pattern_mix(rig->repetitions + (uint32_t)slot + 1);
    return (Pattern){ .count = count,
                      .first = salt + (uint32_t)at,
                      .key = pattern_mix((uint32_t)first + 1) | 1,
                      .until = pattern_mix((uint32_t)last + 2) | 1,
                      .shift = 8 + g_bit_storage((gulong)rig->world->size - 1) };
}

/* The slot whose data is sent. On the host a batch shares one where it can, since more would crowd the cache.
 */
static size_t source(const Rig *rig, size_t slot, Place place)
{
    return rig->on_host && place == OUT_OF_PLACE ? 0 : slot;
}

static Call call_in_slot(const Rig *rig, size_t slot, size_t count, Place place)
{
    const Operation *operation = rig->sweep->operation;
    size_t stride = aligned(count * operation_blocks(operation, rig->world->size));
    float *send = rig->buffers->send + source(rig, slot, place) * stride;
    float *receive = rig->buffers->receive + slot * stride;
    Call call = { operation->kind, send, receive, count, (int)rig->sweep->root };
    if (place == IN_PLACE) {
        size_t own = count * (size_t)rig->world->rank;
        call.spare = send;
        call.send = receive + (call.kind == ALL_GATHER ? own : 0);
        call.receive += call.kind == REDUCE_SCATTER && !rig->transport->scatters_to_start ? own : 0;
    }
    return call;
}

static bool fill(Rig *rig, size_t slot, const Call *call, Error **err)
{
    int rank = rig->world->rank;
    size_t length = call->count * (rig->sweep->operation->sends_each ? (size_t)rig->world->size : 1);
    return buffers_lay(rig->buffers, (float *)call->send, pattern_of(rig, slot, rank, rank, 0, length), err);
}

static bool check(Rig *rig, size_t slot, const Call *call, Error **err)
{
    const Operation *operation = rig->sweep->operation;
    int rank = rig->world->rank, size = rig->world->size;
    size_t at = operation->sends_each ? call->count * (size_t)rank : 0;
    for (int block = 0; block < (operation->receives_each ? size : 1); block++) {
        int from = call->kind == BROADCAST      ? call->root
                   : call->kind == SEND_RECEIVE ? (rank + size - 1) % size
                                                : block;
        if (!buffers_check(rig->buffers, call->receive + call->count * (size_t)block,
                           pattern_of(rig, slot, from, operation->sums ? size - 1 : from, at, call->count),
                           err))
            return false;
    }
    return true;
}

static bool run_batch(Rig *rig, const Call *calls, size_t slots, size_t lead, Place place, Timing *timing,
                      Error **err)
{
    const Transport *transport = rig->transport;
    for (size_t i = 0; i < slots; i++)
        if (source(rig, i, place) == i && !fill(rig, i, &calls[i], err))
            return false;
    if (!transport->barrier(err) || (lead && !transport->start(&calls[0], err)))
        return false;
    double start = clock_now();
    for (size_t i = lead; i < slots; i++)
        if (!transport->start(&calls[i], err))
            return false;
    if (transport->finish && !transport->finish(err))
        return false;
    timing->seconds += clock_now() - start;
    /* Checking would take memory bandwidth, or the CPU itself, from a rank that is still being timed. */
    if (!transport->barrier(err))
        return false;
    for (size_t i = 0; i < slots; i++)
        if (!check(rig, source(rig, i, place), &calls[i], err))
            return false;
    rig->repetitions += (uint32_t)slots;
    return buffers_tally(rig->buffers, &timing->wrong, err);
}

static bool repeat(Rig *rig, size_t count, Place place, long times, Timing *timing, Error **err)
{
    const Operation *operation = rig->sweep->operation;
    size_t length = count * operation_blocks(operation, rig->world->size);
    g_autofree char *step =
        g_strdup_printf("%s of %s, %s", operation->name, bytes_rounded((double)(length * sizeof(float))).text,
                        place_names[place]);
    timing->seconds = 0;
    while (times > 0) {
        size_t slots = batch_size(rig, length, times), lead = leading(rig, length);
        g_autofree Call *calls = g_new(Call, slots);
        for (size_t i = 0; i < slots; i++)
            calls[i] = call_in_slot(rig, i, count, place);
        watch_step("%s", step);
        if (!buffers_blank(rig->buffers, slots * aligned(length), err) ||
            !run_batch(rig, calls, slots, lead, place, timing, err))
            return error_prefix(err, "%s", step);
        times -= (long)(slots - lead);
    }
    return true;
}

bool measure(Rig *rig, size_t count, Place place, Timing *timing, Error **err)
{
    *timing = (Timing){ 0 };
    if (!repeat(rig, count, place, rig->sweep->warmups, timing, err) ||
        !repeat(rig, count, place, rig->sweep->iterations, timing, err))
        return false;
    timing->seconds /= (double)rig->sweep->iterations;
    return true;
}
