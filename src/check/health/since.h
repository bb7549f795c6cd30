/* How much of the kernel log counts. */
#pragma once

#include "base/error.h"

/* At most one member is set. If neither is, everything since the boot counts. */
typedef struct {
    double date;    /* what was logged before it does not count */
    double seconds; /* Only this much counts, back from the snapshot's time or from the end of a saved log. */
} Since;

/* Reads a duration such as 2h, or a date with or without a time, which is in UTC unless it names a zone. */
bool since_parse(const char *text, Since *since, Error **err);
