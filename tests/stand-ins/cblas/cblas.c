/* A plain CBLAS for C = A B', which goes wrong as STAND_IN_FAULT says, from call STAND_IN_CALL of a process.
 */
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long calls;

static bool fault(const char *name)
{
    const char *chosen = getenv("STAND_IN_FAULT"), *call = getenv("STAND_IN_CALL");
    return chosen && strcmp(chosen, name) == 0 && calls >= (call ? strtol(call, NULL, 10) : 1);
}

/* Keeps the 10 bits of mantissa that TF32 has. */
static double coarse(double value)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    return ldexp(round(mantissa * 2048), exponent - 11);
}

#define GEMM(name, real)                                                                                     \
    void name(int, int, int, int, int, int, real, const real *, int, const real *, int, real, real *, int);  \
    void name(int order, int ta, int tb, int m, int n, int k, real alpha, const real *a, int lda,            \
              const real *b, int ldb, real beta, real *c, int ldc)                                           \
    {                                                                                                        \
        calls++;                                                                                             \
        if (order != 101 || ta != 111 || tb != 112 || alpha != 1 || beta != 0 || fault("crash"))             \
            raise(SIGKILL);                                                                                  \
        if (fault("idle"))                                                                                   \
            return;                                                                                          \
        if (fault("slow"))                                                                                   \
            usleep(100000);                                                                                  \
        bool rough = fault("coarse");                                                                        \
        for (int i = 0; i < m; i++)                                                                          \
            for (int j = 0; j < n; j++) {                                                                    \
                real sum = 0;                                                                                \
                for (int l = 0; l < k; l++)                                                                  \
                    sum += (rough ? (real)coarse(a[i * lda + l]) : a[i * lda + l]) * b[j * ldb + l];         \
                c[i * ldc + j] = sum;                                                                        \
            }                                                                                                \
        if (fault("entry"))                                                                                  \
            c[5 * ldc + 7] += (real)0.01;                                                                    \
        if (fault("bit"))                                                                                    \
            *(uint8_t *)&c[5 * ldc + 7] ^= 1;                                                                \
    }

GEMM(cblas_dgemm, double)
GEMM(cblas_sgemm, float)

/* Like an OpenBLAS that does not know the CPU, it settles on a kernel when it is loaded. */
static const char *core;

__attribute__((constructor)) static void choose_core(void)
{
    core = getenv("OPENBLAS_CORETYPE") ? getenv("OPENBLAS_CORETYPE") : "Prescott";
}

const char *openblas_get_corename(void);
const char *openblas_get_corename(void)
{
    return core;
}
