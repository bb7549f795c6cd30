/* Puts nodes into teams. A team is an array of Node, and each function returns an array of teams in POOL.
 */
#pragma once

#include "model/record.h"

/* Makes the teams that SPAN asks for. With span.by, a node that is alone in its group gets no team. With
 * span.nodes, every node gets one: if some are left over, the last team is filled up with nodes of another
 * team. Too few nodes make one team that is too small, and cannot run. */
GPtrArray *teams_of(const Span *span, const GPtrArray *nodes, Pool *pool);

/* Makes every pair once, in rounds of disjoint pairs. There are N-1 rounds, or N if N is odd. If ROUNDS is
 * not 0 it limits them, but every node still gets a partner. */
GPtrArray *teams_of_all_pairs(const GPtrArray *nodes, long rounds, Pool *pool);

/* With at most this many nodes, every pair is tested. */
enum { FEW_NODES = 5 };

/* Makes a few rounds of pairs that test every node across racks. At least one pair is healthy even if 60% of
 * the nodes are bad, or if every path between racks is. NODES must be sorted with nodes_by_rack. There are
 * four rounds, or ROUNDS if that is not 0. The first tests every node, and the later ones pair nodes that are
 * next to each other. */
GPtrArray *teams_of_sample_pairs(const GPtrArray *nodes, long rounds, Pool *pool);

/* For sorting an array of Node by rack, and then by name. */
int nodes_by_rack(const void *a, const void *b);

GPtrArray *team_of_two(const Node *one, const Node *other, Pool *pool);
