#include "base/os/process.h"

#include "base/os/clock.h"
#include "base/os/descriptors.h"
#include "base/os/exit-code.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MOST_OUTPUT (64 * MIB)
#define LOCKS_LABEL "Max file locks"
#define KILL_WAIT_S 5.0 /* a process stuck in a driver cannot even be killed */

static GHashTable *children;

/* A child is marked with a limit on file locks just below our own. Linux has not enforced that limit since
 * 2.4, and every descendant inherits it, even one that leaves its session and clears its environment. */
static struct rlimit marked_limit(struct rlimit own)
{
    return (struct rlimit){ CLAMP(own.rlim_cur, 1, G_MAXINT) - 1, own.rlim_max };
}

static pid_t start_child(const Spawn *spawn, Error **err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int lifted[PROCESS_MOST_FDS], cause = 0;
    for (int i = 0; i < PROCESS_MOST_FDS; i++) {
        /* Copied above the targets first, so that no dup2 overwrites a later one's source. */
        lifted[i] = spawn->fds[i] ? fcntl(spawn->fds[i], F_DUPFD_CLOEXEC, PROCESS_MOST_FDS) : -1;
        if (lifted[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, lifted[i], i);
        else if (spawn->fds[i] > 0)
            cause = errno;
        else if (i <= STDERR_FILENO)
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    struct rlimit own;
    getrlimit(RLIMIT_LOCKS, &own);
    struct rlimit given = spawn->marked ? marked_limit(own) : own;
    struct rlimit own_files, given_files = descriptors_given_limit();
    getrlimit(RLIMIT_NOFILE, &own_files);
    setrlimit(RLIMIT_LOCKS, &given);
    setrlimit(RLIMIT_NOFILE, &given_files);
    pid_t pid = -1;
    cause = cause
                ?: posix_spawnp(&pid, spawn->argv[0], &actions, &attributes, (char *const *)spawn->argv,
                                spawn->env ? (char *const *)spawn->env : environ);
    setrlimit(RLIMIT_NOFILE, &own_files);
    setrlimit(RLIMIT_LOCKS, &own);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < PROCESS_MOST_FDS; i++)
        fd_close(&lifted[i]);
    if (cause) {
        errno = cause;
        error_errno(err, "cannot run %s", spawn->argv[0]);
        return -1;
    }
    if (!children)
        children = g_hash_table_new(NULL, NULL);
    g_hash_table_add(children, GINT_TO_POINTER(pid));
    return pid;
}

pid_t process_spawn(const Spawn *spawn, Error **err)
{
    Spawn piped = *spawn;
    int *ours[PROCESS_MOST_FDS];
    bool made = true;
    for (int i = 0; i < PROCESS_MOST_FDS; i++) {
        if (!(ours[i] = spawn->to_child[i] ?: spawn->from_child[i]))
            continue;
        int ends[2] = { -1, -1 }, our_end = spawn->to_child[i] ? 1 : 0;
        made = made && (pipe2(ends, O_CLOEXEC) == 0 || error_errno(err, "cannot run %s", spawn->argv[0]));
        *ours[i] = ends[our_end];
        piped.fds[i] = ends[1 - our_end];
    }
    pid_t pid = made ? start_child(&piped, err) : -1;
    for (int i = 0; i < PROCESS_MOST_FDS; i++) {
        if (!ours[i])
            continue;
        fd_close(&piped.fds[i]);
        if (pid < 0)
            fd_close(ours[i]);
    }
    return pid;
}

bool process_is_stray(pid_t pid)
{
    if (!children || g_hash_table_contains(children, GINT_TO_POINTER(pid)))
        return false;
    /* Unlike prlimit, this file also answers for a process that has changed its user. */
    g_autofree char *limits = file_value("/proc/%d/limits", pid);
    const char *line = limits ? strstr(limits, LOCKS_LABEL) : NULL;
    struct rlimit own;
    if (!line || getrlimit(RLIMIT_LOCKS, &own) != 0)
        return false;
    line += strlen(LOCKS_LABEL);
    return g_ascii_isdigit(line[strspn(line, " ")]) &&
           g_ascii_strtoull(line, NULL, 10) <= marked_limit(own).rlim_cur;
}

static bool wait_up_to(pid_t pid, double seconds, int *status)
{
    double deadline = clock_now() + seconds;
    for (gulong pause_us = 50; waitpid(pid, status, WNOHANG) == 0; pause_us = MIN(2 * pause_us, 20000)) {
        if (clock_now() >= deadline)
            return false;
        g_usleep(pause_us);
    }
    return true;
}

int process_reap(pid_t pid, double seconds)
{
    int status = SIGKILL;
    if (!wait_up_to(pid, seconds, &status)) {
        kill(-pid, SIGKILL);
        wait_up_to(pid, KILL_WAIT_S, &status);
    }
    g_hash_table_remove(children, GINT_TO_POINTER(pid));
    return status;
}

/* Reads the first two of FDS into TEXTS until both are closed, and returns NULL. If it has to stop early, for
 * example because the third became readable, it returns the reason. */
static char *drain(struct pollfd fds[3], GString *texts[2], double seconds, const char *cue)
{
    for (double deadline = clock_now() + seconds; fds[0].fd >= 0 || fds[1].fd >= 0;) {
        /* This process may have been suspended, so output that is already waiting is read even after the
         * deadline. */
        double left = deadline - clock_now();
        int ready = poll(fds, 3, (int)ceil(CLAMP(left, 0, 3600) * 1000));
        if (ready == 0 && left <= 0)
            return g_strdup_printf("did not finish within %s", duration_rounded(seconds).text);
        if (ready < 0)
            continue;
        if (fds[2].revents)
            return g_strdup("was interrupted");
        for (int i = 0; i < 2; i++) {
            char chunk[16384];
            ssize_t n = fds[i].revents ? read(fds[i].fd, chunk, sizeof chunk) : -1;
            if (n == 0)
                fds[i].fd = -1;
            if (n > 0 && g_string_append_len(texts[i], chunk, n)->len > MOST_OUTPUT)
                return g_strdup_printf("printed more than %s", bytes_rounded(MOST_OUTPUT).text);
        }
        if (cue && strstr(texts[1]->str, cue))
            return g_strdup_printf("was ended when it said '%s'", cue);
    }
    return NULL;
}

bool process_capture(const char *const *argv, const char *const *env, double seconds, CaptureMode mode,
                     Output *output, Error **err)
{
    return process_capture_until(argv, env, seconds, mode, NULL, output, err);
}

bool process_capture_until(const char *const *argv, const char *const *env, double seconds, CaptureMode mode,
                           const char *cue, Output *output, Error **err)
{
    int out = -1, errors = -1;
    pid_t pid = process_spawn(&(Spawn){ argv, env, .from_child = { NULL, &out, &errors } }, err);

    GString *texts[] = { g_string_new(NULL), g_string_new(NULL) };
    struct pollfd fds[] = { { out, POLLIN, 0 },
                            { errors, POLLIN, 0 },
                            { mode == CAPTURE_CLEANUP ? -1 : interrupt_fd(), POLLIN, 0 } };
    g_autofree char *trouble = pid < 0 ? NULL : drain(fds, texts, seconds, cue);
    fd_close(&out);
    fd_close(&errors);
    if (trouble)
        kill(-pid, SIGTERM);
    int status = pid < 0 ? 0 : process_reap(pid, trouble ? 1 : KILL_WAIT_S);
    output_clear(output);
    *output =
        (Output){ exit_code_of(status), g_string_free(texts[0], FALSE), g_string_free(texts[1], FALSE) };
    if (trouble)
        return error_set(err, "'%s%s%s' %s", argv[0], argv[1] ? " " : "", argv[1] ? argv[1] : "", trouble);
    return pid >= 0;
}

void output_clear(Output *output)
{
    g_clear_pointer(&output->out, g_free);
    g_clear_pointer(&output->err, g_free);
}

char *process_describe_end(int exit_code, int signal_number)
{
    if (signal_number)
        return g_strdup_printf("signal %d (%s)", signal_number, g_strsignal(signal_number));
    return g_strdup_printf("exit code %d", exit_code);
}

char **process_set_variable(char **env, const char *assignment)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    return g_environ_setenv(env, parts[0], parts[1], TRUE);
}
