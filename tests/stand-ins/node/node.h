/* Simulated nodes, for the stand-ins. $STAND_IN_NODE names this node's description, DIR/NAME.ini; its
 * the other nodes' are beside it. Each stand-in lists its own keys. These are read here:
 *
 *     NAME.ini      [node]        rack
 *     fabric.ini    [link A B]    between those two nodes, in either order
 *                   [rack R]      between any two nodes of which one or both are in rack R
 *                   [uplink R]    between rack R and any other
 *                   [spine]       between any two racks
 *
 * Each group of fabric.ini may have `factor`, which multiplies bandwidth, and `latency`, in microseconds,
 * which is added. All that apply are combined. A file is read once in each process, and texts are never
 * freed. */
#pragma once

#include <glib.h>

/* The name of this node, or NULL without $STAND_IN_NODE. */
const char *stand_in_node(void);

/* DIR, or NULL. */
const char *stand_in_directory(void);

/* KEY of GROUP in the description of NODE, which is NULL for this node. Without one, it is that of the group
 * named by GROUP's first word: [gpu 3] falls back on [gpu]. Without that either, the result is OTHERWISE. */
const char *stand_in_text(const char *node, const char *group, const char *key, const char *otherwise);
double stand_in_number(const char *node, const char *group, const char *key, double otherwise);

typedef struct {
    double factor;  /* 1 if healthy */
    double latency; /* 0 if healthy */
} StandInWire;

/* What the fabric does to traffic between two nodes. It leaves that within one node alone. */
StandInWire stand_in_wire(const char *from, const char *to);
