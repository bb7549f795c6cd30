/* The device that a workload runs on: the CPU, or one reached through OpenCL or CUDA. Drivers are loaded
 * when asked for, so the program needs none to build or to start. portable.h says how to write a kernel.
 *
 *     g_autoptr(Device) device = device_open(trial, err);
 *     DeviceKernel *scale = device_kernel(device, "example", "scale", err);
 *     DeviceBuffer *x = buffer_new(device, size, numbers, err);
 *     kernel_launch(scale, count, 128, ARGUMENTS(ARG_BUFFER(x), ARG(double, 2), ARG(uint64_t, count)), err);
 *     buffer_read(x, 0, numbers, size, err);
 *
 * Work runs in the order in which it was asked for. Use a device from the thread that opened it, which
 * may have several open. */
#pragma once

#include "workloads/common/workload.h"

#include <stdint.h>

typedef enum { DEVICE_CPU, DEVICE_OPENCL, DEVICE_CUDA, DEVICE_KINDS } DeviceKind;

typedef struct {
    DeviceKind kind;
    char id[24];                               /* "cpu", "opencl:0", "cuda:1" */
    char name[256], platform[128], driver[64]; /* the driver's version may be empty */
    char uuid[48], pci[24];                    /* as nvidia-smi prints them; empty if unknown */
    const char *type;                          /* "cpu", "gpu" or "accelerator": OpenCL reaches all three */
    int units;                                 /* CPUs, compute units or multiprocessors */
    int capability;                            /* CUDA's, as 90 for 9.0; otherwise 0 */
    size_t memory, largest_buffer, cache;      /* in bytes; the last two are 0 for DEVICE_CPU */
    bool fp64;
    int index; /* among those of its kind */
} DeviceInfo;

typedef struct Device Device;
typedef struct DeviceBuffer DeviceBuffer;
typedef struct DeviceKernel DeviceKernel;

/* Appends a DeviceInfo to FOUND for each device of KIND, GPUs first. Finding none is a failure with a cause.
 * An OpenCL driver that runs on the CPU is asked to use THREADS. */
bool device_list(DeviceKind kind, int threads, GArray *found, Error **err);

/* For Builtin.check: whether the device that TRIAL names is there. OUT may be NULL. */
bool device_find(const Trial *trial, DeviceInfo *out, Error **err);

/* Opens the device that TRIAL names and no other, describes it in TRIAL's app, and adds a line to its text.
 * Call it for the CPU too, though of what follows only device_info and device_close apply to that. */
Device *device_open(Trial *trial, Error **err);
void device_close(Device *device); /* frees its buffers and kernels too */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_close)

const DeviceInfo *device_info(const Device *device);
json_t *device_describe(const DeviceInfo *info);
const char *device_identity(const DeviceInfo *info); /* its UUID, or else its PCI address or its name */

/* The bytes that no process is using. OpenCL does not tell, so there it is all that the device has. */
bool device_free_memory(Device *device, size_t *bytes, Error **err);

/* Waits for all that was launched, and reports its faults. Gives up after ten minutes, so keep a launch to
 * seconds. It notices the end about 0.1 ms late, or 0.2% if that is more. */
bool device_wait(Device *device, Error **err);

/* Whether all queued work has finished, a vendor library's included. Never blocks. */
bool device_poll(Device *device, bool *finished, Error **err);

/* Times the work that is asked for between the two, a vendor library's included. A CUDA GPU does that by its
 * own clock, so that a host which is busy or late cannot make it look slow. Stopping waits, as device_wait
 * does. These two apply to the CPU as well. */
bool device_timer_start(Device *device, Error **err);
bool device_timer_stop(Device *device, double *seconds, Error **err);
/* Marks the end of the timed work and returns at once. It is for a caller that waits in its own way before it
 * calls device_timer_stop. */
bool device_timer_mark_end(Device *device, Error **err);

/* Memory on the device, holding a copy of INITIAL. If that is NULL every bit is set, so that a number which
 * no kernel wrote reads as NaN. */
DeviceBuffer *buffer_new(Device *device, size_t size, const void *initial, Error **err);
void buffer_release(DeviceBuffer *buffer); /* before device_close would; accepts NULL */

/* Reading and writing wait for earlier work first, and return when the copy is complete. */
bool buffer_write(DeviceBuffer *to, size_t offset, const void *from, size_t size, Error **err);
bool buffer_read(DeviceBuffer *from, size_t offset, void *to, size_t size, Error **err);
/* This one is queued, like a launch. */
bool buffer_fill(DeviceBuffer *buffer, uint8_t byte, Error **err);

typedef enum {
    COPY_IN_ORDER, /* with the device's other work, so that a timer includes it */
    COPY_BESIDE,   /* while that work goes on; only CUDA has this */
} CopyLane;

/* These copy the start of a buffer from or to device_host_memory. CUDA queues them, like a launch. */
bool buffer_queue_write(DeviceBuffer *to, const void *from, size_t size, CopyLane lane, Error **err);
bool buffer_queue_read(DeviceBuffer *from, void *to, size_t size, CopyLane lane, Error **err);

/* What CUDA says of the way from one GPU to another. These three functions are for CUDA alone. */
typedef struct {
    bool access, atomics; /* whether it can reach the other's memory, and do atomic operations there */
    int rank;             /* the same for paths that are equally fast */
} DevicePeer;

bool device_peer(Device *from, Device *to, DevicePeer *out, Error **err);
/* Turns direct access between two GPUs' memories on or off. Without it, copies go through the host's memory.
 */
bool device_join(Device *one, Device *other, bool joined, Error **err);
/* Waits for the device that has TO, and then queues a copy of all of FROM on FROM's device. */
bool buffer_queue_to_peer(DeviceBuffer *from, DeviceBuffer *to, Error **err);

/* The CUdeviceptr or cl_mem, for a vendor's library. CUDA's work is on the default stream. */
void *buffer_handle(const DeviceBuffer *buffer);

/* Page-locked host memory, which copies at the full speed of the link. The device owns it. */
void *device_host_memory(Device *device, size_t size, Error **err);

/* The KERNEL called NAME in the file PROGRAM.kernel, which is built on first use. The device owns it.
 * Drivers may finish compiling at the first launch with each group size, so warm up before timing. */
DeviceKernel *device_kernel(Device *device, const char *program, const char *name, Error **err);

typedef struct {
    const void *value;
    size_t size; /* 0 ends a list */
    const DeviceBuffer *buffer;
} KernelArgument;

/* TYPE must be that of the kernel's parameter. ARG_STRUCT passes a variable of any plain type by value. */
#define ARG(type, number) ((KernelArgument){ &(type){ (number) }, sizeof(type), NULL })
#define ARG_STRUCT(variable) ((KernelArgument){ &(variable), sizeof(variable), NULL })
#define ARG_BUFFER(buffer) ((KernelArgument){ NULL, sizeof(void *), (buffer) })
#define ARGUMENTS(...) ((const KernelArgument[]){ __VA_ARGS__, { 0 } })

/* Queues ITEMS work items in groups of GROUP and returns at once. ITEMS is rounded up to whole groups, so
 * the kernel must check its index. Every GPU takes groups of up to 256. */
bool kernel_launch(DeviceKernel *kernel, size_t items, size_t group, const KernelArgument *arguments,
                   Error **err);

/* Whether TEXT has the form of a --device, whether or not this machine has it. */
bool device_name_is_valid(const char *text, Error **err);
