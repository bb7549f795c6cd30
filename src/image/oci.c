#include "image/oci.h"

#include "base/text.h"
#include "image/reference.h"

char *oci_digest(const void *bytes, size_t size)
{
    g_autofree char *hex = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
    return g_strconcat("sha256:", hex, NULL);
}

bool oci_digest_matches(const char *digest, const void *bytes, size_t size)
{
    GChecksumType type = g_str_has_prefix(digest, "sha512:") ? G_CHECKSUM_SHA512 : G_CHECKSUM_SHA256;
    g_autofree char *hex = g_compute_checksum_for_data(type, bytes, size);
    return text_is(strchr(digest, ':') + 1, hex);
}

const char *oci_descriptor_digest(const json_t *descriptor)
{
    const char *digest = json_text_at(descriptor, "digest");
    return digest && reference_is_digest(digest) ? digest : NULL;
}

char *oci_blob_path(const char *digest)
{
    return g_strdelimit(g_strconcat("blobs/", digest, NULL), ":", '/');
}
