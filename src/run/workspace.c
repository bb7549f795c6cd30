#include "run/workspace.h"

#include "base/os/file.h"
#include "model/stray-path.h"
#include "readers/match.h"
#include "readers/transport.h"
#include "run/unmasked.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { TAIL_LINES = 8, PROBE_BYTES = 16384, MOST_SYNCED_SINGLY = 32 };

bool workspace_create(const Job *job, const Secrets *secrets, Error **err)
{
    g_autofree char *results = session_path(job->session, job->member->results),
                    *dir = session_path(job->session, job->member->dir);
    /* A power cut can lose a step's start event but keep its files, which must not be taken for this
     * attempt's. */
    if (!file_remove_tree(dir, err) || !file_make_dirs(results, err) || !unmasked_mark(dir, secrets, err))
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

bool workspace_is_ready(const Job *job)
{
    if (!job->member->workload->ready)
        return true;
    g_autoptr(GRegex) regex = match_compile(job->member->workload->ready, NULL);
    g_autofree char *log = session_path(job->session, job->member->log);
    g_auto(Match) found = { 0 };
    return match_last(log, regex, &found, NULL) && found.text;
}

/* It tries a write, because the count of free blocks says nothing about quotas. */
bool workspace_disk_is_full(const Session *session)
{
    static const char zeros[PROBE_BYTES];
    g_autofree char *path = session_path(session, ".probe");
    auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool full = (fd < 0 || !file_write_all(fd, zeros, sizeof zeros)) && (errno == ENOSPC || errno == EDQUOT);
    unlink(path);
    return full;
}

/* A command that calls mpirun itself chooses how many ranks a node gets, but must use every node. */
static long least_processes(const Role *role)
{
    long count = (long)role->nodes * (role->own_mpirun ? 1 : role->ranks);
    return count > 1 ? count : 0;
}

static void explain_stray_path(const Job *job, const char *results)
{
    Attempt *attempt = job->attempt;
    if (attempt->outcome != OUTCOME_FAILED || attempt->exit_code < 1 || !attempt->tail ||
        job->session->record->header.hep_score)
        return;
    g_autofree char *path = stray_path_find(job->session->suite, job->member->workload, attempt->tail),
                    *own = path ? g_build_filename(results, path, NULL) : NULL;
    if (!path || g_file_test(own, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *hint = stray_path_hint(path);
    attempt_fail(attempt, OUTCOME_UNSTARTED, "it did not find %s where it ran", path);
    attempt_hint(attempt, "%s", hint);
}

void workspace_read(const Job *job, bool overruled, CaseFacts *facts, Error **trouble)
{
    const Member *member = job->member;
    Attempt *attempt = job->attempt;
    g_autofree char *log = session_path(job->session, member->log),
                    *results = session_path(job->session, member->results);
    if (access(log, F_OK) == 0) {
        attempt->log = g_strdup(member->log);
        attempt->results = g_strdup(member->results);
    }
    if (!member->support && member->role.node == 0 && !member->bench_case->snapshot)
        readers_collect(&(AttemptOutput){ member->workload, log, results,
                                          member->resources.gpus != 0 || member->workload->gpu_in_engine_args,
                                          least_processes(&member->role) },
                        attempt, facts);
    if (!member->support && member->role.nodes > 1)
        readers_read_transport(&(AttemptOutput){ member->workload, log, results }, attempt);
    if (attempt->outcome == OUTCOME_STOPPED)
        return;
    /* A log that was cut off could end in half a number. */
    bool from_log = workload_matches_output(member->workload) || readers_read_log(member->workload);
    if ((attempt->outcome != OUTCOME_OK || overruled || from_log) && workspace_disk_is_full(job->session)) {
        attempt_fail(attempt, OUTCOME_INTERRUPTED, "the disk filled up");
        error_set(trouble, "the disk that holds %s is full", job->session->dir);
        error_hint(trouble, "make room on it; no finished attempt is lost");
    }
    if ((attempt->outcome != OUTCOME_OK || overruled) && attempt->log && !attempt->tail)
        attempt->tail = file_tail(log, TAIL_LINES);
    explain_stray_path(job, results);
}

/* Each fsync may wait for the disk, so with many logs it is far quicker to sync the whole file system. */
void workspace_sync_logs(const GPtrArray *jobs)
{
    const Session *session = ((const Job *)jobs->pdata[0])->session;
    auto_fd int dir = jobs->len > MOST_SYNCED_SINGLY ? open(session->dir, O_RDONLY | O_CLOEXEC) : -1;
    if (dir >= 0 && syncfs(dir) == 0)
        return;
    EACH(const Job, job, jobs) {
        g_autofree char *log = session_path(session, job->member->log);
        struct stat about;
        if (stat(log, &about) == 0 && about.st_size > 0)
            file_sync(log, NULL);
    }
}

void workspace_mask_attempt(const Job *job, Secrets *secrets, CaseFacts *facts)
{
    g_autofree char *dir = session_path(job->session, job->member->dir);
    unmasked_recall(dir, secrets);
    secrets_mask_attempt(secrets, job->attempt, job->member->workload);
    secrets_mask_facts(secrets, facts);
}

void workspace_mask_files(const Job *job, Secrets *secrets)
{
    g_autofree char *dir = session_path(job->session, job->member->dir);
    g_autoptr(Error) err = NULL;
    if (!unmasked_clear(dir, secrets, &err))
        session_say(job->session, "warning: %s; a zip will leave that attempt's files out", err->message);
}

void workspace_mask_ended(Run *run)
{
    EACH(const Step, step, run->record->steps)
        EACH(const Attempt, attempt, step->attempts) {
            g_autofree char *log = g_build_filename(run->dir, attempt->log, NULL),
                            *dir = g_path_get_dirname(log);
            if (attempt->log && unmasked_is_marked(dir))
                unmasked_clear(dir, run->secrets, NULL);
        }
}
