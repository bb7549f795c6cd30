/* Expands a suite into cases, and a case into the members of a step. */
#pragma once

#include "model/member.h"

enum { MOST_CASES = 100000 };

/* Appends to CASES, for the "plan" event, one for each of WORKLOAD's combinations on each Target. */
bool cases_expand(const Workload *workload, const GPtrArray *targets, json_t *cases, Error **err);

/* STEP's members, in POOL: the measured ones, then the supporting ones. Only its numbers and case are read.
 */
GPtrArray *members_of(const Suite *suite, const Step *step, Pool *pool, Error **err);
