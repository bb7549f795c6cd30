#include "image/build/build.h"

#include "base/os/file.h"
#include "image/build/contents.h"
#include "image/mapped.h"
#include "image/oci.h"
#include "image/tar.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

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

/* The pool owns it. */
static json_t *descriptor_of(Build *build, const char *type, const char *digest, size_t size)
{
    return json_keep(build->pool,
                     json_pack("{ss ss sI}", "mediaType", type, "digest", digest, "size", (json_int_t)size));
}

/* The next two functions take the reference to DOCUMENT. add_json_blob returns the blob's descriptor. */
static json_t *add_json_blob(Build *build, const char *type, json_t *document, Error **err)
{
    g_autofree char *text = json_format(json_keep(build->pool, document), STYLE_COMPACT),
                    *digest = oci_digest(text, strlen(text)), *path = oci_blob_path(digest);
    return tar_add(build->archive, path, 0644, text, strlen(text), err)
               ? descriptor_of(build, type, digest, strlen(text))
               : NULL;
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

static bool add_file(TarWriter *tar, const ImageFile *file, Error **err)
{
    if (file->link)
        return tar_add_link(tar, file->path, file->link, err);
    if (!file->source)
        return tar_add(tar, file->path, file->mode, file->text, file->text ? strlen(file->text) : 0, err);
    g_autoptr(GBytes) bytes = mapped_file(file->source, err);
    return bytes && tar_add_mapped(tar, file->path, file->mode, bytes, err);
}

/* A layer is named after its digest, so it is written to a scratch file first. */
static json_t *add_layer(Build *build, const GPtrArray *files, json_t *diff_ids, Error **err)
{
    char *scratch;
    auto_fd int fd = open_scratch(build, &scratch, err);
    if (fd < 0)
        return NULL;
    unlink(scratch);
    bool gzip = build->packing == IMAGE_GZIP;
    g_autoptr(TarWriter) tar = tar_writer_new(fd, build->path, TAR_HASHED | (gzip ? TAR_GZIP : TAR_PLAIN));
    EACH(const ImageFile, file, files)
        if (!add_file(tar, file, err))
            return NULL;
    g_autoptr(GBytes) layer = tar_finish(tar, err) ? mapped_fd(fd, build->path, err) : NULL;
    if (!layer)
        return NULL;
    g_autofree char *diff_id = tar_digest(tar), *digest = tar_written_digest(tar),
                    *path = oci_blob_path(digest);
    json_array_append_new(diff_ids, json_string(diff_id));
    return tar_add_mapped(build->archive, path, 0644, layer, err)
               ? descriptor_of(build, gzip ? OCI_LAYER "+gzip" : OCI_LAYER, digest, g_bytes_get_size(layer))
               : NULL;
}

static json_t *blob_path(const json_t *descriptor)
{
    g_autofree char *path = oci_blob_path(json_text_at(descriptor, "digest"));
    return json_string(path);
}

static bool add_image(Build *build, const ImageContents *contents, const char *name, Error **err)
{
    json_auto_t *layers = json_array(), *layer_paths = json_array(), *diff_ids = json_array();
    for (int i = 0; i < IMAGE_LAYERS; i++) {
        if (contents->layers[i]->len == 0)
            continue;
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

bool image_write(const ImageContents *contents, const char *path, const char *name, ImagePacking packing,
                 Error **err)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        error_set(err, "cannot write %s: not a regular file", path);
        return error_hint(err, "name a file, such as seatrial-image.tar");
    }
    g_autoptr(Pool) pool = pool_new();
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
