/* What the tests of pairs show about each node and rack. A test is "sound" if it passed, and "poor" if it was
 * slow or failed. A pair is as slow as the worst part on its path, so one sound test clears both of its
 * nodes. If it crosses racks, it also clears both racks' uplinks. */
#pragma once

#include "fleet/delivery.h"

typedef struct {
    const char *name; /* NULL for the nodes that have no rack */
    GPtrArray *ends;  /* of PairEnd */
    bool open;        /* a test with another rack was sound, so its uplinks are good */
} PairRack;

/* A node, as one end of its tests. */
typedef struct {
    const Node *node;
    const char *kind;
    PairRack *rack;
    guint place;      /* its index in the graph's ends */
    GPtrArray *tests; /* of PairTest */
    GPtrArray *met;   /* of PairEnd: its partners, including those of the next round */
    guint bookings;   /* its tests in the next round */
    bool waiting;     /* a retest may still show more about it */
    bool astray;      /* Its own log shows a fault, so its tests say nothing about its partners. */
    bool good;        /* one of its tests was sound */
} PairEnd;

typedef struct {
    CaseResult *result;
    PairEnd *one, *other;
    bool sound, poor; /* both are false if it was not judged */
    bool explained;   /* a suspect accounts for it */
} PairTest;

typedef struct {
    GPtrArray *tests; /* of PairTest */
    GPtrArray *ends;  /* of PairEnd, by rack and then by name */
    GPtrArray *racks; /* of PairRack */
} PairGraph;

/* RESULTS is of CaseResult, each with a team of two. POOL owns the graph. */
PairGraph pair_graph(const GPtrArray *results, Delivery *delivery, Pool *pool);

static inline PairEnd *pair_partner(const PairTest *test, const PairEnd *end)
{
    return test->one == end ? test->other : test->one;
}

/* Whether every uplink between the two nodes is known to be good. */
static inline bool pair_path_is_clear(const PairEnd *one, const PairEnd *other)
{
    return one->rack == other->rack || (one->rack->open && other->rack->open);
}

bool pair_has_met(const PairEnd *one, const PairEnd *other);
void pair_meet(PairEnd *one, PairEnd *other);
