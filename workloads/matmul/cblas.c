#include "workloads/matmul/cblas.h"

#include "base/os/bundle.h"
#include "base/os/clock.h"
#include "base/text.h"
#include "workloads/common/simd.h"
#include "workloads/device/library.h"

#include <dlfcn.h>

enum { CBLAS_CONSTANTS(LIBRARY_CONSTANT) };

static const char *const usual_files[] = {
    LIBRARY_BLAS, "libblis.so.4", "libmkl_rt.so.2", "libflexiblas.so.3", "libcblas.so.3", "libblas.so.3", NULL
};

static struct {
    CBLAS_FUNCTIONS(LIBRARY_MEMBER)
} blas;

/* What a function of LIBRARY that returns a text says, or NULL if there is no such function. */
static const char *ask(void *library, const char *function)
{
    const char *(*tell)(void) = dlsym(library, function);
    return tell ? tell() : NULL;
}

/* OpenBLAS takes a CPU newer than itself for a Pentium 4, and then runs at a fifth of the speed. */
static void *open_with_fitting_kernel(const char *const *files, Error **err)
{
    void *library = library_open(files, err);
    if (!library || !text_is(ask(library, "openblas_get_corename"), "Prescott") ||
        !simd_supported(SIMD_AVX2) || g_getenv("OPENBLAS_CORETYPE"))
        return library;
    dlclose(library);
    g_setenv("OPENBLAS_CORETYPE", simd_supported(SIMD_AVX512) ? "SkylakeX" : "Haswell", TRUE);
    return library_open(files, err);
}

bool cblas_load(const char *file, Pool *pool, const char **library, const char **kernel, Error **err)
{
    static const char *const thread_counts[] = { "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS",
                                                 "MKL_NUM_THREADS", "OMP_NUM_THREADS" };
    for (size_t i = 0; i < G_N_ELEMENTS(thread_counts); i++)
        g_setenv(thread_counts[i], "1", TRUE);
    void *handle = open_with_fitting_kernel(file ? WORDS(file) : usual_files, err);
    if (!handle || !library_bind(handle, LIBRARY_NAMES(CBLAS_FUNCTIONS), &blas, err)) {
        error_prefix(err, "cannot load a CBLAS");
        return error_hint(err, "install OpenBLAS (libopenblas0-serial, or openblas-serial), or give --blas "
                               "a library that has cblas_dgemm and cblas_sgemm");
    }
    g_autofree char *path = library_path(blas.cblas_dgemm);
    const char *configuration = ask(handle, "openblas_get_config");
    g_auto(GStrv) words = g_strsplit(configuration ? configuration : "", " ", 3);
    *library =
        g_strv_length(words) >= 2 ? pool_printf(pool, "%s %s", words[0], words[1]) : pool_text(pool, path);
    *kernel = ask(handle, "openblas_get_corename");
    return true;
}

void cblas_multiply(const Problem *problem, Tile tile, const void *a, const void *b, void *c)
{
    size_t n = problem->n;
#define GEMM(function, real)                                                                                 \
    blas.function(BLAS_BY_ROWS, BLAS_AS_IS, BLAS_TRANSPOSED, (int)tile.rows, (int)tile.columns, (int)n, 1,   \
                  (const real *)a + tile.row * n, (int)n, (const real *)b + tile.column * n, (int)n, 0,      \
                  (real *)c + tile.row * n + tile.column, (int)n)
    if (problem->precision == FP64)
        GEMM(cblas_dgemm, double);
    else
        GEMM(cblas_sgemm, float);
}

bool cblas_is_slower_than(double gigaflops)
{
    enum { ROWS = 120, TRIES = 5 };
    const Problem problem = { FP64, ROWS };
    size_t size = problem_input_size(&problem);
    g_autofree char *a = g_malloc(size), *c = g_malloc(size);
    memset(a, 0x3f, size); /* a library may skip zeros */
    for (int try = 0; try < TRIES; try++) {
        double start = clock_now();
        cblas_multiply(&problem, (Tile){ 0, ROWS, 0, ROWS }, a, a, c);
        if (2e-9 * ROWS * ROWS * ROWS >= gigaflops * (clock_now() - start))
            return false;
    }
    return true;
}
