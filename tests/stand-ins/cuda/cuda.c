/* A CUDA driver with two GPUs that hold data and accept every launch, but run only the kernels of collective.
 * STAND_IN_FAULT may be "hidden" (no GPU is visible), "old" (it cannot read the PTX), "fault" (launched work
 * fails) or "idle" (not even those run). */
#include "workloads/device/cuda-api.h"

#include "src/base/os/clock.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONSTANT(ours, theirs, value) ours = (value),
enum { CUDA_CONSTANTS(CONSTANT) ILLEGAL_ADDRESS = 700 };

#define DECLARE(result, name, parameters) result name parameters;
CUDA_FUNCTIONS(DECLARE)

#define UNUSED __attribute__((unused))
#define DOES(action)                                                                                         \
    {                                                                                                        \
        action;                                                                                              \
        return 0;                                                                                            \
    }

/* Those kernels are compiled for the host, as one work item. */
#define KERNEL static
#define global_index() 0
#define global_count() 1
#define atomic_add_u32(counter, amount) (*(counter) += (amount))
#include "workloads/collective/collective.kernel"

static bool launched;

static bool fault(const char *name)
{
    const char *chosen = getenv("STAND_IN_FAULT");
    return chosen && strcmp(chosen, name) == 0;
}

unsigned cuInit(UNUSED unsigned flags)
{
    return fault("hidden") ? CUDA_NO_DEVICE : 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    *value = attribute == CUDA_MAJOR             ? 9 - 2 * device
             : attribute == CUDA_MINOR           ? 0
             : attribute == CUDA_MULTIPROCESSORS ? 100
                                                 : 1 << 18;
    return 0;
}

unsigned cuModuleLoadData(CudaModule *module, const void *image)
{
    *module = (CudaModule)image;
    bool fat_binary = *(const unsigned *)image == 0xba55ed50;
    return fat_binary && !fault("old") ? 0 : CUDA_NEWER_PTX;
}

unsigned cuStreamQuery(UNUSED CudaStream stream)
{
    return launched && fault("fault") ? ILLEGAL_ADDRESS : 0;
}

unsigned cuModuleGetFunction(CudaFunction *function, CudaModule module, const char *name)
{
    *function = strcmp(name, "lay_pattern") == 0   ? (CudaFunction)lay_pattern
                : strcmp(name, "count_wrong") == 0 ? (CudaFunction)count_wrong
                                                   : (CudaFunction)module;
    return 0;
}

unsigned cuLaunchKernel(CudaFunction function, UNUSED unsigned x, UNUSED unsigned y, UNUSED unsigned z,
                        UNUSED unsigned i, UNUSED unsigned j, UNUSED unsigned k, UNUSED unsigned shared,
                        UNUSED CudaStream stream, void **arguments, UNUSED void **extra)
{
    launched = true;
    if (function == (CudaFunction)lay_pattern && !fault("idle"))
        lay_pattern(*(float **)arguments[0], *(Pattern *)arguments[1]);
    if (function == (CudaFunction)count_wrong && !fault("idle"))
        count_wrong(*(float **)arguments[0], *(Pattern *)arguments[1], *(uint32_t **)arguments[2]);
    return 0;
}

/* clang-format off */
unsigned cuDriverGetVersion(int *version) DOES(*version = 12040)
unsigned cuGetErrorName(UNUSED unsigned status, const char **name) DOES(*name = "CUDA_ERROR_STAND_IN")
unsigned cuGetErrorString(UNUSED unsigned status, const char **text) DOES(*text = "as the test asked")
unsigned cuDeviceGetCount(int *count) DOES(*count = 2)
unsigned cuDeviceGet(int *device, int index) DOES(*device = index)
unsigned cuDeviceGetName(char *name, int size, int device) DOES(snprintf(name, size, "Stand-in %d", device))
unsigned cuDeviceGetUuid_v2(CudaUuid *uuid, int device) DOES(memset(uuid, 0xa0 + device, 16))
unsigned cuDeviceGetPCIBusId(char *id, int size, int device) DOES(snprintf(id, size, "0000:0%d:00.0", device))
unsigned cuDeviceTotalMem_v2(size_t *size, UNUSED int device) DOES(*size = 64 << 20)
unsigned cuDevicePrimaryCtxRetain(CudaContext *context, UNUSED int device) DOES(*context = NULL)
unsigned cuDevicePrimaryCtxRelease_v2(UNUSED int device) DOES()
unsigned cuCtxSetCurrent(UNUSED CudaContext context) DOES()
unsigned cuMemAlloc_v2(CudaPointer *pointer, size_t size) DOES(*pointer = (CudaPointer)malloc(size))
unsigned cuMemFree_v2(CudaPointer pointer) DOES(free((void *)pointer))
unsigned cuMemAllocHost_v2(void **memory, size_t size) DOES(*memory = malloc(size))
unsigned cuMemFreeHost(void *memory) DOES(free(memory))
unsigned cuMemcpyHtoD_v2(CudaPointer to, const void *from, size_t size) DOES(memcpy((void *)to, from, size))
unsigned cuMemcpyDtoH_v2(void *to, CudaPointer from, size_t size) DOES(memcpy(to, (void *)from, size))
unsigned cuMemsetD8_v2(CudaPointer to, unsigned char byte, size_t size) DOES(memset((void *)to, byte, size))
unsigned cuEventCreate(CudaEvent *event, UNUSED unsigned flags) DOES(*event = malloc(sizeof(double)))
unsigned cuEventDestroy_v2(CudaEvent event) DOES(free(event))
unsigned cuEventRecord(CudaEvent event, UNUSED CudaStream stream) DOES(*(double *)event = clock_now())
unsigned cuEventElapsedTime(float *ms, CudaEvent start, CudaEvent end) DOES(*ms = (float)(1e3 * (*(double *)end - *(double *)start)))
unsigned cuModuleUnload(UNUSED CudaModule module) DOES()
unsigned cuStreamSynchronize(UNUSED CudaStream stream) DOES()
