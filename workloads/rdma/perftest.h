/* What to ask of perftest, and what its answer means. */
#pragma once

#include "workloads/rdma/rails.h"

/* Rank 0 runs every server. The client sends, except in TEST_OUTWARD. Loopback has no such test. */
typedef enum { TEST_INWARD, TEST_OUTWARD, TEST_LATENCY, TEST_COUNT } Test;

typedef struct {
    double seconds;         /* of traffic, in each test of bandwidth */
    const char *server;     /* its address */
    bool ipv6;              /* the server's address is not an IPv4 one */
    const GPtrArray *extra; /* the user's own arguments; may be NULL */
} PerftestSettings;

const char *perftest_program(Test test, const Nic *nic);

/* Returns the command for one END of RAIL: 0 is the server, which listens on PORT, and 1 is the client. */
const char *const *perftest_command(const PerftestSettings *settings, Test test, const Rail *rail, int end,
                                    int port, Pool *pool);

/* Whether OUTPUT shows that NIC's end failed for a fault of this node's set-up, which ERR then names. */
bool perftest_blames_setup(const char *output, const Nic *nic, Error **err);

/* Whether it shows that the other end never answered over the fabric. */
bool perftest_got_no_answer(const char *output);

/* Whether it shows that perftest could not calibrate its clock, as happens when it is interrupted meanwhile.
 * Its table then has zeros, whatever the NIC did. */
bool perftest_lost_its_clock(const char *output);

/* The first line of OUTPUT that tells of an error, or NULL. The caller frees it. */
char *perftest_complaint(const char *output);

/* The figure of TEST in OUTPUT, or NaN if there is none above 0. */
double perftest_figure(Test test, const char *output);
