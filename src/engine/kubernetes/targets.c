#include "engine/kubernetes/targets.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/object.h"

enum { PLUGIN_S = 30 };

typedef struct {
    const Workload *workload;
    PodSettings pod;
    Pool *pool;
    GPtrArray *found; /* of Node */
    int control_planes;
} NodeSearch;

static int allocatable(const json_t *node, const char *resource)
{
    const char *text = json_string_value(json_object_get(json_at(node, "status.allocatable"), resource));
    double value;
    return text && quantity_parse(text, &value, NULL) ? (int)CLAMP(value, 0, G_MAXINT) : 0;
}

/* Any other taint may mean that something is wrong with a node, which a run should report, not pass over. */
static bool is_reserved(const NodeSearch *search, const json_t *node)
{
    static const char *const keys[] = { "node-role.kubernetes.io/control-plane",
                                        "node-role.kubernetes.io/master" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *taint = item_with(json_at(node, "spec.taints"), "key", keys[i]);
        bool tolerated = text_is(text_at(taint, "effect"), "PreferNoSchedule");
        EACH(const Toleration, toleration, search->pod.tolerations)
            tolerated |= !toleration->key || text_is(toleration->key, keys[i]);
        if (taint && !tolerated)
            return true;
    }
    return false;
}

static void describe_node(Node *target, const json_t *node, Pool *pool)
{
    static const char *const models[] = { "node.kubernetes.io/instance-type", "nvidia.com/gpu.product",
                                          "cloud.google.com/gke-accelerator", "amd.com/gpu.product-name",
                                          "feature.node.kubernetes.io/cpu-model.id" };
    target->labels = json_keep(pool, json_incref(json_at(node, "metadata.labels")));
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        const char *model = json_string_value(json_object_get(target->labels, models[i]));
        if (model)
            target->hardware =
                target->hardware ? pool_printf(pool, "%s, %s", target->hardware, model) : model;
    }
    target->serials =
        json_keep(pool, json_pack("{sO* sO*}", "system_uuid", json_at(node, "status.nodeInfo.systemUUID"),
                                  "provider_id", json_at(node, "spec.providerID")));
}

static void visit_node(json_t *node, void *data)
{
    NodeSearch *search = data;
    if (!search->workload->nodes.names && is_reserved(search, node)) {
        search->control_planes++;
        return;
    }
    Node *target = pool_alloc(search->pool, sizeof *target);
    *target = (Node){ .name = pool_text(search->pool, name_of(node)), .cpus = allocatable(node, "cpu") };
    describe_node(target, node, search->pool);
    Vendor wanted = search->workload->resources.gpu_vendor;
    for (Vendor vendor = wanted ?: VENDOR_NVIDIA; !target->gpus && vendor <= (wanted ?: VENDOR_INTEL);
         vendor++) {
        target->gpus = allocatable(node, gpu_resource(&search->pod, vendor));
        target->gpu_vendor = target->gpus && !search->pod.gpu_resource ? vendor : wanted;
    }
    g_ptr_array_add(search->found, target);
}

static char *label_selector(const NodeSearch *search)
{
    const NodeChoice *nodes = &search->workload->nodes;
    GString *selector = g_string_new(text_is(nodes->selector, "all") ? NULL : nodes->selector);
    const char *key;
    json_t *value;
    json_object_foreach(nodes->names ? NULL : search->pod.node_selector, key, value)
        g_string_append_printf(selector, "%s%s=%s", selector->len ? "," : "", key, json_string_value(value));
    return g_string_free(selector, FALSE);
}

static bool add_named(const NodeSearch *search, GPtrArray *targets, Error **err)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(Node, target, search->found)
        g_hash_table_insert(by_name, (void *)target->name, target);
    for (const char **name = search->workload->nodes.names; *name; name++) {
        if (!g_hash_table_contains(by_name, *name)) {
            g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(by_name, NULL);
            const char *nearest = text_nearest(*name, known);
            error_set(err, "the cluster has no node '%s'", *name);
            return nearest ? error_hint(err, "did you mean '%s'?", nearest)
                           : error_hint(err, "see 'kubectl get nodes'");
        }
        g_ptr_array_add(targets, g_hash_table_lookup(by_name, *name));
    }
    return true;
}

static Node *any_node(const NodeSearch *search)
{
    Node *any = pool_alloc(search->pool, sizeof *any);
    EACH(const Node, target, search->found)
        node_stand_for(any, target);
    return any;
}

bool targets_need_cluster(const Suite *suite, const Workload *workload)
{
    g_autofree char *text =
        json_format(json_object_get(json_at(suite->resolved, "workloads"), workload->name), STYLE_COMPACT);
    bool all_gpus = workload->resources.gpus < 0 || workload->each_gpu;
    EACH_JSON(value, json_object_get(workload->matrix, "gpus"))
        all_gpus |= !g_ascii_isdigit(*json_string_value(value));
    bool all_cpus = !workload->resources.cpus && !json_object_get(workload->matrix, "cpus") &&
                    g_regex_match_simple("{{ *threads *}}", text, 0, 0);
    return nodes_chosen(&workload->nodes) || all_gpus || all_cpus;
}

static NodeSearch search_for(const Suite *suite, const Workload *workload, Pool *pool)
{
    return (NodeSearch){ workload, pod_settings_merge(&suite->engine.cluster.pod, &workload->pod, pool), pool,
                         pool_array(pool) };
}

static bool list_nodes(Kube *kube, NodeSearch *search, Error **err)
{
    g_autofree char *selector = label_selector(search),
                    *path = kube_query(CORE_API "/nodes", "labelSelector", selector);
    return kube_list(kube, path, visit_node, search, err) == KUBE_OK ||
           error_prefix(err, "cannot choose nodes");
}

static bool gpus_are_awaited(const Suite *suite, Kube *kube, const Workload *workload)
{
    g_autoptr(Pool) pool = pool_new();
    NodeSearch search = search_for(suite, workload, pool);
    if ((!workload->resources.gpus && (!workload->each_gpu || workload->each_gpu == EACH_GPU_AUTO)) ||
        search.pod.claims->len || !list_nodes(kube, &search, NULL))
        return false;
    const char **names = workload->nodes.names;
    EACH(const Node, target, nodes_chosen(&workload->nodes) ? search.found : NULL)
        if (!target->gpus && (!names || g_strv_contains(names, target->name)))
            return true;
    return !any_node(&search)->gpus;
}

void targets_await_gpus(const Suite *suite, Kube *kube)
{
    double deadline = clock_now() + PLUGIN_S;
    EACH(const Workload, workload, suite->workloads)
        while (clock_now() < deadline && gpus_are_awaited(suite, kube, workload))
            g_usleep(G_USEC_PER_SEC);
}

bool targets_find(const Session *session, Kube *kube, const Workload *workload, Pool *pool,
                  GPtrArray *targets, Error **err)
{
    NodeSearch search = search_for(session->suite, workload, pool);
    if (targets_need_cluster(session->suite, workload) && !list_nodes(kube, &search, err))
        return false;
    if (workload->nodes.names)
        return add_named(&search, targets, err);
    if (!workload->nodes.selector) {
        g_ptr_array_add(targets, any_node(&search));
        return true;
    }
    if (search.control_planes)
        session_say(session,
                    "%s: leaving out %d of the control plane's nodes, whose taint it does not tolerate",
                    workload->name, search.control_planes);
    EACH(Node, target, search.found)
        g_ptr_array_add(targets, target);
    if (search.found->len)
        return true;
    g_autofree char *selector = label_selector(&search);
    error_set(err, "no node matches '%s'", *selector ? selector : "all");
    return error_hint(err, "see 'kubectl get nodes --show-labels'");
}
