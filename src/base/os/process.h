/* Child processes. Each gets a session of its own, so Ctrl-C reaches only us, and no standard input. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum { PROCESS_MOST_FDS = 5 };

typedef struct {
    const char *const *argv;   /* argv[0] is looked up in PATH */
    const char *const *env;    /* NULL inherits ours */
    int fds[PROCESS_MOST_FDS]; /* what the child gets as 0, 1, 2...; 0 means /dev/null, or nothing past 2 */
    /* Marks the child and all of its descendants, so that process_is_stray can recognise them. */
    bool marked;
    /* Each pointer that is set asks for a pipe at that descriptor of the child, in place of its entry in FDS.
     * It gets our end of the pipe, or -1 if the child could not be started. */
    int *to_child[PROCESS_MOST_FDS], *from_child[PROCESS_MOST_FDS];
} Spawn;

/* Returns -1 on failure. The caller reaps the child with process_reap. */
pid_t process_spawn(const Spawn *spawn, Error **err);

/* Waits up to SECONDS, then kills the child's process group. Returns the wait status. */
int process_reap(pid_t pid, double seconds);

/* Whether PID, which is now our child, is an orphaned descendant of a marked child. We can also inherit
 * children that must be left alone: a shell that execs seatrial hands over its own, such as a `tee` of our
 * output. */
bool process_is_stray(pid_t pid);

typedef struct {
    int status;      /* the exit code, or 128 + the signal */
    char *out, *err; /* never NULL after process_capture */
} Output;

void output_clear(Output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

typedef enum {
    CAPTURE_INTERRUPTIBLE = 0, /* gives up on Ctrl-C */
    CAPTURE_CLEANUP = 1,       /* carries on, since Ctrl-C may be why it runs */
} CaptureMode;

/* Runs a tool to its end. Fails if it cannot start, outlasts SECONDS, or prints more than 64 MiB; its
 * exit status is the caller's to judge. ENV may be NULL. */
bool process_capture(const char *const *argv, const char *const *env, double seconds, CaptureMode mode,
                     Output *output, Error **err);

/* As process_capture, but it also ends the tool and fails as soon as the tool's standard error contains CUE,
 * which may be NULL. */
bool process_capture_until(const char *const *argv, const char *const *env, double seconds, CaptureMode mode,
                           const char *cue, Output *output, Error **err);

/* "exit code 3" or "signal 9 (Killed)". The caller frees it. */
char *process_describe_end(int exit_code, int signal_number);

/* As g_environ_setenv, from NAME=VALUE. */
char **process_set_variable(char **env, const char *assignment);
