#include "cli/validate-builtins.h"

#include "base/data/fields.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "model/builtins.h"
#include "model/template.h"

/* MOST_TRIED limits the command lines checked for one workload. */
enum { ANSWER_SECONDS = 30, MOST_TRIED = 200 };

/* Expands a placeholder. One whose value is known only on the node gets an example of the right kind. */
static void fill_example(GString *out, const char *name, void *params)
{
    const char *value = json_string_value(json_object_get(params, name));
    g_string_append(out, value ?: text_is(name, "device") ? "auto" : text_is(name, "gpu") ? "0" : "1");
}

/* Returns false once it has reported a problem. */
static bool try_arguments(const char *const *argv, const Workload *workload, Position at, Problems *problems)
{
    g_autoptr(Error) err = NULL;
    g_auto(Output) output = { 0 };
    if (!process_capture(argv, NULL, ANSWER_SECONDS, CAPTURE_INTERRUPTIBLE, &output, &err))
        return problems_add_error(problems, err);
    if (output.status == 0)
        return true;
    json_auto_t *answer = json_parse(workload->builtin, output.out, NULL);
    problems_add(problems, at, "%s: args: %s", workload->name,
                 json_text_at(answer, "message") ?: "they could not be checked");
    return json_text_at(answer, "hint") && problems_hint(problems, "%s", json_text_at(answer, "hint"));
}

static void validate_workload(const char *program, const Workload *workload, Position at, Problems *problems)
{
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t point = 0; point < workload_points(workload) && g_hash_table_size(tried) < MOST_TRIED;
         point++) {
        json_auto_t *params = workload_params(workload, point);
        g_autoptr(GPtrArray) words = words_new();
        words_add(words, program, BUILTIN_VALIDATE, workload->builtin, NULL);
        for (const char **word = workload->args; *word; word++)
            g_ptr_array_add(words, template_expand(*word, fill_example, params));
        if (g_hash_table_add(tried, text_shell_words(words_end(words))) &&
            !try_arguments(words_end(words), workload, at, problems))
            return;
    }
}

void validate_builtins(const Suite *suite, const YamlNode *root, Problems *problems)
{
    EACH(const Workload, workload, suite->workloads) {
        const YamlNode *map = yaml_node_get(yaml_node_get(root, "workloads"), workload->name);
        if (!workload->builtin || !workload->args || !map)
            continue;
        g_autoptr(Error) err = NULL;
        g_autofree char *program = file_own_program("seatrial-workload", &err);
        if (!program) {
            problems_add_error(problems, err);
            return;
        }
        validate_workload(program, workload, key_position(map, "args"), problems);
    }
}
