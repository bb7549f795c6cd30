#include "engine/ssh/connection.h"

#include "base/os/exit-code.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/ssh/diagnosis.h"
#include "engine/ssh/wire/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

/* Every login shell, csh and fish too, reads this in the same way. */
#define SAID_SHELL "shell"
#define REMOTE_COMMAND "exec sh -c 'echo " FRAME_MARK SAID_SHELL "; exec sh'"

enum { LOGIN_S = 30, STALL_S = 60, MOST_LOGINS = 5, KEPT_OUTPUT = 8192, EVENTS_AT_ONCE = 64 };

typedef enum { PHASE_PAUSED, PHASE_LOGIN, PHASE_INSTALL, PHASE_SERVED } Phase;

typedef struct {
    Connection *connection;
    int fd;
} Pipe;

struct Connection {
    Connections *all;
    ConnectionRequest request;
    Phase phase;
    int seconds, silence; /* in this phase, and since anything last moved */
    int logins, pause;
    pid_t pid;
    Pipe input, output, errors; /* the client's */
    LineReader reader;
    GString *said; /* the last output of the client and the login script */
    /* Of GBytes: what is being written, and what waits for the server to start. */
    GQueue queue, held;
    size_t written; /* of the first in QUEUE */
};

struct Connections {
    int epoll, ticker;
    guint watch;
    GHashTable *open;
};

/* ssh keeps the first value that it is given for an option. So the user's arguments cannot override the
 * options before them, but can override those after. None of our options concerns host keys. */
GPtrArray *connection_command(const Session *session, const char *node)
{
    GPtrArray *words = words_new();
    words_add(words, session->suite->engine.program ?: "ssh", "-oBatchMode=yes", "-oRemoteCommand=none",
              NULL);
    launch_add_user_args(words, session, session->suite->engine.args);
    words_add(words, "-T", "-x", "-oClearAllForwardings=yes", "-oControlMaster=no", "-oLogLevel=INFO",
              "-oConnectTimeout=10", "-oServerAliveInterval=15", "-oServerAliveCountMax=4", "--", node,
              REMOTE_COMMAND, NULL);
    return words;
}

static void watch(Pipe *pipe, int operation, unsigned events)
{
    epoll_ctl(pipe->connection->all->epoll, operation, pipe->fd, &(struct epoll_event){ events, { pipe } });
}

static void close_pipe(Pipe *pipe)
{
    if (pipe->fd >= 0)
        watch(pipe, EPOLL_CTL_DEL, 0);
    fd_close(&pipe->fd);
}

static void enter(Connection *connection, Phase phase)
{
    connection->phase = phase;
    connection->seconds = connection->silence = 0;
}

static bool spawn_client(Connection *connection, Error **err)
{
    int ours[] = { -1, -1, -1 };
    const ConnectionRequest *request = &connection->request;
    connection->pid = process_spawn(&(Spawn){ request->argv, request->env, .to_child = { &ours[0] },
                                              .from_child = { NULL, &ours[1], &ours[2] } },
                                    err);
    Pipe *pipes[] = { &connection->input, &connection->output, &connection->errors };
    for (size_t i = 0; i < G_N_ELEMENTS(pipes); i++) {
        *pipes[i] = (Pipe){ connection, ours[i] };
        g_unix_set_fd_nonblocking(ours[i], TRUE, NULL);
        watch(pipes[i], EPOLL_CTL_ADD, i ? EPOLLIN : 0);
    }
    connection->logins++;
    g_string_truncate(connection->said, 0);
    enter(connection, PHASE_LOGIN);
    return connection->pid > 0;
}

static void note_said(Connection *connection, const char *text, size_t size)
{
    GString *said = g_string_append_len(connection->said, text, (gssize)size);
    if (said->len > KEPT_OUTPUT)
        g_string_erase(said, 0, (gssize)(said->len - KEPT_OUTPUT));
}

/* Returns whether there may be more at once. */
static bool read_errors(Connection *connection)
{
    char chunk[KEPT_OUTPUT];
    ssize_t count = read(connection->errors.fd, chunk, sizeof chunk);
    if (count == 0)
        close_pipe(&connection->errors);
    for (ssize_t i = 0; i < count; i++)
        chunk[i] = (char)(chunk[i] ?: ' ');
    note_said(connection, chunk, (size_t)MAX(0, count));
    return count > 0;
}

/* Returns its exit code. Its group includes any ProxyCommand. */
static int end_client(Connection *connection, bool by_force)
{
    int status = 0;
    close_pipe(&connection->input);
    if (connection->pid > 0) {
        if (by_force)
            kill(-connection->pid, SIGTERM);
        status = process_reap(connection->pid, 1);
    }
    connection->pid = -1;
    for (int i = 0; i < EVENTS_AT_ONCE && connection->errors.fd >= 0 && read_errors(connection); i++)
        ;
    close_pipe(&connection->output);
    close_pipe(&connection->errors);
    line_reader_clear(&connection->reader);
    return exit_code_of(status);
}

static void empty_queue(GQueue *queue)
{
    while (queue->length)
        g_bytes_unref(g_queue_pop_head(queue));
}

void connection_free(Connection *connection)
{
    end_client(connection, true);
    g_hash_table_remove(connection->all->open, connection);
    empty_queue(&connection->queue);
    empty_queue(&connection->held);
    g_string_free(connection->said, TRUE);
    g_free(connection);
}

static void finish(Connection *connection, const Error *why)
{
    ConnectionRequest request = connection->request;
    connection_free(connection);
    request.ended(why, request.data);
}

Connection *connection_open(Connections *all, const ConnectionRequest *request, Error **err)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){ all, *request, .pid = -1, .said = g_string_new(NULL) };
    g_hash_table_add(all->open, connection);
    if (spawn_client(connection, err))
        return connection;
    connection_free(connection);
    return NULL;
}

static void enqueue(Connection *connection, GBytes *bytes)
{
    g_queue_push_tail(&connection->queue, bytes);
    if (connection->queue.length == 1 && connection->input.fd >= 0)
        watch(&connection->input, EPOLL_CTL_MOD, EPOLLOUT);
}

void connection_send(Connection *connection, GBytes *frame)
{
    if (connection->phase == PHASE_SERVED)
        enqueue(connection, frame);
    else
        g_queue_push_tail(&connection->held, frame);
}

/* If the client has gone, the end of its output says so. */
static void write_queue(Connection *connection, unsigned events)
{
    if (events & EPOLLERR) {
        close_pipe(&connection->input);
        return;
    }
    for (GBytes *first; (first = g_queue_peek_head(&connection->queue));) {
        size_t size;
        const char *bytes = g_bytes_get_data(first, &size);
        ssize_t count = write(connection->input.fd, bytes + connection->written, size - connection->written);
        if (count < 0)
            return;
        if (connection->phase == PHASE_INSTALL)
            connection->silence = 0;
        if ((connection->written += (size_t)count) < size)
            return;
        g_bytes_unref(g_queue_pop_head(&connection->queue));
        connection->written = 0;
    }
    watch(&connection->input, EPOLL_CTL_MOD, 0);
}

/* The next two functions return whether the connection goes on. If it does not, ERR may say why. */
static bool hear_frame(Connection *connection, char *text, Error **err)
{
    g_auto(Frame) frame = { 0 };
    if (!frame_parse(text, &frame)) {
        error_set(err, "something else on the node wrote into the connection");
        return error_hint(err, "keep its login script from leaving a process that prints");
    }
    if (text_is(frame.say, SAY_BYE)) {
        json_has_no_error(frame.head, err);
        return false;
    }
    if (connection->phase != PHASE_SERVED) {
        enter(connection, PHASE_SERVED);
        g_string_truncate(connection->said, 0);
        while (connection->held.length)
            enqueue(connection, g_queue_pop_head(&connection->held));
    }
    connection->request.heard(&frame, connection->request.data);
    return true;
}

static bool hear_line(Connection *connection, char *line, Error **err)
{
    const ConnectionRequest *request = &connection->request;
    char *text = strstr(line, FRAME_MARK);
    if (text)
        text += strlen(FRAME_MARK);
    if (!text || (connection->phase == PHASE_LOGIN && !text_is(text, SAID_SHELL))) {
        note_said(connection, line, strlen(line));
        note_said(connection, "\n", 1);
        return true;
    }
    connection->silence = 0;
    if (connection->phase == PHASE_LOGIN) {
        enter(connection, PHASE_INSTALL);
        g_string_truncate(connection->said, 0);
        enqueue(connection, installer_script(request->installer, request->directory));
        return true;
    }
    bool installing = connection->phase == PHASE_INSTALL;
    if (installing && g_str_has_prefix(text, "refuse "))
        return installer_explain(text + strlen("refuse "), err);
    GBytes *file = installing && g_str_has_prefix(text, "want ")
                       ? installer_file(request->installer, text + strlen("want "))
                       : NULL;
    if (file)
        enqueue(connection, file);
    return file || hear_frame(connection, text, err);
}

static void on_client_end(Connection *connection)
{
    g_autoptr(Error) err = NULL;
    int status = end_client(connection, false);
    const char *said = connection->said->str;
    if (connection->phase != PHASE_LOGIN) {
        diagnose_drop(status, said, &err);
    } else if (connection->logins < MOST_LOGINS && diagnose_is_sshd_busy(status, said)) {
        connection->pause = g_random_int_range(1, connection->logins + 2);
        enter(connection, PHASE_PAUSED);
        return;
    } else {
        diagnose_login(status, said, &err);
    }
    finish(connection, err);
}

static void read_output(Connection *connection)
{
    g_autoptr(Error) err = NULL;
    bool open = line_reader_fill(&connection->reader, connection->output.fd);
    for (char *line; (line = line_reader_next(&connection->reader));)
        if (!hear_line(connection, line, &err)) {
            finish(connection, err);
            return;
        }
    if (!open)
        on_client_end(connection);
}

static void count_second(Connection *connection)
{
    g_autoptr(Error) err = NULL;
    double limit = ceil(connection->request.start_timeout), login = fmin(LOGIN_S, limit);
    connection->seconds++;
    connection->silence++;
    if (connection->phase == PHASE_PAUSED && connection->seconds >= connection->pause) {
        spawn_client(connection, &err);
    } else if (connection->phase == PHASE_LOGIN && connection->seconds > login) {
        error_set(&err, "its login did not finish within %s", duration_rounded(login).text);
        error_hint(&err, "see whether `ssh NODE true` hangs: its login script may wait for input, or for a "
                         "home directory that is not there");
    } else if (connection->phase == PHASE_INSTALL &&
               (connection->seconds > limit || connection->silence > STALL_S)) {
        error_set(&err, "copying seatrial to it %s %s",
                  connection->seconds > limit ? "took longer than" : "stood still for",
                  duration_rounded(fmin(limit, connection->seconds > limit ? limit : STALL_S)).text);
        error_hint(&err, "check its disk and its link; engine.start_timeout limits the whole copy");
    }
    if (err)
        finish(connection, err);
}

/* One event at a time, since handling one may free the connection of the next. Returns whether there was one.
 */
static bool serve_event(Connections *all, int milliseconds, bool *ticked)
{
    struct epoll_event event;
    if (epoll_wait(all->epoll, &event, 1, milliseconds) != 1)
        return false;
    Pipe *pipe = event.data.ptr;
    guint64 ticks;
    if (!pipe) {
        *ticked = read(all->ticker, &ticks, sizeof ticks) > 0;
        g_autofree void **open = g_hash_table_get_keys_as_array(all->open, NULL);
        for (void **each = open; *each; each++)
            count_second(*each);
    } else if (pipe == &pipe->connection->input) {
        write_queue(pipe->connection, event.events);
    } else if (pipe == &pipe->connection->output) {
        read_output(pipe->connection);
    } else {
        read_errors(pipe->connection);
    }
    return true;
}

bool connections_wait(Connections *all)
{
    bool ticked = false;
    for (int i = 0; i < EVENTS_AT_ONCE && serve_event(all, i ? 0 : 1000, &ticked); i++)
        ;
    return ticked;
}

static gboolean on_events(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition, void *all)
{
    bool ticked;
    for (int i = 0; i < EVENTS_AT_ONCE && serve_event(all, 0, &ticked); i++)
        ;
    return G_SOURCE_CONTINUE;
}

Connections *connections_new(Error **err)
{
    Connections *all = g_new(Connections, 1);
    *all = (Connections){ epoll_create1(EPOLL_CLOEXEC),
                          timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                          .open = g_hash_table_new(NULL, NULL) };
    if (timerfd_settime(all->ticker, 0, &(struct itimerspec){ { 1, 0 }, { 1, 0 } }, NULL) != 0 ||
        epoll_ctl(all->epoll, EPOLL_CTL_ADD, all->ticker, &(struct epoll_event){ EPOLLIN }) != 0) {
        error_errno(err, "cannot make a timer");
        connections_free(all);
        return NULL;
    }
    all->watch = g_unix_fd_add(all->epoll, G_IO_IN, on_events, all);
    return all;
}

void connections_free(Connections *all)
{
    g_autofree void **open = g_hash_table_get_keys_as_array(all->open, NULL);
    for (void **each = open; *each; each++)
        connection_free(*each);
    g_hash_table_unref(all->open);
    g_clear_handle_id(&all->watch, g_source_remove);
    fd_close(&all->epoll);
    fd_close(&all->ticker);
    g_free(all);
}

bool connection_is_served(const Connection *connection)
{
    return connection->phase == PHASE_SERVED;
}

double connection_silence(const Connection *connection)
{
    return connection->silence;
}
