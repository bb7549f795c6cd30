#include "image/build/contents.h"

#include "base/os/file.h"
#include "base/text.h"
#include "image/build/libraries.h"

#include <glob.h>
#include <stdlib.h>

static void append(ImageContents *contents, ImageFile file)
{
    Pool *pool = contents->pool;
    GPtrArray *layer = contents->layers[contents->layer];
    EACH(const ImageFile, other, layer)
        if (text_is(other->path, file.path))
            return;
    size_t parent = strlen(file.path) - 1;
    while (parent > 0 && file.path[parent - 1] != '/')
        parent--;
    if (parent > 0)
        append(contents, (ImageFile){ pool_printf(pool, "%.*s", (int)parent, file.path), 0755 });
    g_ptr_array_add(layer, memcpy(pool_alloc(pool, sizeof file), &file, sizeof file));
}

void contents_add(ImageContents *contents, ImageFile file)
{
    if (g_hash_table_add(contents->paths, (void *)file.path))
        append(contents, file);
}

void contents_add_copy(ImageContents *contents, const char *path, const char *source)
{
    Pool *pool = contents->pool;
    const char *plain = pool_keep(pool, file_absolute("/", path), g_free);
    contents_add(contents, (ImageFile){ plain + 1, 0755, pool_text(pool, source) });
}

void contents_add_library(ImageContents *contents, const char *name, const char *source)
{
    Pool *pool = contents->pool;
    char *path = pool_keep(pool, file_absolute(contents->library_dir, name), g_free),
         *real = pool_keep(pool, realpath(source, NULL), free) ?: pool_text(pool, source);
    const char *first = g_hash_table_lookup(contents->copies, real);
    if (first) {
        contents_add(contents, (ImageFile){ path + 1, 0777, .link = first });
    } else if (!g_hash_table_contains(contents->paths, path + 1)) {
        g_hash_table_insert(contents->copies, real, path);
        contents_add_copy(contents, path, real);
    }
}

/* The names are sorted, so that the same name always gets the copy and the others get links. */
void contents_add_libraries(ImageContents *contents, GHashTable *libraries)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(libraries), (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next)
        contents_add_library(contents, name->data, g_hash_table_lookup(libraries, name->data));
}

bool contents_add_needs(ImageContents *contents, const char *file, Error **err)
{
    g_autoptr(GHashTable) libraries = libraries_new();
    if (!contents->loader)
        return error_set(err, "cannot list the libraries of %s, since seatrial has no dynamic loader", file);
    if (!libraries_trace_file(contents->loader, file, libraries, err))
        return false;
    contents_add_libraries(contents, libraries);
    return true;
}

const char *contents_find_library(ImageContents *contents, const char *name)
{
    g_autoptr(GHashTable) libraries = libraries_new();
    libraries_trace(contents->workload, name, libraries, NULL);
    const char *listed = g_hash_table_lookup(libraries, name);
    return listed ? pool_keep(contents->pool, realpath(listed, NULL), free) : NULL;
}

GPtrArray *contents_match(ImageContents *contents, const char *dir, const char *pattern)
{
    Pool *pool = contents->pool;
    GPtrArray *files = pool_array(pool);
    g_autofree char *literal = text_replace(dir, "[][*?\\\\]", "\\\\\\0");
    glob_t found = { 0 };
    glob(pool_printf(pool, "%s/%s", literal, pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(files, pool_text(pool, found.gl_pathv[i]));
    globfree(&found);
    return files;
}

const char *contents_parent(ImageContents *contents, const char *path)
{
    return pool_keep(contents->pool, g_path_get_dirname(path), g_free);
}
