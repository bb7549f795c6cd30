#include "check/check.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "check/images.h"
#include "cli/check-probe.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "cli/common/snapshots.h"
#include "engine/engine.h"
#include "report/check.h"
#include "suite/commands.h"
#include "suite/load.h"

#include <unistd.h>

typedef struct {
    Overrides overrides;
    GPtrArray *from;
    const char *nodes, *root, *output, *since, *metrics_file;
    double timeout;
    bool deep, probe, json, brief;
} Options;

static const Option options[] = {
    { "engine", 'e', OPTION_TEXT, offsetof(Options, overrides.engine), "ENGINE",
      "The engine to check; with kubernetes, slurm or ssh, the whole cluster is checked (default: the "
      "suite's)" },
    { "from", 0, OPTION_LIST, offsetof(Options, from), "FILE",
      "Judge this file, not a live machine: a snapshot, or saved output of kubectl, nvidia-smi or dmesg; - "
      "is standard input; may be repeated" },
    { "nodes", 'l', OPTION_TEXT, offsetof(Options, nodes), "NODES",
      "Check only these nodes: names, a host list or a label selector (default: those that the suite runs "
      "on)" },
    { "only", 0, OPTION_LIST, offsetof(Options, overrides.only), "NAME",
      "Check only what this workload of SUITE needs; may be repeated" },
    PLACE_OPTIONS(Options),
    NETWORK_OPTION(Options),
    /* Hidden: the directory of a recorded /proc, /sys and /dev, for tests. */
    { "deep", 0, OPTION_FLAG, offsetof(Options, deep),
      .help = "On a cluster, also take a snapshot of each node with a small job; on this machine, also wait "
              "for smartctl and ipmitool" },
    { "since", 0, OPTION_TEXT, offsetof(Options, since), "TIME",
      "Judge the kernel log only from this time on: a date, or an age such as 2h (default: from the boot)" },
    { "probe", 0, OPTION_FLAG, offsetof(Options, probe),
      .help = "After the check, run the suite gpu-smoke on each GPU, through the engine" },
    { "output", 'o', OPTION_TEXT, offsetof(Options, output), "DIR",
      "The run directory for --probe (default: a new one in " RUNS_DIR "/)" },
    { "timeout", 0, OPTION_DURATION, offsetof(Options, timeout), "TIME",
      "How long a driver or a registry may take to answer", .fallback = "30s" },
    { "root", 0, OPTION_TEXT, offsetof(Options, root), "DIR" },
    { "json", 0, OPTION_FLAG, offsetof(Options, json), .help = "Print the result as JSON, with every node" },
    { "brief", 0, OPTION_FLAG, offsetof(Options, brief),
      .help = "Print the result as one line, such as the reason for draining a node" },
    { "metrics-file", 0, OPTION_TEXT, offsetof(Options, metrics_file), "FILE",
      "Also write the result to this file, in Prometheus's text format" },
    { 0 },
};

/* Returns "NAME VERSION". Most programs start their version with their own name, which is not repeated. */
static char *name_engine(const char *name, const char *version)
{
    if (version && g_ascii_strncasecmp(version, name, strlen(name)) == 0 && version[strlen(name)] == ' ')
        version += strlen(name) + 1;
    return g_strconcat(name, version ? " " : NULL, version, NULL);
}

/* Lists which single-machine engines work here. The user asked for none of them, so one that does not work is
 * no failure. */
static void survey_engines(Subject *host, const Session *model)
{
    g_autoptr(GString) usable = g_string_new(NULL), unusable = g_string_new(NULL);
    for (const Engine *const *engine = engines; *engine; engine++) {
        if (engine_is_cluster(*engine))
            continue;
        g_auto(Session) session = *model;
        session.engine = *engine;
        GString *list = session_open(&session, NULL) ? usable : unusable;
        g_autofree char *named = name_engine((*engine)->name, session.facts.version);
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", named);
    }
    subject_note(host, LAYER_ENGINE, HEALTH_PASS, "%s%s%s%s", usable->str, unusable->len ? "; not " : "",
                 unusable->str, unusable->len ? " (-e NAME says why)" : "");
}

typedef struct {
    HealthOptions options;
    GPtrArray *nodes;
    Pool *pool;
} Examination;

static void examine(char *text, void *data)
{
    Examination *examination = data;
    g_autoptr(Snapshot) snapshot = snapshot_parse(text, NULL);
    if (snapshot)
        g_ptr_array_add(examination->nodes,
                        health_examine(examination->pool, snapshot, NULL, &examination->options));
}

static void snapshot_cluster(Checkup *checkup, const Session *session, SuiteNeeds *needs,
                             const Options *given, Since since)
{
    if (session->survey->failure || check_select(session->survey, needs)->len == 0)
        return;
    g_autoptr(Error) err = NULL;
    g_autoptr(Pool) scratch = pool_new();
    Examination examination = { check_health_options(needs, since), pool_array(needs->pool), needs->pool };
    SnapshotRequest request = { session->suite, suite_needs_new(scratch, needs->suite, given->nodes), examine,
                                &examination };
    if (command_take_snapshots(&request, &err))
        check_merge_snapshots(session->survey, needs, examination.nodes);
    else
        subject_note_error(checkup->whole, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
}

/* Returns the `seatrial run` command that would run the suite NAME on the nodes being checked. The caller
 * frees it. */
static char *run_command(const char *name, const Options *given)
{
    const Overrides *place = &given->overrides;
    const char *const pairs[][2] = { { "-e", place->engine },
                                     { "--context", place->context },
                                     { "-n", place->namespace },
                                     { "--nodes", given->nodes } };
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "seatrial", "run", name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][1])
            words_add(words, pairs[i][0], pairs[i][1], NULL);
    return text_shell_words(words_end(words));
}

/* NAME is the suite as the user gave it, or NULL. */
static void check_live(Checkup *checkup, SuiteNeeds *needs, const Session *model, const char *name,
                       const Options *given, Since since)
{
    const Engine *engine = model->engine;
    g_autoptr(Error) err = NULL;
    g_auto(Session) session = *model;
    bool open = session_open(&session, &err), cluster = engine_is_cluster(engine);
    SurveyRequest request = { SURVEY_CHECK, given->timeout, given->root ?: sysroot(), needs, given->deep };
    const Survey *survey = open || !cluster ? session_survey(&session, &request) : NULL;
    if (!cluster)
        check_own_snapshot(survey->nodes->pdata[0], &request, since, given->deep);
    else if (survey && given->deep)
        snapshot_cluster(checkup, &session, needs, given, since);
    if (survey)
        check_survey(checkup, survey, &request);
    g_autofree char *run = survey && survey->cluster && name ? run_command(name, given) : NULL;
    if (run)
        check_images(checkup, survey, &request, run);

    Subject *subject = cluster ? checkup->whole : checkup->nodes->pdata[0];
    g_autofree char *named = name_engine(engine->name, session.facts.version);
    if (!open && engine->open_is_access)
        subject_note_error(subject, LAYER_ACCESS, HEALTH_UNVERIFIED, err);
    else if (!open)
        subject_note_error(subject, LAYER_ENGINE, HEALTH_FAIL, err);
    else if (!needs->suite && !given->overrides.engine)
        survey_engines(subject, model);
    else if (!engine->open_is_access)
        subject_note(subject, LAYER_ENGINE, HEALTH_PASS, "%s", named);
}

static int check(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    const char *name = arguments->operands->len ? arguments->operands->pdata[0] : NULL;
    if (given->probe && given->from)
        return print_usage_error("leave out one of them",
                                 "--probe needs a live machine, and --from reads files");
    if (given->brief && given->json)
        return print_usage_error("leave out one of them", "--brief and --json are two forms of the result");
    if (given->output && !given->probe)
        return print_usage_error("add --probe, or save the check with --json >FILE",
                                 "--output is for the run that --probe makes");
    /* An engine reads its settings from a suite, so without one we make a suite of defaults. */
    g_autoptr(Problems) problems = problems_new();
    Overrides overrides = given->overrides;
    overrides.nodes.selector = given->nodes;
    g_autoptr(Suite) suite = name ? command_load_suite(name, &overrides, problems)
                                  : suite_from_command(WORDS("true"), &overrides, problems);
    if (!print_problems(problems))
        return EXIT_USAGE;
    g_autoptr(Error) err = NULL;
    Since since = { 0 };
    if (given->since && !since_parse(given->since, &since, &err)) {
        error_prefix(&err, "--since");
        return print_error(err, EXIT_USAGE);
    }
    g_autoptr(Pool) pool = pool_new();
    const Engine *engine = given->from ? NULL : engine_find(suite->engine.type, &err);
    SuiteNeeds *needs = suite_needs_new(pool, name ? suite : NULL, given->nodes);
    if (engine && !(engine->can & CAN_HOST_LISTS))
        suite_needs_parse(needs, &err);
    g_autoptr(Checkup) checkup = checkup_new();
    if (err || (given->from && !check_files(checkup, needs, given->from, since, &err)))
        return print_error(err, EXIT_USAGE);
    if (engine && !engine_accepts_nodes(engine, &overrides.nodes, &err))
        return print_error(err, EXIT_USAGE);
    if (engine) {
        interrupt_catch();
        Session model = { engine, suite, "check", pool_keep(pool, g_get_current_dir(), g_free) };
        check_live(checkup, needs, &model, name, given, since);
        if (given->probe && !interrupt_signal())
            check_probe(checkup, suite, engine_is_cluster(engine), given->output);
    }
    if (interrupt_signal())
        return 128 + interrupt_signal();
    checkup_finish(checkup);
    if (!engine)
        checkup_leave_out(checkup, "whatever the files do not show");
    else if (engine_is_cluster(engine) && !given->deep)
        checkup_leave_out(checkup, UNSEEN_IN_A_CLUSTER ", which --deep looks at");
    checkup_leave_out(checkup, given->probe ? "speed" : "speed, and whether it computes correctly");
    print_result(given->json    ? report_check_json(checkup)
                 : given->brief ? report_check_brief(checkup)
                                : report_check_text(checkup, colour_wanted(STDOUT_FILENO)));
    g_autofree char *metrics = given->metrics_file ? report_check_prometheus(checkup, clock_date()) : NULL;
    if (metrics && !file_replace(given->metrics_file, metrics, &err))
        return print_error(err, checkup->verdict == VERDICT_FAIL ? EXIT_FAIL : EXIT_USAGE);
    return verdict_exit_code(checkup->verdict);
}

const Command command_check = {
    { "check", "[SUITE]", "Check that a machine or a cluster is fit to be benchmarked",
      "Checks each layer of the stack, names the lowest broken one, and says how to mend it. With SUITE, "
      "every node must also meet the suite's require: key. Without --deep or --probe it starts no job. Exits "
      "with 0 for pass, 1 for fail, 2 for bad input, and 3 if something essential could not be checked.",
      options,
      "seatrial check\n"
      "seatrial check suite.yaml -e kubernetes\n"
      "seatrial check -e slurm --deep\n"
      "seatrial check --brief --since 2h\n"
      "seatrial check -e podman --probe\n"
      "seatrial check --from nodes.json --from pods.json\n"
      "ssh gpu7 nvidia-smi -q -x | seatrial check --from -\n" },
    sizeof(Options),
    .most = 1,
    .run = check,
};
