#include "workloads/memory/loops.h"

#include "workloads/common/vector.h"

enum { LINE = 8 / LANES }; /* vectors in a cache line */

/* Arm's cores notice whole lines being overwritten, and stream by themselves. */
INLINE void store(Vec *to, Vec value, Stores stores)
{
#ifdef __x86_64__
    if (stores == STORES_STREAMING) {
#if LANES == 8
        _mm512_stream_pd((double *)to, value);
#elif LANES == 4
        _mm256_stream_pd((double *)to, value);
#else
        _mm_stream_pd((double *)to, value);
#endif
        return;
    }
#endif
    (void)stores;
    *to = value;
    __asm__(""); /* or the copy becomes a call to memcpy, which makes its own choice of stores */
}

INLINE void sweep(Vec *to, const Vec *from, const Vec *other, size_t count, Operation operation,
                  Stores stores)
{
    for (size_t i = 0; i < count / LANES; i += LINE) {
        Vec line[LINE];
#pragma GCC unroll 4
        for (size_t j = 0; j < LINE; j++)
            line[j] =
                operation == COPY ? from[i + j] : vec_fma(vec_all(TRIAD_FACTOR), other[i + j], from[i + j]);
#pragma GCC unroll 4
        for (size_t j = 0; j < LINE; j++)
            store(&to[i + j], line[j], stores);
    }
#ifdef __x86_64__
    _mm_sfence();
#endif
}

#define LOOP(name, operation, stores)                                                                        \
    static void name(double *to, const double *from, const double *other, size_t count)                      \
    {                                                                                                        \
        sweep((Vec *)to, (const Vec *)from, (const Vec *)other, count, operation, stores);                   \
    }

LOOP(copy_streaming, COPY, STORES_STREAMING)
LOOP(copy_cached, COPY, STORES_CACHED)
LOOP(triad_streaming, TRIAD, STORES_STREAMING)
LOOP(triad_cached, TRIAD, STORES_CACHED)

const MemoryLoops SIMD_NAME(memory_loops) = { {
    [COPY] = { copy_streaming, copy_cached },
    [TRIAD] = { triad_streaming, triad_cached },
} };
