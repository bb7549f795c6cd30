#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "cli/common/runs.h"
#include "engine/engine.h"
#include "run/tuning.h"
#include "suite/commands.h"
#include "suite/load.h"

typedef struct {
    Overrides overrides;
    bool dry_run;
} Options;

static const Option options[] = {
    { "engine", 'e', OPTION_TEXT, offsetof(Options, overrides.engine), "ENGINE",
      "Clean only this engine (default: every engine on this machine, but no cluster)" },
    { "context", 0, OPTION_TEXT, offsetof(Options, overrides.context), "NAME", "The kubeconfig context" },
    { "namespace", 'n', OPTION_TEXT, offsetof(Options, overrides.namespace), "NAME",
      "The Kubernetes namespace" },
    { "nodes", 'l', OPTION_TEXT, offsetof(Options, overrides.nodes.selector), "NODES",
      "The nodes to reach by ssh: a host list, or @FILE" },
    { "dry-run", 0, OPTION_FLAG, offsetof(Options, dry_run),
      .help = "List what would be removed, and remove nothing" },
    { 0 },
};

static void say(G_GNUC_UNUSED void *listener, const char *text)
{
    print_result(g_strconcat(text, "\n", NULL));
}

/* Returns false on failure. An engine that the user did not name may be absent or stopped, which is no
 * failure. */
static bool clean_engine(const Engine *engine, const Suite *suite, const Options *given, int *count)
{
    g_autoptr(Error) err = NULL;
    Session session = { .engine = engine, .suite = suite, .say = say };
    bool opened = session_open(&session, &err);
    session.dry = given->dry_run;
    bool cleaned = opened && engine->clean(&session, count, &err);
    session_close(&session);
    if (!cleaned && given->overrides.engine)
        return !print_error(err, EXIT_NOT_JUDGED);
    if (!cleaned && opened)
        print_result(g_strdup_printf("passed over %s: %s\n", engine->name, err->message));
    return true;
}

static int clean(const void *values, const Arguments *arguments)
{
    const Options *given = values;
    g_autoptr(Problems) problems = problems_new();
    const char *name = arguments->operands->len ? arguments->operands->pdata[0] : NULL;
    /* An engine reads its settings from a suite, so without one we make a suite of defaults. */
    g_autoptr(Suite) suite = name ? command_load_suite(name, &given->overrides, problems)
                                  : suite_from_command(WORDS("clean"), &given->overrides, problems);
    if (!print_problems(problems))
        return EXIT_USAGE;
    if (given->overrides.nodes.selector && !engine_is_cluster(engine_find(suite->engine.type, NULL)))
        return print_usage_error("add -e ssh", "--nodes names the nodes of a cluster");
    Options chosen = *given;
    if (name)
        chosen.overrides.engine = suite->engine.type;
    given = &chosen;
    interrupt_catch();
    int count = 0;
    g_autoptr(Error) err = NULL;
    bool good = engine_is_cluster(engine_find(suite->engine.type, NULL)) ||
                tuning_clean(&(Session){ .say = say, .dry = given->dry_run }, &count, &err) ||
                !print_error(err, EXIT_NOT_JUDGED);
    for (const Engine *const *engine = engines; *engine && !interrupt_signal(); engine++)
        if ((*engine)->clean && (given->overrides.engine ? text_is((*engine)->name, suite->engine.type)
                                                         : !engine_is_cluster(*engine)))
            good &= clean_engine(*engine, suite, given, &count);
    if (good && count == 0)
        print_result(g_strdup(NOTHING_TO_CLEAN "\n"));
    return interrupt_signal() ? 128 + interrupt_signal() : good ? 0 : EXIT_NOT_JUDGED;
}

const Command command_clean = {
    { "clean", "[SUITE]", "Remove what killed runs left behind",
      "Removes only what seatrial has labelled as its own. It never removes results, or anything that a run "
      "in progress uses. With SUITE, it cleans only that suite's engine, and uses the suite's engine "
      "settings.",
      options,
      "seatrial clean\n"
      "seatrial clean -e kubernetes -n bench --dry-run\n"
      "seatrial clean -e ssh --nodes 'gpu[01-64]'\n" },
    sizeof(Options),
    .most = 1,
    .run = clean,
};
