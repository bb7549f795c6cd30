#include "engine/kubernetes/snapshot-pod.h"

#include "engine/kubernetes/patch.h"
#include "kube/cluster/cluster.h"
#include "model/pod.h"
#include "shim/protocol.h"

/* The shim is static, so any image will do. An unprivileged pod prefers an image that the suite uses, since
 * NVIDIA's tools can run in it. A privileged pod uses the node's own tools, and prefers an image that the
 * node already has. */
static const char *choose_image(const Session *session, const Member *member, bool elevated)
{
    const EngineSettings *engine = &session->suite->engine;
    const Node *node = survey_node(session->survey, member->node.name);
    const char *held = node && node->kube ? node->kube->small_image : NULL, *used = NULL;
    EACH(const Workload, workload, session->suite->workloads)
        used = used ?: workload->image && !strstr(workload->image, "{{") ? workload->image : NULL;
    return engine->kubernetes.shim_image ?: (elevated ? held : NULL) ?: engine->builtin_image ?: used ?: held;
}

/* It asks for nothing and tolerates everything, so that it also runs on a node that is full or cordoned. */
static void elevate(PodSettings *pod, Pool *pool)
{
    g_ptr_array_add(pod->tolerations, pool_alloc(pool, sizeof(Toleration)));
    pod->privileged = true;
    pod->user = "0";
    pod->runtime_class = NULL; /* a sandbox would hide the node */
    pod->requests = pod->limits = NULL;
    pod->claims = pool_array(pool);
    json_auto_t *sharing = json_pack("{s{sb}}", "spec", "hostPID", true);
    pod->patch = json_keep(pool, pod->patch ? json_deep_copy(pod->patch) : json_object());
    patch_apply(pod->patch, sharing);
}

const Member *snapshot_pod_member(const Session *session, const Member *member, Pool *pool)
{
    static const char *const entering[] = { SNAPSHOT_ENTER_HOST, NULL };
    const Case *snapshot = member->bench_case;
    bool elevated = snapshot->snapshot->elevated && snapshot->failures == 0;
    Member *own = memcpy(pool_alloc(pool, sizeof *own), member, sizeof *own);
    Workload *workload = memcpy(pool_alloc(pool, sizeof *workload), member->workload, sizeof *workload);
    PodSettings *pod = &workload->merged_pod;
    *pod = pod_settings_merge(&session->suite->engine.kubernetes.pod, &workload->pod, pool);
    pod->sidecars = pool_array(pool);
    pod->keep_results = NULL;
    pod->network = NULL;
    own->workload = workload;
    own->image = choose_image(session, member, elevated);
    if (elevated) {
        elevate(pod, pool);
        own->args = entering;
        own->resources.gpus = 0;
    }
    return own;
}
