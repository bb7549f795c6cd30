#include "judge/compare.h"
#include "base/quantity.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "report/report.h"

#include <math.h>

typedef struct {
    const char *threshold;
    bool json;
} Options;

static const Option options[] = {
    { "fail-on-regression", 0, OPTION_TEXT, offsetof(Options, threshold), "PERCENT",
      "Exit with 1 if a metric is significantly worse, and by more than this; with 4 if that may be noise; "
      "with 3 "
      "if one could not be compared" },
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the comparison as JSON" },
    { 0 },
};

static int compare(const void *values, const Arguments *arguments)
{
    const Options *given = values;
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
    const Comparison *comparison = compare_runs(runs, threshold, pool);
    print_result(given->json ? report_comparison_json(comparison) : report_comparison_text(comparison));
    return given->threshold ? verdict_exit_code(claims_verdict(comparison->claims, NULL)) : 0;
}

const Command command_compare = {
    { "compare", "BASE NEW...", "Say what has got better or worse, and what differed",
      "Each is a run's directory or its zip. A metric is better, worse, or shows no evidence of change.",
      options,
      "seatrial compare results/before results/after\n"
      "seatrial compare base.zip results/today --fail-on-regression 3%\n" },
    sizeof(Options),
    .least = 2,
    .most = -1,
    .run = compare,
};
