#include "fleet/stages.h"

#include "fleet/exclusions.h"
#include "fleet/fleet.h"
#include "fleet/pairs.h"
#include "plan/cases.h"
#include "plan/teams.h"

bool stage_comes_later(const Suite *suite, const Workload *workload)
{
    return suite->fleet.enabled && stage_of(workload) != STAGE_ALONE;
}

/* The teams that WORKLOAD has yet to be planned for. They are added to HISTORY. */
static GPtrArray *teams_to_plan(const Record *record, const Workload *workload, GHashTable *unusable,
                                TeamHistory *history, Pool *pool, Error **err)
{
    const GPtrArray *teams = stage_teams(record, workload, unusable, pool, err);
    GPtrArray *kept = teams ? pool_array(pool) : NULL;
    EACH(GPtrArray, team, teams)
        if (team_is_new(history, workload, team) && !team_repeats(history, workload, team))
            g_ptr_array_add(kept, team);
    EACH(const GPtrArray, team, kept)
        team_history_add(history, workload, team);
    return kept;
}

static bool add_stage(const Record *record, Stage stage, GHashTable *unusable, TeamHistory *history,
                      json_t *cases, Pool *pool, Error **err)
{
    EACH(const Workload, workload, record->suite->workloads) {
        const GPtrArray *all = record_later_nodes(record, workload);
        if (stage_of(workload) != stage || !all)
            continue;
        const GPtrArray *teams = teams_to_plan(record, workload, unusable, history, pool, err);
        if (!teams || !cases_of_teams(record->suite, workload, all, teams, cases, err))
            return false;
    }
    return true;
}

static void add_retests(const GPtrArray *retests, json_t *cases)
{
    g_autoptr(Pool) pool = pool_new();
    EACH(const Retest, retest, retests)
        json_array_append_new(cases, case_for_retest(retest->model, retest->round,
                                                     team_of_two(retest->one, retest->other, pool)));
}

json_t *stages_next(const Record *record, Error **err)
{
    json_auto_t *cases = json_array();
    if (!record->later_nodes)
        return json_incref(cases);
    g_autoptr(GPtrArray) retests = g_ptr_array_new();
    g_autoptr(Result) result = fleet_judge(record, retests);
    if (record->suite->on_failure == ON_FAILURE_STOP && result->verdict == VERDICT_FAIL)
        return json_incref(cases);
    g_autoptr(Pool) pool = pool_new();
    TeamHistory *history = team_history_new(record, pool);
    for (Stage stage = STAGE_PORTS; stage <= STAGE_ALL && json_array_size(cases) == 0; stage++) {
        g_autoptr(GHashTable) unusable = exclusions_unusable(result, stage);
        if (!add_stage(record, stage, unusable, history, cases, pool, err))
            return NULL;
        if (stage == STAGE_PAIRS && json_array_size(cases) == 0)
            add_retests(retests, cases);
    }
    return json_incref(cases);
}

json_t *stages_foresee(const Record *record, Error **err)
{
    json_auto_t *cases = json_array();
    g_autoptr(Pool) pool = pool_new();
    TeamHistory *history = team_history_new(record, pool);
    for (Stage stage = STAGE_PORTS; stage <= STAGE_ALL; stage++)
        if (!add_stage(record, stage, NULL, history, cases, pool, err))
            return NULL;
    return json_incref(cases);
}

Estimate stages_estimate(const Record *record)
{
    Estimate estimate = { 0 };
    if (!record->later_nodes)
        return estimate;
    g_autoptr(Pool) pool = pool_new();
    TeamHistory *history = team_history_new(record, pool);
    Stage reached = STAGE_ALONE;
    EACH(const Case, bench_case, record->cases)
        reached = MAX(reached, stage_of(bench_case->workload));
    for (Stage stage = reached + 1; stage <= STAGE_ALL; stage++)
        EACH(const Workload, workload, record->suite->workloads) {
            guint nodes =
                stage_of(workload) == stage ? array_length(record_later_nodes(record, workload)) : 0;
            EACH(const GPtrArray, team,
                 nodes ? teams_to_plan(record, workload, NULL, history, pool, NULL) : NULL)
                estimate_add_team(&estimate, record->suite, workload, team->len, nodes);
        }
    return estimate;
}
