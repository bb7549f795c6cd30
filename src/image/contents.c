/* The dynamic loader itself says which libraries a program needs, as it does for ldd. */
#include "image/contents.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "image/build.h"

#define TRACE_TIMEOUT_S 30.0

/* Opened at run time, so no program lists them. Each group goes in if it loads on this host. */
static const char *const optional_libraries[] = {
    "libopenblas.so.0",
    "libOpenCL.so.1",
    /* The GPU drivers that an engine injects, and nvidia-smi, take these from the image. */
    "libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1 libutil.so.1 libgcc_s.so.1",
    NULL,
};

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

/* Reads "NAME => PATH (ADDRESS)" and, for the loader itself, "PATH (ADDRESS)". */
static bool read_trace_line(char *line, GHashTable *found, Error **err)
{
    char *address = g_strrstr(line, " (0x"), *arrow = strstr(line, " => ");
    if (address)
        *address = '\0';
    if (arrow)
        *arrow = '\0';
    if (arrow && !address) {
        error_set(err, "cannot find the library %s", line);
        return error_hint(err, "install it, or add its directory to LD_LIBRARY_PATH");
    }
    if (address && (arrow || *line == '/'))
        g_hash_table_insert(found, g_strdup(line), g_strdup(arrow ? arrow + 4 : line));
    return true;
}

static GHashTable *libraries_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* Adds what PROGRAM and the libraries in PRELOAD need to LIBRARIES, or on failure nothing. */
static bool trace(const char *program, const char *preload, GHashTable *libraries, Error **err)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    env = g_environ_setenv(env, "LD_PRELOAD", preload, TRUE);
    g_auto(Output) output = { 0 };
    if (!process_capture((const char *[]){ program, "--version", NULL }, (const char *const *)env,
                         TRACE_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, &output, err))
        return false;
    if (output.status != 0) {
        g_autofree char *cause = text_excerpt(output.err, 200);
        return error_set(err, "cannot list the libraries of %s: %s", program, cause);
    }
    g_autoptr(GHashTable) found = libraries_new();
    g_auto(GStrv) lines = g_strsplit(output.out, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!read_trace_line(g_strstrip(*line), found, err))
            return error_prefix(err, "%s", program);
    GHashTableIter each;
    void *name, *source;
    for (g_hash_table_iter_init(&each, found); g_hash_table_iter_next(&each, &name, &source);)
        g_hash_table_insert(libraries, g_strdup(name), g_strdup(source));
    return true;
}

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

Contents *contents_gather(Pool *pool, Error **err)
{
    g_autofree char *workload = file_own_program("seatrial-workload", err);
    g_autofree char *shim = workload ? file_own_program("seatrial-shim", err) : NULL;
    g_autofree char *seatrial = shim ? file_own_program("seatrial", err) : NULL;
    g_autoptr(GHashTable) libraries = libraries_new();
    if (!seatrial || !trace(workload, "", libraries, err) || !trace(seatrial, "", libraries, err))
        return NULL;
    for (const char *const *group = optional_libraries; *group; group++)
        trace(workload, *group, libraries, NULL);

    Contents *contents = pool_alloc(pool, sizeof *contents);
    GPtrArray *system = contents->layers[LAYER_SYSTEM] = pool_array(pool);
    GPtrArray *programs = contents->layers[LAYER_PROGRAMS] = pool_array(pool);
    add_copy(pool, programs, IMAGE_BIN, "seatrial-workload", workload);
    add_copy(pool, programs, IMAGE_BIN, "seatrial-shim", shim);
    add_copy(pool, programs, IMAGE_BIN, "seatrial", seatrial);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_files); i++)
        add_file(pool, system, fixed_files[i]);

    /* Beside libc the loader finds them all, even after a suite has replaced LD_LIBRARY_PATH. */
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
