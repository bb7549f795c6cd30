#include "engine/kubernetes/claims.h"

#include "engine/kubernetes/object.h"
#include "kube/cluster/cluster.h"

char *claims_template_name(const Session *session, const Member *member)
{
    const GpuOffer *offer = node_offer(&member->node);
    if (!member_gpu_count(member) || !offer || !offer->device_class || member->needs.pod->claims->len ||
        member->needs.pod->gpu_resource)
        return NULL;
    return g_strdup_printf(NAME_PREFIX "%s-%ld-%s", session->run_id, member_gpu_count(member),
                           offer->device_class);
}

static json_t *template_for(const Session *session, const Member *member, const char *name,
                            const char *version)
{
    json_t *request =
        json_pack("{ss ss sI}", "deviceClassName", node_offer(&member->node)->device_class, "allocationMode",
                  "ExactCount", "count", (json_int_t)member_gpu_count(member));
    if (!text_is(version, "v1beta1"))
        request = json_pack("{so}", "exactly", request);
    json_object_set_new(request, "name", json_string("gpus"));
    return json_pack("{so ss s{ss s{ss ss}} s{s{s{s[o]}}}}", "apiVersion",
                     json_sprintf("resource.k8s.io/%s", version), "kind", "ResourceClaimTemplate", "metadata",
                     "name", name, "labels", LABEL_OURS, "seatrial", LABEL_RUN, session->run_id, "spec",
                     "spec", "devices", "requests", request);
}

bool claims_send(const Session *session, Kube *kube, const Lease *lease, const Member *member,
                 GHashTable *sent, Error **err)
{
    g_autofree char *name = claims_template_name(session, member);
    if (!name || g_hash_table_contains(sent, name))
        return true;
    const char *version = session->survey->cluster->dra_version ?: "v1";
    json_auto_t *template = template_for(session, member, name, version);
    lease_adopt(lease, template);
    g_autofree char *api = g_strconcat(DRA_API "/", version, NULL),
                    *path = kube_path(kube, api, "resourceclaimtemplates");
    g_autoptr(Error) failure = NULL;
    KubeStatus status = kube_request(kube, &(KubeRequest){ "POST", path, template }, NULL, &failure);
    if (status == KUBE_OK || status == KUBE_EXISTS) /* an earlier runner of this run may have made it */
        return g_hash_table_add(sent, g_steal_pointer(&name));
    error_set(err, "cannot create the ResourceClaimTemplate for its GPUs: %s", failure->message);
    return error_hint(err, "%s%sname a template of your own in pod.claims", failure->hint ?: "",
                      failure->hint ? "; or " : "");
}
