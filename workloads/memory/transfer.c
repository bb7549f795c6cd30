#include "workloads/memory/transfer.h"

#include "base/os/clock.h"
#include "workloads/memory/chain.h"

/* Each trip starts a page further into what is sent, so what an earlier one left behind never matches. */
enum { PAGE = 4096, OFFSETS = 61 };

static bool compare(const char *sent, const char *received, size_t size, Error **err)
{
    if (memcmp(sent, received, size) == 0)
        return true;
    size_t at = 0;
    while (at + 1 < size && sent[at] == received[at])
        at++;
    error_set(err,
              "wrong answer after a transfer: byte %zu went to the device as %02hhx and came back as %02hhx",
              at, sent[at], received[at]);
    return error_hint(err, "suspect the link or the memory: look at PCIe replays and at ECC counters");
}

bool transfer_measure(Device *device, size_t size, double duration, Meter *to_device, Meter *from_device,
                      Error **err)
{
    size_t room = size + (size_t)OFFSETS * PAGE;
    char *source = device_host_memory(device, room, err);
    char *received = source ? device_host_memory(device, size, err) : NULL;
    DeviceBuffer *buffer = received ? buffer_new(device, size, NULL, err) : NULL;
    if (!buffer)
        return false;
    chain_fill(&CHAIN_START, CHAIN_START.sums, 0, room / sizeof(double), (double *)source);

    for (size_t trip = 0;; trip++) {
        const char *sent = source + trip % OFFSETS * PAGE;
        double there, back;
        if (!device_timer_start(device, err) || !buffer_queue_write(buffer, sent, size, COPY_IN_ORDER, err) ||
            !device_timer_stop(device, &there, err) || !device_timer_start(device, err) ||
            !buffer_queue_read(buffer, received, size, COPY_IN_ORDER, err) ||
            !device_timer_stop(device, &back, err))
            return false;
        double end = clock_now();
        if (!compare(sent, received, size, err))
            return false;
        if (trip == 0) { /* a warm-up, which also wakes the link */
            *to_device = *from_device = meter_start(duration);
            continue;
        }
        meter_add(to_device, 1e-9 * (double)size, there, end);
        if (!meter_add(from_device, 1e-9 * (double)size, back, end))
            return true;
    }
}
