#include "fleet/suspect-details.h"

#include "base/quantity.h"
#include "base/text.h"
#include "fleet/faulty-parts.h"
#include "fleet/like.h"
#include "fleet/retest.h"
#include "judge/series.h"
#include "model/checkup.h"
#include "model/shortfall.h"

#include <math.h>

enum { MOST_LOGS = 3, HEALTHY_PEERS = 3, MOST_NAMED_NODES = 32 };

/* Adds what the engine and the sensors reported to INVENTORIES, which maps a node's name to its
 * NodeInventory. */
static void add_what_the_run_saw(const Result *result, GHashTable *inventories)
{
    Pool *pool = result->pool;
    EACH(const Step, step, result->record->steps)
        EACH(const Attempt, attempt, step->attempts) {
            const Case *bench_case = step->bench_case;
            const char *name = bench_case->team->len == 1 ? node_title(&bench_case->node) : attempt->node;
            NodeInventory *inventory = name ? g_hash_table_lookup(inventories, name) : NULL;
            if (!inventory)
                continue;
            inventory->kernel = inventory->kernel ?: attempt->kernel;
            inventory->gpu_driver = inventory->gpu_driver ?: attempt->driver;
            if (attempt->telemetry)
                EACH(const GpuTelemetry, gpu, attempt->telemetry->gpus) {
                    /* A GPU that has stopped answering has its index in place of a UUID. */
                    if (!gpu->uuid || !gpu->uuid[strspn(gpu->uuid, G_CSET_DIGITS)])
                        continue;
                    Part *part = node_inventory_find(inventory, PART_GPU, gpu->uuid);
                    /* It is named by its UUID, because in a container with one GPU the index is always 0. */
                    if (!part)
                        part = node_inventory_add(inventory, pool,
                                                  (Part){ PART_GPU, gpu->uuid, .uuid = gpu->uuid });
                    part->serial = part->serial ?: gpu->serial;
                }
        }
}

static NodeInventory *take_inventory(Result *result, NodeRuling *ruling, InventoryReader *read, void *data)
{
    const Node *node = ruling->node;
    NodeInventory *inventory = node_inventory_new(result->pool);
    if (read)
        read(inventory, ruling->name, data);
    inventory->system_uuid = json_text_at(node->serials, "system_uuid");
    inventory->product = inventory->product ?: node->hardware;
    inventory->cpus = inventory->cpus > 0 ? inventory->cpus : node->usable_cpus;
    inventory->memory = inventory->memory > 0 ? inventory->memory : node->usable_memory;
    const char *uuid;
    json_t *serial;
    json_object_foreach(json_at(node->serials, "gpus"), uuid, serial)
        if (!node_inventory_find(inventory, PART_GPU, uuid))
            node_inventory_add(inventory, result->pool,
                               (Part){ PART_GPU, uuid, .uuid = uuid, .serial = json_string_value(serial) });
    ruling->inventory = inventory;
    return inventory;
}

static void take_inventories(Result *result, InventoryReader *read, void *data)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Suspect, suspect, result->suspects)
        if (suspect->kind <= SUSPECT_PAIR)
            EACH(const Node, node, suspect->nodes)
                g_hash_table_add(wanted, (void *)node_title(node));
    g_autoptr(GHashTable) inventories = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(NodeRuling, ruling, result->acceptance->nodes)
        if (g_hash_table_contains(wanted, ruling->name) ||
            fleet_retests_node(&result->record->suite->fleet, ruling->name))
            g_hash_table_insert(inventories, (void *)ruling->name,
                                take_inventory(result, ruling, read, data));
    if (g_hash_table_size(inventories))
        add_what_the_run_saw(result, inventories);
}

static bool has_other_suspect(const Result *result, const Suspect *suspect, const CaseResult *each)
{
    EACH(const Node, node, each->bench_case->team)
        if (!text_is(node_title(node), suspect->name) &&
            acceptance_find(result->acceptance, node_title(node))->status == NODE_SUSPECT)
            return true;
    return false;
}

/* Returns the cases that count against SUSPECT. A test with another suspect shows the faults of both, so it
 * counts only if there is no other evidence. */
static GPtrArray *cases_against(const Result *result, const Suspect *suspect, Pool *pool)
{
    GPtrArray *own = pool_array(pool), *shared = pool_array(pool);
    EACH(CaseResult, each, suspect->evidence)
        if (each->standing.complaint)
            g_ptr_array_add(has_other_suspect(result, suspect, each) ? shared : own, each);
    return own->len || suspect->faults->len ? own : shared;
}

/* Adds to ALL, for each kind of part, the figure of this case's worst part of that kind. */
static void add_kinds(GHashTable *all, const Case *bench_case, const MetricResult *metric, Pool *pool)
{
    EACH(const PartSeries, part, metric->parts) {
        if (!part->peers)
            continue;
        GArray *figures = g_hash_table_lookup(all, part->peers);
        if (!figures)
            g_hash_table_insert(all, (void *)part->peers, figures = pool_values(pool, sizeof(PeerFigure)));
        PeerFigure *last = figures->len ? &g_array_index(figures, PeerFigure, figures->len - 1) : NULL;
        if (last && last->bench_case == bench_case)
            last->value = (metric->better == BETTER_HIGHER ? fmin : fmax)(last->value, part->interval.value);
        else
            g_array_append_vals(figures, &(PeerFigure){ part->interval.value, bench_case }, 1);
    }
}

/* Returns a table from each Peers to a sorted array of its PeerFigures. */
static GHashTable *peer_figures(Result *result, Pool *pool)
{
    GHashTable *all = pool_keep(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    EACH(const Peers, peers, result->peers)
        g_hash_table_insert(all, (void *)peers, pool_values(result->pool, sizeof(PeerFigure)));
    EACH(const CaseResult, each, result->cases)
        EACH(const MetricResult, metric, each->metrics)
            if (metric->peers && each->standing.sound && !each->bench_case->retest) {
                add_kinds(all, each->bench_case, metric, result->pool);
                g_array_append_vals(
                    g_hash_table_lookup(all, metric->peers),
                    &(PeerFigure){ series_weakest(each->bench_case, metric).value, each->bench_case }, 1);
            }
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, all);
    for (void *figures; g_hash_table_iter_next(&iter, NULL, &figures);)
        g_array_sort(figures, compare_doubles);
    return all;
}

/* The attempt of the last measured step that gave FIGURE, or NULL. */
static const Attempt *attempt_behind(const SuspectFigure *figure)
{
    const Case *bench_case = figure->result->bench_case;
    const char *gpu = figure->series && figure->metric->by_gpu ? figure->series->name : NULL;
    const Attempt *found = NULL;
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts)
            if (step_counts(step) &&
                (gpu ? text_is(attempt_gpu(bench_case, attempt), gpu)
                     : (int)attempt_index == MAX(0, figure->result->standing.weakest.copy)))
                found = attempt;
    return found;
}

static void add_log(Suspect *suspect, const Attempt *attempt, const char *focus, Pool *pool)
{
    if (!attempt || !attempt->log || suspect->logs->len == MOST_LOGS)
        return;
    SuspectLog *log = pool_alloc(pool, sizeof *log);
    *log = (SuspectLog){ attempt->log, focus };
    g_ptr_array_add(suspect->logs, log);
}

/* The name of a part that was blamed for the failure of EACH, or NULL. */
static const char *failed_part(const Suspect *suspect, const CaseResult *each)
{
    EACH(const SuspectPart, blamed, suspect->parts)
        if (g_ptr_array_find(blamed->faults, each->reason, NULL))
            return blamed->part->name;
    return NULL;
}

/* Chooses one log for each workload, with those of failures first. */
static void choose_logs(Suspect *suspect, const GPtrArray *cases, Pool *pool)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    suspect->logs = pool_array(pool);
    EACH(const CaseResult, each, cases)
        if (each->evidence && g_hash_table_add(shown, (void *)each->bench_case->workload))
            add_log(suspect, each->evidence, failed_part(suspect, each), pool);
    EACH(const SuspectFigure, figure, suspect->figures)
        if (g_hash_table_add(shown, (void *)figure->result->bench_case->workload))
            add_log(suspect, attempt_behind(figure), figure->series ? figure->series->name : NULL, pool);
    EACH(const CaseResult, each, cases)
        if (g_hash_table_add(shown, (void *)each->bench_case->workload))
            add_log(suspect, attempt_behind(&(SuspectFigure){ .result = each }), NULL, pool);
}

static void add_once(GPtrArray *names, const char *name)
{
    if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)name);
}

static void add_option(GPtrArray *words, const char *option, GPtrArray *values, Pool *pool)
{
    if (values->len == 0)
        return;
    g_ptr_array_add(values, NULL);
    g_ptr_array_add(words, (void *)option);
    g_ptr_array_add(words, pool_keep(pool, g_strjoinv(",", (char **)values->pdata), g_free));
}

/* Adds healthy nodes with which the suspect's snapshot can be compared, preferring those of its own model. */
static void add_healthy_peers(GPtrArray *nodes, const Result *result, const Suspect *suspect)
{
    const Node *own = acceptance_find(result->acceptance, suspect->name)->node;
    for (int alike = 1; alike >= 0; alike--)
        EACH(const NodeRuling, ruling, result->acceptance->nodes)
            if (nodes->len <= HEALTHY_PEERS && !ruling->objection &&
                text_is(ruling->node->model, own->model) == alike)
                add_once(nodes, ruling->node->name);
}

/* Whether a larger team that runs WORKLOAD is compared with the figures of the pairs that run OTHER. */
static bool is_compared_with_pairs_of(const Workload *workload, const Workload *other)
{
    if (other->span.nodes != 2)
        return false;
    EACH(const Metric, metric, workload->metrics)
        if (workload_metric(other, metric->name))
            return true;
    return array_length(workload->metrics) == 0;
}

/* Chooses the --only and --nodes with which a retest reproduces the fault. One node is enough to show that it
 * is slow, because a retest has the first run's figures as a baseline. A snapshot's finding may show only
 * under load, so it needs every single-node workload. A larger team is compared with the pairs, so it needs
 * their workloads too. */
static void choose_repeat(const Result *result, Suspect *suspect, const GPtrArray *cases, Pool *scratch)
{
    GPtrArray *workloads = pool_array(scratch), *nodes = pool_array(scratch);
    guint largest = 0;
    EACH(const CaseResult, each, cases) {
        const Case *bench_case = each->bench_case;
        if (workloads->len && (bench_case->team->len > 1 || largest > 1))
            continue;
        add_once(workloads, bench_case->workload->name);
        largest = bench_case->team->len;
        EACH(const Node, node, bench_case->team)
            if (largest <= MOST_NAMED_NODES && nodes_chosen(&bench_case->workload->nodes))
                add_once(nodes, node->name);
    }
    const Case *first = cases->len ? ((CaseResult *)cases->pdata[0])->bench_case : NULL;
    EACH(const Workload, workload, result->record->suite->workloads) {
        bool wanted = first ? largest > 1 && !case_is_pair(first) &&
                                  is_compared_with_pairs_of(first->workload, workload)
                            : !spans(&workload->span);
        if (wanted && !workload->support)
            add_once(workloads, workload->name);
        if (wanted && !first && nodes_chosen(&workload->nodes))
            add_once(nodes, suspect->name);
    }
    if (!first && nodes->len && retest_needs_healthy_peers(suspect))
        add_healthy_peers(nodes, result, suspect);
    suspect->repeat = pool_array(result->pool);
    add_option(suspect->repeat, "--only", workloads, result->pool);
    add_option(suspect->repeat, "--nodes", nodes, result->pool);
}

void suspect_details_fill(Result *result, InventoryReader *read, void *data)
{
    if (!result->acceptance)
        return;
    take_inventories(result, read, data);
    if (result->suspects->len == 0)
        return;
    g_autoptr(Pool) pool = pool_new();
    GHashTable *peers = peer_figures(result, pool);
    EACH(Suspect, suspect, result->suspects) {
        const GPtrArray *cases = cases_against(result, suspect, pool);
        faulty_parts_find(result, suspect, cases);
        EACH(SuspectFigure, figure, suspect->figures)
            figure->peers = g_hash_table_lookup(peers, metric_peers_of(figure->metric, figure->series));
        choose_logs(suspect, cases, result->pool);
        choose_repeat(result, suspect, cases, pool);
    }
}
