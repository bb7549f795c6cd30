/* How a child process ended. This uses only libc, so that the shim can use it too. */
#pragma once

#include <sys/wait.h>

/* Turns a STATUS from wait into what a shell would give: the exit code, or 128 + the signal. */
static inline int exit_code_of(int status)
{
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
