/* This host's OpenCL runtimes. Each stays at its own path, from which it finds the rest of its files. */
#include "base/os/file.h"
#include "base/text.h"
#include "image/build/parts.h"

#include <stdlib.h>

#define VENDORS_DIR "/etc/OpenCL/vendors"
#define RUNTIME_HINT "install one, such as PoCL (apt: pocl-opencl-icd; dnf: pocl) or that of the GPU's maker"

/* What a runtime opens later, which the loader therefore cannot list. */
typedef struct {
    const char *prefix;       /* of its library's name */
    const char *libraries[4]; /* patterns from that library's directory */
    const char *data[5];      /* patterns of data files, from the same directory */
    bool links;               /* it calls the linker for each kernel */
} OpenclRuntime;

static const OpenclRuntime runtimes[] = {
    { "libpocl.",
      { "pocl/libpocl-devices-*.so" },
      { "../share/pocl/*.bc", "../share/pocl/include/*.h", "../../share/pocl/*.bc",
        "../../share/pocl/include/*.h" },
      true },
    { "libamdocl", { "libamd_comgr.so.[0-9]" } },
    { "libigdrcl.", { "../libigc.so.[0-9]", "../libigdfcl.so.[0-9]", "../libopencl-clang*.so.[0-9][0-9]" } },
};

/* PoCL links each kernel with -lm -lc -lgcc -lgcc_s. The shared libraries have all that a kernel can need, so
 * an empty archive can stand in for libgcc.a, and the host needs no compiler. */
static bool add_linker(ImageContents *contents, Error **err)
{
    static const char *const names[][2] = { { "libc.so", "libc.so.6" },
                                            { "libm.so", "libm.so.6" },
                                            { "libgcc_s.so", "libgcc_s.so.1" } };
    Pool *pool = contents->pool;
    const char *linker = pool_keep(pool, g_find_program_in_path("ld"), g_free),
               *dir = contents->library_dir + 1;
    if (!linker) {
        error_set(err, "PoCL needs the linker, and ld is not in PATH");
        return error_hint(err, "install binutils");
    }
    if (!contents_add_needs(contents, linker, err))
        return false;
    contents_add_copy(contents, "/usr/bin/ld", linker);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        contents_add(contents,
                     (ImageFile){ pool_printf(pool, "%s/%s", dir, names[i][0]), 0777, .link = names[i][1] });
    contents_add(contents, (ImageFile){ pool_printf(pool, "%s/libgcc.a", dir), 0644, .text = "!<arch>\n" });
    /* A user other than the image's own has no home directory for PoCL's cache. */
    json_array_append_new(json_at(contents->config, "Env"), json_string("POCL_CACHE_DIR=/tmp/pocl"));
    return true;
}

static bool add_companions(ImageContents *contents, const OpenclRuntime *runtime, const char *dir,
                           Error **err)
{
    for (const char *const *pattern = runtime->libraries; *pattern; pattern++)
        EACH(const char, library, contents_match(contents, dir, *pattern))
            if (contents_add_needs(contents, library, NULL)) {
                contents_add_library(
                    contents, pool_keep(contents->pool, realpath(library, NULL), free) ?: library, library);
                contents_add_library(contents, strrchr(library, '/') + 1, library);
            }
    for (const char *const *pattern = runtime->data; *pattern; pattern++)
        EACH(const char, file, contents_match(contents, dir, *pattern)) {
            const char *real = pool_keep(contents->pool, realpath(file, NULL), free);
            if (real)
                contents_add_copy(contents, real, real);
        }
    return !runtime->links || add_linker(contents, err);
}

static bool add_runtime(ImageContents *contents, const char *icd, const char *library, Error **err)
{
    Pool *pool = contents->pool;
    const char *name = strrchr(library, '/') + 1;
    if (!contents_add_needs(contents, library, err))
        return false;
    contents_add_library(contents, library, library);
    contents_add(contents, (ImageFile){ pool_printf(pool, "%s%s", &VENDORS_DIR[1], strrchr(icd, '/')), 0644,
                                        .text = pool_printf(pool, "%s\n", library) });
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (g_str_has_prefix(name, runtimes[i].prefix))
            return add_companions(contents, &runtimes[i], contents_parent(contents, library), err);
    return true;
}

/* NVIDIA's runtime is part of its driver, which the engine mounts. */
bool part_add_opencl(ImageContents *contents, Error **err)
{
    Pool *pool = contents->pool;
    const char *dir = g_getenv("OCL_ICD_VENDORS");
    dir = dir && *dir ? dir : VENDORS_DIR;
    if (!contents_find_library(contents, "libOpenCL.so.1")) {
        error_set(err, "cannot find the library libOpenCL.so.1");
        return error_hint(err, "install it (apt: ocl-icd-libopencl1; dnf: ocl-icd)");
    }
    bool found = false;
    EACH(const char, icd, contents_match(contents, dir, "*.icd")) {
        const char *name = pool_keep(pool, file_value("%s", icd), g_free);
        const char *library = !name || strstr(name, "libnvidia-") ? NULL
                              : strchr(name, '/') ? pool_keep(pool, realpath(name, NULL), free)
                                                  : contents_find_library(contents, name);
        if (library && !add_runtime(contents, icd, library, err))
            return false;
        found |= library != NULL;
    }
    if (found)
        return true;
    error_set(err,
              "no file in %s names one that is installed, apart from NVIDIA's, which comes with its driver",
              dir);
    return error_hint(err, RUNTIME_HINT);
}
