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
        double start = clock_now();
        if (!buffer_write(buffer, 0, sent, size, err))
            return false;
        double turn = clock_now();
        if (!buffer_read(buffer, 0, received, size, err))
            return false;
        double end = clock_now();
        if (!compare(sent, received, size, err))
            return false;
        if (trip == 0) { /* a warm-up, which also wakes the link */
            *to_device = *from_device = meter_start(duration);
            continue;
        }
        meter_add(to_device, 1e-9 * (double)size, turn - start, end);
        if (!meter_add(from_device, 1e-9 * (double)size, end - turn, end))
            return true;
    }
}
