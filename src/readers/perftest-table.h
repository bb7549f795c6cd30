/* Parses the table of results that perftest's programs print, such as ib_write_bw and ib_write_lat. The
 * builtin `rdma` links this file too, so it must use no other file of this folder. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A figure that the table does not have is NaN. */
typedef struct {
    double bytes, iterations;
    double bandwidth; /* the average, in Gb/s whatever unit was printed */
    double messages;  /* in millions a second */
    double latency;   /* in microseconds, like the rest: the median, or the mean of a timed run */
    double mean_latency, p99_latency, max_latency;
} PerftestRow;

/* The column of each figure, or -1. Releases and options differ in their columns. */
typedef struct {
    int columns; /* 0 if there is no table */
    int iterations, bandwidth, messages, median, mean, p99, max;
    double gigabits; /* Gb/s for each unit of the bandwidth column */
} PerftestLayout;

/* Until August 2024 perftest wrote MB/sec for this unit. */
#define PERFTEST_MIB_IN_GIGABITS ((8 << 20) / 1e9)

/* Returns whether LINE is the heading of a table, and leaves LAYOUT alone if not. */
bool perftest_heading(const char *line, PerftestLayout *layout);

/* Returns whether LINE is a row with all the columns of LAYOUT. */
bool perftest_row(const char *line, const PerftestLayout *layout, PerftestRow *row);

/* Of PerftestRow: every whole row that stands under a heading. A row that was cut short is left out. */
GArray *perftest_rows(const char *text);
