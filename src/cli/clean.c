#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "engine/engine.h"
#include "run/tuning.h"
#include "suite/load.h"

typedef struct {
    Overrides overrides;
    bool dry_run;
} Options;

static const Option options[] = {
    { "engine", 'e', OPTION_TEXT, offsetof(Options, overrides.engine), "ENGINE",
      "Look only there (default: each engine on this machine; a cluster has to be named)" },
    { "context", 0, OPTION_TEXT, offsetof(Options, overrides.context), "NAME", "The kubeconfig context" },
    { "namespace", 'n', OPTION_TEXT, offsetof(Options, overrides.namespace), "NAME",
      "The Kubernetes namespace" },
    { "dry-run", 0, OPTION_FLAG, offsetof(Options, dry_run), .help = "Only list what would go" },
    { 0 },
};

static void say(G_GNUC_UNUSED void *listener, const char *text)
{
    print_result(g_strconcat(text, "\n", NULL));
}

/* An engine that nobody asked for may be absent or stopped, which is no error. */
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

static int clean(const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    const Options *given = values;
    g_autoptr(Problems) problems = problems_new();
    /* Engines take their settings from a suite, so this makes one with nothing but defaults. */
    g_autoptr(Suite) suite = suite_from_command(WORDS("clean"), &given->overrides, problems);
    if (!print_problems(problems))
        return EXIT_USAGE;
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
        print_result(g_strdup("nothing to clean\n"));
    return interrupt_signal() ? 128 + interrupt_signal() : good ? 0 : EXIT_NOT_JUDGED;
}

const Command command_clean = {
    { "clean", NULL, "Remove what killed runs left behind",
      "It touches only what seatrial labelled, and nothing of a run that is still going. Results are never "
      "removed.",
      options,
      "seatrial clean\n"
      "seatrial clean -e kubernetes -n bench --dry-run\n" },
    sizeof(Options),
    .run = clean,
};
