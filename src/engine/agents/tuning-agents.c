/* The agent on this machine: a child process that keeps the settings in force until its input is closed. */
#include "engine/agents/tuning-agents.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>

enum { LONGEST_ANSWER_S = 120, RESTORE_S = 60 };

typedef struct {
    pid_t pid;
    int input, output;
} Child;

/* A byte at a time, so that poll still sees the next line. STOP is a descriptor that ends the wait, or -1. */
static json_t *read_answer(const Child *child, double seconds, int stop)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct pollfd fds[] = { { child->output, POLLIN, 0 }, { stop, POLLIN, 0 } };
    char c = 0;
    for (double deadline = clock_now() + seconds; c != '\n';) {
        int ready = poll(fds, G_N_ELEMENTS(fds), 100);
        if (clock_now() > deadline || (ready > 0 && (fds[1].revents || read(child->output, &c, 1) != 1)))
            return NULL;
        if (ready > 0)
            g_string_append_c(line, c);
    }
    return json_parse(HOLD_COMMAND, line->str, NULL);
}

static double patience(const TuningAgents *agents)
{
    return fmin(LONGEST_ANSWER_S, agents->session->suite->engine.start_timeout);
}

static bool start(TuningAgents *agents, Error **err)
{
    g_autofree char *program = file_own_program("seatrial", err);
    g_autoptr(GPtrArray) words = words_new();
    if (!program)
        return false;
    words_add(words, program, NULL);
    words_extend(words, agents->args);
    Child *child = agents->state = g_new(Child, 1);
    child->pid = process_spawn(&(Spawn){ words_end(words), .to_child[STDIN_FILENO] = &child->input,
                                         .from_child[STDOUT_FILENO] = &child->output },
                               err);
    if (child->pid < 0)
        return false;
    json_t *answer = read_answer(child, patience(agents), interrupt_fd());
    if (!answer) {
        error_set(err, "the process that makes the settings died, or did not answer within %s",
                  duration_rounded(patience(agents)).text);
        return error_hint(err, "the driver may be stuck: look for NVRM lines in dmesg");
    }
    json_object_iter_set_new(agents->answers, json_object_iter(agents->answers), answer);
    return true;
}

static bool holds(TuningAgents *agents, G_GNUC_UNUSED const char *node)
{
    const Child *child = agents->state;
    return poll(&(struct pollfd){ child->output, POLLIN, 0 }, 1, 0) <= 0;
}

json_t *tuning_agent_restore_here(bool dry, Error **err)
{
    g_autofree char *program = file_own_program("seatrial", err);
    const char *argv[] = { program, HOLD_COMMAND, dry ? "--dry-run" : NULL, NULL };
    g_auto(Output) output = { 0 };
    bool ran = program && process_capture(argv, NULL, RESTORE_S, CAPTURE_CLEANUP, &output, err);
    json_t *answer = ran ? json_parse(HOLD_COMMAND, output.out, NULL) : NULL;
    if (ran && !answer)
        error_set(err, "the process that restores the settings died");
    if (!answer)
        error_hint(err, "the driver may be stuck: run `seatrial clean` once it answers, or reboot");
    return answer;
}

static bool end(TuningAgents *agents, Error **err)
{
    g_autofree Child *child = g_steal_pointer(&agents->state);
    if (!child)
        return true;
    fd_close(&child->input);
    json_auto_t *last = NULL;
    for (json_t *answer; child->pid > 0 && (answer = read_answer(child, patience(agents), -1)); last = answer)
        json_decref(last);
    fd_close(&child->output);
    if (child->pid < 0)
        return true;
    /* The agent exits with 0 only if it has restored every setting, or never got the lock. */
    if (process_reap(child->pid, 1) == 0)
        return true;
    if (json_at(last, "restored") && json_at(last, "error"))
        return json_has_no_error(last, err);
    json_auto_t *answer = tuning_agent_restore_here(false, err);
    return answer && (json_is_true(json_at(answer, "busy")) || json_has_no_error(answer, err));
}

const TuningAgentOps local_tuning_agents = { start, holds, end };
