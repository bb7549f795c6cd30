/* The Kubernetes engine: each member is a Job with one pod, whose first process is the shim. */
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/kubernetes/claims.h"
#include "engine/kubernetes/image-identity.h"
#include "engine/kubernetes/job.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/nodes.h"
#include "engine/kubernetes/object.h"
#include "engine/kubernetes/rights.h"
#include "engine/kubernetes/setup.h"
#include "engine/kubernetes/snapshot-pod.h"
#include "engine/kubernetes/tuning-agents.h"
#include "engine/shim/shim.h"
#include "kube/roles.h"
#include "shim/protocol.h"
#include "shim/wire.h"

/* Minor versions of Kubernetes. OpenShift 4.11, which brought the SCC restricted-v2, has 1.24. */
enum { FIRST_WITH_SIDECARS = 29, FIRST_WITH_SCC_V2 = 24 };

typedef struct {
    Kube *kube; /* in a dry run, NULL until something needs it */
    bool openshift;
    Rights rights;
    Lease *lease;
    Tracker *tracker;
    guint32 mark; /* tells this runner's objects from those of earlier ones */
    bool secrets_sent, began;
    GHashTable *claims_sent;     /* for claims_send */
    GHashTable *images_compared; /* for image_is_unchanged */
    json_t *images;              /* for program_find */
    /* For each node that cannot pull the image for builtins, the reason: {message, hint}. */
    json_t *imageless;
    json_t *image_ids; /* by case label, as nodes have reported them */
} KubernetesSession;

static bool reach(Session *session, Error **err)
{
    KubernetesSession *cluster = session->state;
    if (cluster->kube)
        return true;
    const EngineSettings *engine = &session->suite->engine;
    g_autoptr(GPtrArray) args = words_new();
    EACH_JSON(word, json_object_get(engine->args, session->engine->name))
        words_add(args, json_string_value(word), NULL);
    g_auto(GStrv) env = engine_environment(session->suite);
    KubeOptions options = { engine->program, engine->kubernetes.context, engine->kubernetes.namespace,
                            words_end(args), (const char *const *)env };
    if (!(cluster->kube = kube_open(&options, err)))
        return false;
    cluster->openshift = kube_get(cluster->kube, "/apis/security.openshift.io", NULL, NULL) == KUBE_OK;
    return true;
}

/* Returns an ID that tells this cluster from an earlier one at the same address, or NULL if we may not read
 * it. */
static const char *cluster_id(Kube *kube)
{
    json_auto_t *namespace = NULL;
    kube_get(kube, CORE_API "/namespaces/kube-system", &namespace, NULL);
    return g_intern_string(json_text_at(namespace, "metadata.uid"));
}

static bool kubernetes_open(Session *session, Error **err)
{
    KubernetesSession *cluster = session->state = g_new(KubernetesSession, 1);
    *cluster =
        (KubernetesSession){ .claims_sent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .images_compared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                             .mark = g_random_int(),
                             .images = json_object(),
                             .imageless = json_object(),
                             .image_ids = json_object() };
    if (session->dry && session->run_id)
        return setup_validate(session->suite, err);
    if (!reach(session, err))
        return false;
    const char *context = g_intern_string(kube_context(cluster->kube));
    bool named = context && *context;
    const char *client = cluster->openshift ? "oc" : "kubectl", *option = named ? "--context" : NULL;
    session->facts = (EngineFacts){
        .version = g_intern_string(kube_version(cluster->kube)),
        .context = context,
        .namespace = g_intern_string(kube_namespace(cluster->kube)),
        .cluster = g_intern_string(kube_server(cluster->kube)),
        .cluster_id = session->record ? cluster_id(cluster->kube) : NULL,
        .place = named ? context : "this cluster",
        .cordon = g_strdupv((char **)WORDS(client, "cordon", CORDON_NODE, option, context)),
        .uncordon = g_strdupv((char **)WORDS(client, "uncordon", CORDON_NODE, option, context)),
    };
    if (session->inherited_id && lease_is_abandoned(cluster->kube, session->inherited_id))
        session->run_id = session->inherited_id;
    return true;
}

/* Each runner names a ConfigMap and a Secret of its own. An earlier runner's may hold an old value, or be
 * about to be deleted with its Lease. */
static char *objects_name(const Session *session)
{
    const KubernetesSession *cluster = session->state;
    return session->resumed ? g_strdup_printf(NAME_PREFIX "%s-%08x", session->run_id, cluster->mark)
                            : g_strconcat(NAME_PREFIX, session->run_id, NULL);
}

static bool create_run_object(const Session *session, const char *kind, const char *resource, const char *key,
                              json_t *data, Error **err)
{
    const KubernetesSession *cluster = session->state;
    g_autofree char *name = objects_name(session);
    json_auto_t *object = manifest_run_object(kind, name, session->run_id);
    json_object_set_new(object, key, data);
    lease_adopt(cluster->lease, object);
    g_autofree char *path = kube_path(cluster->kube, CORE_API, "%s", resource);
    KubeRequest request = {
        "POST", path, object,
        .header = "Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
    };
    g_autoptr(Error) failure = NULL;
    KubeStatus status = kube_request(cluster->kube, &request, NULL, &failure);
    if (status == KUBE_OK || status == KUBE_EXISTS)
        return true;
    *err = g_steal_pointer(&failure);
    return error_prefix(err, "cannot create the run's %s", kind);
}

static json_t *base64(const char *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode((const guchar *)bytes, size);
    return json_string(text);
}

static bool send_shim(const Session *session, Error **err)
{
    size_t size;
    g_autofree char *path = file_own_program(SHIM_PROGRAM, err),
                    *bytes = path ? file_read(path, MIB, &size, err) : NULL;
    return bytes && create_run_object(session, "ConfigMap", "configmaps", "binaryData",
                                      json_pack("{so}", POD_SHIM_NAME, base64(bytes, size)), err);
}

/* The values go in a Secret, so that they are hidden from those who may read only Jobs and pods. */
static bool send_secrets(const Session *session, Error **err)
{
    g_autofree char *own = shim_make_secret(err);
    if (!own)
        return false;
    json_t *data = json_pack("{so}", SECRET_VARIABLE, base64(own, strlen(own)));
    EACH(const Workload, workload, session->suite->workloads)
        for (const char **name = workload->secrets; name && *name; name++) {
            const char *value = g_getenv(*name);
            if (value)
                json_object_set_new(data, *name, base64(value, strlen(value)));
        }
    return create_run_object(session, "Secret", "secrets", "data", data, err);
}

static bool kubernetes_setup(Session *session, Error **err)
{
    KubernetesSession *cluster = session->state;
    if (cluster->tracker)
        return true;
    if (!setup_validate(session->suite, err) || !rights_check(cluster->kube, &cluster->rights, err) ||
        !(cluster->lease = lease_acquire(cluster->kube, session, err)) ||
        !(cluster->tracker = tracker_new(session, cluster->kube, cluster->rights.events, err)))
        return false;
    tracker_dismiss_journalled(cluster->tracker);
    if (!cluster->rights.proxy)
        session_say(session,
                    "warning: pods/proxy is forbidden here, so only %s of an attempt's files can come back; "
                    "deploy/role.yaml grants it",
                    bytes_rounded(FRAME_FILES_MOST).text);
    if (!cluster->rights.events)
        session_say(session, "warning: events are forbidden here, so a refused pod or a failed mount will "
                             "show only as a timeout; deploy/role.yaml grants them");
    const KubernetesSettings *settings = &session->suite->engine.kubernetes;
    return (settings->shim_image || send_shim(session, err)) &&
           setup_apply(session, cluster->kube, cluster->lease, err);
}

/* A dry run does without the cluster if it can. It looks for GPUs only to show how they would be asked for.
 */
static Survey *kubernetes_nodes(Session *session, const SurveyRequest *request)
{
    const KubernetesSession *cluster = session->state;
    SuiteNeeds *needs = request->needs;
    /* What a run's setup installs may be what gives the nodes their labels and GPUs. */
    bool installs = request->purpose == SURVEY_RUN && array_length(session->suite->engine.kubernetes.setup);
    g_autoptr(Error) err = NULL;
    if (suite_needs_parse(needs, &err) && (!installs || kubernetes_setup(session, &err))) {
        bool needed = request->purpose != SURVEY_DRY_RUN || nodes_needed_by(needs);
        if ((needed || suite_needs_gpus(needs)) && reach(session, needed ? &err : NULL))
            return nodes_survey_cluster(session, cluster->kube, request, installs);
    }
    Survey *none = survey_new(needs->pool);
    if (err)
        survey_fail(none, err);
    return none;
}

static bool is_older_than(const Kube *kube, int minor)
{
    const char *version = kube_version(kube);
    return g_str_has_prefix(version, "v1.") && g_ascii_strtoll(version + strlen("v1."), NULL, 10) < minor;
}

static json_t *make_job(Session *session, const Member *member, const char *token, Error **err)
{
    const KubernetesSession *cluster = session->state;
    if (json_object_get(member->workload->engine_args, session->engine->name)) {
        error_set(err, "a pod has no command line for engine_args to go on");
        error_hint(err, "use pod.patch");
        return NULL;
    }
    g_autoptr(Pool) pool = pool_new();
    g_autofree char *objects = objects_name(session);
    if (member->bench_case->snapshot)
        member = snapshot_pod_member(session, member, pool);
    ManifestInput input = {
        session,
        member,
        cluster->kube ? kube_namespace(cluster->kube) : session->suite->engine.kubernetes.namespace,
        token,
        .objects = objects,
        .openshift = cluster->openshift,
        .old_sccs = cluster->openshift && is_older_than(cluster->kube, FIRST_WITH_SCC_V2)
    };
    return program_find(session, member, cluster->images, pool, &input.program, err)
               ? manifest_job(&input, err)
               : NULL;
}

static json_t *kubernetes_describe(Session *session, const Member *member, Error **err)
{
    return make_job(session, member, "made-for-each-pod", err);
}

/* Returns the Job of an earlier step of this case, if a runner lost contact with it and it still exists.
 * Otherwise NULL. */
static const json_t *detached_job(const KubernetesSession *cluster, const Member *member)
{
    if (!member->alone)
        return NULL;
    EACH(const Step, step, member->bench_case->steps) {
        g_autofree char *id = step_may_have_left_job(step) ? g_strdup_printf("%ld", step->id) : NULL;
        if (id && tracker_job(cluster->tracker, id))
            return tracker_job(cluster->tracker, id);
    }
    return NULL;
}

static bool take_over(Job *job, const json_t *manifest)
{
    const KubernetesSession *cluster = job->session->state;
    if (manifest) {
        session_say(job->session, "taking over the Job %s", name_of(manifest));
        pod_job_begin(job, cluster->tracker, cluster->images_compared, manifest, true);
    }
    return manifest;
}

static bool kubernetes_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    KubernetesSession *cluster = session->state;
    lease_renew_if_due(cluster->lease);
    const json_t *detached = detached_job(cluster, member);
    if (detached)
        tracker_spare(cluster->tracker, label_of(detached, LABEL_MEMBER));
    json_auto_t *job = kubernetes_describe(session, member, err);
    const json_t *spec = json_at(job, "spec.template.spec");
    if (!job)
        return false;
    if (item_with(json_at(spec, "initContainers"), "restartPolicy", "Always") &&
        is_older_than(cluster->kube, FIRST_WITH_SIDECARS))
        return error_set(err, "sidecars need Kubernetes 1.%d, and this is %s", FIRST_WITH_SIDECARS,
                         kube_version(cluster->kube));
    if (!member->alone && !cluster->rights.proxy) {
        error_set(err, "pods are started together through pods/proxy, which is forbidden here");
        const char *namespace = kube_namespace(cluster->kube);
        g_autofree char *remedy = right_remedy(&(Right){ "", "pods/proxy", "get", namespace }, namespace);
        return error_hint(err, "%s; or do without copies, beside and span", remedy);
    }
    if ((member->workload->secrets || shim_needs_secret(member)) && !cluster->secrets_sent &&
        !(cluster->secrets_sent = send_secrets(session, err)))
        return false;
    EACH(const Member, other, member->step_members)
        if (!claims_send(session, cluster->kube, cluster->lease, other, cluster->claims_sent, err))
            return false;
    facts->image = g_intern_string(
        json_text_at(item_with(json_at(spec, "containers"), "name", WORKLOAD_CONTAINER), "image"));
    return true;
}

/* Fails at once if the node has already failed to pull the image for builtins, so that each of its other
 * cases need not wait for the same failure. */
static bool may_have_image(const KubernetesSession *cluster, const Member *member, Error **err)
{
    const json_t *why = member->builtin && !member->image && member->node.name
                            ? json_object_get(cluster->imageless, member->node.name)
                            : NULL;
    return !why || error_copy(err, &(Error){ (char *)text_at(why, "message"), (char *)text_at(why, "hint") });
}

static bool kubernetes_start(Job *job, Error **err)
{
    KubernetesSession *cluster = job->session->state;
    /* Adoption is over, so Jobs that nobody has adopted are removed. They might be holding the GPUs. */
    if (!cluster->began)
        tracker_dismiss_strays(cluster->tracker);
    cluster->began = true;
    if (take_over(job, detached_job(cluster, job->member)))
        return true;
    g_autofree char *token = may_have_image(cluster, job->member, err) ? shim_make_secret(err) : NULL;
    json_auto_t *manifest = token ? make_job(job->session, job->member, token, err) : NULL;
    if (!manifest)
        return false;
    lease_adopt(cluster->lease, manifest);
    pod_job_begin(job, cluster->tracker, cluster->images_compared, manifest, false);
    return true;
}

/* Members of a group are run again, since nothing shows that they all passed the barrier together. */
static Adoption kubernetes_adopt(Job *job)
{
    const KubernetesSession *cluster = job->session->state;
    return job->member->alone && take_over(job, tracker_job(cluster->tracker, job->member->id))
               ? ADOPT_RUNNING
               : ADOPT_GONE;
}

static void kubernetes_release(Job *job)
{
    const KubernetesSession *cluster = job->session->state;
    const json_t *image_id = json_object_get(job->attempt->notes, NOTE_IMAGE_ID);
    if (image_id && !job->member->support)
        json_object_set(cluster->image_ids, job->member->bench_case->label, (json_t *)image_id);
    if (job->member->node.name && pod_job_lacks_builtin_image(job))
        json_object_set_new(cluster->imageless, job->member->node.name,
                            json_pack("{so so}", "message", json_text(job->attempt->reason), "hint",
                                      json_text(job->attempt->hint)));
    pod_job_release(job, cluster->tracker);
}

static void kubernetes_retire(Session *session, const Member *member, CaseFacts *facts)
{
    const KubernetesSession *cluster = session->state;
    facts->image_id =
        g_intern_string(json_string_value(json_object_get(cluster->image_ids, member->bench_case->label)));
}

static void leave_cluster(const Session *session)
{
    const KubernetesSession *cluster = session->state;
    g_autoptr(Error) err = NULL;
    if (!cluster->tracker || tracker_holds_results(cluster->tracker))
        session_say(session, "leaving the run's objects on the cluster, for 'seatrial resume' or 'seatrial "
                             "clean -e kubernetes'");
    else if (!lease_end(cluster->lease, &err))
        session_say(session,
                    "warning: cannot clean up: %s; no result is lost, and 'seatrial clean -e kubernetes' "
                    "removes the rest",
                    err->message);
    else
        tracker_await_departure(cluster->tracker);
    say_hint(session, err);
}

static void kubernetes_close(Session *session)
{
    KubernetesSession *cluster = session->state;
    if (cluster->lease)
        leave_cluster(session);
    tracker_free(cluster->tracker);
    lease_free(cluster->lease);
    kube_close(cluster->kube);
    g_hash_table_unref(cluster->claims_sent);
    g_hash_table_unref(cluster->images_compared);
    json_decref(cluster->images);
    json_decref(cluster->imageless);
    json_decref(cluster->image_ids);
    g_free(cluster);
}

static bool kubernetes_clean(Session *session, int *count, Error **err)
{
    return reach(session, err) &&
           leases_clean(session, ((KubernetesSession *)session->state)->kube, count, err);
}

static bool start_tuning_agents(TuningAgents *agents, Error **err)
{
    const KubernetesSession *cluster = agents->session->state;
    return agent_pods_start(agents, cluster->kube, cluster->lease, err);
}

static const TuningAgentOps tuning_agents = { start_tuning_agents, agent_pods_hold, agent_pods_end };

const Engine engine_kubernetes = {
    .name = "kubernetes",
    .can = CAN_LIMIT | CAN_MOUNT | CAN_VOLUMES | CAN_GROUP | CAN_NODES | CAN_SERVE | CAN_GROW | CAN_ELEVATE,
    .open_is_access = true,
    .open = kubernetes_open,
    .nodes = kubernetes_nodes,
    .setup = kubernetes_setup,
    .prepare = kubernetes_prepare,
    .describe = kubernetes_describe,
    .start = kubernetes_start,
    .adopt = kubernetes_adopt,
    .go = remote_job_go,
    .stop = remote_job_stop,
    .release = kubernetes_release,
    .retire = kubernetes_retire,
    .close = kubernetes_close,
    .clean = kubernetes_clean,
    .agents = &tuning_agents,
};
