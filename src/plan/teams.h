/* Puts nodes into teams. A team is an array of Node, and each function returns an array of teams in POOL.
 */
#pragma once

#include "model/record.h"

/* As SPAN says. Every node is in a team, unless it is alone in its group: if some are left over, the last
 * team takes nodes that are in another too. Too few nodes make one team that is too small, which cannot be
 * run. */
GPtrArray *teams_of(const Span *span, const GPtrArray *nodes, Pool *pool);

/* Every pair once, in rounds of disjoint ones: N-1 of them, or N if that is odd. */
GPtrArray *teams_of_all_pairs(const GPtrArray *nodes, Pool *pool);

GPtrArray *team_of_two(const Node *one, const Node *other, Pool *pool);
