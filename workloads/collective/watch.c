#include "workloads/collective/watch.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "model/builtins.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 200, GRACE_SECONDS = 2 };

static struct {
    GMutex lock;
    int rank, ranks_fd;
    double seconds, deadline, grace;
    bool released;
    char *step, *detail;
} watch;

static G_GNUC_NORETURN void give_up(const char *cause, const char *hint)
{
    dprintf(STDERR_FILENO, "seatrial-workload: rank %d on %s: %s%s: %s\n  hint: %s\n", watch.rank,
            g_get_host_name(), watch.step, watch.detail ? watch.detail : "", cause, hint);
    _exit(1);
}

void watch_outlast_cause(void)
{
    if (g_getenv(BUILTIN_FAULTS_VARIABLE))
        g_usleep((gulong)GRACE_SECONDS * G_USEC_PER_SEC);
}

static void *keep_watch(G_GNUC_UNUSED void *unused)
{
    for (;;) {
        struct epoll_event event;
        bool ended = epoll_wait(watch.ranks_fd, &event, 1, LOOK_EVERY_MS) == 1;
        if (ended) /* the main thread may be about to say the same */
            g_usleep((gulong)LOOK_EVERY_MS * 1000);
        g_mutex_lock(&watch.lock);
        if (ended && !watch.released) {
            watch_outlast_cause();
            give_up(g_strdup_printf(RANK_ENDED, (char *)event.data.ptr), RANK_ENDED_HINT);
        }
        if (clock_now() > watch.deadline + watch.grace)
            give_up(g_strdup_printf("not done after %s", duration_rounded(watch.seconds).text),
                    "see that every rank is running and that they can reach each other; if they are only "
                    "slow, raise --timeout");
        g_mutex_unlock(&watch.lock);
    }
    return NULL;
}

bool watch_start(int rank, double seconds, Error **err)
{
    watch.rank = rank;
    watch.seconds = seconds;
    watch_step("starting");
    watch.ranks_fd = epoll_create1(EPOLL_CLOEXEC);
    pthread_t thread;
    if (watch.ranks_fd < 0 || (errno = pthread_create(&thread, NULL, keep_watch, NULL)) != 0)
        return error_errno(err, "cannot start a thread");
    pthread_detach(thread);
    return true;
}

void watch_step(const char *format, ...)
{
    g_mutex_lock(&watch.lock);
    g_free(watch.step);
    g_clear_pointer(&watch.detail, g_free);
    watch.grace = 0;
    watch.step = FORMAT_ARGUMENTS(format);
    watch.deadline = clock_now() + watch.seconds;
    g_mutex_unlock(&watch.lock);
}

void watch_detail(const char *format, ...)
{
    g_autofree char *detail = format ? FORMAT_ARGUMENTS(format) : NULL;
    g_mutex_lock(&watch.lock);
    g_free(watch.detail);
    watch.detail = detail ? g_strdup_printf(" (%s)", detail) : NULL;
    watch.grace = 0;
    g_mutex_unlock(&watch.lock);
}

/* Other ranks get a longer grace than rank 0, since they wait for rank 0, which alone knows which rank it is
 * waiting for. */
void watch_await(const char *name)
{
    watch_detail("waiting for %s", name);
    g_mutex_lock(&watch.lock);
    watch.grace = watch.rank ? 2 * GRACE_SECONDS : GRACE_SECONDS;
    g_mutex_unlock(&watch.lock);
}

void watch_rank(int fd, const char *name)
{
    struct epoll_event event = { EPOLLRDHUP | EPOLLONESHOT, { .ptr = (void *)name } };
    epoll_ctl(watch.ranks_fd, EPOLL_CTL_ADD, fd, &event);
}

void watch_release_ranks(void)
{
    g_mutex_lock(&watch.lock);
    watch.released = true;
    g_mutex_unlock(&watch.lock);
}

void watch_stop(void)
{
    g_mutex_lock(&watch.lock);
    watch.deadline = INFINITY;
    g_mutex_unlock(&watch.lock);
}
