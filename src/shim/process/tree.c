#include "shim/process/tree.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static pid_t parent_of(pid_t pid)
{
    char stat[512];
    /* "pid (name) state parent ...", where the name may hold anything. */
    const char *after_name = read_small(stat, sizeof stat, "/proc/%d/stat", pid) ? strrchr(stat, ')') : NULL;
    return after_name && strlen(after_name) > 4 ? (pid_t)strtol(after_name + 4, NULL, 10) : 0;
}

int tree_signal_children(int signal, bool (*chosen)(pid_t pid))
{
    DIR *proc = opendir("/proc");
    int found = 0;
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || parent_of(pid) != getpid() || (chosen && !chosen(pid)))
            continue;
        /* Its process group is signalled too, so that children cannot fork faster than we find them. */
        pid_t group = getpgid(pid);
        kill(group > 1 && group != getpgrp() ? -group : pid, signal);
        waitpid(pid, NULL, WNOHANG);
        found++;
    }
    if (proc)
        closedir(proc);
    return found;
}

bool tree_kill(double seconds, bool (*chosen)(pid_t pid))
{
    for (double deadline = clock_now() + seconds; tree_signal_children(SIGKILL, chosen) > 0; usleep(1000))
        if (clock_now() > deadline)
            return false;
    return true;
}
