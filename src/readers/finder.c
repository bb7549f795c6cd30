#include "readers/finder.h"

#include <string.h>

/* A haystack is read in pieces of three bytes. Wherever a text lies, its first five hold one whole piece. */
enum { PIECE = 3 };

/* Reads a fourth byte, which may be the terminator. */
static guint hash(const char *piece)
{
    guint32 bytes;
    memcpy(&bytes, piece, sizeof bytes);
    return GUINT32_FROM_LE(bytes) * (0x9e3779U << 8) >> (32 - FINDER_HASH_BITS);
}

guint64 finder_add(Finder *finder, const char *text)
{
    g_assert(finder->count < (int)G_N_ELEMENTS(finder->texts) && strlen(text) >= 2 * PIECE - 1);
    guint64 bit = (guint64)1 << finder->count;
    for (int i = 0; i < PIECE; i++)
        finder->with_hash[hash(text + i)] |= bit;
    finder->texts[finder->count++] = text;
    return bit;
}

static gboolean covers(const char *text, const char *haystack, size_t at)
{
    for (size_t back = 0; back < PIECE && back <= at; back++) {
        const char *a = text, *b = haystack + at - back;
        while (*a && *a == *b)
            a++, b++;
        if (!*a)
            return TRUE;
    }
    return FALSE;
}

guint64 finder_scan(const Finder *finder, const char *haystack)
{
    guint64 found = 0;
    for (size_t at = 0, length = strlen(haystack); at + PIECE <= length; at += PIECE)
        for (guint64 maybe = finder->with_hash[hash(haystack + at)] & ~found; G_UNLIKELY(maybe);
             maybe &= maybe - 1)
            if (covers(finder->texts[__builtin_ctzll(maybe)], haystack, at))
                found |= maybe & -maybe;
    return found;
}
