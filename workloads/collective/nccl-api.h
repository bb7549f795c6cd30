/* The part of NCCL (2.13 or later) that we use. Its enumerations are unsigned here. */
#pragma once

#include "workloads/device/cuda-api.h"

typedef struct ncclComm *NcclGroup;
#ifdef NCCL_H_ /* a structure without a tag can be matched only by itself */
typedef ncclUniqueId NcclId;
#else
typedef struct {
    char bytes[128];
} NcclId;
#endif

/* Each row is X(our name, NVIDIA's name, value). */
#define NCCL_CONSTANTS(X)                                                                                    \
    X(NCCL_ID_SIZE, sizeof(ncclUniqueId), 128)                                                               \
    X(NCCL_FLOAT, ncclFloat, 7)                                                                              \
    X(NCCL_SUM, ncclSum, 0)

#define NCCL_FUNCTIONS(X)                                                                                    \
    X(unsigned, ncclGetVersion, (int *))                                                                     \
    X(const char *, ncclGetErrorString, (unsigned))                                                          \
    X(const char *, ncclGetLastError, (NcclGroup))                                                           \
    X(unsigned, ncclGetUniqueId, (NcclId *))                                                                 \
    X(unsigned, ncclCommInitRank, (NcclGroup *, int, NcclId, int))                                           \
    X(unsigned, ncclCommGetAsyncError, (NcclGroup, unsigned *))                                              \
    X(unsigned, ncclCommDestroy, (NcclGroup))                                                                \
    X(unsigned, ncclAllReduce, (const void *, void *, size_t, unsigned, unsigned, NcclGroup, CudaStream))    \
    X(unsigned, ncclReduceScatter,                                                                           \
      (const void *, void *, size_t, unsigned, unsigned, NcclGroup, CudaStream))                             \
    X(unsigned, ncclAllGather, (const void *, void *, size_t, unsigned, NcclGroup, CudaStream))              \
    X(unsigned, ncclBroadcast, (const void *, void *, size_t, unsigned, int, NcclGroup, CudaStream))         \
    X(unsigned, ncclSend, (const void *, size_t, unsigned, int, NcclGroup, CudaStream))                      \
    X(unsigned, ncclRecv, (void *, size_t, unsigned, int, NcclGroup, CudaStream))                            \
    X(unsigned, ncclGroupStart, (void))                                                                      \
    X(unsigned, ncclGroupEnd, (void))
