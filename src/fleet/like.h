/* Sorts a fleet's cases into those that did the same work. */
#pragma once

#include "model/result.h"

/* The cases of one workload with one choice of parameters, including their retests. */
typedef struct {
    /* Such as "matmul device=cpu". Baselines are saved under it, so its format must not change. */
    const char *name;
    const char *params; /* the part of NAME after the workload's */
    const Workload *workload;
    GPtrArray *cases; /* of CaseResult; never empty */
} LikeCases;

/* Returns an array of LikeCases in RESULT's pool, in the order of their first cases. */
GPtrArray *like_cases(const Result *result);

static inline bool case_is_pair(const Case *bench_case)
{
    return bench_case->workload->span.nodes == 2 && bench_case->team->len == 2;
}

/* A node with no rack counts as being in the same one as any other such node. */
bool team_crosses_racks(const GPtrArray *team);
