#include "image/build/contents.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"
#include "image/build/libraries.h"

#include <glob.h>
#include <stdlib.h>

#define OMPI_INFO_S 30.0
#define MPI_LIBRARY "libmpi.so.40"

/* These plug-ins of Open MPI are left out. Those for fabrics need drivers that the image lacks, and those for
 * files and OpenSHMEM are not used. */
#define UNWANTED_PLUGINS                                                                                     \
    "_(ofi|ucx|uct|ucc|hcoll|psm2?|openib|usnic)\\.so$|/"                                                    \
    "mca_(atomic|memheap|scoll|spml|sshmem|io|fbtl|fcoll|fs|"                                                \
    "sharedfp)_"

/* Where GKE, apptainer --nv and the NVIDIA container toolkit put the driver. */
#define DRIVER_PATH                                                                                          \
    "/usr/local/nvidia/lib64:/usr/local/nvidia/lib:/.singularity.d/libs:/usr/lib64:"                         \
    "/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu"

static const ImageFile fixed_files[] = {
    { "dev/", 0755 },
    { "etc/OpenCL/vendors/nvidia.icd", 0644, .text = "libnvidia-opencl.so.1\n" },
    { "etc/group", 0644, .text = "root:x:0:\nseatrial:x:65532:\n" },
    { "etc/passwd", 0644,
      .text = "root:x:0:0::/tmp:/sbin/nologin\nseatrial:x:65532:65532::/tmp:/sbin/nologin\n" },
    { "proc/", 0755 },
    { "results/", 01777 },
    { "sys/", 0755 },
    { "tmp/", 01777 },
    { "var/tmp/", 01777 },
};

static bool has_path(const GPtrArray *layer, const char *path)
{
    EACH(const ImageFile, file, layer)
        if (text_is(file->path, path))
            return true;
    return false;
}

/* Adds FILE and whichever of its parents are not there yet. */
static void add_file(Pool *pool, GPtrArray *layer, ImageFile file)
{
    if (has_path(layer, file.path))
        return;
    size_t parent = strlen(file.path) - 1;
    while (parent > 0 && file.path[parent - 1] != '/')
        parent--;
    if (parent > 0)
        add_file(pool, layer, (ImageFile){ pool_printf(pool, "%.*s", (int)parent, file.path), 0755 });
    ImageFile *kept = pool_alloc(pool, sizeof *kept);
    *kept = file;
    g_ptr_array_add(layer, kept);
}

static void add_copy(Pool *pool, GPtrArray *layer, const char *dir, const char *name, const char *source)
{
    g_autofree char *path = file_absolute(dir, name);
    add_file(pool, layer, (ImageFile){ pool_text(pool, path + 1), 0755, pool_text(pool, source) });
}

/* Open MPI */

/* The paths in DIR that match PATTERN. */
static GPtrArray *files_in(Pool *pool, const char *dir, const char *pattern)
{
    GPtrArray *files = pool_array(pool);
    glob_t found = { 0 };
    glob(pool_printf(pool, "%s/%s", dir, pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(files, pool_text(pool, found.gl_pathv[i]));
    globfree(&found);
    return files;
}

static bool trace_plugins(Pool *pool, const char *program, const char *dir, GHashTable *libraries,
                          Error **err)
{
    g_autoptr(GString) preload = g_string_new(MPI_LIBRARY);
    GPtrArray *plugins = files_in(pool, dir, "*mca_*.so");
    EACH(const char, plugin, plugins)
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

/* All but its libraries stay where they are on this host, since those places are compiled in. */
static bool add_mpi(Pool *pool, GPtrArray *layer, GHashTable *libraries, Error **err)
{
    g_auto(Output) info = { 0 };
    if (!process_capture(WORDS("ompi_info", "--path", "all", "--parsable"), NULL, OMPI_INFO_S,
                         CAPTURE_INTERRUPTIBLE, &info, err))
        return false;
    const char *bin = mpi_dir(pool, &info, "bindir"), *mpirun = pool_printf(pool, "%s/orterun", bin);
    if (access(mpirun, X_OK) != 0)
        return error_errno(err, "%s", mpirun);
    for (const char *const *dir = WORDS(bin, "/usr/bin"); *dir; dir++) {
        add_copy(pool, layer, *dir, "mpirun", mpirun);
        add_copy(pool, layer, *dir, "orted", pool_printf(pool, "%s/orted", bin));
    }
    const GPtrArray *texts[] = { files_in(pool, mpi_dir(pool, &info, "pkgdatadir"), "help-*.txt"),
                                 files_in(pool, mpi_dir(pool, &info, "sysconfdir"),
                                          "openmpi-default-hostfile") };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        EACH(const char, text, texts[i])
            add_copy(pool, layer, "/", text, text);
    if (!trace_plugins(pool, mpirun, mpi_dir(pool, &info, "pkglibdir"), libraries, err))
        return false;
    if (!g_hash_table_contains(libraries, MPI_LIBRARY))
        return error_set(err, "cannot find the library " MPI_LIBRARY);
    const char *listed = g_hash_table_lookup(libraries, "libpmix.so.2");
    const char *pmix = listed ? pool_keep(pool, realpath(listed, NULL), free) : NULL;
    g_autofree char *pmix_dir = pmix ? g_path_get_dirname(pmix) : NULL;
    return !pmix || trace_plugins(pool, mpirun, pool_printf(pool, "%s/pmix", pmix_dir), libraries, err);
}

/* The whole */

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(const ImageFile *const *)a)->path, (*(const ImageFile *const *)b)->path);
}

static json_t *make_config(const char *library_dir)
{
    /* NVIDIA_VISIBLE_DEVICES stays unset: on Kubernetes it would hand out GPUs that nobody asked for. */
    return json_pack("{s[s] s[s s+ s] ss ss s{ss ss}}", "Entrypoint", IMAGE_ENTRYPOINT, "Env",
                     "PATH=" IMAGE_BIN ":/usr/local/nvidia/bin:/usr/local/bin:/usr/bin:/bin",
                     "LD_LIBRARY_PATH=" DRIVER_PATH ":", library_dir,
                     "NVIDIA_DRIVER_CAPABILITIES=compute,utility", "User", IMAGE_USER, "WorkingDir",
                     "/results", "Labels", "org.opencontainers.image.title", "seatrial",
                     "org.opencontainers.image.version", SEATRIAL_VERSION);
}

Contents *contents_gather(ImageKind kind, Pool *pool, Error **err)
{
    g_autofree char *workload = file_own_program("seatrial-workload", err);
    g_autofree char *shim = workload ? file_own_program("seatrial-shim", err) : NULL;
    g_autofree char *seatrial = shim ? file_own_program("seatrial", err) : NULL;
    g_autoptr(GHashTable) libraries = libraries_new();
    if (!seatrial || !libraries_trace(workload, "", libraries, err) ||
        !libraries_trace(seatrial, "", libraries, err))
        return NULL;
    libraries_trace_optional(workload, libraries);

    Contents *contents = pool_alloc(pool, sizeof *contents);
    GPtrArray *system = contents->layers[LAYER_SYSTEM] = pool_array(pool);
    GPtrArray *programs = contents->layers[LAYER_PROGRAMS] = pool_array(pool);
    add_copy(pool, programs, IMAGE_BIN, "seatrial-workload", workload);
    add_copy(pool, programs, IMAGE_BIN, "seatrial-shim", shim);
    add_copy(pool, programs, IMAGE_BIN, "seatrial", seatrial);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_files); i++)
        add_file(pool, system, fixed_files[i]);
    if (kind == IMAGE_WITH_MPI && !add_mpi(pool, system, libraries, err)) {
        error_prefix(err, "cannot put Open MPI in the image");
        error_hint(err,
                   "install Open MPI 3 or 4 (apt: openmpi-bin) with ompi_info in PATH, or build seatrial's "
                   "Containerfile and name it in engine.builtin_image");
        return NULL;
    }

    /* Libraries go in libc's folder, where the loader finds them even if a suite replaces LD_LIBRARY_PATH. */
    const char *libc = g_hash_table_lookup(libraries, "libc.so.6");
    g_autofree char *library_dir = libc ? g_path_get_dirname(libc) : g_strdup("/lib");
    GHashTableIter each;
    void *name, *source;
    for (g_hash_table_iter_init(&each, libraries); g_hash_table_iter_next(&each, &name, &source);)
        add_copy(pool, system, library_dir, name, source);

    g_ptr_array_sort(system, compare_paths);
    g_ptr_array_sort(programs, compare_paths);
    contents->config = json_keep(pool, make_config(library_dir));
    return contents;
}
