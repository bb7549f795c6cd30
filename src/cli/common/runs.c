#include "cli/common/runs.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/metrics-file.h"
#include "cli/common/progress.h"
#include "fleet/fleet.h"
#include "hepscore/translate.h"
#include "report/report.h"
#include "run/bundle.h"
#include "suite/load.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

Suite *command_load_suite(const char *name, const Overrides *overrides, Problems *problems)
{
    g_autofree char *dir = NULL;
    g_autoptr(YamlNode) root = suite_read_tree(name, YAML_STRICT, &dir, problems);
    if (root && hep_is_config(root)) {
        problems_forgive(problems); /* such as a repeated key, which hep-score lets pass */
        g_autoptr(YamlNode) config = g_steal_pointer(&root);
        root = hep_translate(config, problems);
    }
    return root ? suite_from_node(root, dir, overrides, problems) : NULL;
}

Suite *command_suite_of(const char *dir)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *header = run_read_header(dir, &err);
    if (!header) {
        print_error(err, EXIT_USAGE);
        return NULL;
    }
    g_autoptr(Problems) problems = problems_new();
    g_autofree char *path = run_suite_path(dir);
    Suite *suite = suite_reload(path, json_text_at(header, "suite_dir"), problems);
    if (!suite)
        print_problems(problems);
    return suite;
}

static const Result *read_directory(const char *dir, Pool *pool)
{
    g_autoptr(Error) err = NULL;
    const Suite *suite = pool_keep(pool, command_suite_of(dir), (GDestroyNotify)suite_free);
    const Run *run =
        suite ? pool_keep(pool, run_open(dir, suite, RUN_READ, &err), (GDestroyNotify)run_free) : NULL;
    if (err)
        print_error(err, EXIT_USAGE);
    return run ? pool_keep(pool, result_from_record(run->record), (GDestroyNotify)result_free) : NULL;
}

const Result *command_read_result(const char *path, Pool *pool)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return read_directory(path, pool);
    g_autoptr(Error) err = NULL;
    g_autofree char *dir = g_dir_make_tmp("seatrial-XXXXXX", NULL);
    if (!dir) {
        error_errno(&err, "cannot unpack %s into %s", path, g_get_tmp_dir());
        error_hint(&err, "set TMPDIR to a directory that you can write in");
    }
    const Result *result = dir && bundle_unpack(path, dir, &err) ? read_directory(dir, pool) : NULL;
    if (dir)
        file_remove_tree(dir, NULL);
    if (err)
        print_error(err, EXIT_USAGE);
    return result;
}

/* Creating it is what keeps two runs that start in the same second apart. */
char *command_new_directory(const Suite *suite)
{
    g_autofree char *date = text_date(clock_date()), *name = g_strndup(suite->name, 60);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    g_strdelimit(date, ":", '-');
    mkdir(RUNS_DIR, 0777);
    char *dir = g_strdup_printf(RUNS_DIR "/%s-%s", name, date);
    for (int i = 2; mkdir(dir, 0777) != 0 && errno == EEXIST; i++) {
        g_free(dir);
        dir = g_strdup_printf(RUNS_DIR "/%s-%s-%d", name, date, i);
    }
    return dir;
}

static bool save_as(const Run *run, const char *name, const char *text, Error **err)
{
    g_autofree char *path = g_build_filename(run->dir, name, NULL);
    return file_replace(path, text, err) ||
           error_hint(err, "make room on that disk; the journal has every result");
}

bool command_save_result(const Run *run, const Result *result, char **json, Error **err)
{
    char *text = report_json(result);
    bool saved = save_as(run, "result.json", text, err);
    if (json)
        *json = text;
    else
        g_free(text);
    g_autofree char *page = saved ? report_html(result, run->dir) : NULL;
    return saved && save_as(run, "report.html", page, err);
}

Result *command_execute_quietly(Run *run, char **json, Error **err)
{
    g_autoptr(Progress) progress = progress_new(run->record);
    RunObserver observer = progress_observer(progress);
    bool whole = run_execute(run, &observer, err);
    Result *result = result_from_record(run->record);
    command_save_result(run, result, json, whole ? err : NULL);
    return result;
}

int command_execute(Run *run, const char *dir, bool json, const char *metrics_file)
{
    g_autoptr(Error) err = NULL;
    G_GNUC_UNUSED g_autoptr(MetricsFile) metrics = metrics_file_new(metrics_file, run->record);
    char *saved = NULL;
    g_autoptr(Result) result = command_execute_quietly(run, json ? &saved : NULL, &err);
    print_result(saved ?: report_text(result, dir, colour_wanted(STDOUT_FILENO)));
    fflush(stdout);

    int exit_code = verdict_exit_code(result->verdict);
    if (err)
        exit_code = print_error(err, exit_code == EXIT_FAIL ? EXIT_FAIL : EXIT_NOT_JUDGED);
    if (err || interrupt_signal()) {
        g_autofree char *command = text_shell_words(WORDS("seatrial", "resume", dir));
        fprintf(stderr, "%sto finish the run: %s\n", interrupt_signal() ? "interrupted; " : "", command);
    }
    return interrupt_signal() ? 128 + interrupt_signal() : exit_code;
}
