#include "fleet/stages.h"

#include "base/text.h"
#include "fleet/fleet.h"
#include "fleet/pairs.h"
#include "plan/cases.h"
#include "plan/teams.h"

typedef enum { STAGE_ALONE, STAGE_PAIRS, STAGE_GROUPS, STAGE_ALL } Stage;

static Stage stage_of(const Workload *workload)
{
    long nodes = workload->span.nodes;
    return workload->span.by || nodes > 2 ? STAGE_GROUPS
           : nodes < 0                    ? STAGE_ALL
           : nodes == 2                   ? STAGE_PAIRS
                                          : STAGE_ALONE;
}

bool stage_comes_later(const Suite *suite, const Workload *workload)
{
    return suite->fleet.enabled && stage_of(workload) != STAGE_ALONE;
}

static void add_names(GHashTable *names, const GPtrArray *nodes)
{
    EACH(const Node, node, nodes)
        if (node->name)
            g_hash_table_add(names, (void *)node->name);
}

/* The names of the nodes to leave out of STAGE: the suspects, and those that could not run alone. Only
 * earlier stages count, so that what a stage itself finds does not change its teams. */
static GHashTable *unusable_nodes(const Result *result, Stage stage)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Suspect, suspect, result->suspects)
        if (stage_of(((CaseResult *)suspect->evidence->pdata[0])->bench_case->workload) < stage)
            add_names(names, suspect->nodes);
    EACH(const CaseResult, each, result->cases)
        if (stage_of(each->bench_case->workload) == STAGE_ALONE && !each->measured)
            add_names(names, each->bench_case->team);
    return names;
}

static int by_rack(const void *a, const void *b)
{
    const Node *one = *(Node *const *)a, *other = *(Node *const *)b;
    return g_strcmp0(one->group, other->group)
               ?: strverscmp(one->name ? one->name : "", other->name ? other->name : "");
}

/* Pairs each node in the first half of NODES with one in the second, because a rack's uplink is tried only by
 * a pair that crosses it. */
static GPtrArray *far_pairs(const GPtrArray *nodes, Pool *pool)
{
    GPtrArray *teams = pool_array(pool);
    guint half = nodes->len / 2;
    for (guint i = 0; i + half < nodes->len; i++)
        g_ptr_array_add(teams, team_of_two(nodes->pdata[i], nodes->pdata[i + half], pool));
    return teams;
}

/* Those of TEAMS with a node that WORKLOAD has yet to run on. After a resume, that may be just a few. */
static GPtrArray *new_teams(const Record *record, const Workload *workload, const GPtrArray *teams,
                            Pool *pool)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Case, bench_case, record->cases)
        if (bench_case->workload == workload)
            add_names(covered, bench_case->team);
    GPtrArray *kept = pool_array(pool);
    EACH(GPtrArray, team, teams) {
        bool fresh = false;
        EACH(const Node, node, team)
            fresh |= node->name && !g_hash_table_contains(covered, node->name);
        if (fresh)
            g_ptr_array_add(kept, team);
    }
    return kept;
}

static bool add_workload(const Record *record, const Workload *workload, GHashTable *unusable, json_t *cases,
                         Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *nodes = pool_array(pool);
    const GPtrArray *all = record_later_nodes(record, workload);
    EACH(Node, node, all)
        if (node->name && !g_hash_table_contains(unusable, node->name))
            g_ptr_array_add(nodes, node);
    /* If too few nodes are left because others were ruled out, the verdict already says why. A fleet that was
     * too small from the start goes on, so that a case reports that. */
    if (nodes->len < array_length(all) && nodes->len < MAX(2, workload->span.nodes))
        return true;
    g_ptr_array_sort(nodes, by_rack);
    bool pairs = stage_of(workload) == STAGE_PAIRS && nodes->len > 1,
         every = pairs && record->suite->fleet.all_pairs;
    if (every && !cases_fit((size_t)nodes->len * (nodes->len - 1) / 2, err))
        return error_hint(err, "leave out fleet.all_pairs, or test the fleet in parts");
    const GPtrArray *teams = every   ? teams_of_all_pairs(nodes, pool)
                             : pairs ? far_pairs(nodes, pool)
                                     : teams_of(&workload->span, nodes, pool);
    return cases_of_teams(record->suite, workload, all, new_teams(record, workload, teams, pool), cases, err);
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
    for (Stage stage = STAGE_PAIRS; stage <= STAGE_ALL && json_array_size(cases) == 0; stage++) {
        g_autoptr(GHashTable) unusable = unusable_nodes(result, stage);
        EACH(const Workload, workload, record->suite->workloads)
            if (stage_of(workload) == stage && !add_workload(record, workload, unusable, cases, err))
                return NULL;
        if (stage == STAGE_PAIRS && json_array_size(cases) == 0)
            add_retests(retests, cases);
    }
    return json_incref(cases);
}
