/* The tables that `kubectl get` prints for pods, DaemonSets, nodes and a ClusterPolicy. */
#include "check/saved/forms.h"

#include "kube/cluster/parts.h"
#include "kube/cluster/pods.h"

typedef struct {
    char **header, **cells;
} TableRow;

static bool starts(const char *line)
{
    return g_str_has_prefix(line, "NAME  ") || g_str_has_prefix(line, "NAMESPACE  ");
}

/* A row starts with an object's name, and then a gap. */
static bool continues(const char *line)
{
    const char *end = line + strcspn(line, " \t\n:");
    return end > line && !g_ascii_isupper(*line) && (*end == '\t' || g_str_has_prefix(end, "  "));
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
    static const char *const stages[] = { "driver-validation", "toolkit-validation", STAGE_CUDA,
                                          "plugin-validation" };
    if (g_str_has_prefix(status, "Init:") && strstr(operand->pod, "cuda-validator"))
        return STAGE_CUDA; /* which is its only one */
    if (!g_pattern_match_simple("Init:?/?", status))
        return operand->failed && strstr(operand->pod, "operator-validator") ? STAGE_UNKNOWN : NULL;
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
    /* The CUDA validator gets a new pod for each check, so a restart means a failure and not a reboot. */
    operand.failed = text_is(status, "Init:CrashLoopBackOff") || text_is(status, "Init:Error") ||
                     (strstr(name, "cuda-validator") && *cell(row, "RESTARTS") != '0');
    operand.stuck_in = init_stage(&operand, status);
    cluster_add_operand(cluster, cell(row, "NODE"), &operand);
}

/* False if it is of no kind that is understood. */
static bool add_row(Cluster *cluster, const TableRow *row)
{
    static const char *const policy_states[] = { "ready", "notReady", "ignored", "disabled", NULL };
    const char *name = cell(row, "NAME"), *status = cell(row, "STATUS");
    if (!name)
        return false;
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
    } else {
        return false;
    }
    return true;
}

/* Columns are split at gaps, since they no longer line up once names have been edited out. */
static char **split_at_gaps(char *line)
{
    GPtrArray *cells = g_ptr_array_new();
    for (char *end; *(line += strspn(line, " \t")); line = end) {
        for (end = line; *end && *end != '\t' && !(end[0] == ' ' && g_ascii_isspace(end[1]));)
            end++;
        g_ptr_array_add(cells, g_strchomp(g_strndup(line, (size_t)(end - line))));
    }
    g_ptr_array_add(cells, NULL);
    return (char **)g_ptr_array_free(cells, FALSE);
}

static bool read_tables(Paste *paste, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1), header = NULL;
    long objects = paste->cluster->objects, understood = 0, others = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = split_at_gaps(*line);
        if (starts(g_strchug(*line))) {
            g_strfreev(header);
            header = g_steal_pointer(&cells);
        } else if (header && *cells) {
            *(add_row(paste->cluster, &(TableRow){ header, cells }) ? &understood : &others) += 1;
        }
    }
    paste->sections += paste->cluster->objects > objects;
    if (understood && others)
        paste_note(paste, HEALTH_UNKNOWN, NULL,
                   "%ld row%s of kubectl's tables, of no kind that seatrial reads", others,
                   plural((double)others));
    return understood > 0;
}

const PasteForm paste_kubectl_table = { WORDS("kubectl"), starts, continues, read_tables };
