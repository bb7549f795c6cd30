/* A plain CBLAS for C = A B', which goes wrong as STAND_IN_FAULT says, from call STAND_IN_CALL of a process.
 *
 * With $STAND_IN_NODE it computes each product once, and then only sleeps, so that a node multiplies at
 * 0.1 GFLOP/s however many threads share the work. That is slow enough for matmul to choose small matrices.
 * It is also built as libopenblas.so.0, for LD_LIBRARY_PATH. Keys of [cpu]:
 *
 *     speed    1, a factor on that rate; keep it below 4
 *     fault    as STAND_IN_FAULT: "entry" (one is wrong), "bit", "coarse", "idle", "slow" or "crash" */
#include "src/base/os/clock.h"
#include "tests/stand-ins/node/node.h"

#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static long calls;

static bool fault(const char *name)
{
    const char *chosen = stand_in_text(NULL, "cpu", "fault", getenv("STAND_IN_FAULT")),
               *call = getenv("STAND_IN_CALL");
    return chosen && strcmp(chosen, name) == 0 && calls >= (call ? strtol(call, NULL, 10) : 1);
}

/* Keeps the 10 bits of mantissa that TF32 has. */
static double coarse(double value)
{
    int exponent;
    double mantissa = frexp(value, &exponent);
    return ldexp(round(mantissa * 2048), exponent - 11);
}

/* Whether a simulated node's last product was of the same matrices, which matmul never changes. */
static bool repeats(const void *a, const void *b, int m, int n, int k, size_t width)
{
    static uintptr_t last[6];
    uintptr_t now[] = { (uintptr_t)a, (uintptr_t)b, m, n, k, width };
    bool same = stand_in_node() && memcmp(last, now, sizeof now) == 0;
    memcpy(last, now, sizeof now);
    return same;
}

static void pace(double start, double k)
{
    double left = start + 2e-8 * k * k * k / stand_in_number(NULL, "cpu", "speed", 1) - clock_now();
    if (stand_in_node() && left > 0)
        g_usleep((gulong)(1e6 * left));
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
        static real *kept;                                                                                   \
        double start = clock_now();                                                                          \
        bool rough = fault("coarse"), known = repeats(a, b, m, n, k, sizeof(real)) && kept;                  \
        if (!known) {                                                                                        \
            g_free(kept);                                                                                    \
            kept = g_new0(real, (size_t)m * n);                                                              \
        }                                                                                                    \
        for (int i = 0; i < m; i++)                                                                          \
            for (int j = 0; j < n; j++) {                                                                    \
                real sum = kept[i * n + j];                                                                  \
                for (int l = 0; l < k && !known; l++)                                                        \
                    sum += (rough ? (real)coarse(a[i * lda + l]) : a[i * lda + l]) * b[j * ldb + l];         \
                c[i * ldc + j] = kept[i * n + j] = sum;                                                      \
            }                                                                                                \
        pace(start, k);                                                                                      \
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
    /* This is timed by the real clock, so a busy host must not keep it waiting. Only root is granted that. */
    if (stand_in_node())
        setpriority(PRIO_PROCESS, 0, -20);
}

const char *openblas_get_corename(void);
const char *openblas_get_corename(void)
{
    return core;
}
