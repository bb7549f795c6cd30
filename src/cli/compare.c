#include "judge/compare.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/runs.h"
#include "report/report.h"
#include "run/collect.h"

#include <math.h>

typedef struct {
    const char *threshold, *format, *output;
    GPtrArray *history;
    bool json;
} Options;

static const Option options[] = {
    { "fail-on-regression", 0, OPTION_TEXT, offsetof(Options, threshold), "PERCENT",
      "Exit with 1 if a figure is significantly worse, and by more than PERCENT; with 4 if the runs are too "
      "noisy to tell; with 3 if a figure could not be compared" },
    { "history", 0, OPTION_WORDS, offsetof(Options, history), "RUN...",
      "Estimate the noise from these earlier runs, so that the machine's drift is not reported as a change" },
    OUTPUT_OPTIONS(Options, "text, html or json"),
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "The same as --format json" },
    { 0 },
};

/* Reads the runs of --history. The NEW runs are left out even if PATHS has them, or their own regression
 * would count as noise. */
static bool read_history(const GPtrArray *paths, const GPtrArray *runs, SpreadSource *source, Pool *pool)
{
    Collection *collection = collection_new(pool);
    EACH(const ComparedRun, run, runs)
        if (run_index > 0)
            collection_exclude(collection, &run->result->record->header);
    run_collect(paths, collection, pool);
    const History *history = collection_finish(collection);
    output_warn_of_left_out(history->left_out);
    *source = (SpreadSource){ history_spread, history, history->runs->len };
    return history->runs->len > 0;
}

static int compare(const void *values, const Arguments *arguments)
{
    static char *(*const writers[])(const Comparison *) = { report_comparison_text, report_comparison_html,
                                                            report_comparison_json };
    const Options *given = values;
    if (given->json && given->format && g_ascii_strcasecmp(given->format, "json"))
        return print_usage_error("give only one of them", "--json and --format %s disagree", given->format);
    int format = output_choose_format(WORDS("text", "html", "json"), given->json ? "json" : given->format,
                                      given->output);
    if (format < 0)
        return EXIT_USAGE;
    g_autoptr(Error) err = NULL;
    double threshold = NAN;
    if (given->threshold && !percent_parse(given->threshold, &threshold, &err)) {
        error_prefix(&err, "--fail-on-regression");
        return print_error(err, EXIT_USAGE);
    }
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *runs = pool_array(pool);
    EACH(const char, path, arguments->operands) {
        ComparedRun *run = pool_alloc(pool, sizeof *run);
        *run = (ComparedRun){ path, command_read_result(path, pool) };
        if (!run->result)
            return EXIT_USAGE;
        g_ptr_array_add(runs, run);
    }
    SpreadSource history;
    if (given->history && !read_history(given->history, runs, &history, pool))
        return print_usage_error("give earlier runs of the same suite",
                                 "--history has no run that can be used");
    const Comparison *comparison = compare_runs(runs, threshold, given->history ? &history : NULL, pool);
    return output_deliver(writers[format](comparison), given->output,
                          given->threshold ? verdict_exit_code(claims_verdict(comparison->claims, NULL)) : 0);
}

const Command command_compare = {
    { "compare", "BASE NEW...", "Say which figures got better or worse, and what else differed",
      "BASE and NEW are run directories or their zips. Each figure is reported as better, worse, or without "
      "evidence of change. Two runs alone cannot tell a real change from the machine's drift, so give "
      "--history, or compare both variants within one run, as in `seatrial run -c A -c B`.",
      options,
      "seatrial compare results/before results/after\n"
      "seatrial compare base.zip results/today --fail-on-regression 3%\n"
      "seatrial compare results/before results/after --history nightly/* -o compare.html\n" },
    sizeof(Options),
    .least = 2,
    .most = -1,
    .run = compare,
};
