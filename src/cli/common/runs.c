#include "cli/common/runs.h"

#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/metrics-file.h"
#include "cli/common/progress.h"
#include "hepscore/translate.h"
#include "model/tags.h"
#include "report/report.h"
#include "run/evidence.h"
#include "suite/load.h"

#include <unistd.h>

Suite *command_load_suite(const char *name, const Overrides *overrides, Problems *problems)
{
    g_autofree char *dir = NULL;
    g_autoptr(YamlNode) root = suite_read_tree(name, YAML_STRICT, &dir, problems);
    if (root && hep_is_config(root)) {
        problems_forgive(problems); /* such as a repeated key, which hep-score accepts */
        g_autoptr(YamlNode) config = g_steal_pointer(&root);
        root = hep_translate(config, problems);
    }
    return root ? suite_from_node(root, dir, overrides, problems) : NULL;
}

json_t *command_origin(const GPtrArray *tags)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *object = json_object();
    if (tags_add(object, tags, &err))
        return json_pack("{sO}", "tags", object);
    print_error(err, EXIT_USAGE);
    return NULL;
}

const Result *command_read_result(const char *path, Pool *pool)
{
    g_autoptr(Problems) problems = problems_new();
    const Result *result = run_read_result(path, pool, problems);
    if (!result)
        print_problems(problems);
    return result;
}

Result *command_execute_quietly(Run *run, char **json, Error **err)
{
    g_autoptr(Progress) progress = progress_new(run->record);
    RunObserver observer = progress_observer(progress);
    bool whole = run_execute(run, &observer, err);
    Result *result = run_result(run);
    run_save_result(run, result, json, whole ? err : NULL);
    return result;
}

int command_execute(Run *run, const char *dir, bool json, const char *metrics_file)
{
    g_autoptr(Error) err = NULL;
    G_GNUC_UNUSED g_autoptr(MetricsFile) metrics = metrics_file_new(metrics_file, run->record);
    char *saved = NULL;
    g_autoptr(Result) result = command_execute_quietly(run, json ? &saved : NULL, &err);
    print_result(saved ?: report_terminal(result, dir, colour_wanted(STDOUT_FILENO)));

    int exit_code = verdict_exit_code(result->verdict);
    if (err)
        exit_code = print_error(err, exit_code == EXIT_FAIL ? EXIT_FAIL : EXIT_NOT_JUDGED);
    if (err || interrupt_signal()) {
        g_autofree char *command = text_shell_words(WORDS("seatrial", "resume", dir));
        print_remark("%sto finish the run: %s\n", interrupt_signal() ? "interrupted; " : "", command);
    }
    return interrupt_signal() ? 128 + interrupt_signal() : exit_code;
}
