#include "run/workspace.h"

#include "base/os/file.h"
#include "readers/match.h"
#include "readers/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { TAIL_LINES = 8, PROBE_BYTES = 16384, MASK_BLOCK = 1 << 20, SHORTEST_SECRET = 4 };

bool workspace_create(const Job *job, Error **err)
{
    g_autofree char *results = session_path(job->session, job->member->results),
                    *dir = session_path(job->session, job->member->dir);
    /* A power cut can lose a step's start and keep its files, which must not pass for this attempt's. */
    if (!file_remove_tree(dir, err) || !file_make_dirs(results, err))
        return false;
    const char *name;
    json_t *content;
    json_object_foreach(job->member->files, name, content) {
        const char *text = json_string_value(content);
        g_autofree char *path = g_build_filename(results, name, NULL), *parent = g_path_get_dirname(path);
        if (!file_make_dirs(parent, err) ||
            !file_write(path, text, g_str_has_prefix(text, "#!") ? 0777 : 0666, err))
            return false;
    }
    return true;
}

bool workspace_announced(const Job *job)
{
    if (!job->member->workload->ready)
        return true;
    g_autoptr(GRegex) regex = match_compile(job->member->workload->ready, NULL);
    g_autofree char *log = session_path(job->session, job->member->log), *found = NULL;
    return match_last(log, regex, &found, NULL) && found;
}

/* Overwrites SECRET with stars wherever the file has it. Blocks overlap, so that none hides between two. */
static void mask(const char *path, const char *secret)
{
    size_t length = strlen(secret);
    auto_fd int fd = length < SHORTEST_SECRET ? -1 : file_open_regular(path, O_RDWR, NULL);
    g_autofree char *block = g_malloc(MASK_BLOCK + length), *stars = g_strnfill(length, '*');
    ssize_t n;
    for (off_t start = 0; fd >= 0 && (n = pread(fd, block, MASK_BLOCK + length, start)) > 0;
         start += MASK_BLOCK)
        for (char *at = block; (at = memmem(at, (size_t)(block + n - at), secret, length)); at += length)
            if (pwrite(fd, stars, length, start + (at - block)) < 0)
                return;
}

static void mask_all(const Member *member, const char *log, const char *results)
{
    for (const char **name = member->workload->secrets; name && *name; name++) {
        const char *secret = g_getenv(*name) ?: "";
        mask(log, secret);
        for (int rank = member->copy; rank < member->copy + member->role.ranks; rank++) {
            g_autofree char *apart = g_strdup_printf("%s/" RANK_DIRECTORY "/" RANK_LOG, results, rank);
            mask(apart, secret);
        }
    }
}

/* Tries it, since free blocks say nothing of quotas. */
static bool disk_is_full(const Session *session)
{
    static const char zeros[PROBE_BYTES];
    g_autofree char *path = session_path(session, ".probe");
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool full = (fd < 0 || !file_write_all(fd, zeros, sizeof zeros)) && (errno == ENOSPC || errno == EDQUOT);
    unlink(path);
    return full;
}

void workspace_read(const Job *job, bool overruled, CaseFacts *facts, Error **trouble)
{
    const Member *member = job->member;
    Attempt *attempt = job->attempt;
    g_autofree char *log = session_path(job->session, member->log),
                    *results = session_path(job->session, member->results);
    struct stat about;
    if (stat(log, &about) == 0) {
        attempt->log = g_strdup(member->log);
        attempt->results = g_strdup(member->results);
        mask_all(member, log, results);
        /* Also keeps the write-back of a large log out of the next attempt's time. */
        if (about.st_size > 0)
            file_sync(log, NULL);
    }
    if (!member->support && member->role.node == 0)
        readers_collect(
            &(AttemptOutput){ member->workload, log, results,
                              member->resources.gpus != 0 || member->workload->gpu_in_engine_args },
            attempt, facts);
    if (attempt->outcome == OUTCOME_STOPPED)
        return;
    /* A log that was cut off could end in half a number. */
    bool from_log = workload_matches_output(member->workload) || readers_read_log(member->workload);
    if ((attempt->outcome != OUTCOME_OK || overruled || from_log) && disk_is_full(job->session)) {
        attempt_fail(attempt, OUTCOME_INTERRUPTED, "the disk filled up");
        error_set(trouble, "the disk that holds %s is full", job->session->dir);
        error_hint(trouble, "make room on it; no finished attempt is lost");
    }
    if ((attempt->outcome != OUTCOME_OK || overruled) && attempt->log && !attempt->tail)
        attempt->tail = file_tail(log, TAIL_LINES);
}
