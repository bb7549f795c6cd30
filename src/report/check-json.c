#include "report/check.h"

#include "report/claims.h"

static json_t *findings_json(const Subject *subject)
{
    json_t *findings = json_array();
    EACH(const Finding, finding, subject->findings)
        json_array_append_new(findings, finding_to_json(finding, NULL));
    return findings;
}

static json_t *group_json(const GPtrArray *group)
{
    const Subject *first = group->pdata[0];
    g_autofree char *equipment = node_describe(&first->node);
    json_t *names = json_array();
    EACH(const Subject, node, group)
        json_array_append_new(names, json_text(node->name));
    return json_pack("{sssssoso}", "status", health_name(first->health), "equipment", equipment, "nodes",
                     names, "findings", findings_json(first));
}

static json_t *node_json(const Subject *node)
{
    const Node *has = &node->node;
    return json_pack("{sssssisosososososososo}", "name", node->name, "status", health_name(node->health),
                     "group", node->group, "cpus", json_figure(has->cpus), "memory", json_figure(has->memory),
                     "disk", json_figure(has->disk), "gpus", json_figure(has->gpus.granted), "gpu_model",
                     json_text(has->gpus.model), "gpu_memory", json_figure(has->gpus.memory), "driver",
                     json_text(has->gpus.driver), "rdma_ports", json_figure(has->rdma_ports));
}

char *report_check_json(const Checkup *checkup)
{
    json_t *groups = json_array(), *nodes = json_array();
    EACH(const GPtrArray, group, checkup->groups)
        json_array_append_new(groups, group_json(group));
    EACH(const Subject, node, checkup->nodes)
        json_array_append_new(nodes, node_json(node));
    g_autoptr(GPtrArray) affected = checkup->cause ? checkup_nodes_with(checkup, checkup->cause) : NULL;
    json_auto_t *document =
        json_pack("{sisssososososo}", "format", 1, "verdict", verdict_name(checkup->verdict), "cause",
                  checkup->cause ? finding_to_json(checkup->cause, affected) : json_null(), "findings",
                  findings_json(checkup->whole), "groups", groups, "nodes", nodes, "claims",
                  claims_json(checkup->claims));
    return json_format(document, STYLE_PRETTY);
}
