#include "model/rdma.h"

#include "base/text.h"
#include "model/network.h"

#include <math.h>

#define EFA "vpc.amazonaws.com/efa"
#define HUGE_PAGES "hugepages-2Mi"
#define EFA_HUGE_PAGES (5120.0 * (1 << 20)) /* as in AWS's own examples */

/* A resource with a larger amount than this does not count NICs. It counts virtual functions, or how many
 * pods may share the devices. */
enum { MOST_NICS = 32 };

/* A node's plugins may offer the same NICs twice, so only the first of these kinds that it has is taken. */
static const char *const *const kinds[] = {
    WORDS(EFA),
    WORDS("rdma/*"),
    WORDS("nvidia.com/hostdev*", "nvidia.com/host_dev*", "nvidia.com/mlnxnics"),
    WORDS("*/*rdma*", "*/roce*", "*/*_roce*", "*/*-roce*", "*/*infiniband*", "mellanox.com/*"),
    NULL,
};

static bool matches(const char *const *patterns, const char *resource)
{
    /* GKE's Networks are named by their users, and are asked for in an annotation. */
    if (g_str_has_prefix(resource, "networking.gke.io"))
        return false;
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, resource))
            return true;
    return false;
}

bool rdma_is_resource(const char *resource)
{
    const char *const *const *kind = kinds;
    while (*kind && !matches(*kind, resource))
        kind++;
    return *kind;
}

bool rdma_pod_has_own(const PodSettings *pod)
{
    const char *resource;
    json_t *amount;
    bool own = pod->network && pod->network->gpus;
    json_object_foreach(pod->limits, resource, amount) {
        own |= pod->network && pod->network->devices && matches(pod->network->devices, resource);
        own |= rdma_is_resource(resource);
    }
    return own;
}

static void add_kind(GArray *taken, const char *const *patterns, const Node *node, bool shares)
{
    for (guint i = 0; i < node->allocatable->len; i++) {
        Allocatable item = g_array_index(node->allocatable, Allocatable, i);
        if (item.amount >= 1 && matches(patterns, item.resource))
            g_array_append_val(taken, item);
    }
    /* If a kind has several resources, each stands for one rail, and a pod takes one of each. */
    for (guint i = 0; i < taken->len; i++) {
        Allocatable *item = &g_array_index(taken, Allocatable, i);
        if (shares || taken->len > 1 || (item->amount > MOST_NICS && !text_is(item->resource, EFA)))
            item->amount = 1;
    }
}

GArray *rdma_resources(const Needs *needs, const Node *node, bool shares, Pool *pool)
{
    GArray *taken = pool_values(pool, sizeof(Allocatable));
    const Network *network = needs->pod->network;
    if (!needs->resources.rdma || !node->allocatable || rdma_pod_has_own(needs->pod))
        return taken;
    if (network && network->devices)
        for (const char **pattern = network->devices; *pattern && !taken->len; pattern++)
            add_kind(taken, WORDS(*pattern), node, shares);
    else
        for (const char *const *const *kind = kinds; *kind && !taken->len; kind++)
            add_kind(taken, *kind, node, shares);
    if (shares || !taken->len || !text_is(g_array_index(taken, Allocatable, 0).resource, EFA))
        return taken;
    for (guint i = 0; i < node->allocatable->len; i++) {
        Allocatable item = g_array_index(node->allocatable, Allocatable, i);
        item.amount = fmin(item.amount, EFA_HUGE_PAGES);
        if (text_is(item.resource, HUGE_PAGES) && item.amount > 0)
            g_array_append_val(taken, item);
    }
    return taken;
}

/* A privileged pod sees every device, and a claim or a second network may bring some. */
bool rdma_is_unoffered(const Needs *needs, const Node *node)
{
    const PodSettings *pod = needs->pod;
    g_autoptr(Pool) pool = pool_new();
    return needs->resources.rdma && node->allocatable && !rdma_pod_has_own(pod) && !pod->privileged &&
           !array_length(pod->claims) && !json_object_get(pod->annotations, "k8s.v1.cni.cncf.io/networks") &&
           rdma_resources(needs, node, false, pool)->len == 0;
}
