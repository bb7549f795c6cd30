/* Where /sys, /proc, /dev and /run are: "", or the recorded tree that SEATRIAL_SYSROOT names for a test. */
#pragma once

#include <stdlib.h>

static inline const char *sysroot(void)
{
    const char *root = getenv("SEATRIAL_SYSROOT");
    return root ? root : "";
}
