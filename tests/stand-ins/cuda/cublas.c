/* cuBLAS for the stand-in driver, whose memory is the host's. It keeps to the documented meaning of each
 * argument, and rounds every FP16, BF16 and TF32 sum towards zero after four terms, as Volta does. */
#include "workloads/matmul/cublas.h"

#include "workloads/device/library.h"

#include <math.h>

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

/* Matrices are stored by columns. */
static double entry(const void *matrix, unsigned type, unsigned operation, int stride, int row, int column)
{
    int i = operation == GEMM_AS_IS ? column * stride + row : row * stride + column;
    if (type == GEMM_DOUBLE)
        return ((const double *)matrix)[i];
    if (type == GEMM_FLOAT)
        return ((const float *)matrix)[i];
    int bits = ((const uint16_t *)matrix)[i], kept = type == GEMM_HALF ? 10 : 7;
    int exponent = ((bits & 0x7fff) >> kept) - (type == GEMM_HALF ? 15 : 127);
    return (bits >> 15 ? -1 : 1) * ldexp(1 + ldexp(bits % (1 << kept), -kept), exponent);
}

unsigned cublasGemmEx(G_GNUC_UNUSED Cublas *handle, unsigned op_a, unsigned op_b, int m, int n, int k,
                      const void *alpha, const void *a, unsigned a_type, int lda, const void *b,
                      unsigned b_type, int ldb, const void *beta, void *c, unsigned c_type, int ldc,
                      unsigned compute, G_GNUC_UNUSED int algorithm)
{
    bool wide = compute == GEMM_IN_FP64, tensor = !wide && (compute == GEMM_IN_TF32 || a_type != GEMM_FLOAT);
    if (c_type != (wide ? GEMM_DOUBLE : GEMM_FLOAT) || a_type != b_type || wide != (a_type == GEMM_DOUBLE) ||
        entry(alpha, c_type, 0, 0, 0, 0) != 1 || entry(beta, c_type, 0, 0, 0, 0) != 0)
        return NOT_SUPPORTED;
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int l = 0; l < k; l++) {
                sum += entry(a, a_type, op_a, lda, i, l) * entry(b, b_type, op_b, ldb, l, j);
                float near = (float)sum;
                if (tensor && l % 4 == 3)
                    sum = fabsf(near) > fabs(sum) ? nextafterf(near, 0) : near;
            }
            if (wide)
                ((double *)c)[j * ldc + i] = sum;
            else
                ((float *)c)[j * ldc + i] = (float)sum;
        }
    return 0;
}
