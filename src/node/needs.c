#include "node/needs.h"

#include "base/text.h"
#include "model/selector.h"

static long gpus_taken(const Workload *workload, const PodSettings *pod)
{
    if (workload->resources.gpus > 0)
        return workload->resources.gpus;
    /* A built-in workload can name a GPU without asking the engine for one. */
    for (const char **arg = workload->args; workload->builtin && arg && *arg; arg++)
        if (g_str_has_prefix(*arg, "cuda") || g_str_has_prefix(*arg, "--device=cuda"))
            return 1;
    return workload->resources.gpus || (workload->each_gpu && workload->each_gpu != EACH_GPU_AUTO) ||
           json_object_get(workload->matrix, "gpus") || array_length(pod->claims) > 0;
}

static Placement *add_placement(Pool *pool, Needs *needs, const Workload *workload)
{
    Placement *placement = pool_alloc(pool, sizeof *placement);
    placement->workload = workload;
    placement->names =
        pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    g_ptr_array_add(needs->placements, placement);
    if (!workload)
        return placement;
    placement->pod = pod_settings_merge(&needs->suite->engine.cluster.pod, &workload->pod, pool);
    placement->gpus = gpus_taken(workload, &placement->pod);
    needs->most_gpus = MAX(needs->most_gpus, placement->gpus);
    needs->gpus |= placement->gpus > 0;
    needs->networks |= placement->pod.network != NULL;
    needs->vendor = needs->vendor ? needs->vendor : workload->resources.gpu_vendor;
    return placement;
}

/* With placements that choose no node yet. A supporting workload has none, as it follows another. */
static Needs *needs_unplaced(Pool *pool, const Suite *suite)
{
    Needs *needs = pool_alloc(pool, sizeof *needs);
    *needs = (Needs){ suite, .placements = pool_array(pool) };
    if (!suite) {
        add_placement(pool, needs, NULL);
        return needs;
    }
    const Require *require = &suite->require;
    needs->require = *require;
    needs->gpus = require->gpus || require->gpu_model || require->gpu_memory || require->driver;
    EACH(const Workload, workload, suite->workloads)
        if (!workload->support)
            add_placement(pool, needs, workload);
    return needs;
}

Needs *needs_new(Pool *pool, const Suite *suite, const char *selector, Error **err)
{
    Needs *needs = needs_unplaced(pool, suite);
    EACH(Placement, placement, needs->placements) {
        NodeChoice choice = selector || !suite ? (NodeChoice){ selector } : placement->workload->nodes;
        placement->anywhere = !nodes_chosen(&choice);
        for (const char **name = choice.names; name && *name; name++)
            g_hash_table_add(placement->names, (void *)*name);
        if (choice.selector && !(placement->selector = selector_parse(pool, choice.selector, err)))
            return NULL;
    }
    return needs;
}

static void place_cases(Needs *needs, Placement *placement, const Record *record)
{
    size_t i;
    json_t *later;
    json_array_foreach(json_object_get(record->fleet, placement->workload->name), i, later)
        if (json_text_at(later, "name"))
            g_hash_table_add(placement->names, (void *)json_text_at(later, "name"));
    EACH(const Case, bench_case, record->cases) {
        if (bench_case->workload != placement->workload)
            continue;
        EACH(const Node, target, bench_case->team)
            if (target->name)
                g_hash_table_add(placement->names, (void *)target->name);
        placement->anywhere |= !bench_case->node.name;
        placement->gpus = MAX(placement->gpus, bench_case->each_gpu != EACH_GPU_NO);
    }
    needs->most_gpus = MAX(needs->most_gpus, placement->gpus);
    needs->gpus |= placement->gpus > 0;
}

Needs *needs_of_run(Pool *pool, const Record *record)
{
    Needs *needs = needs_unplaced(pool, record->suite);
    needs->before_run = true;
    EACH(Placement, placement, needs->placements)
        place_cases(needs, placement, record);
    return needs;
}

bool needs_name(const Needs *needs, const char *node)
{
    EACH(const Placement, placement, needs->placements)
        if (node && g_hash_table_contains(placement->names, node))
            return true;
    return false;
}

bool needs_resource(const Needs *needs, const char *resource)
{
    EACH(const Placement, placement, needs->placements)
        if (text_is(placement->pod.gpu_resource, resource))
            return true;
    return false;
}

bool placement_admits(const Placement *placement, const char *name, const json_t *labels)
{
    if (!placement->anywhere && !placement->selector)
        return g_hash_table_contains(placement->names, name);
    if (!labels)
        return true;
    const char *key;
    json_t *value;
    json_object_foreach(placement->pod.node_selector, key, value)
        if (!json_equal(value, json_object_get(labels, key)))
            return false;
    return selector_matches(placement->selector, labels);
}

bool placement_tolerates(const Placement *placement, const char *key, const char *value, const char *effect)
{
    EACH(const Toleration, toleration, placement->pod.tolerations) {
        bool any_value = toleration->match ? text_is(toleration->match, "Exists") : !toleration->value;
        if ((!toleration->key || text_is(toleration->key, key)) &&
            (!toleration->effect || text_is(toleration->effect, effect)) &&
            (any_value || text_is(toleration->value ? toleration->value : "", value)))
            return true;
    }
    return false;
}
