/* Decides which case runs next, from the record so far. Each node runs one step at a time. */
#pragma once

#include "model/record.h"

typedef struct Plan Plan;

/* CASES is either the record's own array of cases, or some of its snapshots. */
Plan *plan_new(const Record *record, const GPtrArray *cases);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* A case whose next step can start now, or NULL. Its node is busy until plan_step_ended. */
Case *plan_next(Plan *plan);
void plan_step_adopted(Plan *plan, const Case *bench_case);
void plan_step_ended(Plan *plan, Case *bench_case);

bool case_wants_step(const Case *bench_case);
bool case_wants_warmup(const Case *bench_case);
