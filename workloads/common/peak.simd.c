#include "workloads/common/peak.h"
#include "workloads/common/vector.h"

/* Enough chains to hide the latency of every FMA unit, and few enough to stay in registers. */
#ifdef __aarch64__
#define CHAINS 24
#else
#define CHAINS 12
#endif

typedef float Floats __attribute__((vector_size(sizeof(Vec))));

INLINE Floats floats_fma(Floats a, Floats b, Floats c)
{
#if defined(__AVX512F__)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

/* NEON overwrites the addend and SSE2 a factor; chaining through that operand avoids a copy. */
#ifdef __aarch64__
#define STEP(fma, chain, constant) fma(constant, constant, chain)
#else
#define STEP(fma, chain, constant) fma(chain, constant, constant)
#endif

/* The empty asm keeps the compiler from merging the chains, which are all alike, or dropping them. */
#define PEAK_LOOP(name, Type, fma)                                                                           \
    static double name(long rounds)                                                                          \
    {                                                                                                        \
        Type half = 0.5F - (Type){ 0 }, chains[CHAINS] = { 0 };                                              \
        for (long round = 0; round < rounds; round++) {                                                      \
            UNROLLED for (int i = 0; i < CHAINS; i++)                                                        \
            {                                                                                                \
                Type next = STEP(fma, chains[i], half);                                                      \
                __asm__ volatile("" : VEC_REGISTER(next));                                                   \
                chains[i] = next;                                                                            \
            }                                                                                                \
        }                                                                                                    \
        return 2.0 * (double)rounds * CHAINS * sizeof half / sizeof half[0];                                 \
    }

PEAK_LOOP(loop_fp64, Vec, vec_fma)
PEAK_LOOP(loop_fp32, Floats, floats_fma)

const PeakLoops SIMD_NAME(peak_loops) = { loop_fp64, loop_fp32 };
