/* Expands a suite into cases, and a case into the members of a step. */
#pragma once

#include "model/member.h"

enum { MOST_CASES = 100000 };

/* These append cases to CASES, for the "plan" event: one for each team, each combination of WORKLOAD's
 * matrix, and each set of neighbours. The first function makes the teams from NODES, and the second is given
 * them. In both, all of NODES together decide `each_gpu: auto`. */
bool cases_expand(const Suite *suite, const Workload *workload, const GPtrArray *nodes, json_t *cases,
                  Error **err);
bool cases_of_teams(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                    const GPtrArray *teams, json_t *cases, Error **err);

/* Returns an item for a "round" event, which repeats the case FIRST on TEAM. */
json_t *case_for_retest(const Case *first, int round, const GPtrArray *team);

/* Returns NODE as the journal records it for a case with NEEDS. If OFFER is NULL, the offer that suits NEEDS
 * best is used. */
json_t *case_node_to_json(const Needs *needs, const Node *node, const GpuOffer *offer);

bool cases_fit(size_t count, Error **err);

/* Returns STEP's members in POOL, the measured ones before the supporting ones. Only STEP's id, number and
 * case are read. */
GPtrArray *members_of(const Suite *suite, const Step *step, Pool *pool, Error **err);
