/* A CUDA driver whose GPUs hold data in the host's memory and accept every launch.
 *
 * Without $STAND_IN_NODE there are two, which run only the kernels of collective, by the host's clock.
 * STAND_IN_FAULT may be "hidden" (no GPU is visible), "old" (it cannot read the PTX), "fault" (launched work
 * fails) or "idle" (not even those kernels run).
 *
 * With it (tests/stand-ins/node/node.h) they run all the kernels of kernels.c, CUDA_VISIBLE_DEVICES applies,
 * and events read a simulated clock. The defaults are a healthy H100 SXM's. Keys of [gpu], or of one [gpu N]:
 *
 *     count, name, uuid, pci    8 GPUs; the UUID follows from the node's name
 *     capability                90
 *     memory                    8, in MiB
 *     fp64 fp32 tf32 fp16 bf16  cuBLAS's GFLOP/s, and fp64_own and fp32_own our kernel's: see products.c
 *     speed                     1, a factor on all of those
 *     memory_rate               3000 GB/s
 *     to_device, from_device    55 GB/s
 *     path_factor               1, a factor on each path between it and another GPU
 *     fall, fall_seconds        products lose this share (0) of their rate over a context's first (15)
 * seconds overlap                   1, a factor on products while copies run beside them wrong_every one bit
 * is wrong in every so many products; a round has up to 32 stuck_bit                 a bit is stuck this far
 * through the memory: only patterns reaches 0.9 alias                     the word this far through the
 * memory is also the one half of it lower fault                     as STAND_IN_FAULT, or "init" (cuInit
 * fails where this GPU is visible), "lost" (CUDA does not list it), "hang" (launched work never ends),
 * "swings" (it faults when the load comes and goes) or "corrupt" (a bit flips on the way to the host) rest
 * 300, in [gpu] alone: reading a timer sleeps for this many times the CPU time used for each GPU since the
 * last, up to 0.25 s, unless only NCCL was timed
 *
 * Keys of [path], or of one [path A B], which also serves for the way back:
 *
 *     rate                      370 GB/s, or 20 unless peer access has been enabled
 *     access, atomics, rank     1, 1 and 0, as cuDeviceGetP2PAttribute gives them
 *     corrupt                   1 flips a bit of each copy
 *
 * While a context is open, DIR/NODE.gpuN.busy holds "tensor" if its last product was of 16 bits, and
 * otherwise "busy". A killed process leaves the file behind, but not its shared flock on it. */
#include "workloads/device/cuda-api.h"

#include "src/base/os/clock.h"
#include "tests/stand-ins/cuda/kernels.h"
#include "tests/stand-ins/cuda/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONSTANT(ours, theirs, value) ours = (value),
enum {
    CUDA_CONSTANTS(CONSTANT) PEER_UNSUPPORTED = 217,
    PEER_ENABLED = 704,
    PEER_NOT_ENABLED = 705,
    BAD_HANDLE = 400
};

#define DECLARE(result, name, parameters) result name parameters;
CUDA_FUNCTIONS(DECLARE)

#define UNUSED __attribute__((unused))
#define DOES(action)                                                                                         \
    {                                                                                                        \
        action;                                                                                              \
        return 0;                                                                                            \
    }

struct CUevent_st {
    Gpu *gpu;
    double time;
    long jobs;
};

static Gpu *visible[MOST_GPUS];
static int visible_count;

static bool fault(const char *name)
{
    return gpu_has_fault(current, name);
}

unsigned cuInit(UNUSED unsigned flags)
{
    if (visible_count == 0)
        visible_count = machine_find(visible);
    for (int i = 0; i < visible_count; i++)
        if (gpu_has_fault(visible[i], "init"))
            return UNKNOWN;
    return visible_count == 0 || fault("hidden") ? CUDA_NO_DEVICE : 0;
}

unsigned cuDeviceGet(int *device, int index)
{
    *device = index;
    return index < visible_count ? 0 : INVALID_DEVICE;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    *value = attribute == CUDA_MAJOR             ? visible[device]->capability / 10
             : attribute == CUDA_MINOR           ? visible[device]->capability % 10
             : attribute == CUDA_MULTIPROCESSORS ? 100
                                                 : 1 << 18;
    return 0;
}

/* Memory */

unsigned cuMemAlloc_v2(CudaPointer *pointer, size_t size)
{
    *pointer = (CudaPointer)gpu_allocate(current, size);
    return *pointer ? 0 : CUDA_NO_MEMORY;
}

unsigned cuMemGetInfo_v2(size_t *free, size_t *total)
{
    *total = current->memory;
    *free = *total - MIN(gpu_used(current), *total);
    return 0;
}

unsigned cuMemsetD8_v2(CudaPointer to, unsigned char byte, size_t size)
{
    memset((void *)to, byte, size);
    gpu_spoil(current);
    return 0;
}

/* Only the default stream has a clock. */
static void cross_link(const char *way, size_t size, CudaStream stream)
{
    if (stream)
        current->copying_beside = true;
    else
        gpu_worked((double)size, gpu_number(current, way, 55));
}

unsigned cuMemcpyHtoDAsync_v2(CudaPointer to, const void *from, size_t size, CudaStream stream)
{
    memcpy((void *)to, from, size);
    cross_link("to_device", size, stream);
    return 0;
}

unsigned cuMemcpyDtoHAsync_v2(void *to, CudaPointer from, size_t size, CudaStream stream)
{
    memcpy(to, (void *)from, size);
    if (size >= 4096 && fault("corrupt"))
        ((char *)to)[size / 2] ^= 1;
    cross_link("from_device", size, stream);
    return 0;
}

/* Peers */

unsigned cuDeviceGetP2PAttribute(int *value, unsigned attribute, int from, int to)
{
    const char *key = attribute == CUDA_PEER_RANK     ? "rank"
                      : attribute == CUDA_PEER_ACCESS ? "access"
                                                      : "atomics";
    *value = (int)path_number(visible[from], visible[to], key, attribute != CUDA_PEER_RANK);
    return from == to ? INVALID_DEVICE : 0;
}

unsigned cuCtxEnablePeerAccess(CudaContext peer, UNUSED unsigned flags)
{
    if (peer == current || path_number(current, peer, "access", 1) == 0)
        return PEER_UNSUPPORTED;
    if (current->reaches[peer->index])
        return PEER_ENABLED;
    current->reaches[peer->index] = true;
    return 0;
}

unsigned cuCtxDisablePeerAccess(CudaContext peer)
{
    if (!current->reaches[peer->index])
        return PEER_NOT_ENABLED;
    current->reaches[peer->index] = false;
    return 0;
}

unsigned cuMemcpyPeerAsync(CudaPointer to, CudaContext receiver, CudaPointer from, CudaContext sender,
                           size_t size, UNUSED CudaStream stream)
{
    memcpy((void *)to, (void *)from, size);
    if (path_number(sender, receiver, "corrupt", 0) != 0)
        ((char *)to)[size / 2] ^= 1;
    gpu_spoil(receiver);
    double rate = sender->reaches[receiver->index] ? path_number(sender, receiver, "rate", 370) : 20;
    gpu_worked((double)size,
               rate * MIN(gpu_number(sender, "path_factor", 1), gpu_number(receiver, "path_factor", 1)));
    return 0;
}

/* Kernels */

unsigned cuModuleLoadData(CudaModule *module, const void *image)
{
    *module = (CudaModule)image;
    bool fat_binary = *(const unsigned *)image == 0xba55ed50;
    return fat_binary && !fault("old") ? 0 : CUDA_NEWER_PTX;
}

unsigned cuModuleGetFunction(CudaFunction *function, UNUSED CudaModule module, const char *name)
{
    static const HostKernel ignored;
    *function = (CudaFunction)(host_kernel(name) ?: &ignored);
    return 0;
}

unsigned cuLaunchKernel(CudaFunction function, unsigned groups, UNUSED unsigned y, UNUSED unsigned z,
                        unsigned group, UNUSED unsigned j, UNUSED unsigned k, UNUSED unsigned shared,
                        UNUSED CudaStream stream, void **arguments, UNUSED void **extra)
{
    current->launched = true;
    if (function->run && !fault("idle"))
        function->run((size_t)groups * group, arguments);
    return 0;
}

unsigned cuStreamQuery(CudaStream stream)
{
    if (stream)
        current->copying_beside = false;
    if (!current->launched)
        return 0;
    return fault("hang") ? CUDA_NOT_READY : fault("fault") ? ILLEGAL_ADDRESS : current->error;
}

/* Time */

unsigned cuEventCreate(CudaEvent *event, UNUSED unsigned flags)
{
    *event = g_new0(struct CUevent_st, 1);
    (*event)->gpu = current;
    return 0;
}

unsigned cuEventRecord(CudaEvent event, UNUSED CudaStream stream)
{
    event->time = simulated() ? current->clock : clock_now();
    event->jobs = current->jobs;
    return event->gpu == current ? 0 : BAD_HANDLE;
}

/* Even two events with nothing between them are a tick apart. */
unsigned cuEventElapsedTime(float *milliseconds, CudaEvent start, CudaEvent end)
{
    *milliseconds = (float)(1e3 * MAX(end->time - start->time, 1e-12));
    if (simulated() && end->jobs != start->jobs)
        machine_rest();
    return 0;
}

/* clang-format off */
unsigned cuDriverGetVersion(int *version) DOES(*version = 12040)
unsigned cuGetErrorName(UNUSED unsigned status, const char **name) DOES(*name = "CUDA_ERROR_STAND_IN")
unsigned cuGetErrorString(UNUSED unsigned status, const char **text) DOES(*text = "as the test asked")
unsigned cuDeviceGetCount(int *count) DOES(*count = visible_count)
unsigned cuDeviceGetName(char *name, int size, int device) DOES(g_strlcpy(name, visible[device]->name, size))
unsigned cuDeviceGetUuid_v2(CudaUuid *uuid, int device) DOES(memcpy(uuid, visible[device]->uuid, 16))
unsigned cuDeviceGetPCIBusId(char *id, int size, int device) DOES(g_strlcpy(id, visible[device]->pci, size))
unsigned cuDeviceTotalMem_v2(size_t *size, int device) DOES(*size = visible[device]->memory)
unsigned cuDevicePrimaryCtxRetain(CudaContext *context, int device) DOES(gpu_open(*context = visible[device]))
unsigned cuDevicePrimaryCtxRelease_v2(int device) DOES(gpu_close(visible[device]))
unsigned cuCtxSetCurrent(CudaContext context) DOES(current = context)
unsigned cuMemFree_v2(CudaPointer pointer) DOES(gpu_free(current, (void *)pointer))
unsigned cuMemAllocHost_v2(void **memory, size_t size) DOES(*memory = malloc(size))
unsigned cuMemFreeHost(void *memory) DOES(free(memory))
unsigned cuMemcpyHtoD_v2(CudaPointer to, const void *from, size_t size) DOES(memcpy((void *)to, from, size); gpu_spoil(current))
unsigned cuMemcpyDtoH_v2(void *to, CudaPointer from, size_t size) DOES(memcpy(to, (void *)from, size))
unsigned cuEventDestroy_v2(CudaEvent event) DOES(g_free(event))
unsigned cuModuleUnload(UNUSED CudaModule module) DOES()
unsigned cuStreamCreate(CudaStream *stream, UNUSED unsigned flags) DOES(*stream = malloc(1))
unsigned cuStreamDestroy_v2(CudaStream stream) DOES(free(stream))
unsigned cuStreamSynchronize(UNUSED CudaStream stream) DOES()
