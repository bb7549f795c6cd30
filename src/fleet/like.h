/* Sorts a fleet's cases into those that did the same work. */
#pragma once

#include "model/result.h"

/* The cases of one workload with one choice of parameters. A retest is with the test that it follows up. */
typedef struct {
    const char *name;   /* "matmul device=cpu". Baselines are saved under it, so it must not change */
    const char *params; /* the part of NAME after the workload's */
    const Workload *workload;
    GPtrArray *cases; /* of CaseResult; never empty */
} LikeCases;

/* Of LikeCases, in RESULT's pool and in the order of their first cases. */
GPtrArray *like_cases(const Result *result);

static inline bool case_is_pair(const Case *bench_case)
{
    return bench_case->workload->span.nodes == 2 && bench_case->team->len == 2;
}

/* A node with no rack counts as being in the same one as any other such node. */
bool team_crosses_racks(const GPtrArray *team);
