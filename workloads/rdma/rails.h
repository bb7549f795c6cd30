/* Chooses the ports to test, and pairs them into rails. A rail is a port on one node and its counterpart on
 * the other. */
#pragma once

#include "workloads/rdma/nics.h"

/* A port of each rank. In loopback both ends are the same port. */
typedef struct {
    const char *name;
    const Nic *ends[2];
    double link; /* the lesser of the two ends' */

    double bandwidth[2]; /* from each end, in Gb/s; in loopback only the second, the client's */
    double latency;      /* in microseconds */
    const char *failure; /* or NULL */
    bool untimed;        /* its last test ran, but perftest could not time it */
    bool unreachable;    /* the failure was that neither end heard the other */
} Rail;

/* Leaves out those of NICS that jobs do not use, or with NAMES, which may be NULL, all but those. Fails, as a
 * fault of the set-up, if none is left. */
bool rails_choose_nics(const GPtrArray *nics, const GPtrArray *names, Error **err);

/* Each gives a list of Rail. Matching leaves out any port that has no counterpart. */
GPtrArray *rails_in_loopback(const GPtrArray *nics, Pool *pool);
GPtrArray *rails_match(const GPtrArray *first, const GPtrArray *second, Pool *pool);

/* Whether the two share no card, PCIe root or memory controller, and so may be tested at the same time. */
bool rails_are_apart(const Rail *one, const Rail *other);
