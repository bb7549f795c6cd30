#include "engine/kubernetes/trouble-watch.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"
#include "image/choice.h"

enum { NODES_EVERY_S = 5, MOST_QUERIES_PER_S = 20, TELL_AFTER_S = 10 };

static void on_nodes(KubeStatus status, json_t *reply, G_GNUC_UNUSED const Error *error, void *data)
{
    TroubleWatch *watch = data;
    const json_t *nodes = json_at(reply, "items"), *pod = watch->seen->pod;
    watch->node_query = NULL;
    if (status != KUBE_OK || !nodes)
        return;
    if (json_at(pod, "spec.nodeName")) {
        const json_t *node = json_array_get(nodes, 0);
        watch->node_down = !node || (text_is(name_of(node), text_at(pod, "spec.nodeName")) &&
                                     condition_is(node, "Ready", "Unknown"));
        return;
    }
    g_free(watch->fit.text);
    watch->fit = misfit_explain(json_at(pod, "spec"), nodes);
    watch->fit.hopeless &= !*text_at(reply, "metadata.continue");
}

/* The nodes are listed only for a pod that is stuck, since watching them would be most of a run's traffic. */
static void ask_about_nodes(TroubleWatch *watch, double now)
{
    const json_t *pod = watch->seen->pod;
    const char *placed = json_text_at(pod, "spec.nodeName"), *name = placed ?: watch->job->member->node.name;
    double gap = MAX(NODES_EVERY_S, tracker_count_followed(watch->tracker) / MOST_QUERIES_PER_S);
    bool stuck = placed ? now > watch->first_update + gap : pod_is_unschedulable(pod);
    if (!stuck || watch->node_query || (watch->nodes_asked && now < watch->nodes_asked + gap))
        return;
    g_autofree char *field = name ? g_strconcat("metadata.name=", name, NULL) : NULL;
    g_autofree char *path = kube_query(CORE_API "/nodes?limit=500", "fieldSelector", field);
    watch->nodes_asked = now;
    watch->node_query = kube_call(watch->kube, &(KubeRequest){ .path = path }, on_nodes, watch);
}

static bool is_builtin_image(const TroubleWatch *watch, const Trouble *trouble)
{
    const Member *member = watch->job->member;
    return text_is(trouble->unpulled, WORKLOAD_CONTAINER) && member->builtin && !member->image;
}

static void advise_on_builtin_image(const Session *session, Trouble *trouble)
{
    g_autofree char *resume = text_shell_words(WORDS("seatrial", "resume", session->dir)),
                    *remedy = image_remedy(image_parts_for(session->suite, session->survey), resume);
    error_hint(&trouble->error, "%s%s", remedy,
               session->suite->engine.builtin_image ? "; a private registry needs pod.pull_secrets" : "");
}

static void update_trouble(TroubleWatch *watch, bool started, double now)
{
    const Observation *seen = watch->seen;
    watch->pull_failures = watch->pull_failures ?: json_object();
    if (!started)
        note_pull_failures(watch->pull_failures, seen->pod, seen->pod_event);
    Trouble trouble = diagnose(&(PodEvidence){
        .job = seen->job,
        .pod = seen->pod,
        .event = seen->pod ? seen->pod_event : seen->job_event,
        .pull_failures = watch->pull_failures,
        .job_deleted = seen->job_deleted,
        .pod_deleted = seen->pod_deleted,
        .node_down = watch->node_down && !started,
        .started = started,
        .fit = watch->fit.text ? &watch->fit : NULL,
        .others_of_ours = seen->crowded,
        .queue_timeout = watch->job->session->suite->engine.kubernetes.queue_timeout,
    });
    if (is_builtin_image(watch, &trouble) && trouble.patience == 0)
        advise_on_builtin_image(watch->job->session, &trouble);
    /* While the API server is away the trouble may have passed unseen, so that time does not count. */
    if (!text_is(trouble.kind, watch->trouble.kind) || trouble.patience < watch->trouble.patience ||
        (trouble.patience > 0 && kube_is_away(watch->kube)))
        watch->since = now;
    trouble_clear(&watch->trouble);
    watch->trouble = trouble;
    if (trouble.kind && trouble.patience > TELL_AFTER_S && now > watch->since + TELL_AFTER_S &&
        !watch->told_waiting) {
        watch->told_waiting = true;
        session_say(watch->job->session, "%s is waiting: %s", watch->job->member->bench_case->label,
                    trouble.error->message);
    }
}

void trouble_watch_update(TroubleWatch *watch, bool started)
{
    double now = clock_now();
    watch->first_update = watch->first_update ?: now;
    if (!started)
        ask_about_nodes(watch, now);
    update_trouble(watch, started, now);
}

void trouble_watch_clear(TroubleWatch *watch)
{
    g_clear_pointer(&watch->node_query, kube_cancel);
    g_clear_pointer(&watch->fit.text, g_free);
    g_clear_pointer(&watch->pull_failures, json_decref);
    trouble_clear(&watch->trouble);
}

bool trouble_watch_counts(const TroubleWatch *watch)
{
    double deadline = watch->since + watch->trouble.patience;
    return watch->trouble.kind && clock_now() >= deadline &&
           (watch->trouble.patience == 0 || kube_has_caught_up(watch->kube, deadline));
}

bool trouble_watch_lacks_builtin_image(const TroubleWatch *watch)
{
    return is_builtin_image(watch, &watch->trouble) && watch->trouble.patience == 0;
}

void trouble_watch_explain_delay(const TroubleWatch *watch, double seconds, Error **err)
{
    const Observation *seen = watch->seen;
    error_set(err, "did not start within %s: %s", duration_rounded(seconds).text,
              watch->trouble.kind ? watch->trouble.error->message
              : !seen->pod      ? "its Job has no pod; a quota, an admission rule or a queue may hold it back"
              : seen->pod_event ? text_at(seen->pod_event, "message")
                                : "the pod is still pending");
    error_hint(err, "%s",
               watch->trouble.kind && watch->trouble.error->hint ? watch->trouble.error->hint
               : seen->pulling                                   ? "raise engine.pull_timeout"
                               : "see 'kubectl get events', or raise engine.start_timeout");
}
