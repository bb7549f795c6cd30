#include "readers/finder.h"

#include <string.h>

guint64 finder_add(Finder *finder, const char *text)
{
    g_assert(finder->count < (int)G_N_ELEMENTS(finder->texts) && strlen(text) >= 3);
    guint64 bit = (guint64)1 << finder->count;
    for (int i = 0; i < 3; i++)
        finder->with_byte[i][(guchar)text[i]] |= bit;
    finder->texts[finder->count++] = text;
    return bit;
}

guint64 finder_scan(const Finder *finder, const char *haystack)
{
    guint64 found = 0;
    const guchar *at = (const guchar *)haystack;
    for (size_t left = strlen(haystack); left >= 3; left--, at++) {
        guint64 maybe =
            finder->with_byte[0][at[0]] & finder->with_byte[1][at[1]] & finder->with_byte[2][at[2]];
        for (maybe = G_UNLIKELY(maybe) ? maybe & ~found : 0; maybe; maybe &= maybe - 1) {
            const char *text = finder->texts[__builtin_ctzll(maybe)];
            if (strncmp((const char *)at, text, strlen(text)) == 0)
                found |= maybe & -maybe;
        }
    }
    return found;
}
