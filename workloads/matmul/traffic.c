#include "workloads/matmul/traffic.h"

#include "base/os/file.h"

#include <math.h>

#define LARGEST_COPY (64 * MIB)
enum { MOST_TRIPS = 64 };

static bool queue_trip(const Traffic *traffic, CopyLane lane, Error **err)
{
    return buffer_queue_write(traffic->buffer, traffic->sent, traffic->size, lane, err) &&
           buffer_queue_read(traffic->buffer, traffic->received, traffic->size, lane, err);
}

bool traffic_init(Traffic *traffic, Device *device, const void *data, size_t size, double seconds, Pool *pool,
                  Error **err)
{
    size = MIN(size, LARGEST_COPY);
    char *host = device_host_memory(device, 2 * size, err);
    DeviceBuffer *buffer = host ? buffer_new(device, size, NULL, err) : NULL;
    if (!buffer)
        return false;
    pool_keep(pool, buffer, (GDestroyNotify)buffer_release);
    *traffic = (Traffic){ buffer, memcpy(host, data, size), host + size, size };
    double trip;
    if (!device_timer_start(device, err) || !queue_trip(traffic, COPY_IN_ORDER, err) ||
        !device_timer_stop(device, &trip, err))
        return false;
    traffic->trips = (int)fmin(ceil(seconds / trip), MOST_TRIPS);
    return traffic_verify(traffic, err);
}

bool traffic_start(const Traffic *traffic, Error **err)
{
    for (int i = 0; i < traffic->trips; i++)
        if (!queue_trip(traffic, COPY_BESIDE, err))
            return false;
    return true;
}

bool traffic_verify(const Traffic *traffic, Error **err)
{
    bool same = memcmp(traffic->sent, traffic->received, traffic->size) == 0;
    memset(traffic->received, 0, traffic->size);
    if (same)
        return true;
    error_set(err, "wrong answer after a transfer: what went to the device for --overlap came back changed");
    return error_hint(err, "suspect the link or the memory: look at PCIe replays and at ECC counters");
}
