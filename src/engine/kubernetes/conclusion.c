#include "engine/kubernetes/conclusion.h"

#include "base/quantity.h"

#include "engine/kubernetes/object.h"
#include "engine/shim/shim.h"
#include "shim/protocol.h"

bool report_was_signalled(const char *report)
{
    json_auto_t *parsed = json_parse("report", report, NULL);
    return text_is(json_text_at(parsed, "end"), END_SIGNALLED);
}

/* Missing output or files are only a warning, unless they are NEEDED because samples are read from them. */
static void report_missing(Job *job, const char *what, const Error *cause, bool needed)
{
    const char *hint = cause->hint ?: "";
    g_autofree char *reason = g_strdup_printf("%s could not be brought back: %s", what, cause->message);
    attempt_note(job->attempt, "left_behind", json_text(reason));
    if (needed && job->attempt->outcome == OUTCOME_OK) {
        attempt_fail(job->attempt, OUTCOME_UNSTARTED, "%s", reason);
        attempt_hint(job->attempt, "%s, or have the workload write less", hint);
    } else {
        session_say(job->session, "warning: %s: %s; %s", job->member->bench_case->label, reason, hint);
    }
}

void conclude_attempt(Job *job, const json_t *pod, Transfer *transfer)
{
    const TransferState *state = transfer_state(transfer);
    const ArchiveContents *contents = state->contents;
    const Workload *workload = job->member->workload;
    bool whole_output = transfer_finish_log(transfer);
    json_auto_t *report = json_parse("report", contents->report, NULL);
    shim_conclude(job, report);

    const Error *cause = state->blocked ?: state->broken ?: &(Error){ "the pod ended first, or could not read it",
                                                                      "resume sooner, or raise engine.linger" };
    if (!whole_output)
        report_missing(job, "part of its output", cause,
                       workload_matches_output(workload) || workload->reader);
    const json_t *mounts =
        json_at(item_with(json_at(pod, "spec.containers"), "name", WORKLOAD_CONTAINER), "volumeMounts");
    const char *kept = json_text_at(item_with(mounts, "mountPath", CONTAINER_RESULTS), "subPath");
    if (kept) {
        attempt_note(job->attempt, "kept_on_volume", json_text(kept));
    } else if (contents->files_left) {
        g_autofree char *what =
            g_strdup_printf("%" G_GUINT64_FORMAT " of its files (%s)", contents->files_left,
                            bytes_rounded((double)contents->bytes_left).text);
        g_autofree char *hint =
            g_strdup_printf("%s; pod.keep_results leaves them on a volume", cause->hint ?: "try again");
        report_missing(job, what, &(Error){ cause->message, hint }, workload->reader);
    }
}
