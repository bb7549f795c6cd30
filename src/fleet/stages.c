#include "fleet/stages.h"

#include "base/text.h"
#include "fleet/delivery.h"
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

GHashTable *stages_untried_nodes(const Result *result)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const CaseResult, each, result->cases)
        if (stage_of(each->bench_case->workload) == STAGE_ALONE &&
            (!each->measured || each->standing.starved))
            add_names(names, each->bench_case->team);
    return names;
}

/* The names of the nodes to leave out of STAGE: the suspects, and those that were starved or could not run
 * alone. Only earlier stages count, so that what a stage itself finds does not change its teams. */
static GHashTable *unusable_nodes(const Result *result, Stage stage)
{
    GHashTable *names = stages_untried_nodes(result);
    EACH(const Suspect, suspect, result->suspects)
        if (suspect->faults->len ||
            stage_of(((CaseResult *)suspect->evidence->pdata[0])->bench_case->workload) < stage)
            add_names(names, suspect->nodes);
    return names;
}

static bool joins(const GPtrArray *team, const Node *one, const Node *other)
{
    return (team->pdata[0] == one && team->pdata[1] == other) ||
           (team->pdata[0] == other && team->pdata[1] == one);
}

/* Adds to TEAMS the pairs of NODES whose link a retest must try again. */
static void add_suspect_links(GPtrArray *teams, const FleetSettings *settings, const GPtrArray *nodes,
                              Pool *pool)
{
    GHashTable *by_name = pool_text_table(pool);
    EACH(Node, node, nodes)
        g_hash_table_insert(by_name, (void *)node->name, node);
    size_t i;
    json_t *link;
    json_array_foreach(json_at(settings->retest, "links"), i, link) {
        const Node *one = g_hash_table_lookup(by_name, json_string_value(json_array_get(link, 0)) ?: ""),
                   *other = g_hash_table_lookup(by_name, json_string_value(json_array_get(link, 1)) ?: "");
        bool wanted = one && other && one != other;
        EACH(const GPtrArray, team, teams)
            wanted &= !joins(team, one, other);
        if (wanted)
            g_ptr_array_add(teams, team_of_two(one, other, pool));
    }
}

/* Pairs each kind of hardware with itself, so that the pairs have peers. A node that is the only one of its
 * kind meets some other. */
static GPtrArray *first_pairs(const Record *record, const Workload *workload, const GPtrArray *nodes,
                              Pool *pool)
{
    Delivery *delivery = delivery_of_stage(record, workload, pool);
    GHashTable *by_kind = pool_text_table(pool);
    GPtrArray *kinds = pool_array(pool), *teams = pool_array(pool), *lone = pool_array(pool);
    EACH(Node, node, nodes) {
        const char *kind = delivery_kind(delivery, node);
        GPtrArray *alike = g_hash_table_lookup(by_kind, kind);
        if (!alike) {
            g_ptr_array_add(kinds, alike = pool_array(pool));
            g_hash_table_insert(by_kind, (void *)kind, alike);
        }
        g_ptr_array_add(alike, node);
    }
    EACH(const GPtrArray, alike, kinds) {
        if (alike->len == 1)
            g_ptr_array_add(lone, alike->pdata[0]);
        EACH(GPtrArray, team, teams_of_telling_pairs(alike, pool))
            g_ptr_array_add(teams, team);
    }
    if (lone->len == 1)
        g_ptr_array_add(lone, nodes->pdata[nodes->pdata[0] == lone->pdata[0]]);
    EACH(GPtrArray, team, teams_of_telling_pairs(lone, pool))
        g_ptr_array_add(teams, team);
    add_suspect_links(teams, &record->suite->fleet, nodes, pool);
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
    g_ptr_array_sort(nodes, nodes_by_rack);
    bool pairs = stage_of(workload) == STAGE_PAIRS && nodes->len > 1,
         every = pairs && record->suite->fleet.all_pairs;
    if (every && !cases_fit((size_t)nodes->len * (nodes->len - 1) / 2, err))
        return error_hint(err, "leave out fleet.all_pairs, or test the fleet in parts");
    const GPtrArray *teams = every   ? teams_of_all_pairs(nodes, pool)
                             : pairs ? first_pairs(record, workload, nodes, pool)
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
