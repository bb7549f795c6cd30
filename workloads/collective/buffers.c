#include "workloads/collective/buffers.h"

#include "workloads/common/pages.h"

#include <string.h>

enum { GROUP = 256, MOST_ITEMS = 1 << 20 };

static bool place_on_gpu(Buffers *buffers, size_t size, Error **err)
{
    Device *gpu = buffers->gpu;
    uint32_t zeros[2] = { 0 };
    DeviceBuffer *sent;
    if (!(buffers->fill = device_kernel(gpu, "collective", "fill_pattern", err)) ||
        !(buffers->count_wrong = device_kernel(gpu, "collective", "count_wrong", err))) {
        error_cause(err, CAUSE_SETUP);
        return error_hint(err, "build with an nvcc in PATH that is no newer than the driver");
    }
    if (!(buffers->tally = buffer_new(gpu, sizeof zeros, zeros, err)) ||
        !(sent = buffer_new(gpu, size, NULL, err)) || !(buffers->received = buffer_new(gpu, size, NULL, err)))
        return false;
    buffers->send = buffer_handle(sent);
    buffers->receive = buffer_handle(buffers->received);
    return true;
}

static bool place_on_host(Buffers *buffers, size_t size, Pool *pool, Error **err)
{
    buffers->send = pages_new(pool, size, PAGES_PRIVATE, err);
    buffers->receive = buffers->send ? pages_new(pool, size, PAGES_PRIVATE, err) : NULL;
    if (!buffers->receive)
        error_hint(err, "choose a smaller -e");
    return buffers->receive;
}

/* Tests the check on a blank buffer, since a check that finds nothing wrong there would pass anything. */
static bool try_the_check(Buffers *buffers, Error **err)
{
    uint64_t wrong = 0;
    return buffers_blank(buffers, 1, err) &&
           buffers_check(buffers, buffers->receive, (Pattern){ .count = 1 }, err) &&
           buffers_tally(buffers, &wrong, err) &&
           (wrong == 1 || error_set(err, "the device does not run the kernel that checks the answers"));
}

Buffers *buffers_new(Device *device, size_t length, Pool *pool, Error **err)
{
    Buffers *buffers = pool_alloc(pool, sizeof *buffers);
    *buffers = (Buffers){ .length = length,
                          .gpu = device_info(device)->kind == DEVICE_CUDA ? device : NULL,
                          .loops = collective_loops() };
    size_t size = length * sizeof(float);
    bool placed = buffers->gpu ? place_on_gpu(buffers, size, err) : place_on_host(buffers, size, pool, err);
    return placed && try_the_check(buffers, err) ? buffers : NULL;
}

bool buffers_blank(Buffers *buffers, size_t length, Error **err)
{
    if (buffers->gpu)
        return buffer_fill(buffers->received, 0xff, err);
    memset(buffers->receive, 0xff, length * sizeof(float));
    return true;
}

bool buffers_fill(Buffers *buffers, float *to, Pattern pattern, Error **err)
{
    if (buffers->gpu)
        return kernel_launch(buffers->fill, MIN(pattern.count, MOST_ITEMS), GROUP,
                             ARGUMENTS(ARG_STRUCT(to), ARG_STRUCT(pattern)), err);
    buffers->loops->fill(to, pattern);
    return true;
}

bool buffers_check(Buffers *buffers, const float *from, Pattern pattern, Error **err)
{
    if (buffers->gpu)
        return kernel_launch(buffers->count_wrong, MIN(pattern.count, MOST_ITEMS), GROUP,
                             ARGUMENTS(ARG_STRUCT(from), ARG_STRUCT(pattern), ARG_BUFFER(buffers->tally)),
                             err);
    buffers->wrong += buffers->loops->count_wrong(from, pattern);
    return true;
}

bool buffers_tally(Buffers *buffers, uint64_t *wrong, Error **err)
{
    uint32_t tally[2] = { 0 };
    if (buffers->gpu &&
        !(buffer_read(buffers->tally, 0, tally, sizeof tally, err) && buffer_fill(buffers->tally, 0, err)))
        return false;
    *wrong += buffers->wrong + MAX(tally[0], tally[1]);
    buffers->wrong = 0;
    return true;
}
