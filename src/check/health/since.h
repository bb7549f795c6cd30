/* How much of the kernel log counts. */
#pragma once

#include "base/error.h"

/* Has at most one of the two. With neither, all since the boot counts. */
typedef struct {
    double date;    /* what was logged before it does not count */
    double seconds; /* only this long before the snapshot was taken, or before a saved log ends */
} Since;

/* Reads a duration such as 2h, or a date with or without a time, which is in UTC unless it names a zone. */
bool since_parse(const char *text, Since *since, Error **err);
