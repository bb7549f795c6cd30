#include "workloads/copies/paths.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "workloads/common/pci.h"
#include "workloads/patterns/region.h"

enum { FEWEST_COPIES = 3 }; /* so that one disturbance cannot move the median */

typedef struct {
    Device *device;
    Sweeper sweeper;
    Region region;
} PathEnd;

/* Only NVLink carries atomic operations between GPUs, and CUDA's rank tells how many links a pair has. */
static const char *kind_of(const PathEnd *from, const PathEnd *to, DevicePeer peer, Pool *pool)
{
    if (peer.access && peer.atomics)
        return pool_printf(pool, "NVLink, rank %d", peer.rank);
    const char *distance = pci_distance(device_info(from->device)->pci, device_info(to->device)->pci);
    return pool_printf(pool, "%s, rank %d%s%s", peer.access ? "PCIe" : "host memory", peer.rank,
                       distance ? ", " : "", distance ?: "");
}

/* The check overwrites the destination with its inverse, so a copy that does not arrive cannot pass for one
 * that did. */
static bool time_copy(const PathEnd *from, PathEnd *to, double *seconds, Error **err)
{
    Contents inverse = to->region.holds = from->region.holds;
    inverse.inverted = ~inverse.inverted;
    if (!device_timer_start(from->device, err) ||
        !buffer_queue_to_peer(from->region.buffer, to->region.buffer, err) ||
        !device_timer_stop(from->device, seconds, err) || !region_sweep(&to->region, inverse, false, err))
        return false;
    return sweeper_verify(&to->sweeper, err) ||
           error_hint(err, "suspect the link between them: look at NVLink errors and PCIe replays, and "
                           "whether ACS or the IOMMU diverts their traffic");
}

static bool measure_rate(PathEnd *from, PathEnd *to, double duration, double *rate, Error **err)
{
    Contents fresh = { CELLS_RANDOM, (uint64_t)g_random_int() << 32 };
    double start = clock_now(), seconds;
    pci_bind_near(device_info(from->device)->pci); /* for a copy that goes through the host */
    if (!region_sweep(&from->region, fresh, false, err) || !sweeper_verify(&from->sweeper, err) ||
        !time_copy(from, to, &seconds, err)) /* a warm-up, which also wakes the link */
        return false;
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    while (times->len < FEWEST_COPIES || clock_now() - start < duration) {
        if (!time_copy(from, to, &seconds, err))
            return false;
        g_array_append_val(times, seconds);
    }
    g_array_sort(times, compare_doubles);
    *rate = 1e-9 * (double)from->region.size / g_array_index(times, double, times->len / 2);
    return true;
}

/* Access is given up afterwards, since without an NVSwitch a GPU may have only eight peers at once. */
static bool measure_path(PathEnd *from, PathEnd *to, double duration, GpuPath *path, Pool *pool, Error **err)
{
    DevicePeer peer;
    if (!device_peer(from->device, to->device, &peer, err))
        return false;
    path->kind = kind_of(from, to, peer, pool);
    return (!peer.access || device_join(from->device, to->device, true, err)) &&
           measure_rate(from, to, duration, &path->rate, err) &&
           (!peer.access || device_join(from->device, to->device, false, err));
}

GpuPath *paths_measure(const GPtrArray *gpus, size_t size, double duration, Pool *pool, Error **err)
{
    guint count = gpus->len;
    PathEnd *ends = pool_alloc(pool, count * sizeof *ends);
    for (guint i = 0; i < count; i++) {
        PathEnd *end = &ends[i];
        end->device = gpus->pdata[i];
        if (!sweeper_init(&end->sweeper, end->device, err) ||
            !region_init(&end->region, &end->sweeper, 0, size, err) || !region_prove(&end->region, err)) {
            const DeviceInfo *info = device_info(end->device);
            error_prefix(err, "GPU %d (%s)", info->index, device_identity(info));
            return NULL;
        }
    }
    GpuPath *paths = pool_alloc(pool, sizeof *paths * count * count);
    for (guint i = 0; i < count * count; i++) {
        PathEnd *from = &ends[i / count], *to = &ends[i % count];
        if (from != to && !measure_path(from, to, duration / (count * (count - 1)), &paths[i], pool, err)) {
            const DeviceInfo *sender = device_info(from->device), *receiver = device_info(to->device);
            error_prefix(err, "GPU %d to GPU %d (%s to %s)", sender->index, receiver->index,
                         device_identity(sender), device_identity(receiver));
            return NULL;
        }
    }
    return paths;
}
