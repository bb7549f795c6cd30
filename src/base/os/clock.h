/* Times, in seconds. */
#pragma once

#include <time.h>

static inline double clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* For durations and deadlines. */
static inline double clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* For records: seconds since 1970. */
static inline double clock_date(void)
{
    return clock_read(CLOCK_REALTIME);
}
