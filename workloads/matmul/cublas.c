#include "workloads/matmul/cublas.h"

#include "base/text.h"
#include "workloads/device/library.h"

enum { CUBLAS_CONSTANTS(LIBRARY_CONSTANT) };

static const char *const usual_files[] = { "libcublas.so.13", "libcublas.so.12", "libcublas.so.11",
                                           "/usr/local/cuda/lib64/libcublas.so", NULL };

static struct {
    CUBLAS_FUNCTIONS(LIBRARY_MEMBER)
} cublas;

static bool succeeded(unsigned status, const char *call, Error **err)
{
    return status == 0 || error_set(err, "%s: %s", call, cublas.cublasGetStatusString(status));
}

#define CALL(function, ...) succeeded(cublas.function(__VA_ARGS__), #function, err)

static void destroy(void *handle)
{
    cublas.cublasDestroy_v2(handle);
}

Cublas *cublas_open(const char *file, Pool *pool, const char **library, Error **err)
{
    void *loaded = library_open(file ? WORDS(file) : usual_files, err);
    Cublas *handle = NULL;
    int version;
    if (!loaded || !library_bind(loaded, LIBRARY_NAMES(CUBLAS_FUNCTIONS), &cublas, err) ||
        !CALL(cublasCreate_v2, &handle) ||
        !CALL(cublasGetVersion_v2, pool_keep(pool, handle, destroy), &version)) {
        error_prefix(err, "cannot start cuBLAS");
        error_hint(err,
                   "install a cuBLAS that suits the driver, or name it with --blas; for an image that has "
                   "it, run `seatrial image push --gpu REGISTRY/NAME:TAG` and give that to --builtin-image; "
                   "'--blas own' needs none, but is slower and has only fp64 and fp32");
        return NULL;
    }
    int major = version >= 100000 ? 10000 : 1000; /* the encoding gained a digit within version 11 */
    *library = pool_printf(pool, "cuBLAS %d.%d.%d", version / major, version % major / 100, version % 100);
    return handle;
}

bool cublas_multiply(Cublas *handle, const Problem *problem, const void *a, const void *b, void *c,
                     Error **err)
{
    static const struct {
        unsigned input, output, compute;
    } types[PRECISIONS] = {
        [FP64] = { GEMM_DOUBLE, GEMM_DOUBLE, GEMM_IN_FP64 },
        [FP32] = { GEMM_FLOAT, GEMM_FLOAT, GEMM_IN_FP32 },
        [TF32] = { GEMM_FLOAT, GEMM_FLOAT, GEMM_IN_TF32 },
        [FP16] = { GEMM_HALF, GEMM_FLOAT, GEMM_IN_FP32 },
        [BF16] = { GEMM_BFLOAT, GEMM_FLOAT, GEMM_IN_FP32 },
    };
    static const double one_double = 1, zero = 0; /* its first half is a float's zero too */
    static const float one_float = 1;
    Precision p = problem->precision;
    const void *one = p == FP64 ? (const void *)&one_double : &one_float;
    int n = (int)problem->n;
    /* cuBLAS stores by columns, so it sees every matrix transposed and is asked for C' = B A'. */
    return CALL(cublasGemmEx, handle, GEMM_TRANSPOSED, GEMM_AS_IS, n, n, n, one, b, types[p].input, n, a,
                types[p].input, n, &zero, c, types[p].output, n, types[p].compute, GEMM_ANY_ALGORITHM);
}
