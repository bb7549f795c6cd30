#include "engine/kubernetes/tuning-agents.h"

#include "base/os/clock.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/patch.h"
#include "image/build/build.h"
#include "kube/call.h"

#include <math.h>

#define LABEL_TUNE "seatrial/tune" /* the run's id. LABEL_RUN would make them members */
#define LABEL_AGENT "seatrial/holder"
#define HOST_STATE "/run/seatrial"

enum { USUAL_HOLD_S = 24 * 3600, GRACE_S = 60, ROUND_MS = 250, EVENTS_EVERY_S = 2, RESTARTS = 3 };

typedef struct {
    const char *node, *job;
    json_t *pod, *event; /* the latest of each, or NULL */
    bool gone;           /* that pod */
    bool broken;         /* a pod has ended, restarted or been replaced */
    KubeCall *reading;
    GString *log;
    double troubled, events_asked;
} TuningAgent;

typedef struct {
    Kube *kube;
    GPtrArray *all; /* of TuningAgent */
    GHashTable *by_job;
    KubeWatch *watch;
    Error *blind; /* why the watch ended */
    Pool *pool;
} Crew;

static bool is_steady(const json_t *pod)
{
    const json_t *status = workload_status(pod);
    return !json_at(pod, "metadata.deletionTimestamp") && !pod_has_ended(pod) && !node_has_gone_silent(pod) &&
           !json_at(status, "state.terminated") && json_integer_value(json_at(status, "restartCount")) == 0;
}

static void on_changed(json_t *pod, void *data)
{
    TuningAgent *agent = g_hash_table_lookup(((Crew *)data)->by_job, label_of(pod, LABEL_AGENT));
    if (!agent)
        return;
    bool other = agent->pod && !text_is(name_of(pod), name_of(agent->pod));
    agent->broken |= other || !is_steady(pod);
    if (other && json_at(pod, "metadata.deletionTimestamp") && !agent->gone)
        return; /* the last of one that has been replaced */
    json_decref(agent->pod);
    agent->pod = json_incref(pod);
    agent->gone = false;
}

static void on_deleted(json_t *pod, void *data)
{
    TuningAgent *agent = g_hash_table_lookup(((Crew *)data)->by_job, label_of(pod, LABEL_AGENT));
    on_changed(pod, data);
    if (agent && agent->pod == pod)
        agent->gone = agent->broken = true;
}

static void on_blind(G_GNUC_UNUSED KubeStatus status, const Error *error, void *data)
{
    error_set(&((Crew *)data)->blind, "cannot watch the pods that hold the settings: %s", error->message);
}

/* It asks for no GPU, which would leave none for the workload: NVIDIA's runtime gives it all by these
 * variables. */
static json_t *pod_template(const TuningAgents *agents, const char *node, const char *image, json_t *labels)
{
    const Suite *suite = agents->session->suite;
    const PodSettings *pod = &suite->engine.cluster.pod;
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
    /* A agent that is killed is started again, finds its record on the node, and so can still restore. */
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
    const Crew *crew = agents->state;
    json_auto_t *labels = json_pack("{ss ss ss}", LABEL_OURS, "seatrial", LABEL_TUNE, agents->session->run_id,
                                    LABEL_AGENT, agent->job);
    json_auto_t *job = json_pack("{ss ss s{ss sO} s{si so}}", "apiVersion", "batch/v1", "kind", "Job",
                                 "metadata", "name", agent->job, "labels", labels, "spec", "backoffLimit",
                                 RESTARTS, "template", pod_template(agents, agent->node, image, labels));
    lease_adopt(kubernetes_lease(agents->session), job);
    g_autofree char *path = kube_path(crew->kube, BATCH_API, "jobs?fieldValidation=Strict");
    KubeStatus status = kube_request(crew->kube, &(KubeRequest){ "POST", path, job }, NULL, err);
    if (status != KUBE_OK && status != KUBE_CONFLICT)
        return error_prefix(err, "cannot create the Job for %s", agent->node);
    g_clear_pointer(err, error_free);
    return true;
}

static void note_survivor(json_t *pod, void *jobs)
{
    if (is_steady(pod))
        json_object_set_new(jobs, text_at(pod, "spec.nodeName"), json_string(label_of(pod, LABEL_AGENT)));
}

/* A agent that an earlier runner of this run left is taken over, since its attempts may be too. */
static bool recruit(TuningAgents *agents, const char *pods, Error **err)
{
    Crew *crew = agents->state;
    const char *node, *given = agents->session->suite->engine.builtin_image;
    g_autofree char *image =
        given ? g_strdup(given) : image_builtin_name(session_image_kind(agents->session), err);
    json_auto_t *survivors = json_object();
    if (!image || kube_list(crew->kube, pods, note_survivor, survivors, err) != KUBE_OK)
        return false;
    json_t *unused;
    json_object_foreach(agents->answers, node, unused) {
        const char *earlier = json_string_value(json_object_get(survivors, node));
        TuningAgent *agent = pool_alloc(crew->pool, sizeof *agent);
        *agent = (TuningAgent){ pool_text(crew->pool, node),
                                earlier ? pool_text(crew->pool, earlier)
                                        : pool_printf(crew->pool, NAME_PREFIX "%s-tune-%08x",
                                                      agents->session->run_id, g_random_int()),
                                .log = g_string_new(NULL), .events_asked = clock_now() };
        g_ptr_array_add(crew->all, agent);
        g_hash_table_insert(crew->by_job, (void *)agent->job, agent);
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

static void let_time_pass(void)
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
static void ask_for_events(const Crew *crew, TuningAgent *agent)
{
    if (clock_now() < agent->events_asked + EVENTS_EVERY_S)
        return;
    g_autofree char *path =
        kube_path(crew->kube, CORE_API, "events?fieldSelector=type%%3DWarning,involvedObject.name%%3D%s",
                  agent->pod ? name_of(agent->pod) : agent->job);
    kube_list(crew->kube, path, keep_event, agent, NULL);
    agent->events_asked = clock_now();
}

/* For a agent that has yet to answer. Fails if it never will. */
static bool attend(TuningAgents *agents, TuningAgent *agent, Error **err)
{
    const Crew *crew = agents->state;
    json_t *answer = find_answer(agent->log->str);
    if (answer)
        return json_object_set_new(agents->answers, agent->node, answer) == 0;
    if (workload_has_started(agent->pod) && !agent->reading) {
        g_autofree char *path =
            kube_path(crew->kube, CORE_API, "pods/%s/log?container=" WORKLOAD_CONTAINER "&limitBytes=1000000",
                      name_of(agent->pod));
        g_string_truncate(agent->log, 0);
        agent->reading = kube_stream(crew->kube, &(KubeRequest){ .path = path }, on_log, on_log_end, agent);
    } else if (!agent->reading) {
        ask_for_events(crew, agent);
    }
    g_auto(Trouble) trouble =
        diagnose(&(PodEvidence){ .pod = agent->pod, .event = agent->event, .pod_deleted = agent->gone });
    agent->troubled = !trouble.kind ? 0 : agent->troubled ?: clock_now();
    /* One that has ended gets time for its log to be read. */
    if (!trouble.kind ||
        clock_now() < agent->troubled + fmax(trouble.patience, workload_has_started(agent->pod) ? 10 : 0))
        return true;
    error_set(err, "%s: %s", agent->node, trouble.error->message);
    return error_hint(err, "tuning runs seatrial's own image (engine.builtin_image) in a privileged pod with "
                           "a hostPath volume, which "
                           "the namespace must allow; tune.patch changes that pod");
}

static bool start(TuningAgents *agents, Error **err)
{
    Session *session = agents->session;
    Crew *crew = agents->state = g_new(Crew, 1);
    *crew = (Crew){ session->engine->cluster(session), g_ptr_array_new(),
                    g_hash_table_new(g_str_hash, g_str_equal), .pool = pool_new() };
    g_autofree char *pods =
        kube_path(crew->kube, CORE_API, "pods?labelSelector=" LABEL_TUNE "%%3D%s", session->run_id);
    static const KubeWatcher watcher = { on_changed, on_deleted, on_blind, INFINITY };
    bool recruited = recruit(agents, pods, err);
    crew->watch = kube_watch(crew->kube, pods, &watcher, crew);
    double allowed = session->suite->engine.start_timeout;
    for (double deadline = clock_now() + allowed; recruited; let_time_pass()) {
        const TuningAgent *awaited = NULL;
        EACH(TuningAgent, agent, crew->all) {
            if (!json_is_null(json_object_get(agents->answers, agent->node)))
                continue;
            if (!attend(agents, agent, err))
                return false;
            awaited = agent;
        }
        if (!awaited)
            return true;
        if (crew->blind || interrupt_signal())
            return error_set(err, "%s", crew->blind ? crew->blind->message : "interrupted");
        if (clock_now() > deadline) {
            error_set(err, "%s: the settings were not made within %s", awaited->node,
                      duration_rounded(allowed).text);
            return error_hint(
                err, "see whether the node is up and can pull the image, or raise engine.start_timeout");
        }
    }
    return false;
}

static bool holds(TuningAgents *agents, const char *node)
{
    const Crew *crew = agents->state;
    EACH(TuningAgent, agent, crew->all)
        if (text_is(agent->node, node))
            return !agent->broken && !crew->blind;
    return false;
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
    if (tuning_agent_succeeded(answer, err)) {
        error_set(err, "its pod was not seen to restore them");
        error_hint(
            err, "the next tuned run there does that first, as do `seatrial clean` on the node and a reboot");
    }
    return error_prefix(err, "%s", agent->node);
}

static void dismiss(const Crew *crew)
{
    double deadline = clock_now() + GRACE_S;
    EACH(TuningAgent, agent, crew->all) {
        g_autofree char *path =
            kube_path(crew->kube, BATCH_API, "jobs/%s?propagationPolicy=Background", agent->job);
        if (kube_request(crew->kube, &(KubeRequest){ "DELETE", path, .cleanup = true }, NULL, NULL) ==
            KUBE_UNREACHABLE)
            return;
    }
    EACH(const TuningAgent, agent, crew->all)
        while (!is_over(agent) && !crew->blind && clock_now() < deadline)
            let_time_pass();
}

static bool end(TuningAgents *agents, Error **err)
{
    g_autofree Crew *crew = g_steal_pointer(&agents->state);
    bool good = true;
    dismiss(crew);
    kube_unwatch(crew->watch);
    EACH(TuningAgent, agent, crew->all) {
        good = good && has_restored(agent, err);
        g_clear_pointer(&agent->reading, kube_cancel);
        g_string_free(agent->log, TRUE);
        json_decref(agent->pod);
        json_decref(agent->event);
    }
    g_ptr_array_unref(crew->all);
    g_hash_table_unref(crew->by_job);
    error_free(crew->blind);
    pool_free(crew->pool);
    return good;
}

const TuningAgentOps kubernetes_tuning_agents = { start, holds, end };
