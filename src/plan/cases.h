/* Expands a suite into cases, and a case into the members of a step. */
#pragma once

#include "model/member.h"

enum { MOST_CASES = 100000 };

/* Append to CASES, for the "plan" event, one for each of WORKLOAD's combinations and sets of neighbours: on
 * each team that it makes of NODES, or on each of TEAMS. All of NODES together decide `each_gpu: auto`. */
bool cases_expand(const Suite *suite, const Workload *workload, const GPtrArray *nodes, json_t *cases,
                  Error **err);
bool cases_of_teams(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                    const GPtrArray *teams, json_t *cases, Error **err);

/* An item for a "round" event: FIRST once more, on TEAM. */
json_t *case_for_retest(const Case *first, int round, const GPtrArray *team);

/* NODE as the journal keeps it for a case with NEEDS. OFFER is NULL for the one that suits them best. */
json_t *case_node_to_json(const Needs *needs, const Node *node, const GpuOffer *offer);

bool cases_fit(size_t count, Error **err);

/* STEP's members, in POOL: the measured ones, then the supporting ones. Only its numbers and case are read.
 */
GPtrArray *members_of(const Suite *suite, const Step *step, Pool *pool, Error **err);
