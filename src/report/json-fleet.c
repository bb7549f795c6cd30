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

json_t *expectation_json(Expectation expectation, double value)
{
    if (!expectation.basis)
        return json_null();
    return json_pack("{so so so so}", "value", json_figure(expectation.expected), "limit",
                     json_figure(expectation.limit), "basis", json_text(expectation.basis), "share",
                     json_figure(value / expectation.expected));
}

static json_t *names_json(const GPtrArray *nodes)
{
    json_t *names = json_array();
    EACH(const Node, node, nodes)
        json_array_append_new(names, json_text(node->name));
    return names;
}

json_t *texts_json(const GPtrArray *texts)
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

json_t *part_json(const Part *part)
{
    return json_pack("{so ss so so so so so sb}", "name", json_text(part->name), "kind",
                     part_kind_name(part->kind), "serial", json_text(part->serial), "address",
                     json_text(part->address), "uuid", json_text(part->uuid), "model", json_text(part->model),
                     "firmware", json_text(part->firmware), "missing", part->missing);
}

static json_t *suspect_part_json(const SuspectPart *part)
{
    json_t *object = part_json(part->part);
    json_object_set_new(object, "node", json_text(part->node));
    json_object_set_new(object, "faults", texts_json(part->faults));
    return object;
}

static json_t *figure_json(const Suspect *suspect, const SuspectFigure *figure)
{
    guint part;
    bool has_part = g_ptr_array_find(suspect->parts, figure->part, &part);
    const Case *bench_case = figure->result->bench_case;
    return json_pack(
        "{si ss so so so so so so so}", "case", bench_case->index, "workload", bench_case->workload->name,
        "metric", json_text(figure->metric->name), "unit", json_text(figure->metric->unit), "part",
        has_part ? json_integer(part) : json_null(), "of",
        json_text(figure->series ? figure->series->name : NULL), "value", json_figure(figure->value),
        "expected", expectation_json(figure->expectation, figure->value), "peers",
        figure->metric->peers ? peers_json(metric_peers_of(figure->metric, figure->series)) : json_null());
}

static json_t *inventory_json(const NodeInventory *inventory)
{
    json_t *parts = json_array(), *snapshots = json_object();
    EACH(const Part, part, inventory->parts)
        if (part_is_listed(part))
            json_array_append_new(parts, part_json(part));
    for (Moment moment = MOMENT_BEFORE; moment <= MOMENT_AFTER; moment++)
        json_object_set_new(snapshots, moment_names[moment], json_text(inventory->snapshots[moment]));
    return json_pack("{so so so so so so so so so so so so}", "product", json_text(inventory->product),
                     "serial", json_text(inventory->serial), "system_uuid", json_text(inventory->system_uuid),
                     "bios", json_text(inventory->bios), "os", json_text(inventory->os), "kernel",
                     json_text(inventory->kernel), "cpu_model", json_text(inventory->cpu_model), "cpus",
                     json_figure(inventory->cpus), "memory", json_figure(inventory->memory), "gpu_driver",
                     json_text(inventory->gpu_driver), "parts", parts, "snapshots", snapshots);
}

static json_t *details_json(const Result *result, const Suspect *suspect)
{
    json_t *parts = json_array(), *figures = json_array(), *logs = json_array(), *inventories = json_object();
    EACH(const SuspectPart, part, suspect->parts)
        json_array_append_new(parts, suspect_part_json(part));
    EACH(const SuspectFigure, figure, suspect->figures)
        json_array_append_new(figures, figure_json(suspect, figure));
    EACH(const SuspectLog, log, suspect->logs)
        json_array_append_new(logs, json_text(log->path));
    EACH(const Node, node, suspect->nodes) {
        const NodeInventory *inventory = suspect_inventory(result, suspect, node);
        if (inventory)
            json_object_set_new(inventories, node_title(node), inventory_json(inventory));
    }
    return json_pack("{so so so so so}", "parts", parts, "figures", figures, "inventory", inventories, "logs",
                     logs, "retest_options", texts_json(suspect->repeat));
}

json_t *acceptance_json(const Acceptance *acceptance)
{
    json_t *reasons = json_object(),
           *object =
               json_pack("{si si si}", "total", (int)acceptance_total(acceptance), "count",
                         (int)acceptance_count(acceptance, NODE_ACCEPTED), "absent", (int)acceptance->absent);
    for (NodeStatus status = 0; status < NODE_STATUS_COUNT; status++)
        json_object_set_new(object, node_status_names[status], json_array());
    EACH(const NodeRuling, ruling, acceptance->counted) {
        json_array_append_new(json_at(object, node_status_names[ruling->status]), json_text(ruling->name));
        if (ruling->why)
            json_object_set_new(reasons, ruling->name, json_text(ruling->why));
    }
    json_object_set_new(object, "reasons", reasons);
    return object;
}

json_t *suspect_json(const Result *result, const Suspect *suspect, const json_t *all_serials)
{
    json_t *evidence = json_array(), *faults = json_array(), *serials = json_object();
    EACH(const Finding, fault, suspect->faults)
        json_array_append_new(faults, finding_to_json(fault, NULL));
    EACH(const CaseResult, each, suspect->evidence)
        json_array_append_new(evidence, evidence_json(each));
    EACH(const Node, node, suspect->nodes)
        if (node->name && json_object_get(all_serials, node->name))
            json_object_set(serials, node->name, json_object_get(all_serials, node->name));
    json_t *object =
        json_pack("{ss so so ss so so so}", "kind", suspect_kind_name(suspect->kind), "name",
                  json_text(suspect->name), "nodes", names_json(suspect->nodes), "conclusion",
                  suspect->conclusion, "evidence", evidence, "faults", faults, "serials", serials);
    json_auto_t *details = details_json(result, suspect);
    json_object_update(object, details);
    return object;
}

json_t *fleet_json(const Result *result)
{
    if (!result->record->suite->fleet.enabled)
        return json_null();
    json_t *suspects = json_array(), *classes = json_array();
    json_auto_t *serials = fleet_serials(result);
    EACH(const Suspect, suspect, result->suspects)
        json_array_append_new(suspects, suspect_json(result, suspect, serials));
    EACH(const Peers, peers, result->peers)
        json_array_append_new(classes, peers_json(peers));
    return json_pack("{so so so so so so so so}", "acceptance", acceptance_json(result->acceptance),
                     "follows", json_text(json_text_at(result->record->suite->fleet.retest, "follows")),
                     "suspects", suspects, "cordon", fleet_cordon_commands(result), "cleared",
                     texts_json(result->cleared), "not_cleared", texts_json(result->uncleared), "uncordon",
                     fleet_uncordon_commands(result), "peers", classes);
}
