/* Any device with an OpenCL 1.2 driver. Kernels are compiled from their source when first asked for. */
#include "base/embedded.h"
#include "base/text.h"
#include "workloads/device/driver.h"
#include "workloads/device/library.h"
#include "workloads/device/opencl-api.h"

#include <errno.h>
#include <unistd.h>

enum { OPENCL_CONSTANTS(LIBRARY_CONSTANT) };
enum { MOST_PLATFORMS = 32, MOST_DEVICES = 256 };

extern const Embedded kernel_sources[];

static struct {
    OPENCL_FUNCTIONS(LIBRARY_MEMBER)
} cl;

typedef struct {
    ClPlatform platform;
    ClDevice device;
    const char *type;
} Candidate;

typedef struct {
    ClDevice device;
    ClContext context;
    ClQueue queue;
    GQueue pending; /* of ClEvent: only a command's own event tells that it failed */
    Pool *pool;
} State;

static bool succeeded(int status, const char *call, Error **err)
{
#define NAMED(name, value)                                                                                   \
    case value:                                                                                              \
        return error_set(err, "%s: " #name, call);
    switch (status) {
        OPENCL_ERRORS(NAMED)
    default:
        return status == 0 || error_set(err, "%s: OpenCL error %d", call, status);
    }
}

#define CALL(function, ...) succeeded(cl.function(__VA_ARGS__), #function, err)

/* For the functions that return an object, and their status through a last parameter. */
#define MAKE(function, ...)                                                                                  \
    ({                                                                                                       \
        int status_ = 0;                                                                                     \
        void *made_ = cl.function(__VA_ARGS__, &status_);                                                    \
        succeeded(status_, #function, err) ? made_ : NULL;                                                   \
    })

/* Finding devices */

/* PoCL builds no kernel unless it can write its cache. seatrial's image keeps that cache in /tmp, which
 * apptainer shares among a node's users, so the directory may belong to whoever ran the image first. */
static void avoid_foreign_cache(void)
{
    const char *cache = g_getenv("POCL_CACHE_DIR");
    if (cache && access(cache, W_OK) != 0 && errno == EACCES) {
        g_autofree char *own = g_strdup_printf("%s-%u", cache, (unsigned)getuid());
        g_setenv("POCL_CACHE_DIR", own, TRUE);
    }
}

static bool load(int threads, Error **err)
{
    avoid_foreign_cache();
    /* PoCL would start a thread for every CPU of the host, whatever the container's quota. */
    g_autofree char *count = g_strdup_printf("%d", threads);
    g_setenv("POCL_MAX_PTHREAD_COUNT", count, FALSE);
    g_setenv("POCL_CPU_MAX_CU_COUNT", count, FALSE);
    void *library = library_open(WORDS("libOpenCL.so.1"), err);
    return (library && library_bind(library, LIBRARY_NAMES(OPENCL_FUNCTIONS), &cl, err)) ||
           error_hint(err, "install the OpenCL loader (ocl-icd-libopencl1, or ocl-icd) and a driver");
}

/* GPUs come first, so that plain "opencl" means one wherever there is one. */
static GArray *candidates(void)
{
    static const struct {
        uint64_t bit;
        const char *name;
    } types[] = { { OPENCL_TYPE_GPU, "gpu" },
                  { OPENCL_TYPE_ACCELERATOR, "accelerator" },
                  { OPENCL_TYPE_CPU, "cpu" } };
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Candidate));
    ClPlatform platforms[MOST_PLATFORMS];
    uint32_t platform_count = 0;
    if (cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != 0)
        return all;
    for (size_t t = 0; t < G_N_ELEMENTS(types); t++)
        for (uint32_t p = 0; p < MIN(platform_count, MOST_PLATFORMS); p++) {
            ClDevice devices[MOST_DEVICES];
            uint32_t count = 0;
            if (cl.clGetDeviceIDs(platforms[p], types[t].bit, MOST_DEVICES, devices, &count) != 0)
                continue;
            for (uint32_t d = 0; d < MIN(count, MOST_DEVICES); d++)
                g_array_append_vals(all, &(Candidate){ platforms[p], devices[d], types[t].name }, 1);
        }
    return all;
}

static bool describe(const Candidate *it, DeviceInfo *info, Error **err)
{
    char name[1024], platform[1024], driver[1024];
    uint64_t fp64 = 0;
    uint32_t pci[4];
#define ASK(key, into) CALL(clGetDeviceInfo, it->device, key, sizeof(into), &(into), NULL)
    if (!CALL(clGetPlatformInfo, it->platform, OPENCL_PLATFORM_NAME, sizeof platform, platform, NULL) ||
        !ASK(OPENCL_NAME, name) || !ASK(OPENCL_DRIVER, driver) || !ASK(OPENCL_UNITS, info->units) ||
        !ASK(OPENCL_MEMORY, info->memory) || !ASK(OPENCL_LARGEST_BUFFER, info->largest_buffer) ||
        !ASK(OPENCL_CACHE, info->cache))
        return false;
    g_strlcpy(info->name, g_strstrip(name), sizeof info->name);
    g_strlcpy(info->platform, g_strstrip(platform), sizeof info->platform);
    g_strlcpy(info->driver, g_strstrip(driver), sizeof info->driver);
    info->type = it->type;
    info->fp64 = cl.clGetDeviceInfo(it->device, OPENCL_FP64, sizeof fp64, &fp64, NULL) == 0 && fp64;
    if (cl.clGetDeviceInfo(it->device, OPENCL_PCI, sizeof pci, pci, NULL) == 0)
        g_snprintf(info->pci, sizeof info->pci, "%04X:%02X:%02X.%X", pci[0], pci[1], pci[2], pci[3]);
    return true;
}

static bool list(int threads, GArray *found, Error **err)
{
    if (!load(threads, err))
        return false;
    g_autoptr(GArray) all = candidates();
    for (guint i = 0; i < all->len; i++) {
        DeviceInfo info = { 0 };
        if (!describe(&g_array_index(all, Candidate, i), &info, err))
            return false;
        g_array_append_val(found, info);
    }
    if (all->len)
        return true;
    error_set(err, "no OpenCL driver offers a device");
    return error_hint(err, "a file in /etc/OpenCL/vendors must name the driver; containers often lack "
                           "nvidia.icd, which holds the line libnvidia-opencl.so.1");
}

static void close_device(void *data)
{
    State *state = data;
    while (state->pending.length)
        cl.clReleaseEvent(g_queue_pop_head(&state->pending));
    if (state->queue)
        cl.clReleaseCommandQueue(state->queue);
    if (state->context)
        cl.clReleaseContext(state->context);
}

static void *open_device(int index, Pool *pool, Error **err)
{
    g_autoptr(GArray) all = candidates();
    if ((guint)index >= all->len) {
        error_set(err, "it has disappeared");
        return NULL;
    }
    State *state = pool_keep(pool, pool_alloc(pool, sizeof *state), close_device);
    state->pool = pool;
    state->device = g_array_index(all, Candidate, index).device;
    state->context = MAKE(clCreateContext, NULL, 1, &state->device, NULL, NULL);
    if (state->context)
        state->queue = MAKE(clCreateCommandQueue, state->context, state->device, 0);
    return state->queue ? state : NULL;
}

/* Memory */

static void *allocate(void *state, size_t size, Error **err)
{
    return MAKE(clCreateBuffer, ((State *)state)->context, OPENCL_READ_WRITE, size, NULL);
}

static void release(void *buffer)
{
    cl.clReleaseMemObject(buffer);
}

typedef struct {
    ClQueue queue;
    ClMemory buffer;
    void *memory;
} Mapping;

static void unmap(void *data)
{
    Mapping *mapping = data;
    if (mapping->memory &&
        cl.clEnqueueUnmapMemObject(mapping->queue, mapping->buffer, mapping->memory, 0, NULL, NULL) == 0)
        cl.clFinish(mapping->queue);
    release(mapping->buffer);
}

/* Mapping a buffer that lives on the host is OpenCL's way to page-locked memory. */
static void *allocate_host(void *data, size_t size, Error **err)
{
    State *state = data;
    ClMemory buffer = MAKE(clCreateBuffer, state->context, OPENCL_READ_WRITE | OPENCL_ON_HOST, size, NULL);
    if (!buffer)
        return NULL;
    Mapping *mapping = pool_keep(state->pool, pool_alloc(state->pool, sizeof *mapping), unmap);
    *mapping = (Mapping){ state->queue, buffer };
    mapping->memory =
        MAKE(clEnqueueMapBuffer, state->queue, buffer, true, OPENCL_MAP_BOTH_WAYS, 0, size, 0, NULL, NULL);
    return mapping->memory;
}

/* A blocking write may return once the driver has its own copy, hence clFinish. */
static bool write_buffer(void *state, void *buffer, size_t offset, const void *from, size_t size, Error **err)
{
    ClQueue queue = ((State *)state)->queue;
    return CALL(clEnqueueWriteBuffer, queue, buffer, true, offset, size, from, 0, NULL, NULL) &&
           CALL(clFinish, queue);
}

static bool read_buffer(void *state, void *buffer, size_t offset, void *to, size_t size, Error **err)
{
    return CALL(clEnqueueReadBuffer, ((State *)state)->queue, buffer, true, offset, size, to, 0, NULL, NULL);
}

static bool fill(void *data, void *buffer, uint8_t byte, size_t size, Error **err)
{
    State *state = data;
    uint8_t pattern[16]; /* drivers are slow with a short one */
    memset(pattern, byte, sizeof pattern);
    size_t width = MIN(size & -size, sizeof pattern);
    ClEvent event;
    int status = cl.clEnqueueFillBuffer(state->queue, buffer, pattern, width, 0, size, 0, NULL, &event);
    if (!succeeded(status, "clEnqueueFillBuffer", err))
        return error_cause(err, status == OPENCL_NO_MEMORY ? CAUSE_SETUP : CAUSE_UNSTATED);
    g_queue_push_tail(&state->pending, event);
    return true;
}

/* Kernels */

static void release_program(void *program)
{
    cl.clReleaseProgram(program);
}

static void *build(void *data, const char *name, Error **err)
{
    State *state = data;
    const Embedded *source = embedded_find(kernel_sources, name);
    g_assert(source);
    const char *text = source->data;
    ClProgram program = MAKE(clCreateProgramWithSource, state->context, 1, &text, NULL);
    if (!program)
        return NULL;
    pool_keep(state->pool, program, release_program);
    if (CALL(clBuildProgram, program, 1, &state->device, "-cl-std=CL1.2 -w", NULL, NULL))
        return program;
    size_t size = 0;
    cl.clGetProgramBuildInfo(program, state->device, OPENCL_BUILD_LOG, 0, NULL, &size);
    g_autofree char *log = g_malloc0(size + 1);
    cl.clGetProgramBuildInfo(program, state->device, OPENCL_BUILD_LOG, size, log, NULL);
    error_hint(err, "the driver's compiler said:\n%.4000s", g_strstrip(log));
    return NULL;
}

static void release_kernel(void *kernel)
{
    cl.clReleaseKernel(kernel);
}

static void *find_kernel(void *state, void *program, const char *name, Error **err)
{
    return pool_keep(((State *)state)->pool, MAKE(clCreateKernel, program, name), release_kernel);
}

static bool launch(void *data, void *kernel, size_t groups, size_t group, const KernelArgument *arguments,
                   Error **err)
{
    State *state = data;
    for (uint32_t i = 0; arguments[i].size; i++)
        if (!CALL(clSetKernelArg, kernel, i, arguments[i].size, arguments[i].value))
            return error_prefix(err, "argument %u", i + 1);
    size_t items = groups * group;
    ClEvent event;
    if (!CALL(clEnqueueNDRangeKernel, state->queue, kernel, 1, NULL, &items, &group, 0, NULL, &event))
        return false;
    g_queue_push_tail(&state->pending, event);
    return true;
}

static bool poll_device(void *data, bool *finished, Error **err)
{
    State *state = data;
    if (!CALL(clFlush, state->queue))
        return false;
    while (state->pending.length) {
        int status; /* positive while queued or running */
        if (!CALL(clGetEventInfo, state->pending.head->data, OPENCL_EVENT_STATUS, sizeof status, &status,
                  NULL))
            return false;
        if (status > 0)
            break;
        cl.clReleaseEvent(g_queue_pop_head(&state->pending));
        if (!succeeded(status, "a kernel", err))
            return false;
    }
    *finished = state->pending.length == 0;
    return true;
}

const Driver driver_opencl = {
    .list = list,
    .open = open_device,
    .allocate = allocate,
    .release = release,
    .allocate_host = allocate_host,
    .write = write_buffer,
    .read = read_buffer,
    .fill = fill,
    .build = build,
    .kernel = find_kernel,
    .launch = launch,
    .poll = poll_device,
};
