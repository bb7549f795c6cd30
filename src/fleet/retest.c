#include "fleet/retest.h"

#include "model/answers.h"

#include <math.h>

static json_t *baseline_of(const Result *result)
{
    json_t *baseline = json_object();
    EACH(const Peers, peers, result->peers) {
        if (isnan(peers->limit))
            continue;
        if (!json_object_get(baseline, peers->class))
            json_object_set_new(baseline, peers->class, json_object());
        json_object_set_new(json_object_get(baseline, peers->class), peers->metric,
                            json_pack("{si sf sf}", "count", (int)peers->count, "median", peers->median,
                                      "deviation", peers->deviation));
    }
    return baseline;
}

/* Makes a `nodes:` value of the keys of SET. Sets of names are JSON objects here, because those keep their
 * order. */
static json_t *node_choice(json_t *set)
{
    json_t *names = json_array(), *unused;
    const char *name;
    json_object_foreach(set, name, unused)
        json_array_append_new(names, json_string(name));
    return json_pack("{so}", "names", names);
}

/* Adds sound nodes to a copy of SUSPECTS until they outnumber the suspects by two, so that one pair is sound
 * however they are paired. */
static json_t *with_partners(json_t *suspects, const Result *result, const Workload *workload)
{
    json_t *nodes = json_copy(suspects);
    EACH(const CaseResult, each, result->cases) {
        if (each->bench_case->workload != workload || !each->standing.sound)
            continue;
        EACH(const Node, node, each->bench_case->team)
            if (json_object_size(nodes) < 2 * json_object_size(suspects) + 2)
                json_object_set_new(nodes, node->name, json_true());
    }
    return nodes;
}

static bool found_fault(const Result *result, const Workload *workload)
{
    EACH(const CaseResult, each, result->cases)
        if (each->bench_case->workload == workload && each->standing.complaint)
            return true;
    return false;
}

static bool used_gpus(const Result *result)
{
    EACH(const CaseResult, each, result->cases)
        if (each->bench_case->needs.each_gpu)
            return true;
    return false;
}

json_t *retest_suite_tree(const Result *result, bool name_nodes)
{
    const Suite *suite = result->record->suite;
    json_t *tree = json_deep_copy(suite->resolved), *workloads = json_at(tree, "workloads");
    json_auto_t *suspects = json_object();
    EACH(const Suspect, suspect, result->suspects)
        EACH(const Node, node, suspect->nodes)
            if (node->name)
                json_object_set_new(suspects, node->name, json_true());
    json_object_set_new(json_at(tree, "fleet"), "baseline", baseline_of(result));
    EACH(const Workload, workload, suite->workloads) {
        json_auto_t *nodes =
            workload->span.nodes == 2 ? with_partners(suspects, result, workload) : json_incref(suspects);
        bool runs = workload->span.nodes == 2 ? json_object_size(nodes) > 1
                                              : !spans(&workload->span) || found_fault(result, workload);
        json_t *settings = json_object_get(workloads, workload->name);
        if (!workload->support && name_nodes)
            json_object_set_new(settings, "nodes", node_choice(nodes));
        /* The suspects may have lost their GPUs, and `auto` would then pass them on their CPUs. */
        if (workload->each_gpu == EACH_GPU_AUTO && used_gpus(result))
            json_object_set_new(settings, "each_gpu", json_string("together"));
        if (!runs)
            json_object_del(workloads, workload->name);
    }
    return tree;
}
