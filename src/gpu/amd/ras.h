/* The error counts in a card's ras/BLOCK_err_count. This uses only libc, for the shim. */
#pragma once

#include <stdlib.h>
#include <string.h>

/* The kernel's names for the parts of a chip. A card has files for only some of them. */
#define RAS_BLOCKS                                                                                           \
    "umc", "sdma", "gfx", "mmhub", "athub", "pcie_bif", "hdp", "xgmi_wafl", "df", "smn", "sem", "mp0",       \
        "mp1", "fuse", "mca", "vcn", "jpeg", "ih", "mpio", "mmsch"

#define RAS_UNCORRECTED "ue:"
#define RAS_CORRECTED "ce:"
#define RAS_DEFERRED "de:"

/* Returns the count of one KIND in such a file's TEXT, or -1 if it has none. While a card is being reset, the
 * file has a message instead of counts. */
static inline double ras_count(const char *text, const char *kind)
{
    const char *line = strstr(text, kind);
    char *end = NULL;
    double count = line ? (double)strtoull(line + strlen(kind), &end, 10) : -1;
    return line && end != line + strlen(kind) ? count : -1;
}
