#include "cli/common/command.h"
#include "cli/common/metrics-file.h"
#include "cli/common/runs.h"
#include "engine/engine.h"
#include "fleet/retest.h"
#include "report/report.h"
#include "suite/commands.h"
#include "suite/load.h"

#include <math.h>

typedef struct {
    Overrides overrides;
    const char *output, *retest, *metrics_file;
    GPtrArray *tags;
    GPtrArray *commands;
    bool dry_run, json;
} Options;

static const Option options[] = {
    { "engine", 'e', OPTION_TEXT, offsetof(Options, overrides.engine), "ENGINE",
      ENGINES(LISTED) "or by default the suite's" },
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "DIR",
      "The run directory, which must be new or empty (default: a new one in " RUNS_DIR "/)" },
    { "command", 'c', OPTION_LIST, offsetof(Options, commands), "STRING",
      "Run this shell command in place of SUITE; if repeated, the commands take turns and are compared with "
      "the first" },
    { "runs", 0, OPTION_COUNT, offsetof(Options, overrides.runs), "N",
      "The number of measured repetitions of each case", .min = 1, .max = 1000000 },
    { "precision", 0, OPTION_TEXT, offsetof(Options, overrides.precision), "PERCENT",
      "Repeat each case until the interval of its figure, or of its ratio to the base, is this narrow, for "
      "up to 10 minutes" },
    { "warmup", 0, OPTION_TEXT, offsetof(Options, overrides.warmup), "N",
      "The number of unmeasured repetitions of each case before the measured ones" },
    { "prepare", 0, OPTION_LIST, offsetof(Options, overrides.prepare), "STRING",
      "A shell command to run, untimed, before each attempt; give it once for all workloads, or once for "
      "each -c" },
    { "timeout", 0, OPTION_TEXT, offsetof(Options, overrides.timeout), "TIME",
      "The time limit for each attempt, such as 90s or 2h, or none" },
    { "level", 0, OPTION_TEXT, offsetof(Options, overrides.level), "LEVEL",
      "How long and thorough the run is: one of the suite's levels, such as quick, standard or long for "
      "acceptance" },
    { "sockets", 0, OPTION_FLAG, offsetof(Options, overrides.sockets),
      .help =
          "For nodes that are meant to use TCP: keep NCCL from using RDMA, and leave out the RDMA tests" },
    { "hardware", 0, OPTION_TEXT, offsetof(Options, overrides.hardware), "FILE",
      "A file of expected figures and floors, which add to or replace those of the built-in table" },
    { "threads", 0, OPTION_TEXT, offsetof(Options, overrides.threads), "N[,N...]",
      "The number of threads for each workload; several numbers make a sweep that shows how it scales" },
    { "sweep", 0, OPTION_LIST, offsetof(Options, overrides.sweeps), "KEY=V,V...",
      "Measure at each of these values of a resource, such as cpus, or of a {{KEY}} placeholder; "
      "WORKLOAD.KEY sweeps just one workload; may be repeated" },
    { "against", 0, OPTION_LIST, offsetof(Options, overrides.against), "KEY=VALUE",
      "Make this value of a matrix or sweep the base, and compare the other values with it; workload=NAME "
      "compares workloads" },
    { "fail-on-regression", 0, OPTION_TEXT, offsetof(Options, overrides.fail_on_regression), "PERCENT",
      "In a comparison, fail if a case is worse than its base by more than this" },
    { "tolerance", 0, OPTION_TEXT, offsetof(Options, overrides.tolerance), "PERCENT",
      "The loss of speed that is acceptable from a smaller allocation or a neighbouring workload (default: "
      "5%)" },
    { "min", 0, OPTION_LIST, offsetof(Options, overrides.min), "GATE",
      "A gate on the lowest figure that passes, as WORKLOAD.METRIC=VALUE, with or without a unit; may be "
      "repeated" },
    { "max", 0, OPTION_LIST, offsetof(Options, overrides.max), "GATE",
      "A gate on the highest figure that passes, in the same form; may be repeated" },
    { "only", 0, OPTION_LIST, offsetof(Options, overrides.only), "NAME",
      "Run just this workload; may be repeated" },
    { "image", 0, OPTION_TEXT, offsetof(Options, overrides.image), "IMAGE",
      "The container image for COMMAND, or for every workload that is not built in" },
    PLACE_OPTIONS(Options),
    NETWORK_OPTION(Options),
    { "nodes", 'l', OPTION_TEXT, offsetof(Options, overrides.nodes.selector), "NODES",
      "Run on each of these nodes: names, a host list such as gpu[01-08], a label selector, or all" },
    { "retest", 0, OPTION_TEXT, offsetof(Options, retest), "DIR",
      "In place of SUITE, repeat the fleet's run in DIR on just its suspects" },
    { "dry-run", 0, OPTION_FLAG, offsetof(Options, dry_run),
      .help = "Show what would be started, and start nothing" },
    POWER_COMMAND_OPTION(offsetof(Options, overrides.power_command)),
    TAG_OPTION(Options),
    METRICS_FILE_OPTION(Options),
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the result as JSON" },
    { 0 },
};

static Suite *retest_suite(const char *dir, const Overrides *overrides, Problems *problems)
{
    g_autoptr(Pool) pool = pool_new();
    const Result *result = command_read_result(dir, pool);
    if (!result)
        return NULL;
    if (!retest_has_nodes(result)) {
        problems_add(problems, (Position){ 0 }, "the run in %s has no suspects", dir);
        problems_hint(problems, "%s",
                      !result->acceptance
                          ? "only a suite with `fleet:` names any; to run another on some nodes, use --nodes"
                      : result->verdict == VERDICT_PASS
                          ? "it passed; to test some of its nodes again, run its suite with --nodes"
                          : "no one node is to blame: mend what its report names, and then resume it or run "
                            "the fleet again");
        return NULL;
    }
    const Suite *earlier = result->record->suite;
    json_auto_t *tree =
        retest_suite_tree(result, dir, engine_find(earlier->engine.type, NULL)->can & CAN_NODES);
    g_autoptr(YamlNode) root = yaml_node_from_json(tree, dir);
    return suite_from_node(root, result->record->home.suite_dir ?: earlier->dir, overrides, problems);
}

static int dry_run(const Suite *suite, bool json)
{
    g_autoptr(Error) err = NULL;
    double seconds;
    json_auto_t *cases = run_describe(suite, &seconds, &err);
    if (!cases)
        return print_error(err, EXIT_NOT_JUDGED);
    json_auto_t *whole = json_pack("{sO ss sO so}", "suite", suite->resolved, "hash", suite->hash, "cases",
                                   cases, "estimated_seconds", json_figure(round(seconds)));
    print_result(json ? json_format(whole, STYLE_PRETTY) : report_dry_run(suite, cases, seconds));
    return 0;
}

static int run(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *name = arguments->operands->len ? arguments->operands->pdata[0] : "quick";
    if (arguments->rest && arguments->operands->len)
        return print_usage_error("give either a suite or -- COMMAND",
                                 "both the suite '%s' and a command were given", name);
    if (arguments->rest && !*arguments->rest)
        return print_usage_error("write it like: seatrial run -- sleep 1", "no command was given after --");

    if (given->retest && (arguments->rest || arguments->operands->len))
        return print_usage_error("leave it out: the earlier run has its own",
                                 "--retest takes no suite or command");

    if (given->commands && (given->retest || arguments->rest || arguments->operands->len))
        return print_usage_error("put each whole command in quotes, as in -c 'gzip -c big.log'",
                                 "-c takes the place of a suite, a retest and -- COMMAND");

    g_autoptr(Problems) problems = problems_new();
    g_autoptr(Suite) suite =
        given->commands ? suite_from_scripts(given->commands, &given->overrides, problems)
        : given->retest ? retest_suite(given->retest, &given->overrides, problems)
        : arguments->rest
            ? suite_from_command((const char *const *)arguments->rest, &given->overrides, problems)
            : command_load_suite(name, &given->overrides, problems);
    if (!print_problems(problems) || !suite)
        return EXIT_USAGE;
    json_auto_t *origin = command_origin(given->tags);
    if (!origin)
        return EXIT_USAGE;
    if (given->dry_run)
        return dry_run(suite, given->json);

    g_autoptr(Error) err = NULL;
    if (!metrics_file_check(given->metrics_file, &err))
        return print_error(err, EXIT_USAGE);
    g_autofree char *dir = given->output ? g_strdup(given->output) : run_new_directory(suite);
    g_autoptr(Run) started = run_create(dir, suite, origin, &err);
    return started ? command_execute(started, dir, given->json, given->metrics_file)
                   : print_error(err, EXIT_USAGE);
}

const Command command_run = {
    { "run", "[SUITE] [-- COMMAND...]", "Run a suite or a command, and judge it",
      "SUITE is a file or the name of a built-in suite, and defaults to quick. Exits with 0 for pass, 1 for "
      "fail, 2 for bad input, 3 for not-judged and 4 for inconclusive.",
      options,
      "seatrial run quick\n"
      "seatrial run suite.yaml -e podman -o results/today\n"
      "seatrial run acceptance -e ssh --nodes 'gpu[01-64]' --level quick\n"
      "seatrial run --runs 10 -- gzip -c big.log\n"
      "seatrial run -c './old big.log' -c './new big.log' --fail-on-regression 3%\n"
      "seatrial run --sweep level=1,6,9 -- gzip -c '-{{level}}' big.log\n" },
    sizeof(Options),
    .most = 1,
    .takes_rest = true,
    .run = run,
};
