#include "image/build/build.h"

#include "base/os/file.h"
#include "image/build/contents.h"
#include "image/mapped.h"
#include "image/oci.h"
#include "image/tar.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#if defined(__x86_64__)
#define ARCHITECTURE "amd64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#elif defined(__powerpc64__)
#define ARCHITECTURE "ppc64le"
#elif defined(__s390x__)
#define ARCHITECTURE "s390x"
#elif defined(__riscv)
#define ARCHITECTURE "riscv64"
#else
#define ARCHITECTURE "unknown"
#endif

typedef struct {
    Pool *pool;
    const char *path;
    ImagePacking packing;
    TarWriter *archive;
} Build;

const char *image_host_platform(void)
{
    return "linux/" ARCHITECTURE;
}

static GBytes *content_of(const ImageFile *file, Error **err)
{
    if (file->source)
        return mapped_file(file->source, err);
    return g_bytes_new_static(file->text, file->text ? strlen(file->text) : 0);
}

/* A CRC for each file tells builds apart, at a tenth of the cost of SHA-256. */
static char *name_contents(const Contents *contents, Error **err)
{
    g_autofree char *config = json_format(contents->config, STYLE_SORTED);
    g_autoptr(GString) listing = g_string_new(config);
    for (int layer = 0; layer < IMAGE_LAYERS; layer++)
        EACH(const ImageFile, file, contents->layers[layer]) {
            g_autoptr(GBytes) bytes = content_of(file, err);
            if (!bytes)
                return NULL;
            size_t size = g_bytes_get_size(bytes);
            g_string_append_printf(listing, "\n%s %o %zu %lx", file->path, (unsigned)file->mode, size,
                                   crc32_z(0, g_bytes_get_data(bytes, NULL), size));
        }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
    return g_strdup_printf("localhost/seatrial:" SEATRIAL_VERSION "-%.12s", hash);
}

char *image_builtin_name(ImageKind kind, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Contents *contents = contents_gather(kind, pool, err);
    return contents ? name_contents(contents, err) : NULL;
}

/* Stores a blob and returns its descriptor, which the pool owns. DIGEST is computed if it is NULL. */
static json_t *add_blob(Build *build, const char *type, const void *bytes, size_t size, const char *digest,
                        Error **err)
{
    g_autofree char *known = digest ? g_strdup(digest) : oci_digest(bytes, size);
    g_autofree char *path = oci_blob_path(known);
    if (!tar_add(build->archive, path, 0644, bytes, size, err))
        return NULL;
    return json_keep(build->pool,
                     json_pack("{ss ss sI}", "mediaType", type, "digest", known, "size", (json_int_t)size));
}

/* These two take the reference to DOCUMENT. */
static json_t *add_json_blob(Build *build, const char *type, json_t *document, Error **err)
{
    g_autofree char *text = json_format(json_keep(build->pool, document), STYLE_COMPACT);
    return add_blob(build, type, text, strlen(text), NULL, err);
}

static bool add_json_file(Build *build, const char *path, json_t *document, Error **err)
{
    g_autofree char *text = json_format(json_keep(build->pool, document), STYLE_COMPACT);
    return tar_add(build->archive, path, 0644, text, strlen(text), err);
}

/* Creates a file beside the archive, under a name of its own that is left in *PATH. */
static int open_scratch(Build *build, char **path, Error **err)
{
    *path = pool_printf(build->pool, "%s.XXXXXX", build->path);
    int fd = g_mkstemp_full(*path, O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0)
        error_errno(err, "cannot write %s", build->path);
    return fd;
}

/* A layer is named after its digest, so it passes through a scratch file. */
static json_t *add_layer(Build *build, const GPtrArray *files, json_t *diff_ids, Error **err)
{
    char *scratch;
    auto_fd int fd = open_scratch(build, &scratch, err);
    if (fd < 0)
        return NULL;
    unlink(scratch);
    bool gzip = build->packing == IMAGE_GZIP;
    g_autoptr(TarWriter) tar = tar_writer_new(fd, build->path, TAR_HASHED | (gzip ? TAR_GZIP : TAR_PLAIN));
    EACH(const ImageFile, file, files) {
        g_autoptr(GBytes) bytes = content_of(file, err);
        if (!bytes || !tar_add(tar, file->path, file->mode, g_bytes_get_data(bytes, NULL),
                               g_bytes_get_size(bytes), err))
            return NULL;
    }
    g_autoptr(GBytes) layer = tar_finish(tar, err) ? mapped_fd(fd, build->path, err) : NULL;
    if (!layer)
        return NULL;
    g_autofree char *diff_id = tar_digest(tar);
    json_array_append_new(diff_ids, json_string(diff_id));
    return add_blob(build, gzip ? OCI_LAYER "+gzip" : OCI_LAYER, g_bytes_get_data(layer, NULL),
                    g_bytes_get_size(layer), gzip ? NULL : diff_id, err);
}

static json_t *blob_path(const json_t *descriptor)
{
    g_autofree char *path = oci_blob_path(json_text_at(descriptor, "digest"));
    return json_string(path);
}

static bool add_image(Build *build, const Contents *contents, const char *name, Error **err)
{
    json_auto_t *layers = json_array(), *layer_paths = json_array(), *diff_ids = json_array();
    for (int i = 0; i < IMAGE_LAYERS; i++) {
        json_t *layer = add_layer(build, contents->layers[i], diff_ids, err);
        if (!layer)
            return false;
        json_array_append(layers, layer);
        json_array_append_new(layer_paths, blob_path(layer));
    }
    json_t *config =
        add_json_blob(build, OCI_CONFIG,
                      json_pack("{ss ss ss sO s{ss sO}}", "created", "1970-01-01T00:00:00Z", "architecture",
                                ARCHITECTURE, "os", "linux", "config", contents->config, "rootfs", "type",
                                "layers", "diff_ids", diff_ids),
                      err);
    if (!config)
        return false;
    json_t *manifest = add_json_blob(build, OCI_MANIFEST,
                                     json_pack("{si ss sO sO}", "schemaVersion", 2, "mediaType", OCI_MANIFEST,
                                               "config", config, "layers", layers),
                                     err);
    if (!manifest)
        return false;
    /* containerd takes the name from the first of these, podman from the second. */
    json_object_set_new(
        manifest, "annotations",
        json_pack("{ss ss}", "io.containerd.image.name", name, "org.opencontainers.image.ref.name", name));
    json_t *index =
        json_pack("{si ss s[O]}", "schemaVersion", 2, "mediaType", OCI_INDEX, "manifests", manifest);
    return add_json_file(build, "index.json", index, err) &&
           add_json_file(build, "oci-layout", json_pack("{ss}", "imageLayoutVersion", "1.0.0"), err) &&
           /* Docker before 25 reads only this. */
           add_json_file(build, "manifest.json",
                         json_pack("[{so s[s] sO}]", "Config", blob_path(config), "RepoTags", name, "Layers",
                                   layer_paths),
                         err);
}

bool image_build(const char *path, const char *name, ImageKind kind, ImagePacking packing, Error **err)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        error_set(err, "cannot write %s: not a regular file", path);
        return error_hint(err, "name a file, such as seatrial-image.tar");
    }
    g_autoptr(Pool) pool = pool_new();
    const Contents *contents = contents_gather(kind, pool, err);
    if (!contents || (!name && !(name = pool_keep(pool, name_contents(contents, err), g_free))))
        return false;

    Build build = { pool, path, packing };
    char *partial;
    auto_fd int fd = open_scratch(&build, &partial, err);
    if (fd < 0)
        return false;
    g_autoptr(TarWriter) archive = build.archive = tar_writer_new(fd, path, TAR_PLAIN);
    if (tar_add(archive, "blobs/", 0755, NULL, 0, err) &&
        tar_add(archive, "blobs/sha256/", 0755, NULL, 0, err) && add_image(&build, contents, name, err) &&
        tar_finish(archive, err) && (rename(partial, path) == 0 || error_errno(err, "cannot write %s", path)))
        return true;
    unlink(partial);
    return false;
}
