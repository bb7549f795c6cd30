/* The table of results that perftest's programs print, such as ib_write_bw and ib_write_lat. The builtin
 * `rdma` links this file too, so it uses nothing else of the readers. */
#pragma once

#include <glib.h>

typedef struct {
    double bytes, iterations;
    double bandwidth; /* the average, in Gb/s whatever unit was printed; NaN in a table of latencies */
    double latency;   /* in microseconds: the median, or the mean of a timed run; NaN in one of bandwidths */
} PerftestRow;

/* Of PerftestRow: every whole row that stands under a heading. A row that was cut short is left out. */
GArray *perftest_rows(const char *text);
