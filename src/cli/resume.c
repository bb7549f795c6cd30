#include "cli/common/command.h"
#include "cli/common/metrics-file.h"
#include "cli/common/runs.h"
#include "hepscore/job/run.h"
#include "run/home.h"

typedef struct {
    const char *metrics_file, *suite_dir, *builtin_image;
    long runs;
    bool json;
} Options;

static const Option options[] = {
    { "runs", 0, OPTION_COUNT, offsetof(Options, runs), "N",
      "Add N measured repetitions to each case, even if the run has finished", .min = 1, .max = 1000000 },
    METRICS_FILE_OPTION(Options),
    { "suite-dir", 0, OPTION_TEXT, offsetof(Options, suite_dir), "DIR",
      "The directory of the suite file, if it has moved since the run began" },
    { "builtin-image", 0, OPTION_TEXT, offsetof(Options, builtin_image), "IMAGE",
      "Run the remaining built-in workloads in this image, for example if the nodes could not pull the first "
      "one" },
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the result as JSON" },
    { 0 },
};

static int resume(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *dir = arguments->operands->pdata[0];
    g_autoptr(Error) err = NULL;
    json_auto_t *header = run_read_header(dir, &err);
    if (!header || !metrics_file_check(given->metrics_file, &err))
        return print_error(err, EXIT_USAGE);
    const char *image = given->builtin_image;
    if (image && (!*image || !g_utf8_validate(image, -1, NULL)))
        return print_usage_error("give the name that `seatrial image push` printed",
                                 "--builtin-image needs the name of an image");
    if (image && json_at(header, "origin.hep-score"))
        return print_usage_error("leave out --builtin-image", "%s is hep-score's run, and has no builtins",
                                 dir);
    if (given->runs && json_at(header, "origin.hep-score"))
        return print_usage_error("leave out --runs",
                                 "%s is hep-score's run, whose config fixes its repetitions", dir);
    if (json_at(header, "origin.hep-score"))
        return hep_resume(dir, print_hep_score_log);
    if (json_at(header, "origin.import"))
        return print_usage_error("import the logs or the runs again, into a new directory",
                                 "%s was imported, so there is nothing to run", dir);
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Suite) suite = run_read_suite(dir, problems);
    if (!suite) {
        print_problems(problems);
        return EXIT_USAGE;
    }
    g_autoptr(Run) run = run_open(dir, suite, RUN_RESUME, &err);
    if (!run || (!image && !run_check_revisions(run, given->runs, &err)) ||
        ((given->runs || !run_is_settled(run)) && !home_find(run, suite, given->suite_dir, &err)) ||
        (given->runs && !run_add_runs(run, given->runs, &err)))
        return print_error(err, EXIT_USAGE);
    if (image && !run_is_settled(run) && !run_set_builtin_image(run, suite, image, &err))
        return print_error(err, EXIT_USAGE);
    return command_execute(run, dir, given->json, given->metrics_file);
}

const Command command_resume = {
    { "resume", "DIR", "Finish a run that was cut short, or add runs to it",
      "No finished attempt is repeated. Cases that could not be started get another try.", options,
      "seatrial resume results/today\n"
      "seatrial resume results/today --runs 10\n"
      "seatrial resume results/today --builtin-image registry.example.org/team/seatrial-gpu:1\n" },
    sizeof(Options),
    .least = 1,
    .most = 1,
    .run = resume,
};
