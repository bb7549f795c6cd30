#include "cli/common/outlet.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_S 2.0
enum { SIGNAL_POLL_US = 20000 };

typedef struct {
    int fd;
    char *text;
} Piece;

typedef struct {
    GThread *writer;
    GQueue pieces; /* the first is being written */
    double moved;  /* when a write last succeeded */
} Outlet;

static GMutex lock;
static GCond changed;
static Outlet results, remarks;
static bool result_lost;

/* Two streams that go to one place share a queue, which keeps them in order. */
static Outlet *outlet_of(int fd)
{
    struct stat out, err;
    bool joined = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                  out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    return fd == STDOUT_FILENO || joined ? &results : &remarks;
}

static bool write_piece(Outlet *outlet, const Piece *piece)
{
    for (const char *at = piece->text; *at;) {
        ssize_t n = write(piece->fd, at, strnlen(at, PIPE_BUF));
        if (n < 0 && errno != EAGAIN)
            return false;
        if (n < 0) {
            poll(&(struct pollfd){ piece->fd, POLLOUT, 0 }, 1, -1);
            continue;
        }
        at += n;
        g_mutex_lock(&lock);
        outlet->moved = clock_now();
        g_mutex_unlock(&lock);
    }
    return true;
}

static void *write_pieces(void *data)
{
    Outlet *outlet = data;
    g_mutex_lock(&lock);
    for (;;) {
        while (!outlet->pieces.length)
            g_cond_wait(&changed, &lock);
        Piece *piece = g_queue_peek_head(&outlet->pieces);
        g_mutex_unlock(&lock);
        bool written = write_piece(outlet, piece);
        g_mutex_lock(&lock);
        result_lost |= !written && piece->fd == STDOUT_FILENO;
        g_free(piece->text);
        g_free(g_queue_pop_head(&outlet->pieces));
        g_cond_broadcast(&changed);
    }
    return NULL;
}

/* The thread blocks every signal, which leaves them to the main one. That includes SIGTTOU, with which a
 * terminal would stop a run in the background. */
static bool start_writer(Outlet *outlet)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    outlet->writer = g_thread_try_new("output", write_pieces, outlet, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return outlet->writer;
}

void outlet_write(int fd, char *text)
{
    Outlet *outlet = interrupt_fd() < 0 ? NULL : outlet_of(fd);
    if (!outlet || !(outlet->writer || start_writer(outlet))) {
        fputs(text, fd == STDOUT_FILENO ? stdout : stderr);
        fflush(stdout);
        g_free(text);
        return;
    }
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){ fd, text };
    g_mutex_lock(&lock);
    g_queue_push_tail(&outlet->pieces, piece);
    g_cond_broadcast(&changed);
    g_mutex_unlock(&lock);
}

bool outlet_is_behind(int fd)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    return outlet_of(fd)->pieces.length;
}

bool outlet_drain(void)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    double began = clock_now(), unsignalled = began;
    while (results.pieces.length ||
           (remarks.pieces.length && clock_now() < MAX(began, remarks.moved) + PATIENCE_S)) {
        if (!interrupt_signal())
            unsignalled = clock_now();
        else if (clock_now() > unsignalled + PATIENCE_S)
            break;
        g_cond_wait_until(&changed, &lock, g_get_monotonic_time() + SIGNAL_POLL_US);
    }
    return !results.pieces.length && !result_lost && fflush(stdout) == 0 && !ferror(stdout);
}
