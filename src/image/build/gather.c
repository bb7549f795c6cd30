/* Decides what goes into seatrial's own image, and names the image after its contents. */
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/text.h"
#include "image/build/libraries.h"
#include "image/build/parts.h"
#include "image/mapped.h"

#include <zlib.h>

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

static const struct {
    ImageParts part;
    ImageLayer layer;
    const char *key, *title; /* for the label, and for the user */
    bool (*add)(ImageContents *contents, Error **err);
} additions[] = {
    { IMAGE_MPI, IMAGE_LAYER_SYSTEM, "mpi", "Open MPI", part_add_mpi },
    { IMAGE_CUDA, IMAGE_LAYER_CUDA, "cublas", "cuBLAS", part_add_cublas },
    { IMAGE_CUDA, IMAGE_LAYER_CUDA, "nccl", "NCCL", part_add_nccl },
    { IMAGE_RDMA, IMAGE_LAYER_RDMA, "verbs", "the verbs libraries", part_add_verbs },
    { IMAGE_RDMA, IMAGE_LAYER_RDMA, "perftest", "perftest", part_add_perftest },
    { IMAGE_OPENCL, IMAGE_LAYER_OPENCL, "opencl", "an OpenCL runtime", part_add_opencl },
};

char *image_options(ImageParts parts)
{
    const char *gpu = parts & IMAGE_CUDA ? " --gpu" : parts & IMAGE_RDMA ? " --rdma" : "";
    return g_strconcat(gpu, parts & IMAGE_OPENCL ? " --opencl" : "", parts & IMAGE_MPI ? " --mpi" : "", NULL);
}

char *image_lacks(const char *label, ImageParts parts)
{
    g_auto(GStrv) keys = g_strsplit(label ?: "", ",", -1);
    GString *titles = g_string_new(NULL);
    for (size_t i = 0; label && i < G_N_ELEMENTS(additions); i++)
        if (parts & additions[i].part && !g_strv_contains((const char *const *)keys, additions[i].key))
            g_string_append_printf(titles, "%s%s", titles->len ? ", " : "", additions[i].title);
    return g_string_free(titles, titles->len == 0);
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

static bool add_programs(ImageContents *contents, Error **err)
{
    static const char *const names[] = { "seatrial-workload", "seatrial-shim", "seatrial" };
    Pool *pool = contents->pool;
    const char *paths[G_N_ELEMENTS(names)];
    contents->layer = IMAGE_LAYER_PROGRAMS;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!(paths[i] = pool_keep(pool, file_own_program(names[i], err), g_free)))
            return false;
        contents_add_copy(contents, pool_printf(pool, IMAGE_BIN "/%s", names[i]), paths[i]);
    }
    g_autoptr(GHashTable) libraries = libraries_new();
    if (!libraries_trace(paths[0], "", libraries, err) || !libraries_trace(paths[2], "", libraries, err))
        return false;
    libraries_trace_optional(paths[0], libraries);
    const char *libc = g_hash_table_lookup(libraries, "libc.so.6");
    contents->workload = paths[0];
    contents->loader = pool_text(pool, libraries_loader(libraries));
    contents->library_dir = libc ? contents_parent(contents, libc) : "/lib";
    contents->config = json_keep(pool, make_config(contents->library_dir));
    contents->layer = IMAGE_LAYER_SYSTEM;
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_files); i++)
        contents_add(contents, fixed_files[i]);
    contents_add_libraries(contents, libraries);
    return true;
}

/* Every part is tried even after one fails, so that the user learns at once of everything to install. */
static bool add_parts(ImageContents *contents, Error **err)
{
    const ImageRecipe *recipe = contents->recipe;
    g_autoptr(GString) messages = g_string_new(NULL), hints = g_string_new(NULL),
                       keys = g_string_new("seatrial");
    ImageParts lacking = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(additions); i++) {
        Error *gap = NULL;
        contents->layer = additions[i].layer;
        if (!(recipe->parts & additions[i].part))
            continue;
        if (additions[i].add(contents, &gap)) {
            g_string_append_printf(keys, ",%s", additions[i].key);
            continue;
        }
        error_prefix(&gap, "cannot put %s in the image", additions[i].title);
        g_ptr_array_add(contents->gaps, pool_keep(contents->pool, gap, (GDestroyNotify)error_free));
        lacking |= additions[i].part;
        g_string_append_printf(messages, "%s%s", messages->len ? "; " : "", gap->message);
        if (gap->hint && !strstr(hints->str, gap->hint))
            g_string_append_printf(hints, "%s%s", hints->len ? "; " : "", gap->hint);
    }
    json_object_set_new(json_at(contents->config, "Labels"), IMAGE_PARTS_LABEL, json_string(keys->str));
    if (interrupt_signal())
        return error_set(err, "interrupted");
    if (!lacking || (recipe->allow_gaps && !(lacking & IMAGE_MPI)))
        return true;
    return error_copy(err, &(Error){ messages->str, hints->len ? hints->str : NULL });
}

/* Adds FILE's checksum to the listing from which the image's name is made. Every run needs that name, so this
 * uses a CRC, which costs a tenth of SHA-256, and reads only the start of a huge vendor library, which has
 * its build ID and its symbols. */
static bool describe_file(const ImageFile *file, GString *listing, Error **err)
{
    enum { HUGE_MIB = 48, START_MIB = 4 };
    g_string_append_printf(listing, "\n%s %o %s", file->path, (unsigned)file->mode,
                           file->text ?: file->link ?: "");
    g_autoptr(GBytes) bytes = file->source ? mapped_file(file->source, err) : NULL;
    if (!bytes)
        return !file->source;
    size_t size;
    const unsigned char *data = g_bytes_get_data(bytes, &size);
    size_t read = size > HUGE_MIB * MIB ? START_MIB * MIB : size;
    uLong crc = 0;
    for (size_t at = 0; at < read; at += MIB) {
        crc = crc32_z(crc, data + at, MIN(MIB, read - at));
        mapped_release(data + at, MIN(MIB, read - at));
    }
    g_string_append_printf(listing, "%zu %lx", size, crc);
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(const ImageFile *const *)a)->path, (*(const ImageFile *const *)b)->path);
}

const ImageContents *image_gather(const ImageRecipe *recipe, Pool *pool, Error **err)
{
    ImageContents *contents = pool_alloc(pool, sizeof *contents);
    *contents = (ImageContents){ .gaps = pool_array(pool),
                                 .pool = pool,
                                 .recipe = recipe,
                                 .paths = pool_text_table(pool),
                                 .copies = pool_text_table(pool) };
    for (int layer = 0; layer < IMAGE_LAYERS; layer++)
        contents->layers[layer] = pool_array(pool);
    if (!add_programs(contents, err) || !add_parts(contents, err))
        return NULL;
    contents->recipe = NULL;

    g_autofree char *config = json_format(contents->config, STYLE_SORTED);
    g_autoptr(GString) listing = g_string_new(config);
    for (int layer = 0; layer < IMAGE_LAYERS; layer++) {
        g_ptr_array_sort(contents->layers[layer], compare_paths);
        EACH(const ImageFile, file, contents->layers[layer])
            if (!describe_file(file, listing, err))
                return NULL;
    }
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
    contents->name = pool_printf(pool, IMAGE_LOCAL "seatrial:" SEATRIAL_VERSION "-%.12s", hash);
    return contents;
}

const char *image_name(const ImageContents *contents)
{
    return contents->name;
}

const GPtrArray *image_gaps(const ImageContents *contents)
{
    return contents->gaps;
}
