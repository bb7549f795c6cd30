#include "image/layout.h"

#include "base/text.h"
#include "image/oci.h"
#include "image/tar.h"

typedef struct {
    Pool *pool;
    GHashTable *files, *seen;
    GPtrArray *blobs;
} OciLayout;

static json_t *parse(const char *name, GBytes *bytes, Error **err)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size > OCI_LARGEST_DOCUMENT) {
        error_set(err, "%s is larger than %d MiB", name, OCI_LARGEST_DOCUMENT >> 20);
        return NULL;
    }
    g_autofree char *text = g_strndup(size ? data : "", size);
    return json_parse(name, text, err);
}

static bool add_blob(OciLayout *layout, const json_t *descriptor, int depth, Error **err);

static bool add_all(OciLayout *layout, const json_t *descriptors, int depth, Error **err)
{
    for (size_t i = 0; i < json_array_size(descriptors); i++)
        if (!add_blob(layout, json_array_get(descriptors, i), depth, err))
            return false;
    return true;
}

static bool add_children(OciLayout *layout, const Blob *blob, int depth, Error **err)
{
    if (depth > OCI_DEEPEST_INDEX)
        return error_set(err, "its indexes are nested more than %d deep", OCI_DEEPEST_INDEX);
    json_auto_t *manifest = parse(blob->digest, blob->bytes, err);
    if (!manifest)
        return false;
    if (!oci_digest_matches(blob->digest, g_bytes_get_data(blob->bytes, NULL), g_bytes_get_size(blob->bytes)))
        return error_set(err, "its manifest %s is damaged", blob->digest);
    const json_t *config = json_at(manifest, "config");
    return add_all(layout, json_at(manifest, "manifests"), depth + 1, err) &&
           add_all(layout, json_at(manifest, "layers"), depth + 1, err) &&
           (!config || add_blob(layout, config, depth + 1, err));
}

static bool add_blob(OciLayout *layout, const json_t *descriptor, int depth, Error **err)
{
    static const char *const manifest_types[] = { OCI_INDEX, OCI_MANIFEST, DOCKER_INDEX, DOCKER_MANIFEST,
                                                  NULL };
    const char *digest = pool_text(layout->pool, oci_descriptor_digest(descriptor));
    if (!digest)
        return error_set(err, "one of its parts has no valid digest");
    if (!g_hash_table_add(layout->seen, (void *)digest))
        return true;
    g_autofree char *path = oci_blob_path(digest);
    Blob *blob = pool_alloc(layout->pool, sizeof *blob);
    *blob = (Blob){ digest, .bytes = g_hash_table_lookup(layout->files, path) };
    if (!blob->bytes || (double)g_bytes_get_size(blob->bytes) != json_figure_at(descriptor, "size"))
        return error_set(err, "its %s is %s", path, blob->bytes ? "of the wrong size" : "missing");
    const char *type = json_text_at(descriptor, "mediaType");
    if (type && g_strv_contains(manifest_types, type)) {
        blob->manifest_type = pool_text(layout->pool, type);
        if (!add_children(layout, blob, depth, err))
            return false;
    }
    g_ptr_array_add(layout->blobs, blob);
    return true;
}

static bool add_image(OciLayout *layout, Error **err)
{
    GBytes *bytes = g_hash_table_lookup(layout->files, "index.json");
    if (!bytes)
        return error_set(err, g_hash_table_contains(layout->files, "manifest.json")
                                  ? "it is in docker's older format"
                                  : "it has no index.json");
    json_auto_t *index = parse("index.json", bytes, err);
    const json_t *images = json_at(index, "manifests");
    if (index && json_array_size(images) != 1)
        return error_set(err, "it holds %zu images, not one", json_array_size(images));
    if (!index || !add_all(layout, images, 0, err))
        return false;
    const Blob *top = layout->blobs->pdata[layout->blobs->len - 1];
    return top->manifest_type || error_set(err, "its index.json does not point to a manifest");
}

GPtrArray *layout_read(Pool *pool, GBytes *archive, Error **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *files = pool_keep(pool, tar_list(archive, err), (GDestroyNotify)g_hash_table_unref);
    OciLayout layout = { pool, files, seen, pool_array(pool) };
    return files && add_image(&layout, err) ? layout.blobs : NULL;
}
