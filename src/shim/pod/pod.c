#include "shim/pod/pod.h"

#include "base/os/clock.h"
#include "base/os/small-files.h"
#include "shim/net/archive-writer.h"
#include "shim/net/listener.h"
#include "shim/protocol.h"

#include <errno.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { REMIND_S = 5, EXIT_BROKEN = 125, CHUNK = 1 << 16 };

#define FILES_ROOT POD_FILES "/..data/." /* the directory behind the kubelet's symbolic links */

typedef struct {
    double linger;
    bool barrier;
    char token[65], mark[32];
    pid_t child;
    int signals, control, output, listener;
    FILE *events;
    bool signalled, mid_line;
    ArchiveSources sources;
    char recent[FRAME_TAIL + 2 * CHUNK]; /* the end of the output */
    size_t recent_size;
} Relay;

static void die(const char *action, const char *name)
{
    fprintf(stderr, SHIM_PROGRAM ": cannot %s %s: %s\n", action, name, strerror(errno));
    exit(EXIT_BROKEN);
}

static void copy_file(const char *from, const char *to, bool program)
{
    static char chunk[CHUNK];
    int in = open(from, O_RDONLY);
    ssize_t n = in < 0 ? -1 : read(in, chunk, sizeof chunk);
    int out =
        open(to, O_WRONLY | O_CREAT | O_TRUNC, program || (n > 1 && !memcmp(chunk, "#!", 2)) ? 0777 : 0666);
    while (n > 0 && file_write_all(out, chunk, (size_t)n))
        n = read(in, chunk, sizeof chunk);
    if (n != 0 || close(out) != 0)
        die("write", to);
    close(in);
}

int pod_install(void)
{
    copy_file("/proc/self/exe", POD_SHIM, true);
    return 0;
}

static int copy_entry(const char *from, const struct stat *status, __attribute__((unused)) int type)
{
    char to[PATH_MAX];
    snprintf(to, sizeof to, POD_RESULTS "%s", from + strlen(FILES_ROOT));
    if (S_ISDIR(status->st_mode))
        mkdir(to, 0777);
    else
        copy_file(from, to, false);
    return 0;
}

/* Copies the workload's files into the results directory, and gives it a writable HOME. Under an arbitrary
 * user ID, the image's home directory belongs to someone else. */
static void set_up_directories(void)
{
    ftw(FILES_ROOT, copy_entry, 16);
    const char *home = getenv("HOME");
    if ((!home || access(home, W_OK) != 0) && mkdir(POD_SCRATCH "/home", 0777) == 0)
        setenv("HOME", POD_SCRATCH "/home", 1);
}

/* Copies the workload's pending output to the pod's log. It also keeps a copy, since the log may lose some.
 * Returns false if there was no output. */
static bool pump(Relay *relay)
{
    if (relay->recent_size + CHUNK > sizeof relay->recent) {
        memmove(relay->recent, relay->recent + relay->recent_size - FRAME_TAIL, FRAME_TAIL);
        relay->recent_size = FRAME_TAIL;
    }
    char *bytes = relay->recent + relay->recent_size;
    ssize_t n = read(relay->output, bytes, CHUNK);
    if (n <= 0)
        return false;
    relay->recent_size += (size_t)n;
    relay->mid_line = bytes[n - 1] != '\n';
    digest_add(&relay->sources.digest, bytes, (size_t)n);
    file_write_all(STDOUT_FILENO, bytes, (size_t)n);
    if (relay->sources.output >= 0 && !file_write_all(relay->sources.output, bytes, (size_t)n)) {
        close(relay->sources.output);
        relay->sources.output = -1;
    }
    return true;
}

/* Returns the port. If listening fails the port is 0, and the runner reports that it cannot reach the pod. */
static int open_listener(Relay *relay)
{
    int port = 0;
    relay->listener = listener_open(&port);
    return port;
}

static void close_listener(Relay *relay)
{
    close(relay->listener);
    relay->listener = -1;
}

static void take_signal(Relay *relay)
{
    struct signalfd_siginfo info;
    relay->signalled |= read(relay->signals, &info, sizeof info) == sizeof info;
}

static void answer_barrier(Relay *relay)
{
    int caller = listener_answer(relay->listener, relay->token, "/go");
    if (caller < 0)
        return;
    dprintf(relay->control, SHIM_GO " %s\n", listener_query());
    close(caller);
    close_listener(relay);
}

/* Returns the child's report, or NULL if it died. The child has a deadline for each of its own waits. */
static char *relay_until_report(Relay *relay)
{
    char *line = NULL;
    for (size_t size = 0;;) {
        struct pollfd fds[] = { { relay->signals, POLLIN, 0 },
                                { relay->output, POLLIN, 0 },
                                { relay->listener, POLLIN, 0 },
                                { fileno(relay->events), POLLIN, 0 } };
        poll(fds, sizeof fds / sizeof *fds, -1);
        if (fds[0].revents) {
            take_signal(relay);
            kill(relay->child, SIGTERM);
        }
        if (fds[1].revents)
            pump(relay);
        if (fds[2].revents)
            answer_barrier(relay);
        if (!fds[3].revents)
            continue;
        /* The child says nothing more until it is answered, so no line is left in the buffer. */
        if (getline(&line, &size, relay->events) < 0)
            return NULL;
        if (strncmp(line, SHIM_REPORT, strlen(SHIM_REPORT)) == 0)
            return line + strlen(SHIM_REPORT);
        if (strcmp(line, SHIM_DONE "\n") == 0) {
            dprintf(relay->control, SHIM_FETCH "\n");
        } else if (relay->barrier) {
            int port = open_listener(relay);
            if (line[strlen(SHIM_READY)] == ' ')
                dprintf(STDOUT_FILENO, "%sholding%s", relay->mark, line + strlen(SHIM_READY));
            dprintf(STDOUT_FILENO, "%sready %d\n", relay->mark, port);
        } else {
            dprintf(relay->control, SHIM_GO "\n");
        }
    }
}

/* Waits for the runner to fetch the whole archive. The runner deletes the pod once the attempt is in its
 * journal, so SIGTERM serves as the acknowledgement. */
static void linger(Relay *relay)
{
    int port = open_listener(relay);
    bool fetched = false;
    for (double now, reminder = 0, deadline = clock_now() + relay->linger;
         !relay->signalled && (now = clock_now()) < deadline;) {
        if (now >= reminder) {
            dprintf(STDOUT_FILENO, "%swaiting %d\n", relay->mark, port);
            reminder = now + REMIND_S;
        }
        struct pollfd fds[] = { { relay->signals, POLLIN, 0 }, { relay->listener, POLLIN, 0 } };
        poll(fds, sizeof fds / sizeof *fds, 1000);
        if (fds[0].revents)
            take_signal(relay);
        int caller = fds[1].revents ? listener_answer(relay->listener, relay->token, "/parcel") : -1;
        if (caller >= 0) {
            fetched = archive_write_all(&relay->sources, caller);
            close(caller);
        }
    }
    /* The first frame may have been rotated out of the log by now. Print it again, since the log of an ended
     * container is not rotated. */
    if (!fetched || !relay->signalled)
        archive_write_frame(&relay->sources, relay->mark, false);
}

static int relay_run(Relay *relay)
{
    ArchiveSources *sources = &relay->sources;
    sources->report = relay_until_report(relay);
    close_listener(relay);
    close(relay->control);
    int status = 0;
    waitpid(relay->child, &status, 0);
    /* This reads a bounded amount, in case a process that could not be killed goes on writing. */
    for (int i = 0; i < 64 && pump(relay); i++)
        continue;
    if (!sources->report)
        return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : EXIT_BROKEN;

    sources->tail_size = relay->recent_size < FRAME_TAIL ? relay->recent_size : FRAME_TAIL;
    sources->tail = relay->recent + relay->recent_size - sources->tail_size;
    if (relay->mid_line)
        file_write_all(STDOUT_FILENO, "\n", 1);
    if (archive_write_frame(sources, relay->mark, !relay->signalled))
        linger(relay);
    return !strstr(sources->report, "\"end\":\"" END_EXITED "\",\"exit_code\":0,");
}

static int read_options(Relay *relay, char **argv)
{
    int used = 1;
    for (const char *word; (word = argv[used]); used++)
        if (strncmp(word, POD_LINGER, strlen(POD_LINGER)) == 0)
            relay->linger = strtod(word + strlen(POD_LINGER), NULL);
        else if (strncmp(word, POD_FIRST, strlen(POD_FIRST)) == 0)
            relay->sources.first = word + strlen(POD_FIRST);
        else if (strcmp(word, POD_BARRIER) == 0)
            relay->barrier = true;
        else if (strcmp(word, POD_KEPT) == 0)
            relay->sources.kept = true;
        else
            break;
    const char *token = getenv(WIRE_TOKEN_VARIABLE);
    errno = EINVAL;
    if (!token || strlen(token) <= WIRE_NONCE_LENGTH)
        die("start without", WIRE_TOKEN_VARIABLE);
    snprintf(relay->token, sizeof relay->token, "%s", token);
    snprintf(relay->mark, sizeof relay->mark, WIRE_MARK "%.*s ", WIRE_NONCE_LENGTH, token);
    unsetenv(WIRE_TOKEN_VARIABLE);
    return used;
}

/* Both ends are moved above the descriptors that the child will dup2 them to. */
static void open_pipe(int ends[2])
{
    int low[2];
    if (pipe(low) != 0)
        die("make", "a pipe");
    for (int i = 0; i < 2; i++) {
        ends[i] = fcntl(low[i], F_DUPFD_CLOEXEC, SHIM_EVENTS_FD + 1);
        close(low[i]);
    }
}

int pod_split(char **argv)
{
    static Relay relay; /* an initializer would put its large buffer in the executable */
    relay.listener = -1;
    relay.sources.results = POD_RESULTS;
    int used = read_options(&relay, argv), control[2], events[2], output[2];
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigdelset(&set, SIGPIPE);
    set_up_directories();
    open_pipe(control);
    open_pipe(events);
    open_pipe(output);
    if ((relay.child = fork()) < 0)
        die("start", "a process");
    if (relay.child == 0) {
        dup2(output[1], STDOUT_FILENO);
        dup2(output[1], STDERR_FILENO);
        dup2(control[0], SHIM_CONTROL_FD);
        dup2(events[1], SHIM_EVENTS_FD);
        close(control[1]);
        return used;
    }
    close(control[0]);
    close(events[1]);
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    relay.control = control[1];
    relay.events = fdopen(events[0], "r");
    relay.output = output[0];
    relay.signals = signalfd(-1, &set, 0);
    relay.sources.output = open(POD_SCRATCH "/output", O_RDWR | O_CREAT | O_TRUNC, 0600);
    exit(relay_run(&relay));
}
