/* The part of OpenCL 1.2 that we use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct _cl_platform_id *ClPlatform;
typedef struct _cl_device_id *ClDevice;
typedef struct _cl_context *ClContext;
typedef struct _cl_command_queue *ClQueue;
typedef struct _cl_mem *ClMemory;
typedef struct _cl_program *ClProgram;
typedef struct _cl_kernel *ClKernel;
typedef struct _cl_event *ClEvent;

/* Ours, Khronos's, value. */
#define OPENCL_CONSTANTS(X)                                                                                  \
    X(OPENCL_NO_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                \
    X(OPENCL_TYPE_CPU, CL_DEVICE_TYPE_CPU, 2)                                                                \
    X(OPENCL_TYPE_GPU, CL_DEVICE_TYPE_GPU, 4)                                                                \
    X(OPENCL_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ACCELERATOR, 8)                                                \
    X(OPENCL_PLATFORM_NAME, CL_PLATFORM_NAME, 0x0902)                                                        \
    X(OPENCL_UNITS, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                     \
    X(OPENCL_LARGEST_BUFFER, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                           \
    X(OPENCL_CACHE, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E)                                                 \
    X(OPENCL_MEMORY, CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F)                                                      \
    X(OPENCL_NAME, CL_DEVICE_NAME, 0x102B)                                                                   \
    X(OPENCL_DRIVER, CL_DRIVER_VERSION, 0x102D)                                                              \
    X(OPENCL_FP64, CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)                                                       \
    X(OPENCL_PCI, CL_DEVICE_PCI_BUS_INFO_KHR, 0x410F)                                                        \
    X(OPENCL_READ_WRITE, CL_MEM_READ_WRITE, 1)                                                               \
    X(OPENCL_ON_HOST, CL_MEM_ALLOC_HOST_PTR, 16)                                                             \
    X(OPENCL_MAP_BOTH_WAYS, CL_MAP_READ | CL_MAP_WRITE, 3)                                                   \
    X(OPENCL_BUILD_LOG, CL_PROGRAM_BUILD_LOG, 0x1183)                                                        \
    X(OPENCL_EVENT_STATUS, CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)

/* The errors that a user can meet; others are shown by number. */
#define OPENCL_ERRORS(X)                                                                                     \
    X(CL_DEVICE_NOT_AVAILABLE, -2)                                                                           \
    X(CL_COMPILER_NOT_AVAILABLE, -3)                                                                         \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                                  \
    X(CL_OUT_OF_RESOURCES, -5)                                                                               \
    X(CL_OUT_OF_HOST_MEMORY, -6)                                                                             \
    X(CL_BUILD_PROGRAM_FAILURE, -11)                                                                         \
    X(CL_INVALID_COMMAND_QUEUE, -36)                                                                         \
    X(CL_INVALID_KERNEL_NAME, -46)                                                                           \
    X(CL_INVALID_ARG_INDEX, -49)                                                                             \
    X(CL_INVALID_ARG_SIZE, -51)                                                                              \
    X(CL_INVALID_KERNEL_ARGS, -52)                                                                           \
    X(CL_INVALID_WORK_GROUP_SIZE, -54)                                                                       \
    X(CL_INVALID_BUFFER_SIZE, -61)

#define OPENCL_EVENTS uint32_t, const ClEvent *, ClEvent *
#define OPENCL_QUERY uint32_t, size_t, void *, size_t *

#define OPENCL_FUNCTIONS(X)                                                                                  \
    X(int, clGetPlatformIDs, (uint32_t, ClPlatform *, uint32_t *))                                           \
    X(int, clGetPlatformInfo, (ClPlatform, OPENCL_QUERY))                                                    \
    X(int, clGetDeviceIDs, (ClPlatform, uint64_t, uint32_t, ClDevice *, uint32_t *))                         \
    X(int, clGetDeviceInfo, (ClDevice, OPENCL_QUERY))                                                        \
    X(ClContext, clCreateContext,                                                                            \
      (const intptr_t *, uint32_t, const ClDevice *, void (*)(const char *, const void *, size_t, void *),   \
       void *, int *))                                                                                       \
    X(int, clReleaseContext, (ClContext))                                                                    \
    X(ClQueue, clCreateCommandQueue, (ClContext, ClDevice, uint64_t, int *))                                 \
    X(int, clReleaseCommandQueue, (ClQueue))                                                                 \
    X(ClMemory, clCreateBuffer, (ClContext, uint64_t, size_t, void *, int *))                                \
    X(int, clReleaseMemObject, (ClMemory))                                                                   \
    X(void *, clEnqueueMapBuffer,                                                                            \
      (ClQueue, ClMemory, uint32_t, uint64_t, size_t, size_t, OPENCL_EVENTS, int *))                         \
    X(int, clEnqueueUnmapMemObject, (ClQueue, ClMemory, void *, OPENCL_EVENTS))                              \
    X(int, clEnqueueWriteBuffer, (ClQueue, ClMemory, uint32_t, size_t, size_t, const void *, OPENCL_EVENTS)) \
    X(int, clEnqueueReadBuffer, (ClQueue, ClMemory, uint32_t, size_t, size_t, void *, OPENCL_EVENTS))        \
    X(int, clEnqueueFillBuffer, (ClQueue, ClMemory, const void *, size_t, size_t, size_t, OPENCL_EVENTS))    \
    X(ClProgram, clCreateProgramWithSource, (ClContext, uint32_t, const char **, const size_t *, int *))     \
    X(int, clBuildProgram,                                                                                   \
      (ClProgram, uint32_t, const ClDevice *, const char *, void (*)(ClProgram, void *), void *))            \
    X(int, clGetProgramBuildInfo, (ClProgram, ClDevice, OPENCL_QUERY))                                       \
    X(int, clReleaseProgram, (ClProgram))                                                                    \
    X(ClKernel, clCreateKernel, (ClProgram, const char *, int *))                                            \
    X(int, clReleaseKernel, (ClKernel))                                                                      \
    X(int, clSetKernelArg, (ClKernel, uint32_t, size_t, const void *))                                       \
    X(int, clEnqueueNDRangeKernel,                                                                           \
      (ClQueue, ClKernel, uint32_t, const size_t *, const size_t *, const size_t *, OPENCL_EVENTS))          \
    X(int, clGetEventInfo, (ClEvent, OPENCL_QUERY))                                                          \
    X(int, clReleaseEvent, (ClEvent))                                                                        \
    X(int, clFlush, (ClQueue))                                                                               \
    X(int, clFinish, (ClQueue))
