/* cuBLAS for the stand-in driver, whose memory is the host's. It keeps to the documented meaning of each
 * argument, and leaves the arithmetic, its speed and its faults to the driver. */
#include "workloads/matmul/cublas.h"

#include "tests/stand-ins/cuda/gpu.h"
#include "workloads/device/library.h"

enum { CUBLAS_CONSTANTS(LIBRARY_CONSTANT) NOT_SUPPORTED = 15 };

#define DECLARE(result, name, parameters) result name parameters;
CUBLAS_FUNCTIONS(DECLARE)

unsigned cublasCreate_v2(Cublas **handle)
{
    *handle = malloc(1);
    return 0;
}

unsigned cublasDestroy_v2(Cublas *handle)
{
    free(handle);
    return 0;
}

unsigned cublasGetVersion_v2(G_GNUC_UNUSED Cublas *handle, int *version)
{
    *version = 120405;
    return 0;
}

const char *cublasGetStatusString(G_GNUC_UNUSED unsigned status)
{
    return "not supported";
}

static double scalar(const void *value, bool wide)
{
    return wide ? *(const double *)value : *(const float *)value;
}

unsigned cublasGemmEx(G_GNUC_UNUSED Cublas *handle, unsigned op_a, unsigned op_b, int m, int n, int k,
                      const void *alpha, const void *a, unsigned a_type, int lda, const void *b,
                      unsigned b_type, int ldb, const void *beta, void *c, unsigned c_type, int ldc,
                      unsigned compute, G_GNUC_UNUSED int algorithm)
{
    bool wide = compute == GEMM_IN_FP64;
    if (c_type != (wide ? GEMM_DOUBLE : GEMM_FLOAT) || a_type != b_type || wide != (a_type == GEMM_DOUBLE) ||
        scalar(alpha, wide) != 1 || scalar(beta, wide) != 0)
        return NOT_SUPPORTED;
    /* Matrices are stored by columns. */
    stand_in_gpu_multiply(&(Product){
        .a = op_a == GEMM_AS_IS ? (Operand){ a, 1, lda } : (Operand){ a, lda, 1 },
        .b = op_b == GEMM_AS_IS ? (Operand){ b, ldb, 1 } : (Operand){ b, 1, ldb },
        .c = c,
        .stride = ldc,
        .m = m,
        .n = n,
        .k = k,
        .type = wide                      ? NUMBER_FP64
                : a_type == GEMM_HALF     ? NUMBER_FP16
                : a_type == GEMM_BFLOAT   ? NUMBER_BF16
                : compute == GEMM_IN_TF32 ? NUMBER_TF32
                                          : NUMBER_FP32,
    });
    return 0;
}
