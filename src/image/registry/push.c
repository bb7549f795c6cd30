#include "base/text.h"
#include "image/layout.h"
#include "image/mapped.h"
#include "image/registry/client.h"
#include "image/registry/url.h"

#define SLOWEST_UPLOAD (32 * 1024.0) /* bytes a second; a layer's deadline allows for this rate */

static RegistryStatus send_expecting(Registry *registry, HttpRequest request, long expected,
                                     const char *asked, HttpResponse *response, Error **err)
{
    registry_allow(registry, (double)g_bytes_get_size(request.body) / SLOWEST_UPLOAD);
    RegistryStatus status = registry_send(registry, request, response, err);
    if (status != REGISTRY_OK || response->status == expected)
        return status;
    status = registry_unexpected(registry, response, asked, err);
    if (response->status < 500)
        error_hint(err,
                   "check that the archive is undamaged, and that the repository takes pushes of this tag");
    return status;
}

static RegistryStatus push_blob(Registry *registry, const Blob *blob, Error **err)
{
    g_auto(HttpResponse) response = { 0 };
    g_autofree char *path = g_strconcat("blobs/", blob->digest, NULL);
    registry_allow(registry, 0);
    RegistryStatus status = registry_send(registry, (HttpRequest){ "HEAD", path }, &response, err);
    if (status != REGISTRY_OK || response.status == 200)
        return status;

    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    status = send_expecting(registry, (HttpRequest){ "POST", "blobs/uploads/", .body = nothing }, 202,
                            "to start an upload", &response, err);
    if (status != REGISTRY_OK)
        return status;
    g_autofree char *place = url_resolve(response.url, response_field(&response, "location"));
    g_autoptr(GString) url = g_string_new(place);
    url_add_query(url, "digest", blob->digest);
    HttpRequest put = { "PUT", url->str, .content_type = "application/octet-stream", .body = blob->bytes,
                        .mapped_body = true };
    return send_expecting(registry, put, 201, "to store a layer", &response, err);
}

static RegistryStatus push_manifest(Registry *registry, const Blob *blob, const char *version, Error **err)
{
    g_auto(HttpResponse) response = { 0 };
    g_autofree char *path = g_strconcat("manifests/", version, NULL);
    HttpRequest put = { "PUT", path, .content_type = blob->manifest_type, .body = blob->bytes };
    return send_expecting(registry, put, 201, "to store a manifest", &response, err);
}

static GPtrArray *read_archive(Pool *pool, const char *path, Error **err)
{
    g_autoptr(GBytes) archive = mapped_file(path, err);
    GPtrArray *blobs = archive ? layout_read(pool, archive, err) : NULL;
    if (archive && !blobs) {
        error_prefix(err, "%s is not a usable OCI archive", path);
        error_hint(err, "make one with 'seatrial image build' or 'podman save --format oci-archive'");
    }
    return blobs;
}

RegistryStatus registry_push(Registry *registry, const char *path, char **digest, Error **err)
{
    const Reference *reference = registry->reference;
    g_autoptr(Pool) pool = pool_new();
    const GPtrArray *blobs = read_archive(pool, path, err);
    if (!blobs)
        return REGISTRY_BAD_ARCHIVE;
    const Blob *top = blobs->pdata[blobs->len - 1];
    if (reference->digest && !text_is(reference->digest, top->digest)) {
        error_set(err, "the image's digest is %s, not %s", top->digest, reference->digest);
        error_hint(err, "push it to a tag");
        return REGISTRY_BAD_ARCHIVE;
    }
    registry->pushing = true;
    EACH(const Blob, blob, blobs) {
        const char *version = blob == top && reference->tag ? reference->tag : blob->digest;
        RegistryStatus status = blob->manifest_type ? push_manifest(registry, blob, version, err)
                                                    : push_blob(registry, blob, err);
        if (status != REGISTRY_OK)
            return status;
    }
    *digest = g_strdup(top->digest);
    return REGISTRY_OK;
}
