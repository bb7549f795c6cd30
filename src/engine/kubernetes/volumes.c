/* A pod's volumes. */
#include "base/quantity.h"
#include "engine/kubernetes/draft.h"
#include "engine/kubernetes/object.h"
#include "model/network.h"
#include "shim/wire.h"

enum { FILES_MOST = 200 << 10 }; /* they travel as annotations, which have 256 KiB in all */

json_t *draft_add_volume(const Draft *draft, const char *name, json_t *source, const char *target)
{
    json_t *volume = json_pack("{ss}", "name", name);
    json_object_update(volume, source);
    json_decref(source);
    json_array_append_new(draft->volumes, volume);
    return json_pack("{ss ss}", "name", name, "mountPath", target);
}

static json_t *volume_source(const Mount *mount, Error **err)
{
    if (mount->claim)
        return json_pack("{s{ss}}", "persistentVolumeClaim", "claimName", mount->claim);
    if (mount->nfs) {
        const char *colon = strstr(mount->nfs, ":/");
        return json_pack("{s{ss% ss}}", "nfs", "server", mount->nfs, (size_t)(colon - mount->nfs), "path",
                         colon + 1);
    }
    if (!mount->source)
        return json_pack("{s{ss ss}}", "emptyDir", "medium", "Memory", "sizeLimit",
                         number_exact(mount->memory).text);
    /* Without a type, a runtime would create what is missing, and the workload would find it empty. */
    if (g_path_is_absolute(mount->source))
        return json_pack("{s{ss ss}}", "hostPath", "path", mount->source, "type", "Directory");
    error_set(err, "the mount %s is beside the suite, where no node can see it", mount->source);
    error_hint(err, "give a directory on the node as an absolute path, or use claim:, nfs: or files:");
    return NULL;
}

/* The workload's own, then those of its network that have another target. */
static GPtrArray *all_mounts(const Draft *draft)
{
    GPtrArray *all = pool_array(draft->pool);
    json_t *taken = json_keep(draft->pool, json_object());
    EACH(Mount, mount, draft->input->member->workload->mounts) {
        json_object_set_new(taken, mount->target, json_true());
        g_ptr_array_add(all, mount);
    }
    const GPtrArray *more = draft->pod.network ? draft->pod.network->mounts : NULL;
    EACH(Mount, mount, more)
        if (!json_object_get(taken, mount->target))
            g_ptr_array_add(all, mount);
    return all;
}

bool draft_add_mounts(const Draft *draft, Error **err)
{
    const ManifestInput *input = draft->input;
    json_t *results = NULL;
    const GPtrArray *mounts = all_mounts(draft);
    EACH(const Mount, mount, mounts) {
        const char *name = pool_printf(draft->pool, "mount-%u", mount_index);
        json_t *source = volume_source(mount, err);
        if (!source)
            return false;
        json_t *use = draft_add_volume(draft, name, source, mount->target);
        put(use, "readOnly", mount->readonly ? json_true() : NULL);
        json_array_append_new(draft->mounts, use);
        if (!text_is(mount->target, draft->pod.keep_results) || mount->readonly || mount->memory > 0)
            continue;
        g_autofree char *kept =
            g_strconcat(NAME_PREFIX, input->session->run_id, "/", input->member->results, NULL);
        results = json_pack("{ss ss ss}", "name", name, "mountPath", CONTAINER_RESULTS, "subPath", kept);
        json_array_append_new(draft->mounts, results);
    }
    if (!draft->pod.keep_results)
        json_array_append_new(
            draft->mounts,
            draft_add_volume(draft, "results", json_pack("{s{}}", "emptyDir"), CONTAINER_RESULTS));
    else if (!results)
        return error_set(err, "pod.keep_results is %s, which is not the target of a lasting, writable mount",
                         draft->pod.keep_results);
    return true;
}

/* The files travel as annotations, which saves creating a ConfigMap for each attempt, and they are deleted
 * with the pod. */
bool draft_add_files(const Draft *draft, json_t *mounts, Error **err)
{
    json_auto_t *items = json_array();
    size_t size = 0;
    const char *name;
    json_t *content;
    json_object_foreach(draft->input->member->files, name, content) {
        const char *key = pool_printf(draft->pool, "seatrial/file-%zu", json_array_size(items));
        json_object_set(draft->annotations, key, content);
        json_array_append_new(items, json_pack("{ss s{ss}}", "path", name, "fieldRef", "fieldPath",
                                               pool_printf(draft->pool, "metadata.annotations['%s']", key)));
        size += json_string_length(content);
    }
    if (size > FILES_MOST) {
        error_set(err, "files: has %s, and a pod can take %s", bytes_rounded(size).text,
                  bytes_rounded(FILES_MOST).text);
        return error_hint(err, "put large inputs in the image, or on a volume");
    }
    if (json_array_size(items))
        json_array_append_new(
            mounts,
            draft_add_volume(draft, "files", json_pack("{s{sO}}", "downwardAPI", "items", items), POD_FILES));
    return true;
}
