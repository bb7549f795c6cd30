/* Adds this host's Open MPI. Everything but its libraries keeps its path, since those paths are compiled
 * in. */
#include "base/os/process.h"
#include "base/text.h"
#include "image/build/libraries.h"
#include "image/build/parts.h"

#include <unistd.h>

#define OMPI_INFO_S 30.0
#define MPI_LIBRARY "libmpi.so.40"

/* These plug-ins of Open MPI are left out. Those for fabrics need drivers that the image lacks, and those for
 * files and OpenSHMEM are not used. */
#define UNWANTED_PLUGINS                                                                                     \
    "_(ofi|ucx|uct|ucc|hcoll|psm2?|openib|usnic)\\.so$|/"                                                    \
    "mca_(atomic|memheap|scoll|spml|sshmem|io|fbtl|fcoll|fs|"                                                \
    "sharedfp)_"

static bool trace_plugins(ImageContents *contents, const char *program, const char *dir,
                          GHashTable *libraries, Error **err)
{
    g_autoptr(GString) preload = g_string_new(MPI_LIBRARY);
    EACH(const char, plugin, contents_match(contents, dir, "*mca_*.so"))
        if (!g_regex_match_simple(UNWANTED_PLUGINS, plugin, 0, 0))
            g_string_append_printf(preload, " %s", plugin);
    return libraries_trace(program, preload->str, libraries, err);
}

/* From the lines "path:NAME:DIRECTORY". */
static const char *mpi_dir(Pool *pool, const Output *info, const char *name)
{
    const char *key = pool_printf(pool, "path:%s:", name), *line = strstr(info->out, key);
    const char *dir = line ? line + strlen(key) : "/nonexistent";
    return pool_printf(pool, "%.*s", (int)strcspn(dir, "\n"), dir);
}

static bool add_mpi(ImageContents *contents, Error **err)
{
    Pool *pool = contents->pool;
    g_auto(Output) info = { 0 };
    if (!process_capture(WORDS("ompi_info", "--path", "all", "--parsable"), NULL, OMPI_INFO_S,
                         CAPTURE_INTERRUPTIBLE, &info, err))
        return false;
    const char *bin = mpi_dir(pool, &info, "bindir"), *mpirun = pool_printf(pool, "%s/orterun", bin);
    if (access(mpirun, X_OK) != 0)
        return error_errno(err, "%s", mpirun);
    for (const char *const *dir = WORDS(bin, "/usr/bin"); *dir; dir++) {
        contents_add_copy(contents, pool_printf(pool, "%s/mpirun", *dir), mpirun);
        contents_add_copy(contents, pool_printf(pool, "%s/orted", *dir), pool_printf(pool, "%s/orted", bin));
    }
    const GPtrArray *texts[] = {
        contents_match(contents, mpi_dir(pool, &info, "pkgdatadir"), "help-*.txt"),
        contents_match(contents, mpi_dir(pool, &info, "sysconfdir"), "openmpi-default-hostfile"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        EACH(const char, text, texts[i])
            contents_add_copy(contents, text, text);
    g_autoptr(GHashTable) libraries = libraries_new();
    if (!trace_plugins(contents, mpirun, mpi_dir(pool, &info, "pkglibdir"), libraries, err))
        return false;
    if (!g_hash_table_contains(libraries, MPI_LIBRARY))
        return error_set(err, "cannot find the library " MPI_LIBRARY);
    const char *listed = g_hash_table_lookup(libraries, "libpmix.so.2");
    const char *pmix = listed ? pool_keep(pool, realpath(listed, NULL), free) : NULL;
    if (pmix && !trace_plugins(contents, mpirun,
                               pool_printf(pool, "%s/pmix", contents_parent(contents, pmix)), libraries, err))
        return false;
    contents_add_libraries(contents, libraries);
    return true;
}

bool part_add_mpi(ImageContents *contents, Error **err)
{
    return add_mpi(contents, err) ||
           error_hint(err, "install Open MPI 3 or 4 (apt: openmpi-bin) with ompi_info in PATH, or build "
                           "seatrial's Containerfile and name it in engine.builtin_image");
}
