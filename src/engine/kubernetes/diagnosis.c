/* One failure shows in several places, so the rules are tried from the most specific cause to the least. */
#include "engine/kubernetes/diagnosis.h"

#include "engine/kubernetes/object.h"

#include <math.h>

enum {
    SETTLE_S = 2,   /* for the cluster's own controllers to catch up */
    BUSY_S = 30,    /* for a node that has the resources, but not free */
    PASSING_S = 45, /* for the kubelet to try twice more */
    MOUNT_S = 10,
};

/* PATTERN is a literal. Each is compiled once, since every pod is diagnosed many times. */
static bool matches(const char *text, const char *pattern)
{
    static GHashTable *compiled;
    compiled = compiled ?: g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (void *)pattern, g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL));
    return *text && g_regex_match(g_hash_table_lookup(compiled, pattern), text, 0, NULL);
}

G_GNUC_PRINTF(5, 6)
static bool found(Trouble *trouble, const char *kind, Outcome outcome, double patience, const char *format,
                  ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format), *line = text_excerpt(text, 1200);
    *trouble = (Trouble){ .kind = kind, .outcome = outcome, .patience = patience };
    error_set(&trouble->error, "%s", g_strstrip(line));
    return true;
}

static bool advise(Trouble *trouble, const char *hint)
{
    error_hint(&trouble->error, "%s", hint);
    return true;
}

bool pod_is_unschedulable(const json_t *pod)
{
    return text_is(json_text_at(condition_of(pod, "PodScheduled"), "reason"), "Unschedulable");
}

bool workload_has_started(const json_t *pod)
{
    const json_t *status = workload_status(pod);
    return json_at(status, "state.running") || json_at(status, "state.terminated.containerID");
}

bool pod_has_ended(const json_t *pod)
{
    const char *phase = text_at(pod, "status.phase");
    return json_at(workload_status(pod), "state.terminated") || text_is(phase, "Failed") ||
           text_is(phase, "Succeeded");
}

/* The shim exits with 0 or 1 once it has logged its report, and otherwise with neither. */
bool workload_has_reported(const json_t *pod)
{
    const json_t *end = json_at(workload_status(pod), "state.terminated");
    double code = json_figure_at(end, "exitCode");
    return json_at(end, "containerID") && (code == 0 || code == 1);
}

/* A kubelet changes Ready and ContainersReady together. When a kubelet goes silent, the node controller
 * changes only Ready. */
bool node_has_gone_silent(const json_t *pod)
{
    return condition_is(pod, "Ready", "False") && condition_is(pod, "ContainersReady", "True") &&
           !json_at(pod, "spec.readinessGates");
}

static Outcome cut_short(const PodEvidence *evidence)
{
    return evidence->started || workload_has_started(evidence->pod) ? OUTCOME_LOST : OUTCOME_UNSTARTED;
}

static bool node_died(const PodEvidence *evidence, Trouble *trouble)
{
    const json_t *pod = evidence->pod;
    if (pod_has_ended(pod) || (!node_has_gone_silent(pod) && !evidence->node_down))
        return false;
    found(trouble, "node", cut_short(evidence), SETTLE_S, "the node %s stopped answering",
          text_at(pod, "spec.nodeName"));
    trouble->log_gone = true;
    return advise(trouble, "see 'kubectl describe node', and the node's console and kubelet log");
}

static bool disrupted(const PodEvidence *evidence, Trouble *trouble)
{
    const json_t *pod = evidence->pod, *condition = condition_of(pod, "DisruptionTarget");
    if (text_is(text_at(pod, "status.reason"), "Evicted")) {
        found(trouble, "evicted", cut_short(evidence), 0, "the kubelet evicted the pod: %s",
              text_at(pod, "status.message"));
        return advise(trouble,
                      "raise the limit that it names under pod.limits, or free that resource on the node");
    }
    if (!condition_is(pod, "DisruptionTarget", "True"))
        return false;
    bool preempted = text_is(text_at(condition, "reason"), "PreemptionByScheduler");
    found(trouble, "evicted", OUTCOME_LOST, 0, "the pod was %s: %s", preempted ? "preempted" : "evicted",
          text_at(condition, "message"));
    return advise(trouble, preempted
                               ? "give it a priorityClassName with pod.patch, or allow retries"
                               : "see whether the node is being drained or shut down; retries run it again");
}

static bool past_deadline(const PodEvidence *evidence, Trouble *trouble)
{
    if (!text_is(text_at(evidence->pod, "status.reason"), "DeadlineExceeded") &&
        !item_with(json_at(evidence->job, "status.conditions"), "reason", "DeadlineExceeded"))
        return false;
    found(trouble, "deadline", OUTCOME_LOST, 0, "the cluster ended the pod at its deadline");
    return advise(trouble, "raise engine.start_timeout or timeout");
}

static bool deleted(const PodEvidence *evidence, Trouble *trouble)
{
    if (!evidence->pod && condition_is(evidence->job, "Failed", "True")) {
        found(trouble, "deleted", OUTCOME_LOST, SETTLE_S, "the pod of the Job %s is gone",
              name_of(evidence->job));
        return advise(trouble, "someone deleted it, or its node; retries run it again");
    }
    if (!evidence->job_deleted && !evidence->pod_deleted &&
        !json_at(evidence->pod, "metadata.deletionTimestamp"))
        return false;
    found(trouble, "deleted", OUTCOME_LOST, 0, "someone else deleted the %s %s",
          evidence->job_deleted ? "Job" : "pod",
          name_of(evidence->job_deleted ? evidence->job : evidence->pod));
    return advise(trouble, "the cluster's audit log says who; retries run it again");
}

static bool turned_away(const PodEvidence *evidence, Trouble *trouble)
{
    const char *reason = text_at(evidence->pod, "status.reason");
    if (!*reason || !pod_has_ended(evidence->pod))
        return false;
    found(trouble, "kubelet", cut_short(evidence), 0, "the kubelet of %s refused the pod: %s: %s",
          text_at(evidence->pod, "spec.nodeName"), reason, text_at(evidence->pod, "status.message"));
    return advise(trouble,
                  text_is(reason, "UnexpectedAdmissionError")
                      ? "the device plugin cannot hand out a device; run 'seatrial check -e kubernetes'"
                      : "the node has changed since the pod was scheduled; run it again");
}

static bool ended(const PodEvidence *evidence, Trouble *trouble)
{
    const json_t *end = json_at(workload_status(evidence->pod), "state.terminated");
    const char *reason = text_at(end, "reason"), *message = text_at(end, "message");
    if (!end)
        return false;
    if (text_is(reason, "OOMKilled")) {
        const json_t *container =
            item_with(json_at(evidence->pod, "spec.containers"), "name", WORKLOAD_CONTAINER);
        const char *limit = json_text_at(container, "resources.limits.memory");
        found(trouble, "oom", OUTCOME_OOM, 0, "ran out of memory%s%s", limit ? " at its limit of " : "",
              limit ?: "");
        return advise(trouble, "raise resources.memory");
    }
    if (text_is(reason, "StartError") || text_is(reason, "ContainerCannotRun")) {
        found(trouble, "start", OUTCOME_UNSTARTED, 0, "the container could not start: %s", message);
        return advise(trouble, "check the workload's mounts, workdir and pod.runtime_class");
    }
    found(trouble, "ended", OUTCOME_LOST, 0, "the container ended with no report (%s, exit code %.0f)%s%s",
          reason, json_figure_at(end, "exitCode"), *message ? ": " : "", message);
    return advise(trouble, "see the log, and whether the node restarted");
}

static bool helper_failed(const json_t *pod, const json_t *status, Trouble *trouble)
{
    const char *name = text_at(status, "name");
    bool sidecar = json_at(item_with(json_at(pod, "spec.initContainers"), "name", name), "restartPolicy");
    const json_t *end = sidecar && json_at(status, "lastState.terminated")
                            ? json_at(status, "lastState.terminated")
                            : json_at(status, "state.terminated");
    double code = json_figure_at(end, "exitCode");
    const char *workload_end = json_text_at(workload_status(pod), "state.terminated.finishedAt");
    bool outlasted = workload_end && strcmp(text_at(end, "finishedAt"), workload_end) >= 0;
    if (!end || (sidecar ? outlasted : code == 0))
        return false;
    found(trouble, "helper", workload_has_started(pod) ? OUTCOME_FAILED : OUTCOME_UNSTARTED, 0,
          "the %s '%s' ended with exit code %.0f (%s)%s%s", sidecar ? "sidecar" : "init container", name,
          code, text_at(end, "reason"), *text_at(end, "message") ? ": " : "", text_at(end, "message"));
    trouble->container = g_strdup(name);
    return advise(trouble,
                  sidecar ? "a sidecar has to run for as long as the workload does; see its output in the log"
                          : "see its output in the log");
}

static const char *const status_lists[] = { "status.initContainerStatuses", "status.containerStatuses" };

void note_pull_failures(json_t *failures, const json_t *pod, const json_t *event)
{
    const char *cause = strstr(text_at(event, "message"), "\": ");
    bool failed = cause && g_str_has_prefix(text_at(event, "message"), "Failed to pull image");
    for (size_t i = 0; i < G_N_ELEMENTS(status_lists); i++)
        EACH_JSON(status, json_at(pod, status_lists[i])) {
            const char *name = text_at(status, "name");
            g_autofree char *field = g_strdup_printf("{%s}", name);
            if (matches(text_at(status, "state.waiting.reason"), "^(ErrImagePull|RegistryUnavailable)$"))
                json_object_set_new(failures, name, json_text(text_at(status, "state.waiting.message")));
            else if (failed && g_str_has_suffix(text_at(event, "involvedObject.fieldPath"), field))
                json_object_set_new(failures, name, json_text(cause + strlen("\": ")));
        }
}

/* How long to wait out a failed pull. CAUSE is NULL if it is not known yet, in which case the kubelet's next
 * try will show it. */
static double pull_patience(const PodEvidence *evidence, const char *cause)
{
    /* The image's name and address are removed first, since they might contain one of the words below. */
    g_autofree char *words = text_replace(cause ?: "", "\"[^\" ]*\"|\\S*/\\S*", "");
    if (cause &&
        !matches(words, "timeout|timed out|deadline exceeded|too ?many ?requests|rate (limit|exceeded)|"
                        " (429|50[0234]) |unavailable|\\bEOF\\b|reset by peer|\\bQPS\\b"))
        return 0;
    /* The status shows the last failure for as long as the next pull takes. */
    return text_is(text_at(evidence->event, "reason"), "Pulling") ? INFINITY : PASSING_S;
}

static bool cannot_pull(const PodEvidence *evidence, const json_t *status, Trouble *trouble)
{
    const char *name = text_at(status, "name"), *message = text_at(status, "state.waiting.message");
    const char *cause = matches(message, "^Back-off pulling image \"[^\"]*\"$")
                            ? json_string_value(json_object_get(evidence->pull_failures, name))
                            : message;
    double patience = pull_patience(evidence, cause);
    found(trouble, "pull", OUTCOME_UNSTARTED, patience, "cannot pull the image %s: %s",
          text_at(status, "image"), cause ?: message);
    trouble->unpulled = g_intern_string(name);
    return advise(
        trouble,
        cause && patience > 0
            ? "the registry or the kubelet is busy; resume the run later, or lower engine.parallel"
            : "check the name with 'seatrial image check'; a private registry needs pod.pull_secrets");
}

static bool container_waits(const PodEvidence *evidence, const json_t *status, Trouble *trouble)
{
    const char *reason = text_at(status, "state.waiting.reason"),
               *message = text_at(status, "state.waiting.message");
    if (matches(reason,
                "ImagePull|ImageNeverPull|InvalidImageName|ImageInspectError|RegistryUnavailable|Signature"))
        return cannot_pull(evidence, status, trouble);
    if (!g_str_has_suffix(reason, "Error"))
        return false;
    found(trouble, "create", OUTCOME_UNSTARTED, matches(message, "timed out|deadline") ? PASSING_S : SETTLE_S,
          "cannot create the container '%s': %s", text_at(status, "name"), message);
    return advise(trouble, matches(message, "runAsNonRoot") ? "give pod.user a number"
                           : matches(message, "CDI")
                               ? "regenerate the node's CDI spec, and check its GPU driver"
                               : "check what the pod refers to in this namespace");
}

static bool any_helper_failed(const PodEvidence *evidence, Trouble *trouble)
{
    EACH_JSON(status, json_at(evidence->pod, "status.initContainerStatuses"))
        if (helper_failed(evidence->pod, status, trouble))
            return true;
    return false;
}

static bool any_container_waits(const PodEvidence *evidence, Trouble *trouble)
{
    for (size_t i = 0; i < G_N_ELEMENTS(status_lists); i++)
        EACH_JSON(status, json_at(evidence->pod, status_lists[i]))
            if (container_waits(evidence, status, trouble))
                return true;
    return false;
}

static bool unschedulable(const PodEvidence *evidence, Trouble *trouble)
{
    if (!pod_is_unschedulable(evidence->pod))
        return false;
    const Misfit *fit = evidence->fit;
    const char *message = text_at(condition_of(evidence->pod, "PodScheduled"), "message");
    const char *aside = strstr(message, ". "); /* the rest is about claims and preemption */
    g_autofree char *said = aside ? g_strndup(message, aside - message) : g_strdup(message);
    bool hopeless = (fit && fit->hopeless) || matches(said, "not found|does not exist");
    double patience = evidence->queue_timeout > 0 ? evidence->queue_timeout : hopeless ? SETTLE_S : BUSY_S;
    found(trouble, "unschedulable", OUTCOME_UNSTARTED, patience,
          "no node can take the pod: %s%sthe scheduler says: %s", fit ? fit->text : "", fit ? "; " : "",
          said);
    return advise(
        trouble,
        fit && fit->other_architecture
            ? "for nodes of another architecture, set engine.shim_image to seatrial's image built for them"
        : hopeless ? "change resources, mounts, pod.node_selector or pod.tolerations; to wait for an "
                     "autoscaler, set engine.queue_timeout"
                   : "wait until the nodes are free, or set engine.queue_timeout to wait longer");
}

static bool refused(const PodEvidence *evidence, Trouble *trouble)
{
    const char *message = text_at(evidence->event, "message");
    if (evidence->pod || !text_is(text_at(evidence->event, "reason"), "FailedCreate"))
        return false;
    const char *cause = strstr(message, "is forbidden: ");
    cause = cause ? cause + strlen("is forbidden: ") : message;
    bool full = matches(message, "exceeded quota");
    double patience =
        matches(message,
                "status unknown for quota|Operation cannot be fulfilled|serviceaccount \"default\" not found")
            ? PASSING_S
        : full && evidence->queue_timeout > 0 ? evidence->queue_timeout
        : full && evidence->others_of_ours    ? INFINITY
                                              : SETTLE_S;
    found(trouble, "refused", OUTCOME_UNSTARTED, patience, "the cluster refuses to create the pod: %s",
          cause);
    return advise(
        trouble,
        full ? "ask for less under resources, or for more quota; engine.queue_timeout waits for it"
        : matches(message, "must specify") ? "this namespace's quota needs resources.cpus and .memory"
        : matches(message, "PodSecurity")
            ? "host mounts, RDMA, pod.host_network and pod.privileged need a namespace labelled "
              "pod-security.kubernetes.io/enforce=privileged; NFS and root need baseline"
        : matches(message, "security context constraint")
            ? "leave pod.user unset, or set it and grant pod.service_account an SCC that allows the rest, "
              "such as anyuid"
        : matches(message, "RuntimeClass")
            ? "set pod.runtime_class to one of 'kubectl get runtimeclass'"
            : "see the pod with `seatrial run --dry-run`, and change it under pod:");
}

static bool warned(const PodEvidence *evidence, Trouble *trouble)
{
    const char *reason = text_at(evidence->event, "reason"), *message = text_at(evidence->event, "message");
    if (!text_is(text_at(evidence->event, "type"), "Warning") || workload_has_started(evidence->pod) ||
        text_is(reason, "FailedScheduling") || text_is(reason, "Unhealthy"))
        return false;
    if (text_is(reason, "FailedMount") && !condition_is(evidence->pod, "PodReadyToStartContainers", "True")) {
        double patience = matches(message, "type check failed")                ? SETTLE_S
                          : matches(message, "timed out|not registered")       ? INFINITY
                          : matches(message, "Unable to attach|rpc error|CSI") ? PASSING_S
                                                                               : MOUNT_S;
        found(trouble, "mount", OUTCOME_UNSTARTED, patience, "cannot mount a volume on %s: %s",
              text_at(evidence->pod, "spec.nodeName"), message);
        return advise(trouble,
                      "check the workload's mounts: a source has to be a directory on the node itself");
    }
    bool sandbox = text_is(reason, "FailedCreatePodSandBox");
    found(trouble, "warning", OUTCOME_UNSTARTED,
          !sandbox                             ? INFINITY
          : matches(message, "no runtime for") ? SETTLE_S
                                               : PASSING_S,
          "%s: %s", reason, message);
    return !sandbox || advise(trouble, "check pod.runtime_class, and run 'seatrial check -e kubernetes'");
}

static bool sidecar_unready(const PodEvidence *evidence, Trouble *trouble)
{
    EACH_JSON(status, json_at(evidence->pod, "status.initContainerStatuses")) {
        if (workload_has_started(evidence->pod) || !json_at(status, "state.running") ||
            json_is_true(json_at(status, "started")))
            continue;
        found(trouble, "unready", OUTCOME_UNSTARTED, INFINITY, "the sidecar '%s' is not ready",
              text_at(status, "name"));
        trouble->container = g_strdup(text_at(status, "name"));
        return advise(trouble, "check its `ready`, and its output in the log");
    }
    return false;
}

Trouble diagnose(const PodEvidence *evidence)
{
    static bool (*const rules[])(const PodEvidence *, Trouble *) = {
        node_died, disrupted,           past_deadline, deleted, turned_away,     any_helper_failed,
        ended,     any_container_waits, unschedulable, refused, sidecar_unready, warned,
    };
    Trouble trouble = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !rules[i](evidence, &trouble); i++)
        continue;
    return trouble;
}

void trouble_clear(Trouble *trouble)
{
    error_free(trouble->error);
    g_free(trouble->container);
    *trouble = (Trouble){ 0 };
}
