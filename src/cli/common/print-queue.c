#include "cli/common/print-queue.h"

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

#define DRAIN_TIMEOUT_S 2.0
enum { SIGNAL_POLL_US = 20000 };

typedef struct {
    int fd;
    char *text;
} Piece;

typedef struct {
    GThread *writer;
    GQueue pieces; /* the first is being written */
    double moved;  /* when a write last succeeded */
} PrintQueue;

static GMutex lock;
static GCond changed;
static PrintQueue results, remarks;
static bool result_lost;

/* Two streams that go to one place share a queue, which keeps them in order. */
static PrintQueue *queue_of(int fd)
{
    struct stat out, err;
    bool joined = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                  out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    return fd == STDOUT_FILENO || joined ? &results : &remarks;
}

static bool write_piece(PrintQueue *queue, const Piece *piece)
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
        queue->moved = clock_now();
        g_mutex_unlock(&lock);
    }
    return true;
}

static void *write_pieces(void *data)
{
    PrintQueue *queue = data;
    g_mutex_lock(&lock);
    for (;;) {
        while (!queue->pieces.length)
            g_cond_wait(&changed, &lock);
        Piece *piece = g_queue_peek_head(&queue->pieces);
        g_mutex_unlock(&lock);
        bool written = write_piece(queue, piece);
        g_mutex_lock(&lock);
        result_lost |= !written && piece->fd == STDOUT_FILENO;
        g_free(piece->text);
        g_free(g_queue_pop_head(&queue->pieces));
        g_cond_broadcast(&changed);
    }
    return NULL;
}

/* The thread blocks every signal, which leaves them to the main one. That includes SIGTTOU, with which a
 * terminal would stop a run in the background. */
static bool start_writer(PrintQueue *queue)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    queue->writer = g_thread_try_new("output", write_pieces, queue, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return queue->writer;
}

void print_queue_write(int fd, char *text)
{
    PrintQueue *queue = interrupt_fd() < 0 ? NULL : queue_of(fd);
    if (!queue || !(queue->writer || start_writer(queue))) {
        fputs(text, fd == STDOUT_FILENO ? stdout : stderr);
        fflush(stdout);
        g_free(text);
        return;
    }
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){ fd, text };
    g_mutex_lock(&lock);
    g_queue_push_tail(&queue->pieces, piece);
    g_cond_broadcast(&changed);
    g_mutex_unlock(&lock);
}

bool print_queue_is_behind(int fd)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    return queue_of(fd)->pieces.length;
}

bool print_queue_drain(void)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    double began = clock_now(), unsignalled = began;
    while (results.pieces.length ||
           (remarks.pieces.length && clock_now() < MAX(began, remarks.moved) + DRAIN_TIMEOUT_S)) {
        if (!interrupt_signal())
            unsignalled = clock_now();
        else if (clock_now() > unsignalled + DRAIN_TIMEOUT_S)
            break;
        g_cond_wait_until(&changed, &lock, g_get_monotonic_time() + SIGNAL_POLL_US);
    }
    return !results.pieces.length && !result_lost && fflush(stdout) == 0 && !ferror(stdout);
}
