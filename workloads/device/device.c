#include "workloads/device/device.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/device/driver.h"

enum { PATIENCE_SECONDS = 600 };

static const char *const kind_names[] = { "cpu", "opencl", "cuda", NULL };
static const Driver *const drivers[] = { &driver_cpu, &driver_opencl, &driver_cuda };

struct Device {
    DeviceInfo info;
    const Driver *driver;
    void *state;
    Pool *pool;
    GPtrArray *buffers;
    GHashTable *programs; /* by name */
    bool busy;            /* work may be queued */
    char *fault;          /* why earlier work failed; nothing computed since can be trusted */
    double timer_start;   /* by the host's clock */
    bool timer_marked;    /* its end is queued already */
    bool hung;            /* any further call to the driver might never return */
};

struct DeviceBuffer {
    Device *device;
    void *handle;
    size_t size;
};

struct DeviceKernel {
    Device *device;
    void *handle;
    const char *name;
};

/* Choosing */

static bool parse(const char *text, DeviceKind *kind, long *index, Error **err)
{
    g_autofree char *name = g_ascii_strdown(text, -1);
    char *colon = strchr(name, ':');
    if (colon)
        *colon = '\0';
    *index = 0;
    for (*kind = 0; *kind < DEVICE_KINDS; ++*kind)
        if (text_is(name, kind_names[*kind]) &&
            (!colon || (*kind != DEVICE_CPU && count_parse(colon + 1, 0, G_MAXINT, index, NULL))))
            return true;
    error_set(err, "'%s' is not a device", text);
    return error_hint(err, "--device takes cpu, opencl[:N] or cuda[:N]; 'seatrial-workload devices' "
                           "lists those here");
}

bool device_name_is_valid(const char *text, Error **err)
{
    return parse(text, &(DeviceKind){ 0 }, &(long){ 0 }, err);
}

bool device_list(DeviceKind kind, int threads, GArray *found, Error **err)
{
    guint first = found->len;
    if (!drivers[kind]->list(threads, found, err)) {
        g_array_set_size(found, first);
        return false;
    }
    for (guint i = first; i < found->len; i++) {
        DeviceInfo *info = &g_array_index(found, DeviceInfo, i);
        info->kind = kind;
        info->index = (int)(i - first);
        g_snprintf(info->id, sizeof info->id, kind == DEVICE_CPU ? "%s" : "%s:%u", kind_names[kind],
                   i - first);
    }
    return true;
}

/* The index of TRIAL's device among those of its kind, or -1. */
static int find(const Trial *trial, DeviceInfo *out, Error **err)
{
    DeviceKind kind;
    long index;
    if (!parse(trial->device, &kind, &index, err))
        return -1;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(DeviceInfo));
    /* If NVIDIA's library loads and cannot find the GPU, the hardware is at fault. A missing OpenCL device
     * may be a fault of the set-up, such as a missing file that names its driver. */
    ErrorCause cause = kind == DEVICE_CUDA ? CAUSE_HARDWARE : CAUSE_SETUP;
    if (!device_list(kind, trial->threads, found, err)) {
        error_prefix(err, "there is no device %s:%ld", kind_names[kind], index);
        error_cause(err, cause);
        return -1;
    }
    if (index >= found->len) {
        g_autoptr(GString) others = g_string_new(NULL);
        for (guint i = 0; i < found->len; i++) {
            const DeviceInfo *other = &g_array_index(found, DeviceInfo, i);
            g_string_append_printf(others, "%s%s (%s)", i ? ", " : "", other->id, other->name);
        }
        error_set(err, "there is no device %s:%ld", kind_names[kind], index);
        error_hint(err, "this machine has %s", others->str);
        error_cause(err, cause);
        return -1;
    }
    if (out)
        *out = g_array_index(found, DeviceInfo, index);
    return (int)index;
}

bool device_find(const Trial *trial, DeviceInfo *out, Error **err)
{
    return find(trial, out, err) >= 0;
}

json_t *device_describe(const DeviceInfo *info)
{
    json_t *object = json_object();
    const char *const texts[][2] = {
        { "device_id", info->id }, { "name", info->name },     { "platform", info->platform },
        { "type", info->type },    { "driver", info->driver }, { "uuid", info->uuid },
        { "pci", info->pci },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (*texts[i][1])
            json_object_set_new(object, texts[i][0], json_text(texts[i][1]));
    json_object_set_new(object, "compute_units", json_integer(info->units));
    json_object_set_new(object, "memory_bytes", json_integer((json_int_t)info->memory));
    return object;
}

const char *device_identity(const DeviceInfo *info)
{
    return *info->uuid ? info->uuid : *info->pci ? info->pci : info->name;
}

/* Opening and waiting */

/* CUDA's calls go to whichever device the thread chose last, so this comes before each. */
static bool choose(const Device *device, Error **err)
{
    return !device->state || !device->driver->select || device->driver->select(device->state, err);
}

static void free_buffer(void *data)
{
    DeviceBuffer *buffer = data;
    if (!buffer->device->hung && choose(buffer->device, NULL))
        buffer->device->driver->release(buffer->handle);
    g_free(buffer);
}

Device *device_open(Trial *trial, Error **err)
{
    g_autoptr(Device) device = g_new0(Device, 1);
    device->pool = pool_new();
    device->buffers = g_ptr_array_new_with_free_func(free_buffer);
    device->programs = g_hash_table_new(g_str_hash, g_str_equal);
    const DeviceInfo *info = &device->info;
    int index = find(trial, &device->info, err);
    if (index < 0)
        return NULL;
    device->driver = drivers[info->kind];
    if (device->driver->open) {
        device->state = device->driver->open(index, device->pool, err);
        if (!device->state) {
            error_prefix(err, "cannot open %s (%s)", info->id, info->name);
            return NULL;
        }
    }
    json_auto_t *description = device_describe(info);
    json_object_update(trial->app, description);
    g_string_append_printf(trial->text, "device: %s, %s (%s)\n", info->id, info->name, info->platform);
    return g_steal_pointer(&device);
}

void device_close(Device *device)
{
    if (!device)
        return;
    device_wait(device, NULL);
    g_ptr_array_unref(device->buffers);
    g_hash_table_unref(device->programs);
    if (!device->hung) {
        choose(device, NULL);
        pool_free(device->pool);
    }
    g_free(device->fault);
    g_free(device);
}

const DeviceInfo *device_info(const Device *device)
{
    return &device->info;
}

bool device_free_memory(Device *device, size_t *bytes, Error **err)
{
    *bytes = device->info.memory;
    return !device->driver->free_memory ||
           (choose(device, err) && device->driver->free_memory(device->state, bytes, err)) ||
           error_prefix(err, "cannot tell how much memory is free on %s", device->info.id);
}

/* Polls, because the drivers' own waits have no deadline. */
bool device_wait(Device *device, Error **err)
{
    for (double start = clock_now(); device->busy && !device->fault;) {
        g_autoptr(Error) cause = NULL;
        bool finished = false;
        double waited = clock_now() - start;
        if (!choose(device, &cause) || !device->driver->poll(device->state, &finished, &cause)) {
            device->fault = g_strdup(cause->message);
        } else if (finished) {
            device->busy = false;
        } else if (waited > PATIENCE_SECONDS) {
            device->hung = true;
            device->fault = g_strdup_printf("no answer for %s", duration_rounded(PATIENCE_SECONDS).text);
        } else {
            g_usleep((gulong)(1 + 1e6 * waited / 500));
        }
    }
    if (!device->fault)
        return true;
    error_set(err, "%s failed while running: %s", device->info.id, device->fault);
    return error_hint(err, "see what dmesg says of the device (NVIDIA's faults are marked Xid)");
}

static bool mark(Device *device, bool end, Error **err)
{
    device->busy = true;
    return (choose(device, err) && device->driver->mark(device->state, end, err)) ||
           error_prefix(err, "cannot time %s", device->info.id);
}

bool device_timer_start(Device *device, Error **err)
{
    if (!device_wait(device, err))
        return false;
    device->timer_start = clock_now();
    device->timer_marked = false;
    return !device->driver->mark || mark(device, false, err);
}

bool device_timer_mark_end(Device *device, Error **err)
{
    bool needed = device->driver->mark && !device->timer_marked;
    device->timer_marked = true;
    return !needed || mark(device, true, err);
}

bool device_timer_stop(Device *device, double *seconds, Error **err)
{
    bool own_clock = device->driver->mark;
    if (!device_timer_mark_end(device, err) || !device_wait(device, err))
        return false;
    *seconds = clock_now() - device->timer_start;
    return !own_clock || device->driver->elapsed(device->state, seconds, err) ||
           error_prefix(err, "cannot time %s", device->info.id);
}

bool device_poll(Device *device, bool *finished, Error **err)
{
    return (choose(device, err) && device->driver->poll(device->state, finished, err)) ||
           error_prefix(err, "%s failed while running", device->info.id);
}

/* Memory */

DeviceBuffer *buffer_new(Device *device, size_t size, const void *initial, Error **err)
{
    const DeviceInfo *info = &device->info;
    void *handle = NULL;
    if (size > info->largest_buffer)
        error_set(err, "its limit is %s", bytes_rounded((double)info->largest_buffer).text);
    else if (choose(device, err))
        handle = device->driver->allocate(device->state, MAX(size, 1), err);
    if (!handle) {
        error_cause(err, CAUSE_SETUP);
    } else {
        DeviceBuffer *buffer = g_new(DeviceBuffer, 1);
        *buffer = (DeviceBuffer){ device, handle, size };
        g_ptr_array_add(device->buffers, buffer);
        /* OpenCL finds that memory is short only on first use. */
        if (initial ? buffer_write(buffer, 0, initial, size, err)
                    : buffer_fill(buffer, 0xff, err) && device_wait(device, err))
            return buffer;
        buffer_release(buffer);
    }
    error_prefix(err, "cannot allocate %s on %s", bytes_rounded((double)size).text, info->id);
    error_hint(err, "choose a smaller problem, or stop whatever else is using the device's memory");
    return NULL;
}

void buffer_release(DeviceBuffer *buffer)
{
    if (!buffer)
        return;
    device_wait(buffer->device, NULL);
    g_ptr_array_remove_fast(buffer->device->buffers, buffer);
}

bool buffer_write(DeviceBuffer *to, size_t offset, const void *from, size_t size, Error **err)
{
    Device *device = to->device;
    g_assert(offset <= to->size && size <= to->size - offset);
    return device_wait(device, err) &&
           (size == 0 ||
            (choose(device, err) &&
             device->driver->write(device->state, to->handle, offset, from, size, err)) ||
            error_prefix(err, "cannot copy to %s", device->info.id));
}

bool buffer_read(DeviceBuffer *from, size_t offset, void *to, size_t size, Error **err)
{
    Device *device = from->device;
    g_assert(offset <= from->size && size <= from->size - offset);
    return device_wait(device, err) &&
           (size == 0 ||
            (choose(device, err) &&
             device->driver->read(device->state, from->handle, offset, to, size, err)) ||
            error_prefix(err, "cannot copy from %s", device->info.id));
}

bool buffer_fill(DeviceBuffer *buffer, uint8_t byte, Error **err)
{
    Device *device = buffer->device;
    device->busy = true;
    return buffer->size == 0 ||
           (choose(device, err) &&
            device->driver->fill(device->state, buffer->handle, byte, buffer->size, err)) ||
           error_prefix(err, "cannot write on %s", device->info.id);
}

bool buffer_queue_write(DeviceBuffer *to, const void *from, size_t size, CopyLane lane, Error **err)
{
    Device *device = to->device;
    if (!device->driver->queue_write)
        return buffer_write(to, 0, from, size, err);
    g_assert(size <= to->size);
    device->busy = true;
    return (choose(device, err) &&
            device->driver->queue_write(device->state, to->handle, from, size, lane, err)) ||
           error_prefix(err, "cannot copy to %s", device->info.id);
}

bool buffer_queue_read(DeviceBuffer *from, void *to, size_t size, CopyLane lane, Error **err)
{
    Device *device = from->device;
    if (!device->driver->queue_read)
        return buffer_read(from, 0, to, size, err);
    g_assert(size <= from->size);
    device->busy = true;
    return (choose(device, err) &&
            device->driver->queue_read(device->state, from->handle, to, size, lane, err)) ||
           error_prefix(err, "cannot copy from %s", device->info.id);
}

void *buffer_handle(const DeviceBuffer *buffer)
{
    buffer->device->busy = true; /* whoever asks is about to queue work on it */
    return buffer->handle;
}

void *device_host_memory(Device *device, size_t size, Error **err)
{
    void *memory = choose(device, err) ? device->driver->allocate_host(device->state, size, err) : NULL;
    if (memory)
        return memory;
    error_prefix(err, "cannot lock %s of host memory for %s", bytes_rounded((double)size).text,
                 device->info.id);
    error_cause(err, CAUSE_SETUP);
    return NULL;
}

/* Peers */

bool device_peer(Device *from, Device *to, DevicePeer *out, Error **err)
{
    return from->driver->peer(from->state, to->state, out, err);
}

bool device_join(Device *one, Device *other, bool joined, Error **err)
{
    return choose(one, err) && one->driver->reach(other->state, joined, err) && choose(other, err) &&
           other->driver->reach(one->state, joined, err);
}

bool buffer_queue_to_peer(DeviceBuffer *from, DeviceBuffer *to, Error **err)
{
    Device *device = from->device;
    g_assert(from->size <= to->size);
    device->busy = true;
    return device_wait(to->device, err) && choose(device, err) &&
           device->driver->queue_to_peer(device->state, from->handle, to->device->state, to->handle,
                                         from->size, err);
}

/* Kernels */

DeviceKernel *device_kernel(Device *device, const char *program, const char *name, Error **err)
{
    if (!choose(device, err))
        return NULL;
    void *built = g_hash_table_lookup(device->programs, program);
    if (!built)
        built = device->driver->build(device->state, program, err);
    if (built)
        g_hash_table_insert(device->programs, pool_text(device->pool, program), built);
    void *handle = built ? device->driver->kernel(device->state, built, name, err) : NULL;
    if (!handle) {
        error_prefix(err, "cannot build %s of %s.kernel for %s%s", name, program, device->info.id,
                     device->info.fp64 ? "" : ", which has no double precision");
        return NULL;
    }
    DeviceKernel *kernel = pool_alloc(device->pool, sizeof *kernel);
    *kernel = (DeviceKernel){ device, handle, pool_text(device->pool, name) };
    return kernel;
}

bool kernel_launch(DeviceKernel *kernel, size_t items, size_t group, const KernelArgument *arguments,
                   Error **err)
{
    Device *device = kernel->device;
    KernelArgument values[MOST_ARGUMENTS + 1] = { 0 };
    for (size_t i = 0; arguments[i].size; i++) {
        g_assert(i < MOST_ARGUMENTS);
        values[i] = arguments[i];
        if (arguments[i].buffer)
            values[i].value = &arguments[i].buffer->handle;
    }
    device->busy = true;
    return items == 0 ||
           (choose(device, err) && device->driver->launch(device->state, kernel->handle,
                                                          (items + group - 1) / group, group, values, err)) ||
           error_prefix(err, "cannot launch %s on %s", kernel->name, device->info.id);
}
