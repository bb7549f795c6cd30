/* Returns the prefix for paths in /sys, /proc, /dev and /run. It is "", unless a test names a recorded tree
 * in SEATRIAL_SYSROOT. */
#pragma once

#include <stdlib.h>

static inline const char *sysroot(void)
{
    const char *root = getenv("SEATRIAL_SYSROOT");
    return root ? root : "";
}
