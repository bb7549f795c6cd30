#include "model/answers.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

char *sweep_unit(const Sweep *sweep)
{
    const MetricResult *metric = sweep->metric;
    if (!metric || metric->better == BETTER_HIGHER)
        return g_strdup(metric ? metric->unit : NULL);
    return g_strconcat(text_is(metric->unit, "s") ? "runs/" : "1/",
                       metric->unit ? metric->unit : metric->name, NULL);
}

json_t *sweep_resources(const Sweep *sweep)
{
    const Resources *has = &sweep->answer->resources;
    json_t *block = json_object();
    if (has->cpus)
        json_object_set_new(block, "cpus",
                            fmod(has->cpus, 1) ? json_sprintf("%.0fm", 1000 * has->cpus)
                                               : json_sprintf("%.0f", has->cpus));
    if (has->memory) {
        double gib = has->memory / MIB / 1024, mib = has->memory / MIB;
        json_object_set_new(block, "memory",
                            !fmod(gib, 1)   ? json_sprintf("%.0fGi", gib)
                            : !fmod(mib, 1) ? json_sprintf("%.0fMi", mib)
                                            : json_sprintf("%.0f", has->memory));
    }
    if (has->cpuset)
        json_object_set_new(block, "cpuset", json_string(has->cpuset));
    if (has->gpus || json_at((sweep->server ?: sweep->workload)->matrix, "gpus"))
        json_object_set_new(block, "gpus",
                            has->gpus < 0 ? json_string("all") : json_sprintf("%ld", has->gpus));
    return block;
}

const char *const slowdown_kind_names[] = { "unmeasured", "tolerable", "undecided", "harmful" };

const char *suspect_kind_name(SuspectKind kind)
{
    static const char *const names[] = { "node", "link", "pair", "rack", "fabric" };
    return names[kind];
}

const char *suspect_as_reason(const Suspect *suspect, Pool *pool)
{
    return suspect->kind == SUSPECT_FABRIC
               ? "the fabric is a suspect"
               : pool_printf(pool, "the %s %s%s is a suspect", suspect_kind_name(suspect->kind),
                             suspect->kind == SUSPECT_LINK ? "between " : "", suspect->name);
}

const char *const node_status_names[NODE_STATUS_COUNT] = { "accepted", "not_judged", "implicated",
                                                           "suspect" };

Acceptance *acceptance_new(Pool *pool)
{
    Acceptance *acceptance = pool_alloc(pool, sizeof *acceptance);
    *acceptance = (Acceptance){ pool_array(pool), pool_array(pool), pool_text_table(pool) };
    return acceptance;
}

NodeRuling *acceptance_add(Acceptance *acceptance, Pool *pool, const Node *node)
{
    NodeRuling *ruling = acceptance_find(acceptance, node_title(node));
    if (ruling)
        return ruling;
    ruling = pool_alloc(pool, sizeof *ruling);
    *ruling = (NodeRuling){ node_title(node), node, .passed = pool_array(pool), .owed = pool_array(pool) };
    g_hash_table_insert(acceptance->by_name, (void *)ruling->name, ruling);
    g_ptr_array_add(acceptance->nodes, ruling);
    return ruling;
}

NodeRuling *acceptance_find(const Acceptance *acceptance, const char *node)
{
    return acceptance && node ? g_hash_table_lookup(acceptance->by_name, node) : NULL;
}

const NodeInventory *acceptance_inventory(const Acceptance *acceptance, const char *node)
{
    const NodeRuling *ruling = acceptance_find(acceptance, node);
    return ruling ? ruling->inventory : NULL;
}

guint acceptance_count(const Acceptance *acceptance, NodeStatus status)
{
    guint count = 0;
    EACH(const NodeRuling, ruling, acceptance->counted)
        count += ruling->status == status;
    return count;
}
