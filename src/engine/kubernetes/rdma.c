/* What `resources.rdma` adds to a pod. */
#include "model/rdma.h"

#include "base/os/file.h"
#include "engine/kubernetes/draft.h"
#include "engine/kubernetes/object.h"
#include "model/network.h"

/* A member's own Node comes from the journal, which does not keep what a node offers. */
static const Node *surveyed_node(const Draft *draft)
{
    const Session *session = draft->input->session;
    const Member *member = draft->input->member;
    if (!session->survey)
        return NULL;
    if (member->node.name)
        return survey_node(session->survey, member->node.name);
    EACH(const Node, node, session->survey->nodes) {
        NodeFit fit = needs_fit(&member->needs, node);
        if (fit_is_whole(&fit) && rdma_resources(&member->needs, node, false, draft->pool)->len)
            return node;
    }
    return NULL;
}

static bool shares_node(const Member *member)
{
    EACH(const Member, other, member->step_members)
        if (other != member && other->resources.rdma && text_is(other->node.name, member->node.name))
            return true;
    return false;
}

/* The NICs are on the GPU nodes, whose taint is tolerated automatically only by pods that ask for a GPU. */
static void tolerate_gpu_taints(Draft *draft, const Node *node)
{
    EACH(const Taint, taint, node->taints)
        if (taint->for_gpus) {
            Toleration *toleration = pool_alloc(draft->pool, sizeof *toleration);
            *toleration = (Toleration){ taint->key, .effect = taint->effect };
            g_ptr_array_add(draft->pod.tolerations, toleration);
        }
}

void draft_ask_for_rdma(Draft *draft)
{
    const Member *member = draft->input->member;
    const Node *node = member->resources.rdma ? surveyed_node(draft) : NULL;
    const GArray *taken =
        node ? rdma_resources(&member->needs, node, shares_node(member), draft->pool) : NULL;
    PodSettings *pod = &draft->pod;
    if (node && !member_gpu_count(member))
        tolerate_gpu_taints(draft, node);
    /* GKE's GPU networks set their pods' user themselves. */
    draft->locks_memory =
        member->resources.rdma && !(pod->network && pod->network->gpus) &&
        ((taken && taken->len) || rdma_pod_has_own(pod) || member->resources.rdma == RDMA_REQUIRED);
    for (guint i = 0; taken && i < taken->len; i++) {
        const Allocatable *item = &g_array_index(taken, Allocatable, i);
        bool pages = g_str_has_prefix(item->resource, "hugepages-");
        if (!json_object_get(pod->limits, item->resource))
            put(pod->limits, item->resource,
                pages ? json_sprintf("%.0fMi", item->amount / MIB) : json_sprintf("%.0f", item->amount));
        /* The server refuses huge pages to a container that asks for neither CPUs nor memory. */
        if (pages && !member->resources.memory && !json_object_get(pod->limits, "memory") &&
            !json_object_get(pod->requests, "memory"))
            put(pod->requests, "memory", json_string("256Mi"));
    }
}

/* Kubernetes has no setting for the limit on locked memory. A pod inherits its runtime's limit, which is
 * often 8 MiB. The capability IPC_LOCK lifts it, but only root is given capabilities, so the workload runs as
 * root with no other capability. */
void draft_allow_locking(const Draft *draft, json_t *context)
{
    if (!draft->locks_memory || draft->pod.privileged)
        return;
    if (!draft->pod.user) {
        put(context, "runAsUser", json_integer(0));
        json_object_del(context, "runAsNonRoot");
    }
    json_t *capabilities = json_copy(json_at(context, "capabilities")) ?: json_object();
    put(capabilities, "add", json_pack("[s]", "IPC_LOCK"));
    put(context, "capabilities", capabilities);
}
