#include "engine/kubernetes/setup.h"

#include "base/data/yaml.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "engine/kubernetes/diagnosis.h"
#include "engine/kubernetes/object.h"

enum { POLL_MS = 250, NEW_KIND_S = 5 };

#define MANIFEST_MOST (16 * MIB)

typedef struct {
    const Session *session;
    Kube *kube;
    Lease *lease;
    const SetupStep *step;
    double deadline;
    Pool *pool;
} Installer;

static bool add_objects(json_t *objects, json_t *document)
{
    if (g_str_has_suffix(text_at(document, "kind"), "List")) {
        EACH_JSON(item, json_at(document, "items"))
            if (!add_objects(objects, item))
                return false;
        return true;
    }
    return *text_at(document, "apiVersion") && *text_at(document, "kind") && *name_of(document) &&
           json_array_append(objects, document) == 0;
}

static json_t *read_objects(const Suite *suite, const SetupStep *step, Error **err)
{
    g_autofree char *path = file_absolute(suite->dir, step->file);
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) documents =
        yaml_read_file(path, MANIFEST_MOST, YAML_DOCUMENTS | YAML_REPEATED_KEYS, problems);
    if (!documents || problems->errors) {
        problems_to_error(problems, err);
        return NULL;
    }
    json_auto_t *objects = json_array();
    EACH(const YamlNode, node, documents->items) {
        json_auto_t *document = yaml_node_to_json(node);
        if (!json_is_null(document) && !add_objects(objects, document)) {
            error_set(err, "%s:%d: an object needs apiVersion, kind and metadata.name", path, node->at.line);
            return NULL;
        }
    }
    if (json_array_size(objects))
        return json_incref(objects);
    error_set(err, "%s holds no Kubernetes object", path);
    return NULL;
}

bool setup_validate(const Suite *suite, Error **err)
{
    EACH(const SetupStep, step, suite->engine.kubernetes.setup) {
        json_auto_t *objects = read_objects(suite, step, err);
        if (!objects)
            return error_prefix(err, "setup");
    }
    return true;
}

/* Keeps the lease's heartbeat going meanwhile. Ctrl-C ends the next request. */
static void pause_briefly(const Installer *installer)
{
    g_usleep(1000UL * POLL_MS);
    lease_renew_if_due(installer->lease);
}

/* A kind that an earlier manifest defined takes a moment to appear. */
static const char *find_collection(const Installer *installer, const json_t *object, Error **err)
{
    const char *version = text_at(object, "apiVersion"), *kind = text_at(object, "kind");
    g_autofree char *escaped = g_uri_escape_string(version, "/", FALSE);
    const char *api = pool_printf(installer->pool, strchr(version, '/') ? "/apis/%s" : "/api/%s", escaped);
    for (double deadline = clock_now() + NEW_KIND_S; clock_now() < deadline; pause_briefly(installer)) {
        json_auto_t *discovery = NULL;
        KubeStatus status = kube_get(installer->kube, api, &discovery, err);
        if (status != KUBE_OK && status != KUBE_NOT_FOUND)
            return NULL;
        EACH_JSON(resource, json_at(discovery, "resources")) {
            const char *plural = text_at(resource, "name");
            if (!text_is(text_at(resource, "kind"), kind) || strchr(plural, '/'))
                continue;
            if (!json_is_true(json_at(resource, "namespaced")))
                return pool_printf(installer->pool, "%s/%s", api, plural);
            const char *own = json_text_at(object, "metadata.namespace");
            g_autofree char *namespace =
                g_uri_escape_string(own ?: kube_namespace(installer->kube), NULL, FALSE);
            return pool_printf(installer->pool, "%s/namespaces/%s/%s", api, namespace, plural);
        }
    }
    error_set(err, "the cluster has no kind %s in %s", kind, version);
    return NULL;
}

/* Installs OBJECT and returns its path. An object that already exists is used as it is, unless the step says
 * `keep`, in which case ours is applied over it. */
static const char *install(const Installer *installer, json_t *object, Error **err)
{
    g_autoptr(Error) absent = NULL;
    const char *collection = find_collection(installer, object, &absent);
    g_autofree char *name = g_uri_escape_string(name_of(object), NULL, FALSE);
    const char *path = collection ? pool_printf(installer->pool, "%s/%s", collection, name) : NULL;
    KubeStatus status = path ? kube_get(installer->kube, path, NULL, &absent) : KUBE_REFUSED;
    if (status != KUBE_OK && status != KUBE_NOT_FOUND) {
        *err = g_steal_pointer(&absent);
        return NULL;
    }
    bool wanted = installer->step->keep || status == KUBE_NOT_FOUND;
    session_say(installer->session, "setup: %s %s %s", wanted ? "applying" : "using the existing",
                text_at(object, "kind"), name_of(object));
    if (!wanted)
        return path;
    if (!installer->step->keep && !lease_note_installed(installer->lease, object, path, err))
        return NULL;
    KubeRequest request = {
        .method = "PATCH",
        .path = pool_printf(installer->pool, "%s?fieldManager=seatrial&fieldValidation=Strict", path),
        .body = object,
        .content_type = "application/apply-patch+yaml",
    };
    return kube_request(installer->kube, &request, NULL, err) == KUBE_OK ? path : NULL;
}

static long count_at(const json_t *object, const char *path)
{
    return (long)json_integer_value(json_at(object, path));
}

/* What OBJECT still waits for, or NULL. */
static char *rollout_lacks(const json_t *object)
{
    const char *kind = text_at(object, "kind");
    bool daemons = text_is(kind, "DaemonSet");
    if (text_is(kind, "Job"))
        return condition_is(object, "Complete", "True") ? NULL : g_strdup("it has not completed");
    if (!daemons && !text_is(kind, "Deployment") && !text_is(kind, "StatefulSet"))
        return NULL;
    if (count_at(object, "status.observedGeneration") < count_at(object, "metadata.generation"))
        return g_strdup("its controller has not seen it");
    long wanted = count_at(object, daemons ? "status.desiredNumberScheduled" : "spec.replicas");
    long ready = MIN(count_at(object, daemons ? "status.numberAvailable" : "status.availableReplicas"),
                     count_at(object, daemons ? "status.updatedNumberScheduled" : "status.updatedReplicas"));
    return ready < wanted ? g_strdup_printf("%ld of %ld pods are ready", ready, wanted) : NULL;
}

/* Remembers the first pod whose image cannot be pulled for a reason that waiting will not fix. */
static void inspect_pod(json_t *pod, void *data)
{
    Trouble *worst = data;
    g_auto(Trouble) trouble = diagnose(&(PodEvidence){ .pod = pod });
    if (!worst->kind && text_is(trouble.kind, "pull") && trouble.patience == 0) {
        *worst = trouble;
        trouble = (Trouble){ 0 };
    }
}

static bool pods_can_start(const Installer *installer, const json_t *object, Error **err)
{
    if (condition_is(object, "Failed", "True") || condition_is(object, "ReplicaFailure", "True"))
        return error_set(
            err, "%s",
            text_at(condition_of(object, "Failed") ?: condition_of(object, "ReplicaFailure"), "message"));
    g_autoptr(GString) selector = g_string_new(NULL);
    const char *key;
    json_t *value, *labels = json_at(object, "spec.selector.matchLabels");
    json_object_foreach(labels, key, value)
        g_string_append_printf(selector, "%s%s=%s", selector->len ? "," : "", key, json_string_value(value));
    g_autofree char *pods =
        g_strdup_printf(CORE_API "/namespaces/%s/pods?fieldSelector=status.phase%%3DPending",
                        text_at(object, "metadata.namespace"));
    g_autofree char *path = kube_query(pods, "labelSelector", selector->str);
    g_auto(Trouble) trouble = { 0 };
    if (selector->len)
        kube_list(installer->kube, path, inspect_pod, &trouble, NULL);
    return !trouble.kind || error_set(err, "%s", trouble.error->message);
}

static bool await_rollout(const Installer *installer, const char *path, Error **err)
{
    for (int round = 0;; round++, pause_briefly(installer)) {
        json_auto_t *object = NULL;
        if (kube_get(installer->kube, path, &object, err) != KUBE_OK)
            return false;
        const char *kind = text_at(object, "kind"), *name = name_of(object);
        g_autofree char *lack = rollout_lacks(object);
        if (!lack && text_is(kind, "DaemonSet") && !count_at(object, "status.desiredNumberScheduled"))
            session_say(installer->session, "setup: the DaemonSet %s selects no node", name);
        if (!lack)
            return true;
        if (round % 8 == 7 && !pods_can_start(installer, object, err))
            error_prefix(err, "the %s %s cannot roll out", kind, name);
        else if (clock_now() > installer->deadline)
            error_set(err, "the %s %s has not rolled out after %s: %s", kind, name,
                      duration_rounded(installer->step->timeout).text, lack);
        else
            continue;
        return error_hint(err, "with keep: true it stays, for 'kubectl -n %s describe %s %s'",
                          text_at(object, "metadata.namespace"), kind, name);
    }
}

static bool apply_step(const Installer *installer, Error **err)
{
    json_auto_t *objects = read_objects(installer->session->suite, installer->step, err);
    GPtrArray *paths = pool_array(installer->pool);
    EACH_JSON(object, objects) {
        const char *path = install(installer, object, err);
        if (!path)
            return error_prefix(err, "%s %s", text_at(object, "kind"), name_of(object));
        g_ptr_array_add(paths, (void *)path);
    }
    EACH(const char, path, paths)
        if (!await_rollout(installer, path, err))
            return false;
    return objects != NULL;
}

bool setup_apply(const Session *session, Kube *kube, Lease *lease, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    EACH(const SetupStep, step, session->suite->engine.kubernetes.setup)
        if (!apply_step(&(Installer){ session, kube, lease, step, clock_now() + step->timeout, pool }, err))
            return error_prefix(err, "setup: %s", step->file);
    return true;
}
