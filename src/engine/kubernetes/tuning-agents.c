#include "engine/kubernetes/tuning-agents.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/patch.h"
#include "engine/kubernetes/program.h"
#include "image/build/build.h"
#include "kube/call.h"

#include <math.h>

/* Its value is the run's ID. With LABEL_RUN, the tracker would take these pods for members. */
#define LABEL_TUNE "seatrial/tune"
#define LABEL_AGENT "seatrial/holder"
#define HOST_STATE "/run/seatrial"

enum { USUAL_HOLD_S = 24 * 3600, GRACE_S = 60, ROUND_MS = 250, EVENTS_EVERY_S = 2, RESTARTS = 3 };

typedef struct {
    const char *node, *job;
    json_t *pod, *event; /* the latest of each, or NULL */
    bool gone;           /* that pod has been deleted */
    bool broken;         /* a pod has ended, restarted or been replaced */
    KubeCall *reading;
    GString *log;
    double troubled, events_asked;
} TuningAgent;

typedef struct {
    Kube *kube;
    const Lease *lease;
    GPtrArray *all; /* of TuningAgent */
    GHashTable *by_job, *by_node;
    KubeWatch *watch;
    Error *watch_failure;
    Pool *pool;
} AgentPods;

static bool is_steady(const json_t *pod)
{
    const json_t *status = workload_status(pod);
    return !json_at(pod, "metadata.deletionTimestamp") && !pod_has_ended(pod) && !node_has_gone_silent(pod) &&
           !json_at(status, "state.terminated") && json_integer_value(json_at(status, "restartCount")) == 0;
}

static void on_changed(json_t *pod, void *data)
{
    TuningAgent *agent = g_hash_table_lookup(((AgentPods *)data)->by_job, label_of(pod, LABEL_AGENT));
    if (!agent)
        return;
    bool other = agent->pod && !text_is(name_of(pod), name_of(agent->pod));
    agent->broken |= other || !is_steady(pod);
    if (other && json_at(pod, "metadata.deletionTimestamp") && !agent->gone)
        return; /* late news of a pod that has been replaced */
    json_decref(agent->pod);
    agent->pod = json_incref(pod);
    agent->gone = false;
}

static void on_deleted(json_t *pod, void *data)
{
    TuningAgent *agent = g_hash_table_lookup(((AgentPods *)data)->by_job, label_of(pod, LABEL_AGENT));
    on_changed(pod, data);
    if (agent && agent->pod == pod)
        agent->gone = agent->broken = true;
}

static void on_watch_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    AgentPods *pods = data;
    error_copy(&pods->watch_failure, error);
    error_prefix(&pods->watch_failure, "cannot watch the pods that hold the settings");
}

/* The agent asks for no GPU, since that would leave none for the workload. Two variables make NVIDIA's
 * runtime give it all the GPUs instead. */
static json_t *pod_template(const TuningAgents *agents, const char *node, const char *image, json_t *labels)
{
    const Suite *suite = agents->session->suite;
    const PodSettings *pod = &suite->engine.kubernetes.pod;
    json_t *args = json_words(agents->args), *secrets = json_array();
    json_array_append_new(
        args, json_sprintf("--until=%.0f", ceil(clock_date() + (suite->tune.hold ?: USUAL_HOLD_S))));
    for (const char **name = pod->pull_secrets; name && *name; name++)
        json_array_append_new(secrets, json_pack("{ss}", "name", *name));
    json_t *container =
        json_pack("{ss ss ss s[s] so s[{ss ss} {ss ss}] s{sb si} s[{ss ss}] ss}", "name", WORKLOAD_CONTAINER,
                  "image", image, "imagePullPolicy", suite->pull == PULL_NEVER ? "Never" : "IfNotPresent",
                  "command", IMAGE_BIN "/seatrial", "args", args, "env", "name", "NVIDIA_VISIBLE_DEVICES",
                  "value", "all", "name", "NVIDIA_DRIVER_CAPABILITIES", "value", "utility", "securityContext",
                  "privileged", true, "runAsUser", 0, "volumeMounts", "name", "record", "mountPath",
                  HOST_STATE, "terminationMessagePolicy", "FallbackToLogsOnError");
    /* An agent that is killed is started again, finds its record on the node, and so can still restore. */
    json_t *spec =
        json_pack("{ss ss si sb s[{ss}] so ss* ss* s[o] s[{ss s{ss ss}}]}", "nodeName", node, "restartPolicy",
                  "OnFailure", "terminationGracePeriodSeconds", GRACE_S, "automountServiceAccountToken",
                  false, "tolerations", "operator", "Exists", "imagePullSecrets", secrets, "runtimeClassName",
                  pod->runtime_class, "serviceAccountName", pod->service_account, "containers", container,
                  "volumes", "name", "record", "hostPath", "path", HOST_STATE, "type", "DirectoryOrCreate");
    json_t *template = json_pack("{so}", "spec", spec);
    json_auto_t *labelling = json_pack("{s{sO}}", "metadata", "labels", labels);
    patch_apply(template, suite->tune.patch);
    patch_apply(template, labelling);
    return template;
}

static bool create_job(const TuningAgents *agents, const TuningAgent *agent, const char *image, Error **err)
{
    const AgentPods *pods = agents->state;
    json_auto_t *labels = json_pack("{ss ss ss}", LABEL_OURS, "seatrial", LABEL_TUNE, agents->session->run_id,
                                    LABEL_AGENT, agent->job);
    json_auto_t *job = json_pack("{ss ss s{ss sO} s{si so}}", "apiVersion", "batch/v1", "kind", "Job",
                                 "metadata", "name", agent->job, "labels", labels, "spec", "backoffLimit",
                                 RESTARTS, "template", pod_template(agents, agent->node, image, labels));
    lease_adopt(pods->lease, job);
    g_autofree char *path = kube_path(pods->kube, BATCH_API, "jobs?fieldValidation=Strict");
    KubeStatus status = kube_request(pods->kube, &(KubeRequest){ "POST", path, job }, NULL, err);
    if (status != KUBE_OK && status != KUBE_EXISTS)
        return error_prefix(err, "cannot create the Job for %s", agent->node);
    g_clear_pointer(err, error_free);
    return true;
}

static void note_survivor(json_t *pod, void *jobs)
{
    if (is_steady(pod))
        json_object_set_new(jobs, text_at(pod, "spec.nodeName"), json_string(label_of(pod, LABEL_AGENT)));
}

/* An agent that an earlier runner of this run left is taken over, so that the settings hold without a break
 * for the attempts that are taken over too. */
static bool create_agents(TuningAgents *agents, const char *path, Error **err)
{
    AgentPods *pods = agents->state;
    json_auto_t *known = json_object();
    const char *node, *image = program_builtin_image(agents->session, known, err);
    json_auto_t *survivors = json_object();
    if (!image || kube_list(pods->kube, path, note_survivor, survivors, err) != KUBE_OK)
        return false;
    json_t *unused;
    json_object_foreach(agents->answers, node, unused) {
        const char *earlier = json_string_value(json_object_get(survivors, node));
        TuningAgent *agent = pool_alloc(pods->pool, sizeof *agent);
        *agent = (TuningAgent){ pool_text(pods->pool, node),
                                earlier ? pool_text(pods->pool, earlier)
                                        : pool_printf(pods->pool, NAME_PREFIX "%s-tune-%08x",
                                                      agents->session->run_id, g_random_int()),
                                .log = g_string_new(NULL), .events_asked = clock_now() };
        g_ptr_array_add(pods->all, agent);
        g_hash_table_insert(pods->by_job, (void *)agent->job, agent);
        g_hash_table_insert(pods->by_node, (void *)agent->node, agent);
        if (!earlier && !create_job(agents, agent, image, err))
            return false;
    }
    return true;
}

static gboolean on_round(void *over)
{
    *(bool *)over = true;
    return G_SOURCE_REMOVE;
}

static void run_main_loop_briefly(void)
{
    bool over = false;
    g_timeout_add(ROUND_MS, on_round, &over);
    while (!over)
        g_main_context_iteration(NULL, TRUE);
}

static void on_log(const char *bytes, size_t size, void *data)
{
    g_string_append_len(((TuningAgent *)data)->log, bytes, (gssize)size);
}

static void on_log_end(G_GNUC_UNUSED KubeStatus status, G_GNUC_UNUSED json_t *reply,
                       G_GNUC_UNUSED const Error *error, void *data)
{
    ((TuningAgent *)data)->reading = NULL;
}

/* The first line of its log that is an answer, or NULL. */
static json_t *find_answer(const char *log)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line; line++) {
        json_auto_t *answer = json_parse(HOLD_COMMAND, *line, NULL);
        if (json_at(answer, "settings") || json_at(answer, "error"))
            return json_incref(answer);
    }
    return NULL;
}

static void keep_event(json_t *event, void *data)
{
    TuningAgent *agent = data;
    json_decref(agent->event);
    agent->event = json_incref(event);
}

/* Only an event tells of a pod that was refused, or of a mount that failed. */
static void ask_for_events(const AgentPods *pods, TuningAgent *agent)
{
    if (clock_now() < agent->events_asked + EVENTS_EVERY_S)
        return;
    g_autofree char *path =
        kube_path(pods->kube, CORE_API, "events?fieldSelector=type%%3DWarning,involvedObject.name%%3D%s",
                  agent->pod ? name_of(agent->pod) : agent->job);
    kube_list(pods->kube, path, keep_event, agent, NULL);
    agent->events_asked = clock_now();
}

/* Looks once more for the answer of an agent that has yet to give one. Fails if it never will. */
static bool await_answer(TuningAgents *agents, TuningAgent *agent, Error **err)
{
    const AgentPods *pods = agents->state;
    json_t *answer = find_answer(agent->log->str);
    if (answer)
        return json_object_set_new(agents->answers, agent->node, answer) == 0;
    if (workload_has_started(agent->pod) && !agent->reading) {
        g_autofree char *path =
            kube_path(pods->kube, CORE_API, "pods/%s/log?container=" WORKLOAD_CONTAINER "&limitBytes=1000000",
                      name_of(agent->pod));
        g_string_truncate(agent->log, 0);
        agent->reading = kube_stream(pods->kube, &(KubeRequest){ .path = path }, on_log, on_log_end, agent);
    } else if (!agent->reading) {
        ask_for_events(pods, agent);
    }
    g_auto(Trouble) trouble =
        diagnose(&(PodEvidence){ .pod = agent->pod, .event = agent->event, .pod_deleted = agent->gone });
    agent->troubled = !trouble.kind ? 0 : agent->troubled ?: clock_now();
    /* An agent that has started gets at least 10 s, so that its log can be read. */
    if (!trouble.kind ||
        clock_now() < agent->troubled + fmax(trouble.patience, workload_has_started(agent->pod) ? 10 : 0))
        return true;
    error_set(err, "%s: %s", agent->node, trouble.error->message);
    return error_hint(err, "tuning runs seatrial's own image (engine.builtin_image) in a privileged pod with "
                           "a hostPath volume, which "
                           "the namespace must allow; tune.patch changes that pod");
}

bool agent_pods_start(TuningAgents *agents, Kube *kube, const Lease *lease, Error **err)
{
    Session *session = agents->session;
    AgentPods *pods = agents->state = g_new(AgentPods, 1);
    *pods = (AgentPods){ kube,
                         lease,
                         g_ptr_array_new(),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         g_hash_table_new(g_str_hash, g_str_equal),
                         .pool = pool_new() };
    g_autofree char *path =
        kube_path(pods->kube, CORE_API, "pods?labelSelector=" LABEL_TUNE "%%3D%s", session->run_id);
    static const KubeWatcher watcher = { on_changed, on_deleted, on_watch_failed, INFINITY };
    bool created = create_agents(agents, path, err);
    pods->watch = kube_watch(pods->kube, path, &watcher, pods);
    double allowed = session->suite->engine.start_timeout;
    for (double deadline = clock_now() + allowed; created; run_main_loop_briefly()) {
        const TuningAgent *awaited = NULL;
        EACH(TuningAgent, agent, pods->all) {
            if (!json_is_null(json_object_get(agents->answers, agent->node)))
                continue;
            if (!await_answer(agents, agent, err))
                return false;
            awaited = agent;
        }
        if (!awaited)
            return true;
        if (pods->watch_failure || interrupt_signal())
            return error_copy(err, pods->watch_failure ?: &(Error){ "interrupted" });
        if (clock_now() > deadline) {
            error_set(err, "%s: the settings were not made within %s", awaited->node,
                      duration_rounded(allowed).text);
            return error_hint(
                err, "see whether the node is up and can pull the image, or raise engine.start_timeout");
        }
    }
    return false;
}

bool agent_pods_hold(TuningAgents *agents, const char *node)
{
    const AgentPods *pods = agents->state;
    const TuningAgent *agent = node ? g_hash_table_lookup(pods->by_node, node) : NULL;
    return agent && !agent->broken && !pods->watch_failure;
}

static bool is_over(const TuningAgent *agent)
{
    return !agent->pod || agent->gone || pod_has_ended(agent->pod) || node_has_gone_silent(agent->pod);
}

static bool has_restored(const TuningAgent *agent, Error **err)
{
    const json_t *status = workload_status(agent->pod);
    const json_t *ending = json_at(status, "state.terminated") ?: json_at(status, "lastState.terminated");
    bool never_ran =
        agent->log->len == 0 && !json_at(status, "state.running") && !*text_at(ending, "startedAt");
    if (never_ran || (!json_at(status, "state.running") && json_figure_at(ending, "exitCode") == 0))
        return true;
    const char *last = strstr(text_at(ending, "message"), "{\"restored\"");
    json_auto_t *answer = last ? json_parse(HOLD_COMMAND, last, NULL) : NULL;
    if (json_has_no_error(answer, err)) {
        error_set(err, "its pod was not seen to restore them");
        error_hint(
            err, "the next tuned run there does that first, as do `seatrial clean` on the node and a reboot");
    }
    return error_prefix(err, "%s", agent->node);
}

static void delete_jobs(const AgentPods *pods)
{
    double deadline = clock_now() + GRACE_S;
    EACH(TuningAgent, agent, pods->all) {
        g_autofree char *path =
            kube_path(pods->kube, BATCH_API, "jobs/%s?propagationPolicy=Background", agent->job);
        if (kube_request(pods->kube, &(KubeRequest){ "DELETE", path, .cleanup = true }, NULL, NULL) ==
            KUBE_UNREACHABLE)
            return;
    }
    EACH(const TuningAgent, agent, pods->all)
        while (!is_over(agent) && !pods->watch_failure && clock_now() < deadline)
            run_main_loop_briefly();
}

bool agent_pods_end(TuningAgents *agents, Error **err)
{
    g_autofree AgentPods *pods = g_steal_pointer(&agents->state);
    bool good = true;
    delete_jobs(pods);
    kube_unwatch(pods->watch);
    EACH(TuningAgent, agent, pods->all) {
        good = good && has_restored(agent, err);
        g_clear_pointer(&agent->reading, kube_cancel);
        g_string_free(agent->log, TRUE);
        json_decref(agent->pod);
        json_decref(agent->event);
    }
    g_ptr_array_unref(pods->all);
    g_hash_table_unref(pods->by_job);
    g_hash_table_unref(pods->by_node);
    error_free(pods->watch_failure);
    pool_free(pods->pool);
    return good;
}
