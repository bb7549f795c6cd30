#include "shim/channel/link.h"

#include "base/os/clock.h"
#include "shim/channel/mailbox.h"
#include "shim/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool heard_go;
static int control = SHIM_CONTROL_FD, events = SHIM_EVENTS_FD, signals = -1;
static char *roster;
static bool mailed;

static int open_fifo(const char *dir, const char *name, int mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", dir, name);
    return open(path, mode | O_NONBLOCK); /* fails, rather than blocks, if the runner has died */
}

bool link_open(const char *dir)
{
    if (dir) {
        control = open_fifo(dir, SHIM_CONTROL_FIFO, O_RDONLY);
        events = open_fifo(dir, SHIM_EVENTS_FIFO, O_WRONLY);
        mailed = mailbox_open(dir, control);
    }
    if (fcntl(control, F_SETFD, FD_CLOEXEC) != 0 || fcntl(events, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(events, F_SETFL, mailed ? O_APPEND : 0) != 0)
        return false;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGHUP);
    signals = signalfd(-1, &set, SFD_CLOEXEC);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    return signals >= 0 && sigprocmask(SIG_BLOCK, &set, NULL) == 0;
}

void link_say(const char *word, const char *rest)
{
    dprintf(events, "%s%s\n", word, rest); /* if the runner has gone, the next wait finds out */
    if (mailed)
        mailbox_post(events, word);
}

/* Reads a byte at a time, so that poll still sees the next line. The runner writes whole lines. */
static Heard read_command(void)
{
    static const char *const words[] = {
        [HEARD_GO] = SHIM_GO, [HEARD_STOP] = SHIM_STOP, [HEARD_FETCH] = SHIM_FETCH, [HEARD_ACK] = SHIM_ACK
    };
    static char line[ROSTER_MOST];
    for (size_t n = 0; n < sizeof line && read(control, line + n, 1) == 1; n++) {
        if (line[n] != '\n')
            continue;
        line[n] = '\0';
        char *rest = line;
        strsep(&rest, " ");
        if (rest && !roster)
            roster = strdup(rest);
        for (Heard heard = HEARD_GO; heard <= HEARD_ACK; heard++)
            if (strcmp(line, words[heard]) == 0) {
                heard_go |= heard == HEARD_GO;
                return heard;
            }
        break;
    }
    return HEARD_HANGUP;
}

bool link_has_heard_go(void)
{
    return heard_go;
}

const char *link_roster(void)
{
    return roster ?: "";
}

Heard link_wait(double deadline)
{
    for (;;) {
        double left = deadline - clock_now();
        struct pollfd fds[] = { { signals, POLLIN, 0 }, { mailed ? -1 : control, POLLIN, 0 } };
        struct signalfd_siginfo info;
        if (left <= 0)
            return HEARD_NOTHING;
        if (mailed && mailbox_has_mail(control, &left))
            return read_command();
        if (poll(fds, 2, left > 3600 ? 3600000 : (int)(left * 1000) + 1) <= 0)
            continue;
        if (fds[0].revents && read(signals, &info, sizeof info) == sizeof info)
            return info.ssi_signo == SIGCHLD ? HEARD_CHILD : HEARD_SIGNAL;
        if (fds[1].revents)
            return read_command();
    }
}
