#include "base/os/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/eventfd.h>

static volatile sig_atomic_t received;
static int wake = -1;

static void note(int number)
{
    int saved = errno;
    if (!received)
        received = number;
    eventfd_write(wake, 1);
    errno = saved;
}

void interrupt_catch(void)
{
    if (wake >= 0)
        return;
    wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = { .sa_handler = note, .sa_flags = SA_RESTART }, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup ignores it */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, exit statuses would be lost */
}

int interrupt_signal(void)
{
    return received;
}

int interrupt_fd(void)
{
    return wake;
}
