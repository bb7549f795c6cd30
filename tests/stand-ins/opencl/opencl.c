/* Goes in front of the OpenCL loader named by STAND_IN_OPENCL, and goes wrong as STAND_IN_FAULT says:
 *
 *     drop:KERNEL   launch STAND_IN_CALL of that kernel only pretends to run (0: every launch)
 *     flip          read number STAND_IN_CALL comes back with a bit flipped
 *     fault         commands end with an error
 *     refuse        no program compiles */
#include "workloads/device/library.h"
#include "workloads/device/opencl-api.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { KERNEL_NAME = 0x1190, OUT_OF_RESOURCES = -5 };

static struct {
    OPENCL_FUNCTIONS(LIBRARY_MEMBER)
    int (*clGetKernelInfo)(ClKernel, OPENCL_QUERY);
    int (*clEnqueueMarkerWithWaitList)(ClQueue, OPENCL_EVENTS);
} real;

static const char *fault;

static bool is_due(void)
{
    static long calls;
    const char *text = getenv("STAND_IN_CALL");
    long call = text ? strtol(text, NULL, 10) : 0;
    return ++calls == call || call == 0;
}

static int launch(ClQueue queue, ClKernel kernel, uint32_t dimensions, const size_t *offset,
                  const size_t *items, const size_t *group, uint32_t count, const ClEvent *after,
                  ClEvent *event)
{
    char name[64] = "drop:";
    real.clGetKernelInfo(kernel, KERNEL_NAME, sizeof name - 5, name + 5, NULL);
    if (strcmp(fault, name) == 0 && is_due())
        return real.clEnqueueMarkerWithWaitList(queue, count, after, event);
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, count, after, event);
}

static int read_buffer(ClQueue queue, ClMemory buffer, uint32_t blocking, size_t offset, size_t size,
                       void *to, uint32_t count, const ClEvent *after, ClEvent *event)
{
    int status = real.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, to, count, after, event);
    if (strcmp(fault, "flip") == 0 && is_due())
        ((char *)to)[size / 2] ^= 1;
    return status;
}

static int ask_event(ClEvent event, uint32_t key, size_t size, void *to, size_t *written)
{
    int status = real.clGetEventInfo(event, key, size, to, written);
    if (strcmp(fault, "fault") == 0 && *(int *)to == 0)
        *(int *)to = OUT_OF_RESOURCES;
    return status;
}

static ClProgram make_program(ClContext context, uint32_t count, const char **texts, const size_t *sizes,
                              int *status)
{
    const char *broken = "#error the stand-in refuses\n";
    return real.clCreateProgramWithSource(context, count, strcmp(fault, "refuse") == 0 ? &broken : texts,
                                          sizes, status);
}

static __typeof__(real) exported;

__attribute__((constructor)) static void start(void)
{
    const char *chosen = getenv("STAND_IN_FAULT");
    fault = chosen ? chosen : "";
    void *loader = dlopen(getenv("STAND_IN_OPENCL"), RTLD_NOW);
#define BIND(result, name, parameters) real.name = dlsym(loader, #name);
    OPENCL_FUNCTIONS(BIND)
    BIND(, clGetKernelInfo, )
    BIND(, clEnqueueMarkerWithWaitList, )
    exported = real;
    exported.clEnqueueNDRangeKernel = launch;
    exported.clEnqueueReadBuffer = read_buffer;
    exported.clGetEventInfo = ask_event;
    exported.clCreateProgramWithSource = make_program;
}

/* dlsym calls the resolver, and so gets the function that start chose. */
#define EXPORT(result, name, parameters)                                                                     \
    __attribute__((used)) static __typeof__(real.name) resolve_##name(void)                                  \
    {                                                                                                        \
        return exported.name;                                                                                \
    }                                                                                                        \
    result name parameters __attribute__((ifunc("resolve_" #name)));
OPENCL_FUNCTIONS(EXPORT)
