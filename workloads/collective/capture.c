#include "workloads/collective/capture.h"

#include "base/os/file.h"
#include "base/text.h"
#include "transport/nccl-log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#define NEEDED_SUBSYSTEMS "INIT,ENV,GRAPH"
enum { COPY_EVERY_MS = 200 };

static struct {
    GMutex lock;
    FILE *log;
    FILE *copy;      /* NULL if the user asked for nothing */
    bool everything; /* whether to copy INFO lines as well as the others */
} capture;

static void copy_new_lines(void)
{
    g_mutex_lock(&capture.lock);
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size; (size = getline(&line, &room, capture.log)) > 0;) {
        if (line[size - 1] != '\n') {
            fseek(capture.log, -size, SEEK_CUR);
            break;
        }
        if (capture.everything || !strstr(line, " NCCL INFO ") || strstr(line, "NCCL version "))
            fputs(line, capture.copy);
    }
    free(line);
    clearerr(capture.log);
    fflush(capture.copy);
    g_mutex_unlock(&capture.lock);
}

static void *keep_copying(G_GNUC_UNUSED void *unused)
{
    for (;; g_usleep((gulong)COPY_EVERY_MS * 1000))
        copy_new_lines();
    return NULL;
}

/* NCCL writes to its stdout if it cannot open the file. */
static FILE *open_users_file(const char *pattern, FILE *out)
{
    g_autoptr(GString) path = g_string_new(NULL);
    const char *host = g_get_host_name();
    for (const char *c = pattern; *c; c++) {
        char code = *c == '%' && c[1] && strchr("hp%", c[1]) ? *++c : '\0';
        if (code == 'h')
            g_string_append_len(path, host, (gssize)strcspn(host, "."));
        else if (code == 'p')
            g_string_append_printf(path, "%d", getpid());
        else
            g_string_append_c(path, *c);
    }
    return fopen(path->str, "we") ?: out;
}

static bool start_copying(const char *level, FILE *out, Error **err)
{
    const char *file = g_getenv("NCCL_DEBUG_FILE");
    bool version = g_ascii_strcasecmp(level, "VERSION") == 0;
    if (!capture.everything && !version && g_ascii_strcasecmp(level, "WARN") != 0)
        return true;
    capture.copy = file && !version ? open_users_file(file, out) : out;
    atexit(copy_new_lines);
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, keep_copying, NULL)) != 0)
        return error_errno(err, "cannot start a thread");
    pthread_detach(thread);
    return true;
}

/* The user's list and ours together. One that starts with ^ names those to leave out. */
static char *choose_subsystems(const char *asked)
{
    if (*asked != '^')
        return g_strconcat(NEEDED_SUBSYSTEMS, *asked ? "," : "", asked, NULL);
    char *rest = text_replace(asked, "(?i)\\b(INIT|ENV|GRAPH|ALL)\\b,?", "");
    if (text_is(rest, "^")) {
        g_free(rest);
        return g_strdup("ALL");
    }
    return rest;
}

bool capture_start(int rank, FILE *out, Error **err)
{
    const char *results = g_getenv("SEATRIAL_RESULTS"), *level = g_getenv("NCCL_DEBUG") ?: "";
    g_autofree char *path = results ? g_strdup_printf("%s/" NCCL_LOG_NAME, results, rank) : NULL;
    int fd = path ? open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
                  : memfd_create("nccl.log", MFD_CLOEXEC);
    if (fd < 0 || !(capture.log = fdopen(fd, "r"))) {
        error_errno(err, "cannot make %s", path ?: "a file for NCCL's log");
        return error_cause(err, CAUSE_SETUP);
    }
    bool traces = g_ascii_strcasecmp(level, "TRACE") == 0;
    capture.everything =
        traces || g_ascii_strcasecmp(level, "INFO") == 0 || g_ascii_strcasecmp(level, "ABORT") == 0;
    if (!start_copying(level, out, err))
        return false;
    g_autofree char *name = path ? text_replace(path, "%", "%%") : g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *subsystems =
        choose_subsystems(capture.everything ? g_getenv("NCCL_DEBUG_SUBSYS") ?: "BOOTSTRAP" : "");
    g_setenv("NCCL_DEBUG", traces ? "TRACE" : "INFO", TRUE);
    g_setenv("NCCL_DEBUG_SUBSYS", subsystems, TRUE);
    g_setenv("NCCL_DEBUG_FILE", name, TRUE);
    return true;
}

void capture_read(NodeTransport *seen)
{
    g_autoptr(GArray) hosts = g_array_new(FALSE, FALSE, sizeof(NodeTransport));
    if (capture.log)
        nccl_log_read(hosts, fileno(capture.log));
    for (guint i = 0; i < hosts->len; i++)
        transport_merge(seen, &g_array_index(hosts, NodeTransport, i));
}
