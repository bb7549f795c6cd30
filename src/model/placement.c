#include "model/placement.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "model/selector.h"

void placement_name(Placement *placement, const char *name, Pool *pool)
{
    if (!placement->names) {
        placement->names = pool_array(pool);
        placement->named = pool_text_table(pool);
        placement->selector = placement->words = NULL;
    }
    if (g_hash_table_add(placement->named, (void *)name))
        g_ptr_array_add(placement->names, (void *)name);
}

static void name_all(Placement *placement, const GPtrArray *names, Pool *pool)
{
    placement->names = NULL;
    EACH(const char, name, names)
        placement_name(placement, name, pool);
}

bool placement_parse(Placement *placement, Pool *pool, Error **err)
{
    const char *text = placement->choice.selector;
    if (placement->choice.names || (text && strpbrk(text, "[]"))) {
        g_autofree char *list = text ? g_strdup(text) : g_strjoinv(",", (char **)placement->choice.names);
        const GPtrArray *names = hostlist_expand(list, pool, err);
        name_all(placement, names, pool);
        return names;
    }
    if (!text || !placement_is_free(placement))
        return true;
    placement->selector = selector_parse(pool, text, err);
    if (array_length(placement->selector) && !strpbrk(text, "=!(/"))
        placement->words = hostlist_expand(text, pool, NULL);
    return placement->selector;
}

void placement_prefer_names(Placement *placement, GHashTable *node_names, Pool *pool)
{
    bool named = false;
    EACH(const char, word, placement->words)
        named |= g_hash_table_contains(node_names, word);
    if (named)
        name_all(placement, placement->words, pool);
}

/* Only the control plane's taints are spared. Any other taint may mean that something is wrong with the node,
 * which a run should report. */
bool placement_spares(const Placement *placement, const Node *node)
{
    static const char *const roles[] = { "node-role.kubernetes.io/control-plane",
                                         "node-role.kubernetes.io/master", NULL };
    if (!placement->selector || !placement->needs.workload || !selector_matches(placement->selector, node))
        return false;
    EACH(const Taint, taint, node->taints)
        if (g_strv_contains(roles, taint->key) && !needs_tolerate(&placement->needs, taint))
            return true;
    return false;
}

/* Where the labels are unknown, only a name can rule a node out. */
bool placement_selects(const Placement *placement, const Node *node)
{
    if (placement->names)
        return g_hash_table_contains(placement->named, node->name);
    return !node->labels || (selector_matches(placement->selector, node) &&
                             !needs_fit(&placement->needs, node).label && !placement_spares(placement, node));
}

static void add_placement(SuiteNeeds *needs, const Workload *workload)
{
    Placement *placement = pool_alloc(needs->pool, sizeof *placement);
    placement->needs = needs_of_workload(workload, needs->pool);
    needs->vendor = needs->vendor ?: placement->needs.vendor;
    g_ptr_array_add(needs->placements, placement);
}

/* A supporting workload has no placement, as it follows another. */
static SuiteNeeds *suite_needs_unplaced(Pool *pool, const Suite *suite)
{
    SuiteNeeds *needs = pool_alloc(pool, sizeof *needs);
    *needs = (SuiteNeeds){ suite, .placements = pool_array(pool), .pool = pool };
    if (!suite) {
        add_placement(needs, NULL);
        return needs;
    }
    needs->require = suite->require;
    EACH(const Workload, workload, suite->workloads)
        if (!workload->support)
            add_placement(needs, workload);
    return needs;
}

SuiteNeeds *suite_needs_new(Pool *pool, const Suite *suite, const char *selector)
{
    SuiteNeeds *needs = suite_needs_unplaced(pool, suite);
    needs->narrowed = selector && !text_is(selector, "all");
    EACH(Placement, placement, needs->placements) {
        placement->choice = selector || !suite ? (NodeChoice){ selector } : placement->needs.workload->nodes;
        for (const char **name = placement->choice.names; name && *name; name++)
            placement_name(placement, *name, pool);
    }
    return needs;
}

SuiteNeeds *suite_needs_of_run(Pool *pool, const Record *record)
{
    SuiteNeeds *needs = suite_needs_unplaced(pool, record->suite);
    GPtrArray *planned = pool_array(pool);
    EACH(Placement, placement, needs->placements) {
        const Workload *workload = placement->needs.workload;
        const GPtrArray *later = record_later_nodes(record, workload);
        g_autoptr(GPtrArray) nodes = g_ptr_array_new();
        EACH(Node, node, later)
            g_ptr_array_add(nodes, node);
        EACH(const Case, bench_case, record->cases)
            if (bench_case->workload == workload)
                EACH(Node, node, bench_case->team)
                    g_ptr_array_add(nodes, node);
        EACH(const Node, node, nodes)
            if (node->name)
                placement_name(placement, node->name, pool);
        needs_settle(&placement->needs, nodes);
        if (nodes->len || !workload->only_with)
            g_ptr_array_add(planned, placement);
    }
    needs->placements = planned;
    return needs;
}

bool suite_needs_parse(SuiteNeeds *needs, Error **err)
{
    EACH(Placement, placement, needs->placements)
        if (!placement_parse(placement, needs->pool, err))
            return false;
    return true;
}

void suite_needs_prefer_names(const SuiteNeeds *needs, GHashTable *node_names)
{
    EACH(Placement, placement, needs->placements)
        placement_prefer_names(placement, node_names, needs->pool);
}

bool suite_needs_gpus(const SuiteNeeds *needs)
{
    const Require *require = &needs->require;
    bool any = require->gpus || require->gpu_model || require->gpu_memory || require->driver;
    EACH(const Placement, placement, needs->placements)
        any |= needs_gpu(&placement->needs) || placement->needs.each_gpu;
    return any;
}

bool suite_needs_network(const SuiteNeeds *needs)
{
    EACH(const Placement, placement, needs->placements)
        if (placement->needs.pod->network)
            return true;
    return false;
}

bool suite_needs_node(const SuiteNeeds *needs, const char *node)
{
    EACH(const Placement, placement, needs->placements)
        if (node && placement->names && g_hash_table_contains(placement->named, node))
            return true;
    return false;
}

bool suite_needs_resource(const SuiteNeeds *needs, const char *resource)
{
    EACH(const Placement, placement, needs->placements)
        if (text_is(placement->needs.pod->gpu_resource, resource))
            return true;
    return false;
}
