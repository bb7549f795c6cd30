/* The dynamic loader itself says which libraries a program needs, as it does for ldd. */
#include "image/build/libraries.h"

#include "base/os/bundle.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"

#define TRACE_TIMEOUT_S 30.0

/* Reads "NAME => PATH (ADDRESS)" and, for the loader itself, "PATH (ADDRESS)". */
static bool read_trace_line(char *line, GHashTable *found, Error **err)
{
    char *address = g_strrstr(line, " (0x"), *arrow = strstr(line, " => ");
    if (address)
        *address = '\0';
    if (arrow)
        *arrow = '\0';
    /* The engine mounts the node's own driver, and a copy of this host's would hide it. */
    if (g_str_has_prefix(line, "libcuda.so") || g_str_has_prefix(line, "libnvidia-"))
        return true;
    if (arrow && !address) {
        error_set(err, "cannot find the library %s", line);
        return error_hint(err, "install it, or add its directory to LD_LIBRARY_PATH");
    }
    if (address && (arrow || *line == '/'))
        g_hash_table_insert(found, g_strdup(line), g_strdup(arrow ? arrow + 4 : line));
    return true;
}

GHashTable *libraries_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static bool trace(const char *const *argv, const char *program, const char *preload, GHashTable *libraries,
                  Error **err)
{
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    env = g_environ_setenv(env, "LD_PRELOAD", preload, TRUE);
    g_auto(Output) output = { 0 };
    if (!process_capture(argv, (const char *const *)env, TRACE_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, &output,
                         err))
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

bool libraries_trace(const char *program, const char *preload, GHashTable *libraries, Error **err)
{
    return trace(WORDS(program, "--version"), program, preload, libraries, err);
}

bool libraries_trace_file(const char *loader, const char *file, GHashTable *libraries, Error **err)
{
    g_autofree char *whole = file_absolute(NULL, file), *dir = g_path_get_dirname(whole),
                    *path = g_strjoin(":", dir, g_getenv("LD_LIBRARY_PATH"), NULL);
    return trace(WORDS(loader, "--library-path", path, whole), file, "", libraries, err);
}

const char *libraries_loader(GHashTable *libraries)
{
    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, libraries); g_hash_table_iter_next(&each, &name, NULL);)
        if (*(char *)name == '/' && g_str_has_prefix(strrchr(name, '/'), "/ld"))
            return name;
    return NULL;
}

void libraries_trace_optional(const char *workload, GHashTable *libraries)
{
    for (const char *const *group = WORDS(LIBRARY_BLAS, "libOpenCL.so.1", LIBRARIES_OF_DRIVERS); *group;
         group++)
        libraries_trace(workload, *group, libraries, NULL);
}
