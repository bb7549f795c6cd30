#include "fleet/teams.h"

#include "base/text.h"
#include "fleet/delivery.h"
#include "model/checkup.h"
#include "plan/cases.h"
#include "plan/teams.h"

Stage stage_of(const Workload *workload)
{
    long nodes = workload->span.nodes;
    return workload->span.by || nodes > 2          ? STAGE_GROUPS
           : nodes < 0                             ? STAGE_ALL
           : nodes == 2                            ? STAGE_PAIRS
           : workload->only_with == ONLY_WITH_RDMA ? STAGE_PORTS
                                                   : STAGE_ALONE;
}

bool stage_keeps_to_cpus(const Workload *workload)
{
    const json_t *devices = json_object_get(workload->matrix, PARAM_DEVICE);
    return json_array_size(devices) == 1 && text_is(json_string_value(json_array_get(devices, 0)), "cpu");
}

/* If any node has a GPU, a workload for GPUs applies to all of them, so that a node that has lost its GPUs
 * cannot pass by skipping it. */
const GPtrArray *stage_nodes_for(const Workload *workload, const GPtrArray *nodes, Pool *pool)
{
    bool any_gpu = false;
    EACH(const Node, node, nodes)
        any_gpu |= node->gpus.present > 0;
    GPtrArray *kept = pool_array(pool);
    if (workload_is_only_for_gpus(workload) && stage_keeps_to_cpus(workload))
        return kept;
    EACH(Node, node, nodes) {
        const GpuOffer *offer = node_offer(node);
        bool several_gpus = offer && !offer->sliced && !offer->integrated && offer->count > 1;
        if (workload->only_with == ONLY_WITH_GPUS           ? any_gpu
            : workload->only_with == ONLY_WITH_SEVERAL_GPUS ? several_gpus
            : workload->only_with == ONLY_WITH_RDMA         ? node->rdma_ports != 0
                                                            : true)
            g_ptr_array_add(kept, node);
    }
    return kept;
}

GPtrArray *stage_nodes(const Record *record, const Workload *workload, Pool *pool)
{
    bool by_snapshot = workload->only_with == ONLY_WITH_RDMA && record->health;
    g_autoptr(GHashTable) without = g_hash_table_new(g_str_hash, g_str_equal);
    if (by_snapshot)
        EACH(const Subject, subject, record->health->nodes)
            if (!(subject->node.rdma_ports > 0))
                g_hash_table_add(without, (void *)subject->name);
    GPtrArray *nodes = pool_array(pool);
    EACH(Node, node, record_later_nodes(record, workload))
        if (node->name && !g_hash_table_contains(without, node->name))
            g_ptr_array_add(nodes, node);
    if (workload->only_with && stage_of(workload) != STAGE_PORTS && nodes->len < MAX(2, workload->span.nodes))
        g_ptr_array_set_size(nodes, 0);
    return nodes;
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
        EACH(GPtrArray, team, teams_of_sample_pairs(alike, workload->span.rounds, pool))
            g_ptr_array_add(teams, team);
    }
    if (lone->len == 1)
        g_ptr_array_add(lone, nodes->pdata[nodes->pdata[0] == lone->pdata[0]]);
    EACH(GPtrArray, team, teams_of_sample_pairs(lone, workload->span.rounds, pool))
        g_ptr_array_add(teams, team);
    add_suspect_links(teams, &record->suite->fleet, nodes, pool);
    return teams;
}

const GPtrArray *stage_teams(const Record *record, const Workload *workload, GHashTable *unusable, Pool *pool,
                             Error **err)
{
    const GPtrArray *all = stage_nodes(record, workload, pool);
    GPtrArray *nodes = pool_array(pool);
    EACH(Node, node, all)
        if (!unusable || !g_hash_table_contains(unusable, node->name))
            g_ptr_array_add(nodes, node);
    /* If too few nodes are left because others were ruled out, the verdict already says why. If the fleet was
     * too small from the start, a team is made anyway, so that its case reports the problem. */
    long fewest = stage_of(workload) == STAGE_PORTS ? 1 : MAX(2, workload->span.nodes);
    if (nodes->len == 0 || (nodes->len < all->len && nodes->len < fewest))
        return pool_array(pool);
    g_ptr_array_sort(nodes, nodes_by_rack);
    bool pairs = stage_of(workload) == STAGE_PAIRS && nodes->len > 1,
         every = pairs && record->suite->fleet.all_pairs;
    if (every && !cases_fit((size_t)nodes->len * (nodes->len - 1) / 2, err)) {
        error_hint(err, "leave out fleet.all_pairs, or test the fleet in parts");
        return NULL;
    }
    return every   ? teams_of_all_pairs(nodes, 0, pool)
           : pairs ? first_pairs(record, workload, nodes, pool)
                   : teams_of(&workload->span, nodes, pool);
}

typedef struct {
    const Workload *workload;
    const GPtrArray *team;
} Meeting;

struct TeamHistory {
    bool skip_repeats;
    GHashTable *by_node; /* of arrays of Meeting */
    Pool *pool;
};

TeamHistory *team_history_new(const Record *record, Pool *pool)
{
    TeamHistory *history = pool_alloc(pool, sizeof *history);
    *history = (TeamHistory){ record->suite->fleet.skip_repeats, pool_text_table(pool), pool };
    EACH(const Case, bench_case, record->cases)
        if (stage_of(bench_case->workload) != STAGE_ALONE)
            team_history_add(history, bench_case->workload, bench_case->team);
    return history;
}

static GPtrArray *meetings_of(const TeamHistory *history, const Node *node)
{
    return g_hash_table_lookup(history->by_node, node->name ?: "");
}

void team_history_add(TeamHistory *history, const Workload *workload, const GPtrArray *team)
{
    Meeting *meeting = pool_alloc(history->pool, sizeof *meeting);
    *meeting = (Meeting){ workload, team };
    EACH(const Node, node, team) {
        if (!meetings_of(history, node))
            g_hash_table_insert(history->by_node, (void *)(node->name ?: ""), pool_array(history->pool));
        g_ptr_array_add(meetings_of(history, node), meeting);
    }
}

bool team_is_new(const TeamHistory *history, const Workload *workload, const GPtrArray *team)
{
    EACH(const Node, node, team) {
        bool has_run = false;
        EACH(const Meeting, meeting, meetings_of(history, node))
            has_run |= meeting->workload == workload;
        if (!has_run)
            return true;
    }
    return false;
}

static bool all_were_at(const TeamHistory *history, const GPtrArray *team, const Meeting *meeting)
{
    EACH(const Node, node, team)
        if (!meetings_of(history, node) || !g_ptr_array_find(meetings_of(history, node), meeting, NULL))
            return false;
    return true;
}

bool team_repeats(const TeamHistory *history, const Workload *workload, const GPtrArray *team)
{
    if (!history->skip_repeats || workload_has_gate(workload))
        return false;
    EACH(const Meeting, meeting, meetings_of(history, team->pdata[0]))
        if (stage_of(meeting->workload) < stage_of(workload) &&
            workloads_run_the_same(meeting->workload, workload) && all_were_at(history, team, meeting))
            return true;
    return false;
}
