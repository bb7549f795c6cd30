/* Decides which workload each imported tool run belongs to. */
#include "run/import-suite.h"

#include "base/text.h"
#include "readers/formats.h"
#include "suite/load.h"

/* Loads the suite that has the gates. It need not say what to run, so its workloads get a command that is
 * never used. */
static Suite *load_gates(const char *name, GPtrArray *only, Problems *problems)
{
    g_autofree char *dir = NULL;
    g_autoptr(YamlNode) root = suite_read_tree(name, YAML_STRICT, &dir, problems);
    const YamlNode *workloads = yaml_node_get(root, "workloads");
    if (workloads)
        EACH(YamlNode, map, workloads->items)
            if (map->kind == YAML_MAP && !yaml_node_get(map, "command") && !yaml_node_get(map, "builtin") &&
                !yaml_node_get(map, "image"))
                yaml_node_append(map, yaml_node_new_scalar("command", true, map->at),
                                 yaml_node_new_scalar("false", false, map->at));
    return root ? suite_from_node(root, dir, &(Overrides){ .only = only }, problems) : NULL;
}

static bool same_name(const char *a, const char *b)
{
    g_autofree char *first = name_from(a), *second = name_from(b);
    return text_is(first, second);
}

/* Rates how well WORKLOAD matches TOOL_RUN, where 0 is not at all. Naming the tool run's reader counts most,
 * then having the name of its file, and then having the name of the tool or the test. */
static int fitness(const Workload *workload, const ToolRun *tool_run)
{
    if (workload->support || (workload->reader && !text_is(workload->reader, tool_run->format->name)))
        return 0;
    g_autofree char *stem = g_path_get_basename(tool_run->file);
    stem[strcspn(stem, ".")] = '\0';
    bool named = same_name(workload->name, tool_run->format->name);
    const char *key;
    json_t *value;
    json_object_foreach(tool_run->params, key, value)
        named |= same_name(workload->name, json_string_value(value));
    named |= same_name(workload->name, json_text_at(tool_run->setting, "job"));
    return 1 + 4 * !!workload->reader + 2 * same_name(workload->name, stem) + named;
}

static const Workload *choose_workload(const Suite *gates, const ToolRun *tool_run, Problems *problems)
{
    const Workload *best = NULL, *rival = NULL;
    int most = 0;
    EACH(const Workload, workload, gates->workloads) {
        int fit = fitness(workload, tool_run);
        if (fit > most)
            most = fit, best = workload, rival = NULL;
        else if (fit && fit == most)
            rival = workload;
    }
    if (rival) {
        problems_add(problems, (Position){ 0 }, "%s could belong to the workload '%s' or to '%s'",
                     tool_run->file, best->name, rival->name);
        problems_hint(problems, "choose one with --only, or name the file after its workload");
    } else if (!best) {
        problems_add(problems, (Position){ 0 },
                     "%s is the output of %s, which no workload of the suite reads", tool_run->file,
                     tool_run->format->name);
        problems_hint(problems, "add a workload with reader: %s", tool_run->format->name);
    }
    return rival ? NULL : best;
}

/* Takes only the metrics and the weight from GATES. Its other settings say how to run a workload, which does
 * not apply to a log from elsewhere: every tool run counts, and none is retried. */
static void add_workload(json_t *workloads, const Suite *gates, const char *name, const ToolFormat *format)
{
    const json_t *given = gates ? json_object_get(json_at(gates->resolved, "workloads"), name) : NULL;
    if (!json_object_get(workloads, name))
        json_object_set_new(workloads, name,
                            json_pack("{s[s] si ss* sO* sO*}", "command", "false", "repeat", 1, "reader",
                                      format ? format->name : NULL, "metrics", json_at(given, "metrics"),
                                      "weight", json_at(given, "weight")));
}

Suite *import_suite(const char *name, GPtrArray *only, const GPtrArray *files, Problems *problems)
{
    g_autoptr(Suite) gates = name ? load_gates(name, only, problems) : NULL;
    json_auto_t *workloads = json_object();
    if (name && !gates)
        return NULL;
    EACH(Imported, file, files)
        EACH(const ToolRun, tool_run, file->tool_runs) {
            const Workload *workload = gates ? choose_workload(gates, tool_run, problems) : NULL;
            if (gates && !workload)
                break;
            const char *chosen = g_intern_string(workload ? workload->name : tool_run->format->name);
            add_workload(workloads, gates, chosen, tool_run->format);
            g_ptr_array_add(file->workloads, (void *)chosen);
        }
    if (gates)
        EACH(const Workload, workload, gates->workloads)
            if (!workload->support)
                add_workload(workloads, gates, workload->name, NULL);
    if (problems->errors)
        return NULL;
    const char *title =
        json_object_size(workloads) == 1 ? json_object_iter_key(json_object_iter(workloads)) : "logs";
    json_auto_t *tree = json_pack("{ss sO}", "name", gates ? gates->name : title, "workloads", workloads);
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, "the import");
    g_autofree char *dir = g_get_current_dir();
    Suite *suite = suite_from_node(root, dir, NULL, problems);
    if (suite && gates)
        suite->left_out = pool_text(suite->pool, gates->left_out);
    return suite;
}
