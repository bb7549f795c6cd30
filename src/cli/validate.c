#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "cli/validate-builtins.h"
#include "model/stray-path.h"
#include "readers/summary.h"
#include "suite/load.h"

typedef struct {
    bool schema;
} Options;

static const Option options[] = {
    { "schema", 0, OPTION_FLAG, offsetof(Options, schema),
      .help = "Print the JSON Schema of suites, for an editor" },
    { 0 },
};

/* Whether PATH is a workload's summary and not a suite. Valid JSON is recognised by its keys, and a broken
 * file by its name. */
static bool is_summary(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *lower = g_ascii_strdown(name, -1);
    json_auto_t *json = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? summary_read(path, NULL) : NULL;
    if (json_at(json, "workloads"))
        return false;
    return json_at(json, "report") || json_at(json, "run_info") || json_at(json, "wl-scores") ||
           json_at(json, "app") || (strstr(lower, "summary") && g_str_has_suffix(lower, ".json"));
}

static char *check_summary(const char *path, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *summary = summary_read(path, &err);
    if (summary)
        summary_check(summary, path, problems);
    else
        problems_add_error(problems, err);
    g_autofree char *scores = json_list_keys(json_at(summary, "report.wl-scores"));
    return g_strdup_printf("a valid summary, with %s", scores);
}

static void warn_of_stray_paths(const Suite *suite, const YamlNode *root, Problems *problems)
{
    EACH(const Workload, workload, suite->workloads) {
        const YamlNode *map = yaml_node_get(yaml_node_get(root, "workloads"), workload->name);
        g_autofree char *path = map ? stray_path_find(suite, workload, NULL) : NULL;
        if (!path)
            continue;
        g_autofree char *hint = stray_path_hint(path);
        problems_warn(problems, key_position(map, "command"), "'%s' will not find %s", workload->name, path);
        problems_hint(problems, "%s", hint);
    }
}

static char *check_suite(const char *path, Problems *problems)
{
    g_autoptr(Suite) suite = command_load_suite(path, NULL, problems);
    if (!suite)
        return NULL;
    g_autofree char *dir = NULL;
    g_autoptr(Problems) known = problems_new();
    g_autoptr(YamlNode) root = suite_read_tree(path, YAML_STRICT, &dir, known);
    validate_builtins(suite, root, problems);
    warn_of_stray_paths(suite, root, problems);
    guint count = suite->workloads->len;
    return g_strdup_printf("a valid suite of %u workload%s, hash %.12s", count, plural(count), suite->hash);
}

static int validate(const void *values, const Arguments *arguments)
{
    if (((const Options *)values)->schema) {
        json_auto_t *schema = suite_schema();
        print_result(json_format(schema, STYLE_PRETTY));
        return 0;
    }
    if (arguments->operands->len == 0)
        return print_usage_error("see `seatrial validate --help`", "validate needs FILE...");
    int exit_code = 0;
    EACH(const char, path, arguments->operands) {
        g_autoptr(Problems) problems = problems_new();
        g_autofree char *finding =
            is_summary(path) ? check_summary(path, problems) : check_suite(path, problems);
        if (print_problems(problems))
            print_result(g_strdup_printf("%s: %s\n", path, finding));
        else
            exit_code = EXIT_USAGE;
    }
    return exit_code;
}

const Command command_validate = {
    { "validate", "FILE...", "Check suite files, and the summary files that workloads write",
      "Reports every mistake with its position in the file, and exits with 2 if there is any.", options,
      "seatrial validate suite.yaml\n"
      "seatrial validate summary.json\n"
      "seatrial validate --schema >suite.schema.json\n" },
    sizeof(Options),
    .most = -1,
    .run = validate,
};
