#include "workloads/common/simd.h"

#include "base/text.h"

#ifdef __aarch64__
static const char *const names[] = { "neon", "avx2", "avx512", "auto", NULL };
#else
static const char *const names[] = { "plain", "avx2", "avx512", "auto", NULL };
#endif

const char *simd_name(Simd simd)
{
    return names[simd];
}

bool simd_supported(Simd simd)
{
#ifdef __x86_64__
    if (simd == SIMD_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (simd == SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return simd == SIMD_PLAIN;
}

static bool refuse_name(const char *name, Error **err)
{
    g_autofree char *hint = text_suggest(name, names, "the choices are");
    error_set(err, "unknown instruction set '%s'", name);
    return error_hint(err, "%s", hint);
}

bool simd_choose(const char *name, Simd *out, Error **err)
{
    for (int simd = SIMD_COUNT; simd-- > 0;) {
        bool named = g_ascii_strcasecmp(name, names[simd]) == 0;
        if (simd_supported(simd) && (named || text_is(name, "auto"))) {
            *out = simd;
            return true;
        }
        if (named) {
            error_set(err, "this CPU does not have %s", name);
            return error_hint(err, "leave --simd out to use the widest that it has");
        }
    }
    return refuse_name(name, err);
}

/* A suite may be validated on a machine of another architecture than its nodes'. */
bool simd_name_is_valid(const char *name, Error **err)
{
    for (const char *const *known = WORDS("plain", "avx2", "avx512", "neon"); *known; known++)
        if (g_ascii_strcasecmp(name, *known) == 0)
            return true;
    return text_is(name, "auto") || refuse_name(name, err);
}
