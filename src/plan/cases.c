#include "plan/cases.h"

#include "base/text.h"
#include "plan/teams.h"

/* Combination POINT of MATRIX. The last parameter changes fastest. */
static json_t *combination(json_t *matrix, size_t points, size_t point)
{
    json_t *params = json_object(), *values;
    const char *name;
    json_object_foreach(matrix, name, values) {
        points /= json_array_size(values);
        json_object_set(params, name, json_array_get(values, point / points % json_array_size(values)));
    }
    return params;
}

/* An array of the sets of neighbours beside which WORKLOAD is measured. The first is empty. */
static json_t *neighbourhoods(const Suite *suite, const Workload *workload)
{
    json_t *sets = json_pack("[[]]");
    if (!workload_interferes(suite, workload))
        return sets;
    EACH(const Workload, other, suite->workloads) {
        if (!workload_interferes(suite, other) || (other == workload && !suite->interference.self))
            continue;
        if (json_array_size(sets) == 1 || suite->interference.mode == INTERFERENCE_PAIRS)
            json_array_append_new(sets, json_array());
        json_array_append_new(json_array_get(sets, json_array_size(sets) - 1), json_string(other->name));
    }
    return sets;
}

static void add_neighbours(json_t *item, json_t *names)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    size_t i;
    json_t *name;
    json_array_foreach(names, i, name)
        g_string_append_printf(joined, "%s%s", i ? "+" : "", json_string_value(name));
    if (joined->len) {
        json_object_set_new(json_at(item, "params"), PARAM_NEIGHBOUR, json_string(joined->str));
        json_object_set(item, "neighbours", names);
    }
}

json_t *case_for_plan(const Workload *workload, json_t *params, const GPtrArray *team)
{
    json_t *item = json_pack("{ss so so}", "workload", workload->name, "params", params, "target",
                             node_to_json(team->pdata[0]));
    if (team->len > 1)
        json_object_set_new(item, "others", json_array());
    for (guint i = 1; i < team->len; i++)
        json_array_append_new(json_at(item, "others"), node_to_json(team->pdata[i]));
    return item;
}

bool cases_fit(size_t count, Error **err)
{
    if (count <= MOST_CASES)
        return true;
    error_set(err, "the suite has more than the limit of %d cases", MOST_CASES);
    return error_hint(err, "use fewer matrix values or nodes, or run part of it with --only");
}

bool cases_of_teams(const Suite *suite, const Workload *workload, const GPtrArray *teams, json_t *cases,
                    Error **err)
{
    size_t points = 1;
    const char *name;
    json_t *values;
    json_object_foreach(workload->matrix, name, values)
        points *= json_array_size(values);
    json_auto_t *sets = neighbourhoods(suite, workload);
    /* All or none take the CPU, so that a node that has lost its GPUs cannot pass on it. */
    bool on_cpu = workload->each_gpu == EACH_GPU_AUTO;
    EACH(const GPtrArray, team, teams)
        EACH(const Node, node, team)
            on_cpu &= node->gpus == 0;
    EACH(const GPtrArray, team, teams) {
        /* A machine without GPUs still gets a case, which then says why it cannot run. */
        size_t gpus =
            workload->each_gpu == EACH_GPU_SINGLY ? (size_t)MAX(1, ((Node *)team->pdata[0])->gpus) : 1;
        size_t each = gpus * json_array_size(sets);
        if (!cases_fit(json_array_size(cases) + points * each, err))
            return false;
        for (size_t i = 0; i < points * each; i++) {
            json_t *params = combination(workload->matrix, points, i / each);
            if (workload->each_gpu == EACH_GPU_SINGLY)
                json_object_set_new(params, "gpu", json_sprintf("%zu", i % gpus));
            if (on_cpu)
                json_object_set_new(params, "device", json_string("cpu"));
            json_t *item = case_for_plan(workload, params, team);
            add_neighbours(item, json_array_get(sets, i % each / gpus));
            json_array_append_new(cases, item);
        }
    }
    return true;
}

bool cases_expand(const Suite *suite, const Workload *workload, const GPtrArray *nodes, json_t *cases,
                  Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *teams = teams_of(&workload->span, nodes, pool);
    if (teams->len)
        return cases_of_teams(suite, workload, teams, cases, err);
    error_set(err, "%s: no two nodes have the same %s label", workload->name, workload->span.by);
    return error_hint(err, "compare span.by with the nodes' labels");
}
