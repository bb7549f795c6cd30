/* Elementary functions of vectors, without the special cases that the simulation never meets.
 * The polynomials are Chebyshev fits. For *.simd.c files only. */
#pragma once

#include "workloads/common/vector.h"

#include <math.h>
#include <string.h>

typedef uint64_t Bits __attribute__((vector_size(sizeof(Vec))));

/* What differs between instruction sets. */
#if LANES == 8
#define X86(name) _mm512_##name
typedef __m512i Integers;
#elif LANES == 4
#define X86(name) _mm256_##name
typedef __m256i Integers;
#elif defined(__x86_64__)
#define X86(name) _mm_##name
typedef __m128i Integers;
#endif

INLINE Vec vec_max(Vec a, Vec b)
{
#ifdef X86
    return X86(max_pd)(a, b);
#else
    return vec_select(a > b, a, b);
#endif
}

/* The square root, to within one unit in the last place. A result below 1e-150 may become 1e-150. */
INLINE Vec vec_root(Vec x)
{
#if LANES == 8
    /* The divider takes twice as long for eight lanes as for four, so it would set the pace. The FMA units
     * do it sooner, by refining an estimate of 14 bits twice. */
    x = vec_max(vec_all(1e-300), x);
    Vec inverse = _mm512_rsqrt14_pd(x), root = x * inverse, half_inverse = 0.5 * inverse;
    Vec error = vec_fnma(root, half_inverse, vec_all(0.5));
    root = vec_fma(root, error, root);
    half_inverse = vec_fma(half_inverse, error, half_inverse);
    return vec_fma(vec_fnma(root, root, x), half_inverse, root);
#else
    return vec_sqrt(x);
#endif
}

/* The 64-bit product of each lane's low half and FACTOR. */
INLINE Bits bits_multiply(Bits a, uint32_t factor)
{
#ifdef X86
    return (Bits)X86(mul_epu32)((Integers)a, (Integers)((Bits){ 0 } + factor));
#else
    return (a & UINT32_MAX) * factor;
#endif
}

/* A bit for each lane where A > B. */
INLINE unsigned vec_above(Vec a, Vec b)
{
#if LANES == 8
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
#elif defined(X86)
    return X86(movemask_pd)((Vec)(a > b));
#else
    return (a[0] > b[0]) | (a[1] > b[1]) << 1;
#endif
}

/* In each lane, A > B ? YES : NO. */
INLINE Vec vec_if_above(Vec a, Vec b, Vec yes, Vec no)
{
#if LANES == 8
    return _mm512_mask_blend_pd(vec_above(a, b), no, yes);
#elif LANES == 4
    return _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_GT_OQ));
#else
    return vec_select(a > b, yes, no);
#endif
}

/* A store that bypasses the caches; vec_stream_end makes it visible to other threads. */
INLINE void vec_stream(Vec *to, Vec value)
{
#ifdef X86
    X86(stream_pd)((double *)to, value);
#else
    *to = value;
#endif
}

INLINE void vec_stream_end(void)
{
#ifdef X86
    _mm_sfence();
#endif
}

INLINE Vec vec_gather(const void *doubles, const uint8_t *indices)
{
    const double *from = doubles;
    const uint8_t *i = indices;
#if LANES == 8
    return (Vec){ from[i[0]], from[i[1]], from[i[2]], from[i[3]],
                  from[i[4]], from[i[5]], from[i[6]], from[i[7]] };
#elif LANES == 4
    return (Vec){ from[i[0]], from[i[1]], from[i[2]], from[i[3]] };
#else
    return (Vec){ from[i[0]], from[i[1]] };
#endif
}

/* X with zeros from lane COUNT on. */
INLINE Vec vec_first(Vec x, size_t count)
{
    static const int64_t masks[16] = { -1, -1, -1, -1, -1, -1, -1, -1 };
    Mask mask;
    memcpy(&mask, masks + 8 - MIN(count, LANES), sizeof mask);
    return (Vec)((Mask)x & mask);
}

INLINE double vec_sum(Vec x)
{
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

/* Even and odd powers apart, which halves the chain of dependent operations. */
INLINE Vec vec_polynomial(Vec x, const double *c, int n)
{
    Vec square = x * x, part[2] = { vec_all(c[n - 1]), vec_all(c[n - 2]) };
    UNROLLED
    for (int i = 2; i < n; i++)
        part[i % 2] = vec_fma(part[i % 2], square, vec_all(c[n - 1 - i]));
    return vec_fma(part[n % 2], x, part[1 - n % 2]);
}
#define POLYNOMIAL(x, ...)                                                                                   \
    vec_polynomial(x, (const double[]){ __VA_ARGS__ },                                                       \
                   sizeof((const double[]){ __VA_ARGS__ }) / sizeof(double))

/* Adding this rounds to an integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p52

/* For |x| < 700. */
INLINE Vec vec_exp(Vec x)
{
    Vec twos = vec_fma(x, vec_all(M_LOG2E), vec_all(ROUNDER));
    Vec rest = vec_fma(twos - ROUNDER, vec_all(-M_LN2), x);
    Vec power =
        POLYNOMIAL(rest, 1.0, 1.0000000000000067, 0.5000000000000006, 0.16666666666554406,
                   0.04166666666657314, 0.008333333385667782, 0.0013888888932488599, 0.00019841170270440067,
                   2.4801504346997686e-05, 2.764018079620985e-06, 2.7626357241447223e-07);
    return (Vec)((Bits)power + ((Bits)twos << 52));
}

/* For positive, normal x. */
INLINE Vec vec_log(Vec x)
{
    Bits low = (Bits)vec_all(M_SQRT1_2), moved = (Bits)x + ((Bits)vec_all(1) - low);
    Vec twos = (Vec)(moved >> 52 | (Bits)vec_all(ROUNDER)) - (ROUNDER + 1023);
    Vec rest = (Vec)((moved & ((UINT64_C(1) << 52) - 1)) + low), s = (rest - 1) / (rest + 1);
    Vec series =
        POLYNOMIAL(s * s, 2.0, 0.6666666666666765, 0.3999999999930234, 0.2857142876064168,
                   0.22222197056726048, 0.18183631680229329, 0.1531252814836419, 0.14809710360655276);
    return vec_fma(twos, vec_all(M_LN2), s * series);
}

/* The point at RADIUS and a fraction TURNS of a full turn. */
INLINE void vec_polar(Vec radius, Vec turns, Vec *x, Vec *y)
{
    Vec halves = vec_fma(turns, vec_all(2), vec_all(ROUNDER));
    Vec t = vec_fma(turns, vec_all(2), ROUNDER - halves), square = t * t;
    radius = (Vec)((Bits)radius ^ (Bits)halves << 63);
    *x = radius * POLYNOMIAL(square, 1.0, -4.934802200544676, 4.058712126416497, -1.335262768843447,
                             0.23533063012953284, -0.025806888737002202, 0.0019295562724817132,
                             -0.00010456655338748738, 4.149564353942586e-06);
    *y = radius * t *
         POLYNOMIAL(square, 3.141592653589793, -5.167712780049969, 2.5501640398773007, -0.5992645293189447,
                    0.0821458865731029, -0.007370430505916944, 0.0004662998161898394, -2.1903497074626018e-05,
                    7.697826768224191e-07);
}

/* The logarithm of the chance that a normal draw exceeds Z, within 4e-15 from -0.85 to 8.6. */
INLINE Vec vec_log_tail(Vec z)
{
    Vec rest =
        POLYNOMIAL((z - 2) / (z + 6), -1.783184333682033, -2.9857242625826874, 0.6712069506690526,
                   -0.7368953329734228, -0.4820108272483245, 0.21791692038648333, -0.3044221531173985,
                   -0.3696168992834095, 0.1431182570871466, -0.09753204016361047, -0.3436101087491001,
                   0.05592783561204378, 0.04138191245739696, -0.29152512177259216, -0.046472811978412944,
                   0.11972942113552135, -0.21202755292446396, -0.1613498520851535, 0.15853258487525518,
                   -0.00831815082478573, -0.2387393747989389, -0.10813707407943689, 0.00919907335297643);
    return vec_fma(z * -0.5, z, rest);
}
