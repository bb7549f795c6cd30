/* Puts nodes into teams. A team is an array of Node, and each function returns an array of teams in POOL.
 */
#pragma once

#include "model/record.h"

/* As SPAN says. Every node is in a team, unless it is alone in its group: if some are left over, the last
 * team takes nodes that are in another too. Too few nodes make one team that is too small, which cannot be
 * run. */
GPtrArray *teams_of(const Span *span, const GPtrArray *nodes, Pool *pool);

/* Every pair once, in rounds of disjoint ones: N-1 of them, or N if that is odd. ROUNDS, unless it is 0,
 * cuts them short once every node has met another. */
GPtrArray *teams_of_all_pairs(const GPtrArray *nodes, long rounds, Pool *pool);

/* So few nodes meet in every pair. */
enum { FEW_NODES = 5 };

/* Pairs that try every node across the racks, and among which there is a healthy one even if 60% of the nodes
 * are bad, or if all the paths between racks are. NODES must be sorted with nodes_by_rack. ROUNDS, unless it
 * is 0, keeps just the first of their four rounds, of which one tries every node and two also try neighbours.
 */
GPtrArray *teams_of_telling_pairs(const GPtrArray *nodes, long rounds, Pool *pool);

/* For sorting an array of Node by rack, and then by name. */
int nodes_by_rack(const void *a, const void *b);

GPtrArray *team_of_two(const Node *one, const Node *other, Pool *pool);
