/* NVIDIA's cuBLAS (11.5 or later), loaded at run time. Its enumerations are unsigned here. */
#pragma once

#include "base/pool.h"
#include "workloads/matmul/problem.h"

typedef struct cublasContext Cublas;

/* Ours, NVIDIA's, value. */
#define CUBLAS_CONSTANTS(X)                                                                                  \
    X(GEMM_AS_IS, CUBLAS_OP_N, 0)                                                                            \
    X(GEMM_TRANSPOSED, CUBLAS_OP_T, 1)                                                                       \
    X(GEMM_FLOAT, CUDA_R_32F, 0)                                                                             \
    X(GEMM_DOUBLE, CUDA_R_64F, 1)                                                                            \
    X(GEMM_HALF, CUDA_R_16F, 2)                                                                              \
    X(GEMM_BFLOAT, CUDA_R_16BF, 14)                                                                          \
    X(GEMM_IN_FP32, CUBLAS_COMPUTE_32F, 68)                                                                  \
    X(GEMM_IN_FP64, CUBLAS_COMPUTE_64F, 70)                                                                  \
    X(GEMM_IN_TF32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)                                                        \
    X(GEMM_ANY_ALGORITHM, CUBLAS_GEMM_DEFAULT, -1)

#define CUBLAS_FUNCTIONS(X)                                                                                  \
    X(unsigned, cublasCreate_v2, (Cublas **))                                                                \
    X(unsigned, cublasDestroy_v2, (Cublas *))                                                                \
    X(unsigned, cublasGetVersion_v2, (Cublas *, int *))                                                      \
    X(const char *, cublasGetStatusString, (unsigned))                                                       \
    X(unsigned, cublasGemmEx,                                                                                \
      (Cublas *, unsigned, unsigned, int, int, int, const void *, const void *, unsigned, int, const void *, \
       unsigned, int, const void *, void *, unsigned, int, unsigned, int))

/* Starts FILE, or the newest cuBLAS, on the open CUDA device. POOL owns the result, and LIBRARY's text. */
Cublas *cublas_open(const char *file, Pool *pool, const char **library, Error **err);

/* Queues a product of device buffers. */
bool cublas_multiply(Cublas *handle, const Problem *problem, const void *a, const void *b, void *c,
                     Error **err);
