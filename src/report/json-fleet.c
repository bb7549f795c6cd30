#include "report/fleet.h"
#include "report/json.h"

static json_t *peers_json(const Peers *peers)
{
    return json_pack("{so so so si so so so so so s{si so so}}", "class", json_text(peers->class), "metric",
                     json_text(peers->metric), "unit", json_text(peers->unit), "count", (int)peers->count,
                     "median", json_figure(peers->median), "deviation", json_figure(peers->deviation),
                     "least", json_figure(peers->least), "most", json_figure(peers->most), "limit",
                     json_figure(peers->limit), "best", "count", (int)peers->best.count, "median",
                     json_figure(peers->best.median), "deviation", json_figure(peers->best.deviation));
}

static json_t *names_json(const GPtrArray *nodes)
{
    json_t *names = json_array();
    EACH(const Node, node, nodes)
        json_array_append_new(names, json_text(node->name));
    return names;
}

static json_t *texts_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    EACH(const char, text, texts)
        json_array_append_new(array, json_text(text));
    return array;
}

static json_t *evidence_json(const CaseResult *result)
{
    const Standing *standing = &result->standing;
    return json_pack("{si ss so so so so so so}", "case", result->bench_case->index, "workload",
                     result->bench_case->workload->name, "nodes", names_json(result->bench_case->team),
                     "complaint", json_text(standing->complaint), "value",
                     standing->metric ? json_figure(standing->weakest.value) : json_null(), "copy",
                     standing->metric && standing->weakest.copy >= 0 ? json_integer(standing->weakest.copy)
                                                                     : json_null(),
                     "gpu", json_text(weakest_gpu(&standing->weakest)), "peers",
                     standing->metric ? peers_json(standing->metric->peers) : json_null());
}

static json_t *suspect_json(const Suspect *suspect, const json_t *all_serials)
{
    json_t *evidence = json_array(), *faults = json_array(), *serials = json_object();
    EACH(const Finding, fault, suspect->faults)
        json_array_append_new(faults, finding_to_json(fault, NULL));
    EACH(const CaseResult, each, suspect->evidence)
        json_array_append_new(evidence, evidence_json(each));
    EACH(const Node, node, suspect->nodes)
        if (node->name && json_object_get(all_serials, node->name))
            json_object_set(serials, node->name, json_object_get(all_serials, node->name));
    return json_pack("{ss so so ss so so so}", "kind", suspect_kind_name(suspect->kind), "name",
                     json_text(suspect->name), "nodes", names_json(suspect->nodes), "conclusion",
                     suspect->conclusion, "evidence", evidence, "faults", faults, "serials", serials);
}

json_t *fleet_json(const Result *result)
{
    if (!result->record->suite->fleet.enabled)
        return json_null();
    json_t *suspects = json_array(), *classes = json_array();
    json_auto_t *serials = fleet_serials(result);
    EACH(const Suspect, suspect, result->suspects)
        json_array_append_new(suspects, suspect_json(suspect, serials));
    EACH(const Peers, peers, result->peers)
        json_array_append_new(classes, peers_json(peers));
    return json_pack("{so so so so so so}", "suspects", suspects, "cordon", fleet_cordon_commands(result),
                     "cleared", texts_json(result->cleared), "not_cleared", texts_json(result->uncleared),
                     "uncordon", fleet_uncordon_commands(result), "peers", classes);
}
