#include "check/saved/tables.h"

#include "base/text.h"
#include "kube/cluster/parts.h"
#include "kube/cluster/pods.h"

typedef struct {
    char **header, **cells;
} TableRow;

bool tables_start(const char *line)
{
    return g_str_has_prefix(line, "NAME  ") || g_str_has_prefix(line, "NAMESPACE  ");
}

/* NULL if there is no such column, or it is empty. */
static const char *cell(const TableRow *row, const char *column)
{
    for (size_t i = 0; row->header[i] && row->cells[i]; i++)
        if (text_is(row->header[i], column))
            return text_is(row->cells[i], "<none>") ? NULL : row->cells[i];
    return NULL;
}

/* "Init:1/4" counts the init containers that have finished, and the operator runs them in a fixed order. */
static const char *init_stage(const Operand *operand, const char *status)
{
    static const char *const stages[] = { "driver-validation", "toolkit-validation", "cuda-validation",
                                          "plugin-validation" };
    if (!g_pattern_match_simple("Init:?/?", status))
        return NULL;
    if (strstr(operand->pod, "operator-validator"))
        return status[5] >= '0' && status[5] <= '3' ? stages[status[5] - '0'] : NULL;
    Layer layer = operand->component->layer;
    bool gke = strstr(operand->pod, "nvidia-gpu-device-plugin");
    return layer == LAYER_DRIVER || status[5] != '0' ? NULL : stages[layer != LAYER_RUNTIME && !gke];
}

static void add_pod(Cluster *cluster, const TableRow *row, const char *name)
{
    const char *status = cell(row, "STATUS");
    Operand operand = { component_find(cell(row, "NAMESPACE"), name), cell(row, "NAMESPACE"), name };
    cluster->objects += operand.component != NULL;
    if (!operand.component || text_is(status, "Completed"))
        return;
    g_auto(GStrv) ready = g_strsplit(cell(row, "READY"), "/", 2);
    if (!text_is(status, "Running"))
        operand.trouble = status;
    else if (!ready[0] || !text_is(ready[0], ready[1]))
        operand.trouble = "not ready";
    operand.stuck_in = init_stage(&operand, status);
    cluster_add_operand(cluster, cell(row, "NODE"), &operand);
}

static void add_row(Cluster *cluster, const TableRow *row)
{
    static const char *const policy_states[] = { "ready", "notReady", "ignored", "disabled", NULL };
    const char *name = cell(row, "NAME"), *status = cell(row, "STATUS");
    if (!name)
        return;
    name = strchr(name, '/') ? strrchr(name, '/') + 1 : name;
    if (status && cell(row, "READY") && cell(row, "RESTARTS")) {
        add_pod(cluster, row, name);
    } else if (cell(row, "DESIRED") && cell(row, "READY") && cell(row, "UP-TO-DATE")) {
        json_auto_t *set =
            json_pack("{sss{soso}s{sIsI}}", "kind", "DaemonSet", "metadata", "name", json_text(name),
                      "namespace", json_text(cell(row, "NAMESPACE")), "status", "desiredNumberScheduled",
                      (json_int_t)g_ascii_strtoll(cell(row, "DESIRED"), NULL, 10), "numberReady",
                      (json_int_t)g_ascii_strtoll(cell(row, "READY"), NULL, 10));
        cluster_add(cluster, set);
    } else if (status && cell(row, "VERSION") && g_strv_contains((const char *const *)row->header, "ROLES")) {
        Node *node = cluster_node(cluster, name);
        node->down = !g_str_has_prefix(status, "Ready");
        node->kube->ready = node->down ? "False" : "True";
        node->cordoned = strstr(status, "SchedulingDisabled");
        cluster->objects++;
    } else if (status && g_strv_contains(policy_states, status)) {
        cluster->policy_state = cluster_text(cluster, status);
        cluster->objects++;
    }
}

void tables_parse(Cluster *cluster, const char *text)
{
    /* Columns are split at gaps, since they no longer line up once names have been edited out. */
    g_autoptr(GRegex) gap = g_regex_new("\\s{2,}|\\t", 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1), header = NULL;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_regex_split(gap, g_strstrip(*line), 0);
        if (tables_start(*line)) {
            g_strfreev(header);
            header = g_steal_pointer(&cells);
        } else if (header) {
            add_row(cluster, &(TableRow){ header, cells });
        }
    }
}
