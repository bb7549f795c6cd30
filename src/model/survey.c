#include "model/survey.h"

#include "base/text.h"

#include <math.h>

Survey *survey_new(Pool *pool)
{
    Survey *survey = pool_alloc(pool, sizeof *survey);
    *survey = (Survey){ .nodes = pool_array(pool),
                        .findings = pool_array(pool),
                        .by_name = pool_text_table(pool),
                        .pool = pool };
    return survey;
}

void survey_add(Survey *survey, Node *node)
{
    g_ptr_array_add(survey->nodes, node);
    g_hash_table_insert(survey->by_name, (void *)node->name, node);
}

void survey_fail(Survey *survey, const Error *error)
{
    Error *copy = NULL;
    error_copy(&copy, error);
    pool_keep(survey->pool, copy, (GDestroyNotify)error_free);
    survey->failure = survey->failure ?: copy;
}

const Node *survey_node(const Survey *survey, const char *name)
{
    if (survey->local)
        return survey->nodes->pdata[0];
    return name ? g_hash_table_lookup(survey->by_name, name) : NULL;
}

static int offered(const Needs *needs, const Node *node)
{
    return needs_offer(needs, node) ? needs_offer(needs, node)->count : 0;
}

Node *survey_any_node(const Survey *survey, const Placement *placement)
{
    const Needs *needs = &placement->needs;
    Node *any = node_new(survey->pool, NULL);
    EACH(const Node, node, survey->nodes) {
        if (!placement_selects(placement, node))
            continue;
        any->usable_cpus = fmin(any->usable_cpus, node->usable_cpus);
        any->usable_memory = fmin(any->usable_memory, node->usable_memory);
        any->exclusive = node->exclusive;
        int lead = offered(needs, node) - offered(needs, any);
        if (lead > 0 || (lead == 0 && !(node->gpus.present <= any->gpus.present)))
            any->gpus = node->gpus;
    }
    return any;
}

static bool lacks_node(const Survey *survey, const char *name, Error **err)
{
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(survey->by_name, NULL);
    const char *nearest = text_nearest(name, known);
    error_set(err, "the cluster has no node '%s'", name);
    return nearest ? error_hint(err, "did you mean '%s'?", nearest)
                   : error_hint(err, "see 'kubectl get nodes'");
}

GPtrArray *survey_choose(const Survey *survey, const Placement *placement, Error **err)
{
    GPtrArray *chosen = pool_array(survey->pool);
    if (survey->local || placement_is_free(placement)) {
        g_ptr_array_add(chosen, survey->local ? survey->nodes->pdata[0] : survey_any_node(survey, placement));
        return chosen;
    }
    EACH(const char, name, placement->names) {
        if (!survey_node(survey, name)) {
            lacks_node(survey, name, err);
            return NULL;
        }
        g_ptr_array_add(chosen, (void *)survey_node(survey, name));
    }
    if (placement->selector)
        EACH(Node, node, survey->nodes)
            if (placement_selects(placement, node))
                g_ptr_array_add(chosen, node);
    if (chosen->len)
        return chosen;
    error_set(err, "no node matches '%s'%s%s", placement->choice.selector,
              json_object_size(placement->needs.pod->node_selector) ? " and pod.node_selector" : "",
              placement->words ? ", by name or by label" : "");
    error_hint(err, "see 'kubectl get nodes --show-labels'");
    return NULL;
}

void suite_needs_settle(SuiteNeeds *needs, const Survey *survey)
{
    EACH(Placement, placement, needs->placements) {
        g_autoptr(GPtrArray) selected = g_ptr_array_new();
        EACH(Node, node, survey->nodes)
            if (survey->local || placement_selects(placement, node))
                g_ptr_array_add(selected, node);
        needs_settle(&placement->needs, selected);
    }
}
