#include "image/build/publish.h"

#include "base/os/file.h"

RegistryStatus image_publish(Registry *registry, ImageKind kind, char **digest, Error **err)
{
    g_autofree char *dir = g_build_filename(g_get_tmp_dir(), "seatrial-image-XXXXXX", NULL);
    if (!g_mkdtemp(dir)) {
        error_errno(err, "cannot create a directory in %s", g_get_tmp_dir());
        return REGISTRY_NOT_BUILT;
    }
    g_autofree char *path = g_build_filename(dir, "seatrial-image.tar", NULL);
    RegistryStatus status = image_build(path, NULL, kind, IMAGE_GZIP, err)
                                ? registry_push(registry, path, digest, err)
                                : REGISTRY_NOT_BUILT;
    file_remove_tree(dir, NULL);
    return status;
}
