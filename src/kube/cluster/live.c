#include "kube/cluster/live.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "kube/call.h"
#include "kube/cluster/gpus.h"
#include "kube/cluster/network.h"
#include "kube/objects/objects.h"

typedef struct {
    Cluster *cluster;
    Kube *kube;
    Error **failure; /* gets the first error; may be NULL */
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

/* An API that the server lacks is not an error, since it then has no such objects. */
static KubeStatus read_all(ApiReader *reader, const char *what, const char *path, Health if_unread)
{
    g_autoptr(Error) err = NULL;
    Cluster *cluster = reader->cluster;
    if (cluster->away)
        return KUBE_UNREACHABLE;
    KubeStatus status = list_by_object(reader, path, &err);
    cluster->away = status == KUBE_UNREACHABLE || status == KUBE_INTERRUPTED;
    if (status == KUBE_OK || status == KUBE_NOT_FOUND)
        return status;
    GPtrArray *findings = cluster->survey->findings;
    Finding *finding =
        status == KUBE_FORBIDDEN
            ? findings_add(findings, cluster->pool, LAYER_ACCESS, if_unread, "listing %s is forbidden", what)
            : findings_add(findings, cluster->pool, LAYER_ACCESS, HEALTH_UNVERIFIED, "cannot list %s: %s",
                           what, err->message);
    finding->hint = pool_text(cluster->pool, err->hint);
    error_copy(reader->failure, err);
    return status;
}

static Coverage coverage(KubeStatus status)
{
    return status == KUBE_OK || status == KUBE_NOT_FOUND ? READ_ALL : READ_DENIED;
}

static void read_slices(ApiReader *reader)
{
    static const char *const versions[] = { "v1", "v1beta2", "v1beta1" };
    Cluster *cluster = reader->cluster;
    KubeStatus status = KUBE_NOT_FOUND;
    for (size_t i = 0; i < G_N_ELEMENTS(versions) && status == KUBE_NOT_FOUND; i++) {
        g_autofree char *slices = g_strdup_printf(DRA_API "/%s/resourceslices", versions[i]);
        status = read_all(reader, "ResourceSlices", slices, HEALTH_UNKNOWN);
        if (status == KUBE_OK && cluster->slices == READ_SOME)
            cluster->dra_version = versions[i];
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

/* Most pods of a large cluster belong to DaemonSets, so those pods are listed only if their set is not fully
 * rolled out or takes GPUs. */
static void read_workloads(ApiReader *reader)
{
    Cluster *cluster = reader->cluster;
    bool sets_known = read_all(reader, "DaemonSets", "/apis/apps/v1/daemonsets", HEALTH_UNKNOWN) == KUBE_OK;
    cluster->sets = sets_known ? READ_ALL : READ_DENIED;
    EACH(const Daemon, set, cluster->daemons)
        read_pods(reader, set->namespace, set->selector);
    bool any_gpu = false, any_without_supply = false;
    EACH(const Node, node, cluster->survey->nodes) {
        any_gpu |= node->gpus.vendor != NULL;
        any_without_supply |= node->gpus.vendor && node_supply(cluster, node).allocatable == 0;
    }
    if (!any_gpu && cluster->node_objects == READ_ALL)
        return;
    KubeStatus status = read_pods(reader, NULL, sets_known ? "!pod-template-generation" : NULL);
    EACH(const DaemonSet, set, cluster->daemon_sets) {
        bool suspect =
            set->ready < set->desired || (any_without_supply && set->component && set->component->essential);
        if (status == KUBE_OK && (set->takes_gpus || suspect))
            status = read_pods(reader, set->namespace, set->selector);
    }
    cluster->pods = coverage(status);
}

static bool gpus_matter(const Cluster *cluster)
{
    return !cluster->needs->suite || suite_needs_gpus(cluster->needs);
}

bool live_read_nodes(Cluster *cluster, Kube *kube, Error **err)
{
    findings_add(cluster->survey->findings, cluster->pool, LAYER_ACCESS, HEALTH_PASS,
                 "Kubernetes %s, context %s", kube_version(kube), kube_context(kube));
    cluster->node_objects =
        coverage(read_all(&(ApiReader){ cluster, kube, err }, "nodes", "/api/v1/nodes", HEALTH_UNVERIFIED));
    if (gpus_matter(cluster))
        read_slices(&(ApiReader){ cluster, kube });
    cluster_count_gpus(cluster);
    return cluster->node_objects == READ_ALL;
}

void live_read_stack(Cluster *cluster, Kube *kube)
{
    ApiReader reader = { cluster, kube };
    EACH(const Placement, placement, cluster->needs->placements)
        if (placement->needs.pod->runtime_class && cluster->classes == READ_NONE)
            cluster->classes = coverage(
                read_all(&reader, "RuntimeClasses", "/apis/node.k8s.io/v1/runtimeclasses", HEALTH_UNKNOWN));
    if (!gpus_matter(cluster))
        return;
    if (cluster->dra_version) {
        g_autofree char *claims = g_strdup_printf(DRA_API "/%s/resourceclaims", cluster->dra_version);
        cluster->claims = coverage(read_all(&reader, "ResourceClaims", claims, HEALTH_UNKNOWN));
    }
    read_all(&reader, "ClusterPolicies", "/apis/nvidia.com/v1/clusterpolicies", HEALTH_UNKNOWN);
    read_workloads(&reader);
}
