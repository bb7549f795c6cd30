/* What the tests of pairs show about each node and rack. A pair is as slow as the worst part on its path, so
 * one sound test clears both of its nodes, and if it crosses racks, both of their uplinks. */
#pragma once

#include "fleet/delivery.h"

typedef struct {
    const char *name; /* NULL for the nodes that have no rack */
    GPtrArray *ends;  /* of PairEnd */
    bool open;        /* a sound test has left it */
} PairRack;

/* A node, as one end of its tests. */
typedef struct {
    const Node *node;
    const char *kind;
    PairRack *rack;
    guint place;      /* among all the ends */
    GPtrArray *tests; /* of PairTest */
    GPtrArray *met;   /* of PairEnd: each partner once, those of the next round included */
    guint bookings;   /* for the next round */
    bool waiting;     /* a retest may yet say more of it */
    bool astray;      /* its own log shows that its tests can say nothing of its partners */
    bool good;        /* one of its tests was sound */
} PairEnd;

typedef struct {
    CaseResult *result;
    PairEnd *one, *other;
    bool sound, poor; /* it is neither if it was not judged */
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

/* Whether no uplink is in doubt between the two. */
static inline bool pair_path_is_clear(const PairEnd *one, const PairEnd *other)
{
    return one->rack == other->rack || (one->rack->open && other->rack->open);
}

bool pair_has_met(const PairEnd *one, const PairEnd *other);
void pair_meet(PairEnd *one, PairEnd *other);
