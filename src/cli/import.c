#include "run/import.h"
#include "base/os/file.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "readers/formats.h"
#include "report/report.h"
#include "run/evidence.h"
#include "run/import-runs.h"
#include "run/import-suite.h"

typedef struct {
    const char *reader, *suite, *output;
    GPtrArray *only, *tags;
    bool json;
} Options;

static const Option options[] = {
    { "reader", 0, OPTION_TEXT, offsetof(Options, reader), "NAME",
      "The format of the files (default: detect it)" },
    { "suite", 0, OPTION_TEXT, offsetof(Options, suite), "SUITE",
      "Judge the figures by this suite's gates and references" },
    { "only", 0, OPTION_LIST, offsetof(Options, only), "NAME",
      "Use just this workload of the suite; may be repeated" },
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "DIR",
      "The run directory, which must be new or empty (default: a new one in " RUNS_DIR "/)" },
    TAG_OPTION(Options),
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the result as JSON" },
    { 0 },
};

static int refuse_reader(const char *name)
{
    g_autoptr(GPtrArray) names = words_new();
    for (const ToolFormat *const *format = tool_formats; *format; format++)
        words_add(names, (*format)->name, NULL);
    g_autofree char *hint = text_suggest(name, words_end(names), "the readers are");
    return print_usage_error(hint, "unknown reader '%s'", name);
}

static Imported *read_file(const char *path, const ToolFormat *format, Pool *pool, Error **err)
{
    Imported *file = pool_alloc(pool, sizeof *file);
    *file = (Imported){ path, .workloads = pool_array(pool) };
    if (!(file->bytes = pool_keep(pool, file_read(path, LOG_LIMIT, &file->size, err), g_free)))
        return NULL;
    GPtrArray *tool_runs = formats_read(format, path, file->bytes, file->size, err);
    return tool_runs        ? file->tool_runs = pool_keep(pool, tool_runs, (GDestroyNotify)g_ptr_array_unref),
                       file : NULL;
}

/* Makes a run directory from the tools' logs in FILES or, if FILES is NULL, from the runs in JOINED. Prints
 * the result and returns the exit code. */
static int record(const Suite *suite, const GPtrArray *files, const JoinedRuns *joined, const Options *given)
{
    g_autoptr(Error) err = NULL;
    json_auto_t *origin = command_origin(given->tags);
    if (!origin)
        return EXIT_USAGE;
    json_object_set_new(origin, "import", json_pack("{so}", "suite", json_text(given->suite)));
    g_autofree char *dir = given->output ? g_strdup(given->output) : run_new_directory(suite);
    g_autoptr(Run) run = run_create(dir, suite, origin, &err);
    if (!run)
        return print_error(err, EXIT_USAGE);
    if (files ? !import_record(run, files, &err) : !joined_runs_record(joined, run, &err))
        return print_error(err, EXIT_NOT_JUDGED);
    g_autoptr(Result) result = run_result(run);
    char *json = NULL;
    bool saved = run_save_result(run, result, given->json ? &json : NULL, &err);
    print_result(json ?: report_terminal(result, dir, colour_wanted(STDOUT_FILENO)));
    if (!saved)
        return print_error(err, result->verdict == VERDICT_FAIL ? EXIT_FAIL : EXIT_NOT_JUDGED);
    return verdict_exit_code(result->verdict);
}

static int import_runs(const GPtrArray *dirs, const Options *given)
{
    if (given->reader || given->suite || given->only)
        return print_usage_error("leave out --reader, --suite and --only",
                                 "runs are judged by the suite that they ran");
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Problems) problems = problems_new();
    const JoinedRuns *joined = joined_runs_read(dirs, pool, problems);
    return print_problems(problems) && joined ? record(joined_runs_suite(joined), NULL, joined, given)
                                              : EXIT_USAGE;
}

static guint count_runs(const GPtrArray *paths)
{
    guint count = 0;
    EACH(const char, path, paths) {
        g_autofree char *journal = journal_path(path);
        count += g_file_test(journal, G_FILE_TEST_EXISTS);
    }
    return count;
}

static int import(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const ToolFormat *format = format_named(given->reader);
    guint runs = count_runs(arguments->operands);
    if (runs == arguments->operands->len)
        return import_runs(arguments->operands, given);
    if (runs)
        return print_usage_error("import the runs and the logs apart",
                                 "only %u of the %u paths %s a run's directory", runs,
                                 arguments->operands->len, runs == 1 ? "is" : "are");
    if (given->reader && !format)
        return refuse_reader(given->reader);
    if (given->only && !given->suite)
        return print_usage_error("add --suite", "--only chooses among the workloads of a suite");
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(Problems) problems = problems_new();
    GPtrArray *files = pool_array(pool);
    EACH(const char, path, arguments->operands) {
        g_autoptr(Error) err = NULL;
        Imported *file = read_file(path, format, pool, &err);
        if (file)
            g_ptr_array_add(files, file);
        else
            problems_add_error(problems, err);
    }
    g_autoptr(Suite) suite =
        problems->errors ? NULL : import_suite(given->suite, given->only, files, problems);
    return print_problems(problems) ? record(suite, files, NULL, given) : EXIT_USAGE;
}

const Command command_import = {
    { "import", "FILE... | RUN...", "Judge other tools' logs, or join runs into a fleet",
      "It reads the logs of nccl-tests (and rccl-tests), phoronix (composite.xml), tf_cnn_benchmarks, "
      "openalpr, fio, iperf3, stress-ng, sysbench, osu, hep-score, dcgm (dcgmi diag), perftest, nvbandwidth, "
      "gpu-burn, hpl, stream and hyperfine. Logs of the same test become the samples of one case. Given run "
      "directories that all come from one suite, it judges their nodes together as a fleet. The exit codes "
      "are those of `seatrial run`.",
      options,
      "seatrial import all_reduce.log\n"
      "seatrial import logs/*.json --suite gates.yaml -o results/vendor\n"
      "seatrial import results/node* -o results/fleet\n" },
    sizeof(Options),
    .least = 1,
    .most = -1,
    .run = import,
};
