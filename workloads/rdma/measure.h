/* Runs perftest on every rail. With two ranks, both call this and come to the same results. */
#pragma once

#include "workloads/rdma/peer.h"
#include "workloads/rdma/perftest.h"

#include <stdio.h>

typedef struct {
    const Peer *peer;
    const char *hosts[2]; /* by rank */
    PerftestSettings perftest;
    double timeout;   /* for each run of perftest */
    int most_at_once; /* rails */
    FILE *log;        /* for the commands and their output; NULL on rank 1 */
} Bench;

/* Fills in the figures or the failure of each Rail. It fails only if the set-up is at fault or the other rank
 * is lost. */
bool measure_rails(const Bench *bench, const GPtrArray *rails, Pool *pool, Error **err);
