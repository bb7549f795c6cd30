/* Instruction sets, chosen at run time. A file named *.simd.c is compiled once for each, with
 * floating-point contraction off, and names what it exports with SIMD_NAME. "plain" is the
 * architecture's baseline: SSE2 on x86-64, NEON on aarch64. */
#pragma once

#include "base/error.h"

typedef enum { SIMD_PLAIN, SIMD_AVX2, SIMD_AVX512, SIMD_COUNT } Simd;

const char *simd_name(Simd simd);
bool simd_supported(Simd simd);

/* NAME is an instruction set, or "auto" for the widest that this CPU has. */
bool simd_choose(const char *name, Simd *out, Error **err);
bool simd_name_is_valid(const char *name, Error **err); /* whether or not this CPU has it */

/* In a *.simd.c file: const Kernel SIMD_NAME(kernel) = {...};
 * elsewhere: SIMD_DECLARE(Kernel, kernel); const Kernel *k = SIMD_PICK(kernel, simd); */
#define SIMD_NAME(name) G_PASTE(name##_, SIMD_VARIANT)
#define SIMD_DECLARE(type, name) extern const type name##_plain, name##_avx2, name##_avx512
#ifdef __x86_64__
#define SIMD_PICK(name, simd)                                                                                \
    ((simd) == SIMD_AVX512 ? &name##_avx512 : (simd) == SIMD_AVX2 ? &name##_avx2 : &name##_plain)
#else
#define SIMD_PICK(name, simd) ((void)(simd), &name##_plain)
#endif
