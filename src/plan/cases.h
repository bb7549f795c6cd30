/* Expands a suite into cases, and a case into the members of a step. */
#pragma once

#include "model/member.h"

enum { MOST_CASES = 100000 };

/* Append to CASES, for the "plan" event, one for each of WORKLOAD's combinations and sets of neighbours: on
 * each team that it makes of the Nodes, or on each of TEAMS. */
bool cases_expand(const Suite *suite, const Workload *workload, const GPtrArray *nodes, json_t *cases,
                  Error **err);
bool cases_of_teams(const Suite *suite, const Workload *workload, const GPtrArray *teams, json_t *cases,
                    Error **err);

json_t *case_for_plan(const Workload *workload, json_t *params, const GPtrArray *team); /* takes PARAMS */
bool cases_fit(size_t count, Error **err);

/* STEP's members, in POOL: the measured ones, then the supporting ones. Only its numbers and case are read.
 */
GPtrArray *members_of(const Suite *suite, const Step *step, Pool *pool, Error **err);
