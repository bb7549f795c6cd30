#include "engine/kubernetes/podlog.h"

#include <stdbool.h>
#include <string.h>

enum { STAMP_MOST = 40 };

struct PodLog {
    PodLogSinks sinks;
    void *data;
    char *mark;
    /* The position after the last whole line: its timestamp, and how many lines so far have had that
     * timestamp. */
    char stamp[STAMP_MOST + 1];
    size_t lines_with_stamp;
    size_t lines_to_skip;
    bool catching_up;

    GString *line; /* the start of the line under way; of a long one, only what is not yet passed on */
    bool long_line, skipping;
    char long_stamp[STAMP_MOST + 1];
    /* Bytes of the current line that this stream has delivered, and that have been passed on. long_passed
     * survives a stream that breaks off within the line. */
    size_t long_seen, long_passed;
};

PodLog *pod_log_new(const char *token, const PodLogSinks *sinks, void *data)
{
    PodLog *log = g_new(PodLog, 1);
    *log = (PodLog){ .sinks = *sinks,
                     .data = data,
                     .mark = g_strdup_printf(WIRE_MARK "%.*s ", WIRE_NONCE_LENGTH, token),
                     .line = g_string_new(NULL) };
    return log;
}

void pod_log_free(PodLog *log)
{
    if (!log)
        return;
    g_string_free(log->line, TRUE);
    g_free(log->mark);
    g_free(log);
}

const char *pod_log_resume(PodLog *log)
{
    g_string_truncate(log->line, 0);
    log->long_line = false;
    log->catching_up = *log->stamp;
    log->lines_to_skip = log->lines_with_stamp;
    return *log->stamp ? log->stamp : NULL;
}

/* Moves the line's stamp into STAMP. The kubelet's own complaints, which it writes into the stream, have
 * none. */
static bool take_stamp(GString *line, char stamp[STAMP_MOST + 1])
{
    size_t length = strspn(line->str, "0123456789-+:.TZ");
    if (length < strlen("2026-01-01T00:00:00Z") || length > STAMP_MOST || line->str[length] != ' ')
        return false;
    g_strlcpy(stamp, line->str, length + 1);
    g_string_erase(line, 0, (gssize)length + 1);
    return true;
}

/* The server rounds sinceTime down to a second, and some runtimes give many lines one stamp. */
static bool seen_before(PodLog *log, const char *stamp)
{
    int order = strcmp(stamp, log->stamp);
    if (order == 0 && log->catching_up && log->lines_to_skip) {
        log->lines_to_skip--;
        return true;
    }
    return log->catching_up = log->catching_up && order < 0;
}

static void pass_output(PodLog *log)
{
    size_t repeated = MIN(log->line->len, log->long_passed - log->long_seen);
    log->sinks.output(log->line->str + repeated, log->line->len - repeated, log->data);
    log->long_seen += log->line->len;
    log->long_passed = MAX(log->long_passed, log->long_seen);
}

/* Deals with what has come of a line, which is all of it if WHOLE. */
static void take_line(PodLog *log, bool whole)
{
    bool first = !log->long_line;
    if (first) {
        char stamp[STAMP_MOST + 1];
        log->skipping = !take_stamp(log->line, stamp) || seen_before(log, stamp);
        log->long_seen = 0;
        if (!log->skipping && strcmp(stamp, log->long_stamp) != 0) {
            log->long_passed = 0;
            g_strlcpy(log->long_stamp, stamp, sizeof log->long_stamp);
        }
    }
    log->long_line = !whole;
    if (log->skipping) {
        g_string_truncate(log->line, 0);
        return;
    }
    if (first && whole && g_str_has_prefix(log->line->str, log->mark))
        log->sinks.message(g_strchomp(log->line->str) + strlen(log->mark), log->data);
    else
        pass_output(log);
    g_string_truncate(log->line, 0);
    if (whole) {
        log->lines_with_stamp = strcmp(log->stamp, log->long_stamp) == 0 ? log->lines_with_stamp + 1 : 1;
        g_strlcpy(log->stamp, log->long_stamp, sizeof log->stamp);
        log->long_passed = 0;
    }
}

void pod_log_feed(PodLog *log, const char *bytes, size_t size)
{
    while (size) {
        const char *end = memchr(bytes, '\n', size);
        size_t length = end ? (size_t)(end + 1 - bytes) : size;
        g_string_append_len(log->line, bytes, (gssize)length);
        if (end || log->line->len > 2 * WIRE_LINE_MOST)
            take_line(log, end);
        bytes += length;
        size -= length;
    }
}

void pod_log_flush(PodLog *log)
{
    if (log->line->len)
        take_line(log, false);
}
