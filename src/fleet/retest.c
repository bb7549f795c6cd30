#include "fleet/retest.h"

#include "base/text.h"
#include "fleet/acceptance.h"
#include "fleet/delivery.h"
#include "fleet/exclusions.h"
#include "fleet/part-counts.h"
#include "model/builtins.h"
#include "model/checkup.h"

#include <math.h>

enum { PEERS_PER_SUSPECT = 10 }; /* enough to outnumber the suspects: see nodes_are_outnumbered */

static void add_to_baseline(json_t *baseline, const Peers *peers)
{
    if (isnan(peers->limit) || peers->at_odds || peers->baseline_revision)
        return;
    if (!json_is_object(json_object_get(baseline, peers->class)))
        json_object_set_new(baseline, peers->class, json_object());
    json_object_set_new(json_object_get(baseline, peers->class), peers->metric,
                        json_pack("{si sf sf so*}", "count", (int)peers->best.count, "median",
                                  peers->best.median, "deviation", peers->best.deviation, "revision",
                                  peers->revision > FIRST_REVISION ? json_integer(peers->revision) : NULL));
}

/* A retest of a retest keeps the figures of the stages that the first retest did not reach. */
static json_t *baseline_of(const Result *result)
{
    const json_t *earlier = result->record->suite->fleet.baseline;
    json_t *baseline = json_is_object(earlier) ? json_deep_copy(earlier) : json_object();
    EACH(const Peers, peers, result->peers) {
        add_to_baseline(baseline, peers);
        EACH(const Peers, kind, peers->kinds)
            add_to_baseline(baseline, kind);
    }
    return baseline;
}

static json_t *deliveries_of(const Result *result)
{
    const Record *record = result->record;
    g_autoptr(Pool) pool = pool_new();
    json_t *saved = json_object();
    EACH(const LikeCases, like, like_cases(result))
        delivery_save(delivery_of_cases(record, like, pool), saved);
    EACH(const Workload, workload, record->suite->workloads)
        if (record_later_nodes(record, workload))
            delivery_save(delivery_of_stage(record, workload, pool), saved);
    return saved;
}

static bool is_accepted(const Result *result, const json_t *name)
{
    const NodeRuling *ruling = acceptance_find(result->acceptance, json_string_value(name));
    return ruling && ruling->status == NODE_ACCEPTED;
}

/* Returns the pairs that must be tested together again, because the fault may lie between them. A pair from
 * an earlier run stays on the list until both of its nodes are accepted. */
static json_t *links_of(const Result *result)
{
    json_t *links = json_array();
    EACH_JSON(link, json_at(result->record->suite->fleet.retest, "links"))
        if (!is_accepted(result, json_array_get(link, 0)) || !is_accepted(result, json_array_get(link, 1)))
            json_array_append(links, link);
    EACH(const Suspect, suspect, result->suspects)
        if ((suspect->kind == SUSPECT_LINK || suspect->kind == SUSPECT_PAIR) && suspect->nodes->len == 2)
            json_array_append_new(links,
                                  json_pack("[oo]", json_text(((Node *)suspect->nodes->pdata[0])->name),
                                            json_text(((Node *)suspect->nodes->pdata[1])->name)));
    return links;
}

/* Sets of names are JSON objects here, because those keep their order. */
static void add_node(json_t *set, const Node *node)
{
    if (node->name)
        json_object_set_new(set, node->name, json_true());
}

static bool has_node(const json_t *set, const Node *node)
{
    return node->name && json_object_get(set, node->name);
}

/* Makes a `nodes:` value of SET. */
static json_t *node_choice(json_t *set)
{
    json_t *names = json_array(), *unused;
    const char *name;
    json_object_foreach(set, name, unused)
        json_array_append_new(names, json_string(name));
    return json_pack("{so}", "names", names);
}

/* Returns the nodes of WORKLOAD's stage that are not suspects. Those that passed it come first. */
static GPtrArray *possible_partners(const Result *result, const Workload *workload, const json_t *suspects)
{
    GPtrArray *nodes = g_ptr_array_new();
    EACH(const CaseResult, each, result->cases)
        EACH(Node, node, each->bench_case->team)
            if (each->bench_case->workload == workload && each->standing.sound && !has_node(suspects, node))
                g_ptr_array_add(nodes, node);
    EACH(Node, node, record_later_nodes(result->record, workload))
        if (!has_node(suspects, node))
            g_ptr_array_add(nodes, node);
    return nodes;
}

/* Adds partners to NODES until they outnumber the SUSPECTS by two in each kind of hardware. Then at least one
 * pair is healthy, however the nodes are paired. */
static void add_partners(json_t *nodes, const Result *result, const Workload *workload,
                         const json_t *suspects)
{
    g_autoptr(Pool) pool = pool_new();
    Delivery *delivery = delivery_of_stage(result->record, workload, pool);
    GHashTable *wanted = pool_text_table(pool);
    EACH(const Node, node, record_later_nodes(result->record, workload)) {
        if (!has_node(suspects, node))
            continue;
        const char *kind = delivery_kind(delivery, node);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(wanted, kind)) ?: 2;
        g_hash_table_insert(wanted, (void *)kind, GINT_TO_POINTER(count + 1));
    }
    g_autoptr(GPtrArray) partners = possible_partners(result, workload, suspects);
    EACH(const Node, node, partners) {
        const char *kind = delivery_kind(delivery, node);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(wanted, kind));
        if (count == 0 || has_node(nodes, node))
            continue;
        add_node(nodes, node);
        g_hash_table_insert(wanted, (void *)kind, GINT_TO_POINTER(count - 1));
    }
    EACH(const Node, node, partners)
        if (json_object_size(nodes) < 2)
            add_node(nodes, node);
}

/* Adds the nodes that share a rack with a suspect, or all of them if the teams are not made by rack. Those
 * that were starved or could not run alone stay out, as they did the first time. */
static void add_team_mates(json_t *nodes, const Result *result, const Workload *workload,
                           const json_t *suspects)
{
    const GPtrArray *all = record_later_nodes(result->record, workload);
    g_autoptr(GHashTable) racks = g_hash_table_new(g_str_hash, g_str_equal),
                          untried = exclusions_untried(result);
    EACH(const Node, node, all)
        if (node->group && has_node(suspects, node))
            g_hash_table_add(racks, (void *)node->group);
    EACH(const Node, node, all)
        if (node->name && !g_hash_table_contains(untried, node->name) &&
            (!workload->span.by || (node->group && g_hash_table_contains(racks, node->group))))
            add_node(nodes, node);
}

bool retest_needs_healthy_peers(const Suspect *suspect)
{
    EACH(const Finding, fault, suspect->faults)
        if (fault->layer == LAYER_PEERS || fault->layer == LAYER_RDMA)
            return true;
    return false;
}

/* Returns the set of healthy nodes whose snapshots the retest needs, preferring the suspects' own models. A
 * fault that showed only by comparison with other snapshots can show again only if there are enough of
 * them. */
static json_t *healthy_peers_of(const Result *result, const json_t *suspects)
{
    const Record *record = result->record;
    json_t *healthy_peers = json_object();
    size_t odd =
        json_is_true(json_at(record->suite->fleet.retest, "compared")) ? array_length(result->uncleared) : 0;
    EACH(const Suspect, suspect, result->suspects)
        odd += retest_needs_healthy_peers(suspect);
    if (odd == 0 || !record->health)
        return healthy_peers;
    g_autoptr(GHashTable) models = g_hash_table_new(g_str_hash, g_str_equal),
                          sound = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Subject, subject, record->health->nodes)
        if (subject->health <= HEALTH_WARN)
            g_hash_table_add(sound, (void *)subject->name);
    EACH(const Case, snapshot, record->snapshots)
        if (has_node(suspects, &snapshot->node))
            g_hash_table_add(models, (void *)(snapshot->node.model ?: ""));
    for (int alike = 1; alike >= 0; alike--)
        EACH(const Case, snapshot, record->snapshots)
            if (json_object_size(healthy_peers) < PEERS_PER_SUSPECT * odd &&
                !has_node(suspects, &snapshot->node) && g_hash_table_contains(sound, snapshot->node.name) &&
                g_hash_table_contains(models, snapshot->node.model ?: "") == alike)
                add_node(healthy_peers, &snapshot->node);
    return healthy_peers;
}

/* Returns the nodes on which WORKLOAD runs again. Returns NULL if it runs by rack and no suspect shares a
 * rack with another node. */
static json_t *nodes_for(const Result *result, const Workload *workload, json_t *suspects)
{
    const Span *span = &workload->span;
    json_auto_t *nodes = json_copy(suspects);
    if (span->nodes > 1)
        add_partners(nodes, result, workload, suspects);
    if (span->by || span->nodes < 0 || (span->nodes > 2 && json_object_size(nodes) < (size_t)span->nodes))
        add_team_mates(nodes, result, workload, suspects);
    if (!span->by)
        return json_incref(nodes);
    g_autoptr(GHashTable) racks = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Node, node, record_later_nodes(result->record, workload))
        if (node->group && has_node(nodes, node) && !g_hash_table_add(racks, (void *)node->group))
            return json_incref(nodes);
    return NULL;
}

/* Returns the rack of each of NODES. The retest cannot work these out again: another engine may have no
 * labels, and among so few nodes it might choose another label. */
static json_t *racks_of(const Record *record, const Workload *workload, const json_t *nodes)
{
    json_t *racks = json_object();
    EACH(const Node, node, record_later_nodes(record, workload))
        if (has_node(nodes, node))
            json_object_set_new(racks, node->name, json_text(node->group));
    return racks;
}

/* Returns the nodes of every suspect except the fabric, and the nodes that an earlier retest did not
 * clear. */
static json_t *suspects_of(const Result *result)
{
    json_t *names = json_object();
    EACH(const Suspect, suspect, result->suspects)
        if (suspect->kind != SUSPECT_FABRIC)
            EACH(const Node, node, suspect->nodes)
                add_node(names, node);
    EACH(const char, name, result->uncleared)
        json_object_set_new(names, name, json_true());
    return names;
}

/* Returns the other nodes that must go through every stage again, although no report told the user to take
 * them out of service. These are the nodes of a suspect fabric, the other ends of suspect links, and the
 * nodes that could not be judged. The last are left out if no node was accepted, because the set-up may be at
 * fault and a retest would blame the nodes for it. */
static json_t *others_of(const Result *result, const json_t *suspects)
{
    const Acceptance *acceptance = result->acceptance;
    const json_t *retest = result->record->suite->fleet.retest;
    json_auto_t *names = json_object(), *links = links_of(result);
    EACH(const Suspect, suspect, result->suspects)
        EACH(const Node, node, suspect->nodes)
            add_node(names, node);
    EACH_JSON(link, links)
        EACH_JSON(end, link)
            json_object_set_new(names, json_string_value(end), json_true());
    bool set_up = acceptance_count(acceptance, NODE_ACCEPTED) > 0;
    EACH(const NodeRuling, ruling, acceptance->counted)
        if (ruling->status != NODE_ACCEPTED && (retest || (set_up && ruling->objection)))
            add_node(names, ruling->node);
    const char *name;
    json_t *unused;
    json_object_foreach((json_t *)suspects, name, unused)
        json_object_del(names, name);
    return json_incref(names);
}

bool retest_has_nodes(const Result *result)
{
    if (!result->acceptance)
        return false;
    json_auto_t *suspects = suspects_of(result), *others = others_of(result, suspects);
    return result->suspects->len || json_object_size(suspects) || json_object_size(others);
}

/* Returns the scheduler's commands for taking nodes out of service. They still apply if the retest uses
 * another engine. */
static json_t *scheduler_of(const Record *record)
{
    const EngineFacts *own = &record->engine;
    if (!own->cordon)
        return json_incref(json_at(record->suite->fleet.retest, "scheduler"));
    return engine_facts_to_json(&(EngineFacts){ .cordon = own->cordon,
                                                .uncordon = own->uncordon,
                                                .reserve = own->reserve,
                                                .unreserve = own->unreserve });
}

static bool used_gpus(const Result *result)
{
    EACH(const CaseResult, each, result->cases)
        if (each->bench_case->needs.each_gpu)
            return true;
    return false;
}

/* Whether WORKLOAD's `only_with` was met by every one of the SUSPECTS. */
static bool is_for_all(const Result *result, const Workload *workload, json_t *suspects)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *meant = workload_nodes_meant(result->record, workload, pool);
    const char *name;
    json_t *unused;
    json_object_foreach(suspects, name, unused)
        if (!g_hash_table_contains(meant, name))
            return false;
    return true;
}

/* Records in RETEST the runs that came before it, and what --only left out of them, since that is missing
 * from every later suite too. */
static void add_lineage(json_t *retest, const Record *record, const char *dir)
{
    const json_t *before = record->suite->fleet.retest;
    json_t *earlier = json_array();
    json_array_extend(earlier, json_at(before, "earlier"));
    json_array_append_new(earlier, json_text(dir));
    json_object_set_new(retest, "earlier", earlier);
    json_object_set_new(retest, "follows", json_text(record->header.id));
    for (const char *const *key = WORDS(LEFT_OUT_AT_FIRST, LEFT_OUT_SINCE); *key; key++)
        if (json_at(before, *key))
            json_object_set(retest, *key, json_at(before, *key));
    if (record->header.partial)
        json_object_set_new(retest, before ? LEFT_OUT_SINCE : LEFT_OUT_AT_FIRST,
                            json_text(record->header.left_out ?: "some workloads"));
}

json_t *retest_suite_tree(const Result *result, const char *dir, bool name_nodes)
{
    const Suite *suite = result->record->suite;
    json_t *tree = json_deep_copy(suite->resolved), *workloads = json_at(tree, "workloads"),
           *left_out = json_array();
    json_array_extend(left_out, json_at(suite->fleet.retest, "left_out"));
    json_auto_t *accused = suspects_of(result), *others = others_of(result, accused),
                *suspects = json_copy(accused), *racks = json_object();
    json_object_update(suspects, others);
    json_auto_t *healthy_peers = healthy_peers_of(result, suspects);
    bool compared = name_nodes && json_object_size(healthy_peers);
    EACH(const Workload, workload, suite->workloads) {
        json_auto_t *nodes = nodes_for(result, workload, suspects);
        json_t *settings = json_object_get(workloads, workload->name);
        /* The healthy peers run one workload, so that their snapshots are taken. */
        bool with_peers = nodes && !workload->support && json_object_size(healthy_peers);
        if (with_peers) {
            json_object_update(nodes, healthy_peers);
            json_object_clear(healthy_peers);
        }
        if (nodes && !workload->support && name_nodes)
            json_object_set_new(settings, "nodes", node_choice(nodes));
        if (with_peers || (nodes && record_later_nodes(result->record, workload)))
            json_object_set_new(racks, workload->name, racks_of(result->record, workload, nodes));
        /* The suspects may have lost their GPUs, and `auto` would then pass them on their CPUs. */
        if (workload->each_gpu == EACH_GPU_AUTO && used_gpus(result))
            json_object_set_new(settings, "each_gpu", json_string("together"));
        /* Nor may a suspect skip a stage because its ports or its partners have gone since the first run. */
        if (workload->only_with && is_for_all(result, workload, suspects))
            json_object_del(settings, "only_with");
        if (!nodes) {
            json_array_append_new(left_out, json_string(workload->name));
            json_object_del(workloads, workload->name);
        }
    }
    json_object_del(json_at(tree, "require"), "nodes");
    json_object_set_new(json_at(tree, "fleet"), "baseline", baseline_of(result));
    json_object_set_new(json_at(tree, "fleet"), "retest",
                        json_pack("{sb so ss so so sO sO sO so*}", "compared", compared, "delivery",
                                  deliveries_of(result), "described_by", delivery_source(suite), "links",
                                  links_of(result), "left_out", left_out, "suspects", accused, "others",
                                  others, "racks", racks, "scheduler", scheduler_of(result->record)));
    json_object_set_new(json_at(tree, "fleet.retest"), PART_COUNTS, part_counts_save(result, suspects));
    add_lineage(json_at(tree, "fleet.retest"), result->record, dir);
    return tree;
}

const GPtrArray *retest_fit_nodes(const Suite *suite, const Workload *workload, const GPtrArray *nodes,
                                  Pool *pool)
{
    const json_t *racks = json_object_get(json_at(suite->fleet.retest, "racks"), workload->name);
    if (!racks)
        return nodes;
    GPtrArray *kept = pool_array(pool);
    EACH(Node, node, nodes) {
        const json_t *rack = node->name ? json_object_get(racks, node->name) : NULL;
        node->group = rack ? json_string_value(rack) : node->group;
        if (!(node->down || node->cordoned) || fleet_retests_node(&suite->fleet, node->name))
            g_ptr_array_add(kept, node);
    }
    return kept->len ? kept : nodes;
}
