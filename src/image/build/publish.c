#include "image/build/publish.h"

#include "base/os/file.h"

RegistryStatus image_publish(Registry *registry, const ImageRecipe *recipe, char **digest, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const ImageContents *contents = image_gather(recipe, pool, err);
    if (!contents)
        return REGISTRY_NOT_BUILT;
    g_autofree char *dir = g_build_filename(g_get_tmp_dir(), "seatrial-image-XXXXXX", NULL);
    if (!g_mkdtemp(dir)) {
        error_errno(err, "cannot create a directory in %s", g_get_tmp_dir());
        return REGISTRY_NOT_BUILT;
    }
    g_autofree char *path = g_build_filename(dir, "seatrial-image.tar", NULL);
    RegistryStatus status = image_write(contents, path, image_name(contents), IMAGE_GZIP, err)
                                ? registry_push(registry, path, digest, err)
                                : REGISTRY_NOT_BUILT;
    file_remove_tree(dir, NULL);
    return status;
}
