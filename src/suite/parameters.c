/* Checks a workload's matrix and placeholders: every placeholder must have a value, and every matrix key must
 * have an effect. */
#include "base/text.h"
#include "model/servers.h"
#include "model/template.h"
#include "suite/servers.h"
#include "suite/shapes.h"

typedef struct {
    const char *const *known;
    GHashTable *used;
    TemplateFill *visit;
    const YamlNode *node;
    Reading *reading;
} ParameterSearch;

static void note_placeholder(G_GNUC_UNUSED GString *out, const char *name, void *data)
{
    const ParameterSearch *search = data;
    g_hash_table_add(search->used, g_strdup(name));
    if (g_strv_contains(search->known, name))
        return;
    g_autofree char *suggestion = text_suggest(name, search->known, "known here are");
    problems_add(search->reading->problems, search->node->at, "unknown placeholder {{%.60s}}", name);
    problems_hint(search->reading->problems, "%s%s Add it to matrix, or write \\{{ for plain braces",
                  suggestion, g_str_has_suffix(suggestion, "?") ? "" : ".");
}

static void search_node(const YamlNode *node, ParameterSearch *search)
{
    if (!node)
        return;
    search->node = node;
    if (node->text)
        g_free(template_expand(node->text, search->visit, search));
    EACH(const YamlNode, item, node->items)
        search_node(item, search);
}

/* If the matrix key NAME is a resource, copies or image, checks its VALUES as that key's own reader would,
 * and returns true. */
static bool check_setting(const char *name, const json_t *values, const YamlNode *list, Position at,
                          Reading *reading)
{
    bool resource =
        shape_field(&resources_shape, name, NULL) && !g_strv_contains(WORDS("gpu_vendor", "rdma"), name);
    if (!resource && !text_is(name, "copies") && !text_is(name, "image"))
        return false;
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (list && i < array_length(list->items))
            at = ((YamlNode *)list->items->pdata[i])->at;
        g_autoptr(YamlNode) map = yaml_node_new(YAML_MAP, at);
        YamlNode *value = yaml_node_new_scalar(json_string_value(json_array_get(values, i)), false, at);
        yaml_node_append(map, yaml_node_new_scalar(name, true, at), value);
        const Field *field = shape_field(&workload_shape, name, NULL);
        if (resource)
            shape_read(&resources_shape, map, &(Resources){ 0 }, reading);
        else
            field->type->read(field, value, &(Workload){ 0 }, reading);
    }
    return true;
}

static void check_values(const char *name, const json_t *values, const YamlNode *list, Position at,
                         Reading *reading)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (list && list->kind == YAML_LIST && !list->items->len) {
        problems_add(reading->problems, at, "matrix: '%s' has no values, so nothing would run", name);
        problems_hint(reading->problems, "give it at least one");
    }
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (g_hash_table_add(seen, (void *)value))
            continue;
        problems_add(reading->problems, at, "matrix: '%s' has the value '%.40s' twice", name, value);
        problems_hint(reading->problems, "list it once; 'repeat' sets how often it runs");
        return;
    }
}

static void check_matrix(const Workload *workload, const YamlNode *map, GHashTable *used, Reading *reading)
{
    const YamlNode *matrix = yaml_node_get(map, "matrix");
    double points = 1;
    const char *name;
    json_t *values;
    json_object_foreach(workload->matrix, name, values) {
        const YamlNode *list = yaml_node_get(matrix, name);
        Position at = list ? key_position(matrix, name) : (Position){ .file = "--sweep" };
        if ((points *= (double)json_array_size(values)) > MOST_POINTS) {
            problems_add(reading->problems, at, "matrix: more than the limit of %d combinations",
                         MOST_POINTS);
            problems_hint(reading->problems, "use fewer values, or split the suite");
            return;
        }
        if (server_key(name)) /* it is checked with the server */
            continue;
        check_values(name, values, list, at, reading);
        bool decides_auto =
            (workload->each_gpu == EACH_GPU_AUTO || workload->only_with) && text_is(name, "device");
        bool sets_threads = text_is(name, "threads") && workload_scans_threads(workload);
        if (check_setting(name, values, list, at, reading) || decides_auto || sets_threads ||
            g_hash_table_contains(used, name))
            continue;
        problems_add(reading->problems, at,
                     "'%s' does not use {{%s}}, so every value would run the same thing", workload->name,
                     name);
        problems_hint(reading->problems,
                      "use it in the command, args, env or files; only cpus, memory, "
                      "cpuset, gpus, copies, threads and image act by themselves%s",
                      workload->beside && !list ? ". For a key of its server, write SERVER.KEY" : "");
    }
}

/* Refuses `threads` if a builtin's args also set the threads. The args would win, and the report would show a
 * number that was never used. */
static void check_threads(const Workload *workload, const YamlNode *map, GHashTable *used, Reading *reading)
{
    if (!workload->builtin || !(workload->threads || workload_scans_threads(workload)) ||
        g_hash_table_contains(used, "threads"))
        return;
    for (const char **word = workload->args; word && *word; word++)
        if (g_regex_match_simple("^--(threads|ncores)(=|$)", *word, 0, 0)) {
            problems_add(reading->problems, key_position(map, "args"),
                         "'%s' has %s among its args, so no other number of threads can apply",
                         workload->name, *word);
            problems_hint(reading->problems, "take it out of args, and write threads: N on the workload");
            return;
        }
}

static void check_gates(const Workload *workload, const YamlNode *map, Reading *reading)
{
    EACH(const Metric, metric, workload->metrics) {
        if (!workload->support || !metric_has_gate(metric))
            continue;
        problems_add(
            reading->problems, key_position(map, "metrics"),
            "'%s' only supports others and is never measured, so the gate on %s would never be applied",
            workload->name, metric->name);
        problems_hint(reading->problems, "take the gate away, or take away 'support: true'");
    }
}

static void check_prerequisites(const Workload *workload, const Suite *suite, const YamlNode *map,
                                Reading *reading)
{
    if (workload->only_with && !suite->fleet.enabled) {
        problems_add(reading->problems, key_position(map, "only_with"),
                     "only_with is for the workloads of a fleet");
        problems_hint(reading->problems, "add fleet: true to the suite");
    }
    if (workload->sustained && !suite->hardware.enabled) {
        problems_add(reading->problems, key_position(map, "sustained"),
                     "sustained needs to know the power of the GPUs");
        problems_hint(reading->problems, "add hardware: true to the suite");
    }
}

/* Whether {{server}} has a value for WORKLOAD: it is a client, or a supporting workload that only clients run
 * beside. */
static bool has_server(const Workload *workload, const Suite *suite)
{
    if (!workload->support)
        return workload->launcher == LAUNCHER_CLIENT;
    EACH(const Workload, other, suite->workloads)
        if (other->beside && g_strv_contains(other->beside, workload->name) &&
            other->launcher != LAUNCHER_CLIENT)
            return false;
    return true;
}

/* Refuses a placeholder, such as an address or a rank, that has no value yet when files are written, the
 * image is pulled and `prepare` runs. */
static void refuse_late(G_GNUC_UNUSED GString *out, const char *name, void *data)
{
    const ParameterSearch *search = data;
    if (!g_strv_contains(search->known, name))
        return;
    problems_add(search->reading->problems, search->node->at,
                 "{{%s}} is known only once the workload starts, so it cannot be used here", name);
    problems_hint(search->reading->problems, "pass it in command, args or env");
}

void workload_check_in_suite(const Workload *workload, const Suite *suite, const Level *level,
                             const YamlNode *map, Reading *reading)
{
    g_autoptr(GPtrArray) known = words_new();
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *name = template_builtin_names; *name; name++)
        if (workload->each_gpu || (!text_is(*name, "gpu") && !text_is(*name, "device")))
            words_add(known, *name, NULL);
    g_autoptr(GPtrArray) late = words_new();
    if (workload_has_ranks(workload) || has_server(workload, suite))
        words_add(late, "server", "port", NULL);
    if (workload_has_ranks(workload)) {
        words_add(known, "ranks", NULL);
        words_add(late, "rank", NULL);
    }
    words_extend(known, words_end(late));
    if (workload_has_ranks(workload))
        words_add(late, "copy", workload->each_gpu >= EACH_GPU_TOGETHER ? "gpu" : NULL, "device", NULL);
    const char *name;
    json_t *values;
    json_object_foreach(workload->matrix, name, values) {
        guint index;
        if (!server_key(name))
            words_add(known, name, NULL);
        if (g_ptr_array_find_with_equal_func(late, name, g_str_equal, &index))
            g_ptr_array_remove_index(late, index);
    }

    ParameterSearch search = { words_end(late), used, refuse_late, NULL, reading };
    search_node(yaml_node_get(map, "files"), &search);
    search_node(yaml_node_get(map, "image"), &search);
    search_node(yaml_node_get(map, "prepare"), &search);
    search = (ParameterSearch){ words_end(known), used, note_placeholder, NULL, reading };
    for (const char *const *key = WORDS("command", "prepare", "env", "files", "image"); *key; key++)
        search_node(yaml_node_get(map, *key), &search);
    g_autoptr(GPtrArray) in_args = words_new();
    words_extend(in_args, search.known);
    json_object_foreach(level ? level->values : NULL, name, values)
        words_add(in_args, name, NULL);
    search.known = words_end(in_args);
    search_node(yaml_node_get(map, "args"), &search);
    g_autoptr(YamlNode) option =
        workload->prepare && !yaml_node_get(map, "prepare")
            ? yaml_node_new_scalar(workload->prepare, true, (Position){ .file = "--prepare" })
            : NULL;
    search_node(option, &search);
    if (workload->prepare && !suite->shim && !text_is(suite->engine.type, "native")) {
        problems_add(reading->problems, key_position(map, "prepare"),
                     "prepare needs the shim, to run in a container");
        problems_hint(reading->problems, "take `shim: false` out of the suite");
    }
    check_matrix(workload, map, used, reading);
    check_threads(workload, map, used, reading);
    servers_check(workload, suite, map, reading);
    check_gates(workload, map, reading);
    check_prerequisites(workload, suite, map, reading);
    if (workload->each_gpu == EACH_GPU_SINGLY && !g_hash_table_contains(used, "gpu") &&
        (!g_hash_table_contains(used, "device") || json_object_get(workload->matrix, "device"))) {
        problems_add(reading->problems, key_position(map, "each_gpu"),
                     "'%s' does not use {{gpu}}, so every run would take the same GPU", workload->name);
        problems_hint(
            reading->problems,
            json_object_get(workload->matrix, "device")
                ? "the matrix or a sweep replaces {{device}}; leave that out, or write \"{{device}}:{{gpu}}\""
                : "pass it on, as in args: [--device, \"{{device}}\"]");
    }
}
