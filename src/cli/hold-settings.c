/* The hidden command that applies a suite's `tune:` on one machine and restores the old settings afterwards
 * (see model/tune.h). It is a separate process so that a hung driver cannot hang the runner, and so that the
 * settings are restored even if the runner is killed. */
#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "cli/common/command.h"
#include "tune/tuner.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    Tune tune;
    const char *run;
    long until;
    bool dry_run;
} Options;

#define TUNE_COUNT(name, member)                                                                             \
    {                                                                                                        \
        name, 0, OPTION_COUNT, offsetof(Options, tune.member), "N", .min = -1, .max = G_MAXINT               \
    }

static const Option options[] = {
    { "persistence", 0, OPTION_FLAG, offsetof(Options, tune.persistence) },
    TUNE_COUNT("gpu-clock", gpu_clock),
    TUNE_COUNT("gpu-memory-clock", gpu_memory_clock),
    TUNE_COUNT("power-limit", power_limit),
    { "governor", 0, OPTION_TEXT, offsetof(Options, tune.governor), "NAME" },
    { "run", 0, OPTION_TEXT, offsetof(Options, run), "ID" },
    /* When to restore, in seconds since the epoch. Without it, that happens when standard input ends. */
    { "until", 0, OPTION_COUNT, offsetof(Options, until), "SECONDS", .max = G_MAXLONG },
    { "dry-run", 0, OPTION_FLAG, offsetof(Options, dry_run) },
    { 0 },
};

static void answer(json_t *object, const Error *error)
{
    if (error) {
        json_object_set_new(object, "error", json_text(error->message));
        json_object_set_new(object, "hint", json_text(error->hint));
    }
    g_autofree char *line = json_format(object, STYLE_COMPACT);
    json_decref(object);
    puts(line);
    fflush(stdout);
}

static void hold(Tuner *tuner, const Options *given)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(GPtrArray) settings = tune_settings_new();
    g_autoptr(GPtrArray) earlier = words_new();
    /* First restore what a crashed run left, or those settings would be saved as the machine's own. */
    if (!tuner_restore(tuner, false, earlier, &err) || !tuner_apply(tuner, &given->tune, settings, &err)) {
        answer(json_object(), err);
        return;
    }
    answer(json_pack("{sf so}", "since", clock_date(), "settings", tune_settings_to_json(settings)), NULL);
    struct pollfd fds[] = { { interrupt_fd(), POLLIN, 0 }, { given->until ? -1 : STDIN_FILENO, POLLIN, 0 } };
    while (poll(fds, G_N_ELEMENTS(fds), given->until ? 1000 : -1) <= 0 &&
           !(given->until && clock_date() > (double)given->until))
        continue;
}

/* Applies the settings, if any are given, waits, and restores. It exits with a failure only if a setting
 * could not be restored, because Kubernetes restarts a pod that fails. */
static int run(const void *values, G_GNUC_UNUSED const Arguments *arguments)
{
    const Options *given = values;
    g_autoptr(Error) err = NULL;
    bool busy = false;
    interrupt_catch();
    prctl(PR_SET_NAME, "st-tune"); /* so that it survives `pkill -9 seatrial` and can still restore */
    g_autoptr(Tuner) tuner = tuner_open(given->run, &busy, &err);
    if (!tuner) {
        answer(json_pack("{sb}", "busy", busy), err);
        return 0;
    }
    if (tune_wanted(&given->tune) && !(given->until && clock_date() > (double)given->until))
        hold(tuner, given);
    g_autoptr(GPtrArray) lines = words_new();
    tuner_restore(tuner, given->dry_run, lines, &err);
    answer(json_pack("{so}", "restored", json_words(words_end(lines))), err);
    return err ? EXIT_FAIL : 0;
}

const Command command_hold_settings = { { HOLD_COMMAND, "", .options = options },
                                        sizeof(Options),
                                        .run = run };
