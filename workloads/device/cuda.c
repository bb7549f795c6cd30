/* NVIDIA GPUs, through the driver API (11.4 or later). Kernels were compiled by nvcc at build time. */
#include "base/embedded.h"
#include "base/text.h"
#include "workloads/device/cuda-api.h"
#include "workloads/device/driver.h"
#include "workloads/device/library.h"

enum { CUDA_CONSTANTS(LIBRARY_CONSTANT) };

extern const Embedded kernel_images[];

static struct {
    CUDA_FUNCTIONS(LIBRARY_MEMBER)
} cuda;

typedef struct {
    int device;
    Pool *pool;
    CudaContext context;
    CudaStream beside;  /* for COPY_BESIDE, or NULL */
    CudaEvent marks[2]; /* the start and the end of the timer */
} State;

static bool succeeded(unsigned status, const char *call, Error **err)
{
    const char *name = NULL, *text = NULL;
    if (status == 0)
        return true;
    if (cuda.cuGetErrorName(status, &name) != 0 || cuda.cuGetErrorString(status, &text) != 0)
        return error_set(err, "%s: error %u", call, status);
    return error_set(err, "%s: %s (%s)", call, text, name);
}

#define CALL(function, ...) succeeded(cuda.function(__VA_ARGS__), #function, err)

static bool load(Error **err)
{
    void *library = library_open(WORDS("libcuda.so.1"), err);
    if (!library)
        return error_hint(err, "install NVIDIA's driver, or give the container a GPU (docker: --gpus all)");
    if (!library_bind(library, LIBRARY_NAMES(CUDA_FUNCTIONS), &cuda, err))
        return error_hint(err, "NVIDIA's driver must be version 470 or later");
    unsigned status = cuda.cuInit(0);
    if (succeeded(status, "cuInit", err))
        return true;
    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    if (status == CUDA_NO_DEVICE && visible)
        return error_hint(err, "CUDA_VISIBLE_DEVICES is '%s', which may hide the GPUs", visible);
    return error_hint(err, "see whether nvidia-smi finds the GPU; 'seatrial check' looks for the cause");
}

static bool describe(int index, DeviceInfo *info, Error **err)
{
    int device, version, major, minor, cache;
    uint8_t uuid[16];
    if (!CALL(cuDeviceGet, &device, index) || !CALL(cuDriverGetVersion, &version) ||
        !CALL(cuDeviceGetName, info->name, sizeof info->name, device) ||
        !CALL(cuDeviceGetUuid_v2, (CudaUuid *)uuid, device) ||
        !CALL(cuDeviceGetPCIBusId, info->pci, sizeof info->pci, device) ||
        !CALL(cuDeviceTotalMem_v2, &info->memory, device) ||
        !CALL(cuDeviceGetAttribute, &info->units, CUDA_MULTIPROCESSORS, device) ||
        !CALL(cuDeviceGetAttribute, &cache, CUDA_L2_BYTES, device) ||
        !CALL(cuDeviceGetAttribute, &major, CUDA_MAJOR, device) ||
        !CALL(cuDeviceGetAttribute, &minor, CUDA_MINOR, device))
        return false;
    g_strlcpy(info->platform, "CUDA", sizeof info->platform);
    g_snprintf(info->driver, sizeof info->driver, "%d.%d", version / 1000, version % 1000 / 10);
    g_autoptr(GString) text = g_string_new(strstr(info->name, " MIG ") ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++)
        g_string_append_printf(text, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                               uuid[i]);
    g_strlcpy(info->uuid, text->str, sizeof info->uuid);
    info->capability = 10 * major + minor;
    info->largest_buffer = info->memory;
    info->cache = (size_t)cache;
    return true;
}

static bool list(G_GNUC_UNUSED int threads, GArray *found, Error **err)
{
    int count;
    if (!load(err) || !CALL(cuDeviceGetCount, &count))
        return false;
    for (int i = 0; i < count; i++) {
        DeviceInfo info = { .type = "gpu", .fp64 = true };
        if (!describe(i, &info, err))
            return false;
        g_array_append_val(found, info);
    }
    return count > 0 || error_set(err, "NVIDIA's driver reports no GPU");
}

static void release_context(void *state)
{
    cuda.cuDevicePrimaryCtxRelease_v2(((State *)state)->device);
}

static bool select_context(void *state, Error **err)
{
    return CALL(cuCtxSetCurrent, ((State *)state)->context);
}

/* The primary context is the one that cuBLAS uses too. */
static void *open_device(int index, Pool *pool, Error **err)
{
    State *state = pool_alloc(pool, sizeof *state);
    state->pool = pool;
    if (!CALL(cuDeviceGet, &state->device, index) ||
        !CALL(cuDevicePrimaryCtxRetain, &state->context, state->device))
        return NULL;
    pool_keep(pool, state, release_context);
    return select_context(state, err) ? state : NULL;
}

static bool free_memory(G_GNUC_UNUSED void *state, size_t *bytes, Error **err)
{
    return CALL(cuMemGetInfo_v2, bytes, &(size_t){ 0 });
}

static void *allocate(G_GNUC_UNUSED void *state, size_t size, Error **err)
{
    CudaPointer pointer;
    unsigned status = cuda.cuMemAlloc_v2(&pointer, size);
    if (succeeded(status, "cuMemAlloc_v2", err))
        return (void *)pointer;
    error_cause(err, status == CUDA_NO_MEMORY ? CAUSE_SETUP : CAUSE_HARDWARE);
    return NULL;
}

static void release(void *buffer)
{
    cuda.cuMemFree_v2((CudaPointer)buffer);
}

static void release_host(void *memory)
{
    cuda.cuMemFreeHost(memory);
}

static void *allocate_host(void *state, size_t size, Error **err)
{
    void *memory;
    return CALL(cuMemAllocHost_v2, &memory, size) ? pool_keep(((State *)state)->pool, memory, release_host)
                                                  : NULL;
}

/* A copy from pageable memory returns before it has reached the device, hence the wait. */
static bool write_buffer(G_GNUC_UNUSED void *state, void *buffer, size_t offset, const void *from,
                         size_t size, Error **err)
{
    return CALL(cuMemcpyHtoD_v2, (CudaPointer)buffer + offset, from, size) && CALL(cuStreamSynchronize, NULL);
}

static bool read_buffer(G_GNUC_UNUSED void *state, void *buffer, size_t offset, void *to, size_t size,
                        Error **err)
{
    return CALL(cuMemcpyDtoH_v2, to, (CudaPointer)buffer + offset, size);
}

static void destroy_stream(void *stream)
{
    cuda.cuStreamDestroy_v2(stream);
}

static bool stream_of(State *state, CopyLane lane, CudaStream *stream, Error **err)
{
    if (lane == COPY_BESIDE && !state->beside &&
        !(CALL(cuStreamCreate, &state->beside, CUDA_STREAM_APART) &&
          pool_keep(state->pool, state->beside, destroy_stream)))
        return false;
    *stream = lane == COPY_BESIDE ? state->beside : NULL;
    return true;
}

static bool queue_write(void *state, void *buffer, const void *from, size_t size, CopyLane lane, Error **err)
{
    CudaStream stream;
    return stream_of(state, lane, &stream, err) &&
           CALL(cuMemcpyHtoDAsync_v2, (CudaPointer)buffer, from, size, stream);
}

static bool queue_read(void *state, void *buffer, void *to, size_t size, CopyLane lane, Error **err)
{
    CudaStream stream;
    return stream_of(state, lane, &stream, err) &&
           CALL(cuMemcpyDtoHAsync_v2, to, (CudaPointer)buffer, size, stream);
}

static bool describe_peer(void *state, void *other, DevicePeer *out, Error **err)
{
    int from = ((State *)state)->device, to = ((State *)other)->device, access, atomics = 0, rank = 0;
    if (!CALL(cuDeviceGetP2PAttribute, &access, CUDA_PEER_ACCESS, from, to) ||
        (access && !(CALL(cuDeviceGetP2PAttribute, &atomics, CUDA_PEER_ATOMICS, from, to) &&
                     CALL(cuDeviceGetP2PAttribute, &rank, CUDA_PEER_RANK, from, to))))
        return false;
    *out = (DevicePeer){ access, atomics, rank };
    return true;
}

static bool reach(void *other, bool allowed, Error **err)
{
    CudaContext peer = ((State *)other)->context;
    return allowed ? CALL(cuCtxEnablePeerAccess, peer, 0) : CALL(cuCtxDisablePeerAccess, peer);
}

static bool queue_to_peer(void *state, void *from, void *other, void *to, size_t size, Error **err)
{
    return CALL(cuMemcpyPeerAsync, (CudaPointer)to, ((State *)other)->context, (CudaPointer)from,
                ((State *)state)->context, size, NULL);
}

static bool fill(G_GNUC_UNUSED void *state, void *buffer, uint8_t byte, size_t size, Error **err)
{
    return CALL(cuMemsetD8_v2, (CudaPointer)buffer, byte, size);
}

static void unload(void *module)
{
    cuda.cuModuleUnload(module);
}

static void *build(void *data, const char *program, Error **err)
{
    State *state = data;
    const Embedded *image = embedded_find(kernel_images, program);
    if (!image) {
        error_set(err, "this program was built without the CUDA toolkit");
        error_hint(err, "use --device opencl, or build again with nvcc in PATH");
        return NULL;
    }
    /* The driver wants the image aligned, and may read it for as long as the module lives. */
    void *aligned = memcpy(pool_alloc(state->pool, image->size), image->data, image->size);
    CudaModule module;
    unsigned status = cuda.cuModuleLoadData(&module, aligned);
    if (succeeded(status, "cuModuleLoadData", err))
        return pool_keep(state->pool, module, unload);
    if (status == CUDA_NO_BINARY || status == CUDA_NEWER_PTX)
        error_hint(err, "the CUDA toolkit that built this program is too new for the driver or the GPU: use "
                        "--device opencl, or build with an older one");
    return NULL;
}

static void *find_kernel(G_GNUC_UNUSED void *state, void *program, const char *name, Error **err)
{
    CudaFunction function;
    return CALL(cuModuleGetFunction, &function, program, name) ? function : NULL;
}

static bool launch(G_GNUC_UNUSED void *state, void *kernel, size_t groups, size_t group,
                   const KernelArgument *arguments, Error **err)
{
    void *values[MOST_ARGUMENTS];
    for (size_t i = 0; arguments[i].size; i++)
        values[i] = (void *)arguments[i].value;
    if (groups > G_MAXINT32)
        return error_set(err, "%zu groups are more than CUDA takes", groups);
    return CALL(cuLaunchKernel, kernel, (unsigned)groups, 1, 1, (unsigned)group, 1, 1, 0, NULL, values, NULL);
}

static bool poll_device(void *state, bool *finished, Error **err)
{
    CudaStream beside = ((State *)state)->beside;
    unsigned status = cuda.cuStreamQuery(NULL);
    if (status == 0 && beside)
        status = cuda.cuStreamQuery(beside);
    *finished = status == 0;
    return status == CUDA_NOT_READY || succeeded(status, "cuStreamQuery", err);
}

static void destroy_event(void *event)
{
    cuda.cuEventDestroy_v2(event);
}

static bool mark(void *data, bool end, Error **err)
{
    State *state = data;
    CudaEvent *event = &state->marks[end];
    if (!*event && !(CALL(cuEventCreate, event, 0) && pool_keep(state->pool, *event, destroy_event)))
        return false;
    return CALL(cuEventRecord, *event, NULL);
}

static bool elapsed(void *data, double *seconds, Error **err)
{
    const State *state = data;
    float milliseconds;
    if (!CALL(cuEventElapsedTime, &milliseconds, state->marks[0], state->marks[1]))
        return false;
    *seconds = 1e-3 * milliseconds;
    return true;
}

const Driver driver_cuda = {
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
    .mark = mark,
    .elapsed = elapsed,
    .select = select_context,
    .free_memory = free_memory,
    .queue_write = queue_write,
    .queue_read = queue_read,
    .peer = describe_peer,
    .reach = reach,
    .queue_to_peer = queue_to_peer,
};
