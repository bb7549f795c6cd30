/* Finds cuBLAS and NCCL in a toolkit, a conda or Python environment, or NVIDIA's wheels. They must be for the
 * major version of CUDA that compiled this build, since any driver that can run our kernels can then run them
 * too. The portable build was compiled for old drivers rather than for this site's, so it also accepts the
 * next major version. */
#include "base/os/bundle.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"
#include "gpu/api.h"
#include "image/build/parts.h"
#include "image/build/wheel.h"
#include "image/mapped.h"

#include <stdlib.h>

#define PYTHON_S 30.0
#define NCCL_MARK "+cuda" /* as in "NCCL version 2.28.9+cuda13.0" */

/* Where libraries lie beneath a toolkit, an environment, or Python's site-packages. */
static const char *const library_dirs[] = {
    ".", "lib64", "lib", "targets/*/lib", "nvidia/*/lib", "lib*/python3*/site-packages/nvidia/*/lib", NULL,
};

typedef struct {
    ImageContents *contents;
    const char *const *names; /* the library, then any that must come with it */
    const char *wheels;       /* a pattern for the names of its wheels */
    const char *package;      /* what pip calls it */
    /* Its name does not give its CUDA version, so NCCL_MARK is looked for in the file. */
    bool marked;
    const char *found;       /* the library */
    const char *passed_over; /* why the first candidate was rejected, or NULL */
    Error *trouble;
} CudaSearch;

/* Returns the CUDA major version after NCCL_MARK in the file, or 0 if there is none. */
static int marked_major(const char *path)
{
    enum { CHUNK = 1 << 20, OVERLAP = 16 };
    g_autoptr(GBytes) bytes = mapped_file(path, NULL);
    size_t size = 0, mark = strlen(NCCL_MARK);
    const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    for (size_t at = 0; at < size; at += CHUNK) {
        size_t length = MIN(CHUNK + OVERLAP, size - at);
        const char *found = memmem(data + at, length, NCCL_MARK, mark);
        if (found && found + mark + 2 <= data + size && g_ascii_isdigit(found[mark]) &&
            g_ascii_isdigit(found[mark + 1]))
            return 10 * g_ascii_digit_value(found[mark]) + g_ascii_digit_value(found[mark + 1]);
        mapped_release(data + at, length);
    }
    return 0;
}

/* ORIGIN is what messages call FILE. Each try_ function returns whether the search is over. */
static bool try_file(CudaSearch *search, const char *file, const char *origin)
{
    Pool *pool = search->contents->pool;
    g_autoptr(Error) err = NULL;
    if (!file || access(file, F_OK) != 0)
        return false;
    int major = search->marked ? marked_major(file) : 0;
    if (major && major != search->contents->cuda_major)
        error_set(&err, "it is for CUDA %d", major);
    else if (contents_add_needs(search->contents, file, &err))
        return (search->found = file);
    search->passed_over =
        search->passed_over ?: pool_printf(pool, "%s will not do: %s", origin, err->message);
    return false;
}

static void remove_unpacked(void *dir)
{
    file_remove_tree(dir, NULL);
    g_free(dir);
}

static bool try_wheel(CudaSearch *search, const char *wheel)
{
    Pool *pool = search->contents->pool;
    const char *dir = pool_keep(pool, g_dir_make_tmp("seatrial-wheel-XXXXXX", NULL), remove_unpacked);
    if (!dir)
        return !error_errno(&search->trouble, "cannot create a directory in %s", g_get_tmp_dir());
    return !wheel_unpack(wheel, search->names, dir, &search->trouble) ||
           try_file(search, pool_printf(pool, "%s/%s", dir, *search->names), wheel);
}

static bool try_dir(CudaSearch *search, const char *dir)
{
    ImageContents *contents = search->contents;
    if (!dir || !*dir)
        return false;
    for (const char *const *below = library_dirs; *below; below++)
        EACH(const char, file,
             contents_match(contents, dir, pool_printf(contents->pool, "%s/%s", *below, *search->names)))
            if (try_file(search, file, file))
                return true;
    return false;
}

static bool try_place(CudaSearch *search, const char *place)
{
    if (access(place, R_OK) != 0)
        return !error_errno(&search->trouble, "cannot read %s", place);
    if (!g_file_test(place, G_FILE_TEST_IS_DIR))
        return try_wheel(search, place);
    if (try_dir(search, place))
        return true;
    EACH(const char, wheel, contents_match(search->contents, place, search->wheels))
        if (try_wheel(search, wheel))
            return true;
    return false;
}

/* Searches Python's sys.path, except its first entry, which is the current directory and cannot be
 * trusted. */
static bool try_python(CudaSearch *search)
{
    g_auto(Output) output = { 0 };
    if (!process_capture(WORDS("python3", "-c", "import sys; print('\\n'.join(sys.path[1:]))"), NULL,
                         PYTHON_S, CAPTURE_INTERRUPTIBLE, &output, NULL))
        return false;
    g_auto(GStrv) dirs = g_strsplit(output.out, "\n", -1);
    for (char **dir = dirs; *dir; dir++)
        if (try_dir(search, *dir))
            return true;
    return false;
}

static bool try_host(CudaSearch *search)
{
    ImageContents *contents = search->contents;
    const char *listed = contents_find_library(contents, *search->names);
    if (try_file(search, listed, listed))
        return true;
    for (const char *const *name = WORDS("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"); *name;
         name++)
        if (try_dir(search, g_getenv(*name)))
            return true;
    g_autofree char *named = g_find_program_in_path("nvcc");
    const char *nvcc = named ? pool_keep(contents->pool, realpath(named, NULL), free) : NULL;
    if (nvcc && try_dir(search, contents_parent(contents, contents_parent(contents, nvcc))))
        return true;
    EACH(const char, toolkit, contents_match(contents, "/usr/local", "cuda*"))
        if (try_dir(search, toolkit))
            return true;
    return try_python(search);
}

static const char *const *named_places(const ImageContents *contents)
{
    GPtrArray *places = pool_array(contents->pool);
    EACH(char, place, contents->recipe->cuda_from)
        g_ptr_array_add(places, place);
    if (places->len)
        return words_end(places);
    return pool_keep(contents->pool, g_strsplit(g_getenv(IMAGE_CUDA_VARIABLE) ?: "", ":", -1),
                     (GDestroyNotify)g_strfreev);
}

static bool add_library(CudaSearch search, Error **err)
{
    if (!gpu_build_has_cuda()) {
        error_set(err, "this build of seatrial has no kernels for CUDA, and so could not use it");
        return error_hint(err,
                          "build seatrial with nvcc in PATH, or build its Containerfile; --rdma adds the "
                          "verbs libraries and perftest alone");
    }
    const char *const *places = named_places(search.contents);
    for (const char *const *place = places; *place && !try_place(&search, *place);)
        place++;
    if (!*places)
        try_host(&search);
    g_autoptr(Error) trouble = search.trouble;
    if (trouble)
        return error_copy(err, trouble);
    if (search.found) {
        contents_add_library(search.contents, *search.names, search.found);
        return true;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)places);
    error_set(err, "there is no %s for CUDA %d %s%s%s%s", *search.names, search.contents->cuda_major,
              *places ? "in " : "on this host", list, search.passed_over ? "; " : "",
              search.passed_over ?: "");
    if (*places)
        return error_hint(err,
                          "`pip download --no-deps '%s'` gets a wheel to name too; only the places that "
                          "--cuda-from or " IMAGE_CUDA_VARIABLE " names are searched",
                          search.package);
    return error_hint(err, "`pip install '%s'`, or set CUDA_HOME to a toolkit that has it", search.package);
}

/* From CUDA 13 on, the name of cuBLAS's package has no suffix. */
static bool add_cublas(ImageContents *contents, int major, Error **err)
{
    Pool *pool = contents->pool;
    contents->cuda_major = major;
    return add_library(
        (CudaSearch){
            contents,
            WORDS(pool_printf(pool, "libcublas.so.%d", major), pool_printf(pool, "libcublasLt.so.%d", major)),
            "nvidia_cublas*.whl",
            pool_printf(pool, major < 13 ? "nvidia-cublas-cu%d" : "nvidia-cublas==%d.*", major) },
        err);
}

bool part_add_cublas(ImageContents *contents, Error **err)
{
    int major = gpu_build_cuda_major();
    g_autoptr(Error) first = NULL;
    if (add_cublas(contents, major, &first) || (BUNDLED && add_cublas(contents, major + 1, NULL)))
        return true;
    contents->cuda_major = major;
    return error_copy(err, first);
}

bool part_add_nccl(ImageContents *contents, Error **err)
{
    return add_library((CudaSearch){ contents, WORDS("libnccl.so.2"), "nvidia_nccl*.whl",
                                     pool_printf(contents->pool, "nvidia-nccl-cu%d", contents->cuda_major),
                                     .marked = true },
                       err);
}
