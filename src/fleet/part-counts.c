#include "fleet/part-counts.h"

#include "base/text.h"

#include <math.h>

GHashTable *part_counts_tested(const Result *result, Pool *pool)
{
    GHashTable *tested = pool_text_table(pool);
    EACH(const CaseResult, each, result->cases) {
        const Node *node = &each->bench_case->node;
        const GpuOffer *offer = node_offer(node);
        if (each->measured && each->bench_case->needs.each_gpu && node->name && offer &&
            offer->count > GPOINTER_TO_INT(g_hash_table_lookup(tested, node->name)))
            g_hash_table_insert(tested, (void *)node->name, GINT_TO_POINTER(offer->count));
    }
    /* Nothing says how many cards a node's slices stand for. */
    EACH(const Case, bench_case, result->record->cases) {
        const GpuOffer *offer = node_offer(&bench_case->node);
        if (offer && offer->sliced && bench_case->node.name)
            g_hash_table_remove(tested, bench_case->node.name);
    }
    return tested;
}

static const json_t *earlier_counts(const Result *result, const char *name)
{
    return json_object_get(json_at(result->record->suite->fleet.retest, PART_COUNTS), name);
}

static void keep_most(json_t *counts, const char *key, double count)
{
    if (count > 0 && !(count <= json_figure_at(counts, key)))
        json_object_set_new(counts, key, json_figure(count));
}

json_t *part_counts_save(const Result *result, json_t *nodes)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *tested = part_counts_tested(result, pool);
    json_t *saved = json_object(), *unused;
    const char *name;
    json_object_foreach(nodes, name, unused)
        json_object_set_new(saved, name, json_deep_copy(earlier_counts(result, name)) ?: json_object());
    if (result->record->health)
        EACH(const Subject, subject, result->record->health->nodes) {
            json_t *counts = json_object_get(saved, subject->name);
            if (!counts)
                continue;
            /* The tested count matters because a GPU that left the bus under load is not in the last
             * snapshot. It is used only for NVIDIA, whose slices can be told from whole cards. */
            if (subject->node.gpus.vendor == gpu_vendor_named("nvidia"))
                keep_most(counts, "gpus", GPOINTER_TO_INT(g_hash_table_lookup(tested, subject->name)));
            keep_most(counts, "gpus", subject->node.gpus.present);
            keep_most(counts, "rdma_ports", subject->node.rdma_ports);
        }
    return saved;
}

/* Adds a finding if the node has fewer of a PART than EARLIER. A count of 0 is skipped, because a snapshot in
 * a pod may not see the parts at all. If they are really gone, the workloads that need them cannot run, so
 * the node is not cleared either way. */
static void compare_count(GPtrArray *findings, const char *part, double count, double earlier, Pool *pool)
{
    if (count > 0 && count < earlier)
        findings_add(findings, pool, LAYER_HARDWARE, HEALTH_FAIL,
                     "it has %.0f %s%s, and had %.0f in an earlier run", count, part, plural(count), earlier)
            ->hint = "put back what is missing; if it is meant to have fewer, run the whole fleet again";
}

GPtrArray *part_counts_findings(const Result *result, GHashTable *tested, const Subject *subject)
{
    const Node *node = &subject->node;
    GPtrArray *findings = pool_array(result->pool);
    EACH(Finding, finding, subject->findings)
        g_ptr_array_add(findings, finding);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(tested, subject->name));
    /* Among several models, one may be there only for the display. */
    bool mixed = strstr(node->gpus.model ?: "", " + ");
    if (count && count < node->gpus.usable)
        findings_add(findings, result->pool, LAYER_HARDWARE, mixed ? HEALTH_UNKNOWN : HEALTH_UNVERIFIED,
                     "it has %.0f GPUs, of which the run was given only %d", node->gpus.usable, count)
            ->hint = "have the scheduler offer them all, as in gres.conf, and unset variables such as "
                     "CUDA_VISIBLE_DEVICES";
    const json_t *earlier = earlier_counts(result, subject->name);
    compare_count(findings, "GPU", node->gpus.present, json_figure_at(earlier, "gpus"), result->pool);
    compare_count(findings, "active RDMA port", node->rdma_ports, json_figure_at(earlier, "rdma_ports"),
                  result->pool);
    return findings;
}
