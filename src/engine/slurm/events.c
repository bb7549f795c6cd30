#include "engine/slurm/events.h"

#include "base/data/decode.h"
#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/diagnose.h"
#include "engine/local/local.h"
#include "engine/shim/shim.h"
#include "engine/slurm/enroot.h"
#include "engine/slurm/payload.h"
#include "engine/slurm/pyxis.h"
#include "engine/slurm/script.h"
#include "shim/protocol.h"

#include <fcntl.h>
#include <sys/stat.h>

static char *box_path(const Job *job, const char *name)
{
    g_autofree char *box = local_box(job->session, job->member);
    return g_build_filename(box, name, NULL);
}

bool events_open(const Job *job, Error **err)
{
    g_autofree char *private = local_scratch(job->session, job->member), *box = box_path(job, NULL),
                    *log = session_path(job->session, job->member->log);
    if (mkdir(private, 0700) != 0 || mkdir(box, 0700) != 0)
        return error_errno(err, "cannot create %s", box);
    const char *const names[] = { SHIM_CONTROL_FIFO, SHIM_EVENTS_FIFO, BOX_REPORT };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = box_path(job, names[i]);
        if (!file_write(path, "", 0600, err))
            return false;
    }
    return file_write(log, "", 0666, err);
}

void events_remove(const Job *job)
{
    g_autofree char *private = local_scratch(job->session, job->member);
    file_remove_tree(private, NULL);
}

static char *read_box(const Job *job, const char *name)
{
    g_autofree char *path = box_path(job, name);
    return file_read(path, MIB, NULL, NULL) ?: g_strdup("");
}

ShimEvents events_read(const Job *job)
{
    g_autofree char *text = read_box(job, SHIM_EVENTS_FIFO);
    ShimEvents events = { 0 };
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        if (g_str_has_prefix(line, SAID_NODE))
            g_strlcpy(events.node, line + strlen(SAID_NODE), sizeof events.node);
        if (g_str_has_prefix(line, SHIM_READY)) {
            events.ready = true;
            events.port = g_ascii_strtoll(line + strlen(SHIM_READY), NULL, 10);
        }
        if (g_str_has_prefix(line, SAID_EXIT)) {
            events.exited = true;
            events.status = (int)g_ascii_strtoll(line + strlen(SAID_EXIT), NULL, 10);
        }
        /* A signal after the member's exit, such as the job reaching its time limit, does not count. */
        events.signalled |= text_is(line, SAID_SIGNALLED) && !events.exited;
    }
    return events;
}

/* The file is opened for each line, since NFS sends a write on only when the file is closed. A failure is not
 * reported: the shim then never answers, and the member's deadline ends the wait. */
void events_send(const Job *job, const char *line)
{
    g_autofree char *path = box_path(job, SHIM_CONTROL_FIFO), *whole = g_strconcat(line, "\n", NULL);
    auto_fd int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    file_write_all(fd, whole, strlen(whole));
}

bool events_were_sent(const Job *job, const char *word)
{
    g_autofree char *text = read_box(job, SHIM_CONTROL_FIFO);
    return strstr(text, word);
}

json_t *events_report(const Job *job)
{
    g_autofree char *path = box_path(job, BOX_REPORT);
    return json_read_file(path, 16 * MIB, NULL);
}

static void explain_silence(Job *job, const ShimEvents *events, const char *log)
{
    Attempt *attempt = job->attempt;
    g_autofree char *last = file_tail(log, 1), *words = file_tail(log, 30);
    g_autoptr(Error) err = NULL;
    if (events->ready) {
        attempt_fail(attempt, OUTCOME_LOST, "its shim on %s ended with status %d before it could report",
                     events->node, events->status);
        attempt_hint(attempt, "look in that node's dmesg for the out-of-memory killer");
    } else if (pyxis_serves(job->session, job->member) ? enroot_diagnose(words, &err)
                                                       : diagnose_known("apptainer", words, &err)) {
        attempt_fail_with(attempt, OUTCOME_UNSTARTED, err);
    } else {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "it could not be started on %s (status %d)%s%s",
                     events->node, events->status, *last ? ": " : "", last);
        attempt_hint(attempt, "the nodes need seatrial, and apptainer if it is used, at the same path as "
                              "here; `seatrial run --dry-run` shows the job");
    }
}

/* Under cgroup v1, enroot shows a container its step's cgroup, which does not count the OOM kills in the
 * task's cgroup. Slurm does count them, and srun reports them at the end of the log. */
static void add_oom_kill(json_t *report, const char *log)
{
    g_autofree char *words = file_tail(log, 4);
    if (g_regex_match_simple("srun: error: \\S+: task 0: Out Of Memory", words, G_REGEX_RAW, 0))
        json_object_set_new(report, "oom_kills", json_integer(1));
}

void events_conclude(Job *job, const ShimEvents *events)
{
    /* Syncing opens the log, which makes NFS drop its cached copy, so the runner then reads all of it. */
    g_autofree char *log = session_path(job->session, job->member->log);
    file_sync(log, NULL);
    json_auto_t *report = events_report(job);
    if (!report) {
        explain_silence(job, events, log);
        return;
    }
    if (payload_is_bare(job->session, job->member)) {
        json_object_del(report, "cpu");
        json_object_del(report, "max_rss");
    }
    if (pyxis_serves(job->session, job->member))
        add_oom_kill(report, log);
    shim_conclude(job, report);
    if (job->attempt->outcome == OUTCOME_UNSTARTED && text_is(json_text_at(report, "unmet"), UNMET_MEMORY))
        attempt_hint(job->attempt,
                     "Slurm limits memory only with task/cgroup and ConstrainRAMSpace=yes, and within "
                     "MinRAMSpace and MaxRAMPercent; ask the site, or change resources.memory");
    else if (job->attempt->outcome == OUTCOME_UNSTARTED && json_is_true(json_at(report, "swapped")))
        attempt_hint(job->attempt, "raise resources.memory; Slurm keeps a job out of swap only with "
                                   "ConstrainSwapSpace=yes and AllowedSwapSpace=0");
}
