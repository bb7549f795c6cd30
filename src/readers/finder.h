/* Looks for several texts in one pass, where a strstr for each would take most of a reader's time. */
#pragma once

#include <glib.h>

enum { FINDER_HASH_BITS = 11 };

/* Starts out zeroed. */
typedef struct {
    const char *texts[64];
    int count;
    guint64 with_hash[1 << FINDER_HASH_BITS]; /* the texts that have three such bytes near their start */
} Finder;

/* TEXT has five bytes or more, and is not copied. Returns its bit. */
guint64 finder_add(Finder *finder, const char *text);

/* The bits of the texts that occur in HAYSTACK. */
guint64 finder_scan(const Finder *finder, const char *haystack);
