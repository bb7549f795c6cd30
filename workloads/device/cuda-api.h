/* The part of CUDA's driver API that we use. Its enumerations are unsigned here. */
#pragma once

#include <stddef.h>

typedef struct CUctx_st *CudaContext;
typedef struct CUmod_st *CudaModule;
typedef struct CUfunc_st *CudaFunction;
typedef struct CUstream_st *CudaStream;
typedef struct CUevent_st *CudaEvent;
typedef struct CUuuid_st CudaUuid; /* 16 bytes */
typedef unsigned long long CudaPointer;

/* Ours, NVIDIA's, value. */
#define CUDA_CONSTANTS(X)                                                                                    \
    X(CUDA_NO_MEMORY, CUDA_ERROR_OUT_OF_MEMORY, 2)                                                           \
    X(CUDA_NO_DEVICE, CUDA_ERROR_NO_DEVICE, 100)                                                             \
    X(CUDA_NO_BINARY, CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                                                     \
    X(CUDA_NEWER_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                               \
    X(CUDA_NOT_READY, CUDA_ERROR_NOT_READY, 600)                                                             \
    X(CUDA_STREAM_APART, CU_STREAM_NON_BLOCKING, 1)                                                          \
    X(CUDA_PEER_RANK, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK, 1)                                           \
    X(CUDA_PEER_ACCESS, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 2)                                         \
    X(CUDA_PEER_ATOMICS, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, 3)                                 \
    X(CUDA_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                    \
    X(CUDA_L2_BYTES, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                                                  \
    X(CUDA_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                          \
    X(CUDA_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)

#define CUDA_FUNCTIONS(X)                                                                                    \
    X(unsigned, cuInit, (unsigned))                                                                          \
    X(unsigned, cuDriverGetVersion, (int *))                                                                 \
    X(unsigned, cuGetErrorName, (unsigned, const char **))                                                   \
    X(unsigned, cuGetErrorString, (unsigned, const char **))                                                 \
    X(unsigned, cuDeviceGetCount, (int *))                                                                   \
    X(unsigned, cuDeviceGet, (int *, int))                                                                   \
    X(unsigned, cuDeviceGetName, (char *, int, int))                                                         \
    X(unsigned, cuDeviceGetUuid_v2, (CudaUuid *, int))                                                       \
    X(unsigned, cuDeviceGetPCIBusId, (char *, int, int))                                                     \
    X(unsigned, cuDeviceGetAttribute, (int *, unsigned, int))                                                \
    X(unsigned, cuDeviceTotalMem_v2, (size_t *, int))                                                        \
    X(unsigned, cuDevicePrimaryCtxRetain, (CudaContext *, int))                                              \
    X(unsigned, cuDevicePrimaryCtxRelease_v2, (int))                                                         \
    X(unsigned, cuCtxSetCurrent, (CudaContext))                                                              \
    X(unsigned, cuDeviceGetP2PAttribute, (int *, unsigned, int, int))                                        \
    X(unsigned, cuCtxEnablePeerAccess, (CudaContext, unsigned))                                              \
    X(unsigned, cuCtxDisablePeerAccess, (CudaContext))                                                       \
    X(unsigned, cuMemGetInfo_v2, (size_t *, size_t *))                                                       \
    X(unsigned, cuMemAlloc_v2, (CudaPointer *, size_t))                                                      \
    X(unsigned, cuMemFree_v2, (CudaPointer))                                                                 \
    X(unsigned, cuMemAllocHost_v2, (void **, size_t))                                                        \
    X(unsigned, cuMemFreeHost, (void *))                                                                     \
    X(unsigned, cuMemcpyHtoD_v2, (CudaPointer, const void *, size_t))                                        \
    X(unsigned, cuMemcpyDtoH_v2, (void *, CudaPointer, size_t))                                              \
    X(unsigned, cuMemcpyHtoDAsync_v2, (CudaPointer, const void *, size_t, CudaStream))                       \
    X(unsigned, cuMemcpyDtoHAsync_v2, (void *, CudaPointer, size_t, CudaStream))                             \
    X(unsigned, cuMemcpyPeerAsync, (CudaPointer, CudaContext, CudaPointer, CudaContext, size_t, CudaStream)) \
    X(unsigned, cuMemsetD8_v2, (CudaPointer, unsigned char, size_t))                                         \
    X(unsigned, cuModuleLoadData, (CudaModule *, const void *))                                              \
    X(unsigned, cuModuleUnload, (CudaModule))                                                                \
    X(unsigned, cuModuleGetFunction, (CudaFunction *, CudaModule, const char *))                             \
    X(unsigned, cuLaunchKernel,                                                                              \
      (CudaFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CudaStream,       \
       void **, void **))                                                                                    \
    X(unsigned, cuEventCreate, (CudaEvent *, unsigned))                                                      \
    X(unsigned, cuEventDestroy_v2, (CudaEvent))                                                              \
    X(unsigned, cuEventRecord, (CudaEvent, CudaStream))                                                      \
    X(unsigned, cuEventElapsedTime, (float *, CudaEvent, CudaEvent))                                         \
    X(unsigned, cuStreamCreate, (CudaStream *, unsigned))                                                    \
    X(unsigned, cuStreamDestroy_v2, (CudaStream))                                                            \
    X(unsigned, cuStreamQuery, (CudaStream))                                                                 \
    X(unsigned, cuStreamSynchronize, (CudaStream))
