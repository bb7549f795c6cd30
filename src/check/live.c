#include "check/live.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "check/saved/objects.h"
#include "image/registry/registry.h"
#include "kube/call.h"
#include "kube/cluster/network.h"

typedef struct {
    Cluster *cluster;
    Kube *kube;
    Subject *whole;
    bool away; /* the server has stopped answering, so asking more would only add waits */
} ApiReader;

typedef struct {
    Cluster *cluster;
    GString *body;
    char *next; /* the token of the page that follows */
    bool ended;
    KubeStatus status;
    Error **err;
} ListPage;

static void page_grows(const char *bytes, size_t size, void *data)
{
    ListPage *page = data;
    if (page->body->len < KUBE_MOST_REPLY_MIB * MIB)
        g_string_append_len(page->body, bytes, (gssize)size);
}

static void page_ends(KubeStatus status, G_GNUC_UNUSED json_t *reply, const Error *error, void *data)
{
    ListPage *page = data;
    page->ended = true;
    page->status = status;
    if (error)
        error_copy(page->err, error);
}

static void visit(json_t *object, void *data)
{
    ListPage *page = data;
    const char *token = json_text_at(object, "metadata.continue");
    if (token && *token && !page->next)
        page->next = g_strdup(token);
    cluster_add(page->cluster, object);
}

/* As kube_list, but one object is parsed at a time, since the tree of a whole page takes far more memory. */
static KubeStatus list_by_object(const ApiReader *reader, const char *path, Error **err)
{
    g_autofree char *limited = kube_query(path, "limit", "250"), *token = NULL;
    do {
        g_autofree char *query = kube_query(limited, "continue", token);
        g_autoptr(GString) body = g_string_new(NULL);
        ListPage page = { reader->cluster, body, .err = err };
        KubeCall *call =
            kube_stream(reader->kube, &(KubeRequest){ .path = query }, page_grows, page_ends, &page);
        while (!page.ended && !interrupt_signal())
            g_main_context_iteration(NULL, true);
        if (!page.ended) {
            kube_cancel(call);
            error_set(err, "interrupted");
            return KUBE_INTERRUPTED;
        }
        if (page.status != KUBE_OK)
            return page.status;
        bool read = body->str[0] == '{'
                        ? objects_read_json(&(SavedInput){ "the reply", body, .line = 1 }, visit, &page, err)
                        : error_set(err, "the reply is not JSON");
        g_free(token);
        token = page.next;
        if (!read)
            return KUBE_UNREACHABLE;
    } while (token);
    return KUBE_OK;
}

/* An API that the server lacks is no trouble: it has no such objects. */
static KubeStatus read_all(ApiReader *reader, const char *what, const char *path, Health if_unread)
{
    g_autoptr(Error) err = NULL;
    if (reader->away)
        return KUBE_UNREACHABLE;
    KubeStatus status = list_by_object(reader, path, &err);
    reader->away = status == KUBE_UNREACHABLE || status == KUBE_INTERRUPTED;
    if (status == KUBE_OK || status == KUBE_NOT_FOUND)
        return status;
    if (status == KUBE_FORBIDDEN)
        subject_note(reader->whole, LAYER_ACCESS, if_unread, "listing %s is forbidden", what);
    else
        subject_note(reader->whole, LAYER_ACCESS, HEALTH_UNVERIFIED, "cannot list %s: %s", what,
                     err->message);
    if (err->hint)
        subject_hint(reader->whole, "%s", err->hint);
    return status;
}

static Coverage coverage(KubeStatus status)
{
    return status == KUBE_OK || status == KUBE_NOT_FOUND ? READ_ALL : READ_DENIED;
}

static void read_dra(ApiReader *reader)
{
    static const char *const versions[] = { "v1", "v1beta2", "v1beta1" };
    Cluster *cluster = reader->cluster;
    KubeStatus status = KUBE_NOT_FOUND;
    for (size_t i = 0; i < G_N_ELEMENTS(versions) && status == KUBE_NOT_FOUND; i++) {
        g_autofree char *slices = g_strdup_printf("/apis/resource.k8s.io/%s/resourceslices", versions[i]),
                        *claims = g_strdup_printf("/apis/resource.k8s.io/%s/resourceclaims", versions[i]);
        status = read_all(reader, "ResourceSlices", slices, HEALTH_UNKNOWN);
        if (status == KUBE_OK && cluster->slices == READ_SOME)
            cluster->claims = coverage(read_all(reader, "ResourceClaims", claims, HEALTH_UNKNOWN));
    }
    cluster->slices = coverage(status);
}

static KubeStatus read_pods(ApiReader *reader, const char *namespace, const char *selector)
{
    g_autofree char *path =
        namespace ? g_strdup_printf("/api/v1/namespaces/%s/pods", namespace) : g_strdup("/api/v1/pods");
    g_autofree char *unfinished = kube_query(path, "fieldSelector", "status.phase!=Succeeded");
    g_autofree char *chosen = kube_query(unfinished, "labelSelector", selector);
    return read_all(reader, "pods", chosen, HEALTH_UNKNOWN);
}

/* Most pods of a large cluster belong to DaemonSets, and a set that is rolled out speaks for them all. */
static void read_workloads(ApiReader *reader)
{
    Cluster *cluster = reader->cluster;
    bool sets_known = read_all(reader, "DaemonSets", "/apis/apps/v1/daemonsets", HEALTH_UNKNOWN) == KUBE_OK;
    cluster->sets = sets_known ? READ_ALL : READ_DENIED;
    EACH(const Daemon, set, cluster->daemons)
        read_pods(reader, set->namespace, set->selector);
    bool any_gpu = false, any_barren = false;
    EACH(const ClusterNode, node, cluster->nodes) {
        any_gpu |= node_vendor(node) != VENDOR_ANY;
        any_barren |= node_vendor(node) && node_supply(cluster, node).allocatable == 0;
    }
    if (!any_gpu && cluster->node_objects == READ_ALL)
        return;
    KubeStatus status = read_pods(reader, NULL, sets_known ? "!pod-template-generation" : NULL);
    EACH(const DaemonSet, set, cluster->daemon_sets) {
        bool suspect =
            set->ready < set->desired || (any_barren && set->component && set->component->essential);
        if (status == KUBE_OK && (set->takes_gpus || suspect))
            status = read_pods(reader, set->namespace, set->selector);
    }
    cluster->pods = coverage(status);
}

void live_gather(Cluster *cluster, Kube *kube, Subject *whole)
{
    ApiReader reader = { cluster, kube, whole };
    subject_note(whole, LAYER_ACCESS, HEALTH_PASS, "Kubernetes %s, context %s", kube_version(kube),
                 kube_context(kube));
    cluster->node_objects = coverage(read_all(&reader, "nodes", "/api/v1/nodes", HEALTH_UNVERIFIED));
    EACH(const Placement, placement, cluster->needs->placements)
        if (placement->pod.runtime_class && cluster->classes == READ_NONE)
            cluster->classes = coverage(
                read_all(&reader, "RuntimeClasses", "/apis/node.k8s.io/v1/runtimeclasses", HEALTH_UNKNOWN));
    if (cluster->needs->suite && !cluster->needs->gpus)
        return;
    read_dra(&reader);
    read_all(&reader, "ClusterPolicies", "/apis/nvidia.com/v1/clusterpolicies", HEALTH_UNKNOWN);
    read_workloads(&reader);
}

static void check_image(const char *image, const Suite *suite, double seconds, Subject *whole)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(Reference) reference = reference_parse(image, &err);
    if (!reference) {
        subject_note_error(whole, LAYER_IMAGES, HEALTH_FAIL, err);
        return;
    }
    if (suite->pull == PULL_NEVER) {
        subject_note(whole, LAYER_IMAGES, HEALTH_UNKNOWN, "%s is never pulled, so it must be on the nodes",
                     image);
        return;
    }
    g_autoptr(Registry) registry =
        registry_new(reference, &(RegistryOptions){ suite->engine.cluster.plain_http, seconds });
    g_autofree char *digest = NULL;
    RegistryStatus status = registry_digest(registry, &digest, &err);
    /* The nodes may have a route or a pull secret that we lack. */
    if (status == REGISTRY_OK)
        subject_note(whole, LAYER_IMAGES, HEALTH_PASS, "%s is in its registry", image);
    else
        subject_note_error(whole, LAYER_IMAGES,
                           status == REGISTRY_NO_IMAGE || status == REGISTRY_NO_REPOSITORY ? HEALTH_FAIL
                                                                                           : HEALTH_UNKNOWN,
                           err);
}

void live_check_images(const Suite *suite, double seconds, Subject *whole)
{
    json_auto_t *images = json_object();
    g_autoptr(Pool) pool = pool_new();
    EACH(const Workload, workload, suite->workloads) {
        const char *image =
            workload->builtin && !workload->image ? suite->engine.builtin_image : workload->image;
        if (image)
            json_object_set_new(images, image, json_null());
        PodSettings pod = pod_settings_merge(&suite->engine.cluster.pod, &workload->pod, pool);
        EACH(const Sidecar, sidecar, pod.sidecars)
            json_object_set_new(images, sidecar->image, json_null());
    }
    const char *image;
    json_t *unused;
    json_object_foreach(images, image, unused) {
        if (strstr(image, "{{"))
            subject_note(whole, LAYER_IMAGES, HEALTH_UNKNOWN,
                         "%s depends on parameters, and was not looked up", image);
        else if (!interrupt_signal())
            check_image(image, suite, seconds, whole);
    }
}
