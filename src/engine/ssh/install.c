#include "engine/ssh/install.h"

#include "base/embedded.h"
#include "base/os/bundle.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/ssh/wire/frame.h"
#include "engine/ssh/wire/protocol.h"
#include "image/build/libraries.h"
#include "shim/protocol.h"

#include <sys/utsname.h>

#define GLIBC_PATTERN "^lib(c|m|dl|rt|util|pthread|resolv)\\.so"

extern const Embedded ssh_scripts[];

struct Installer {
    GPtrArray *files; /* of GBytes */
    const char *variables;
    Pool *pool;
};

static void set_variable(GString *script, const char *name, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(script, "%s=%s\n", name, quoted);
}

/* Adds a file, and appends "NUMBER:SIZE:TARGET" to LIST for the script's fetch. The file stays mapped, so
 * every node gets the same content even if the file is replaced meanwhile. */
static bool add_file(Installer *installer, GString *list, const char *source, const char *target, Error **err)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(source, FALSE, NULL);
    if (!file)
        return error_errno(err, "cannot read %s", source);
    g_string_append_printf(list, " %u:%zu:%s", installer->files->len, g_mapped_file_get_length(file), target);
    g_ptr_array_add(installer->files,
                    pool_keep(installer->pool, g_mapped_file_get_bytes(file), (GDestroyNotify)g_bytes_unref));
    return true;
}

/* Moves the portable build's own LIBRARIES to the list of PROGRAMS, since they must be installed in the same
 * directory. SENT has the names of those already added. */
static bool add_bundled(Installer *installer, GString *programs, GHashTable *libraries, GHashTable *sent,
                        Error **err)
{
    GHashTableIter each;
    void *name, *source;
    for (g_hash_table_iter_init(&each, libraries); g_hash_table_iter_next(&each, &name, &source);) {
        if (!g_str_has_prefix(name, BUNDLE_PREFIX))
            continue;
        if (g_hash_table_add(sent, (void *)pool_text(installer->pool, name)) &&
            !add_file(installer, programs, source, name, err))
            return false;
        g_hash_table_iter_remove(&each);
    }
    return true;
}

/* Sets ROLE_libraries and ROLE_glibc for the program NAME. */
static bool add_libraries(Installer *installer, GString *script, const char *role, const char *name,
                          GHashTable *libraries, Error **err)
{
    Pool *pool = installer->pool;
    g_autoptr(GString) others = g_string_new(NULL), glibc = g_string_new(NULL);
    GHashTableIter each;
    void *key, *source;
    for (g_hash_table_iter_init(&each, libraries); g_hash_table_iter_next(&each, &key, &source);) {
        const char *library = key, *base = strrchr(library, '/') ? strrchr(library, '/') + 1 : library;
        bool loader = *library == '/' && g_str_has_prefix(base, "ld"),
             of_glibc = g_regex_match_simple(GLIBC_PATTERN, base, 0, 0);
        const char *target = loader ? pool_printf(pool, "%s.loader", name)
                                    : pool_printf(pool, "%s.%s/%s", name, of_glibc ? "glibc" : "libs", base);
        if (loader)
            set_variable(script, "loader", library);
        if (!add_file(installer, loader || of_glibc ? glibc : others, source, target, err))
            return false;
    }
    set_variable(script, pool_printf(pool, "%s_libraries", role), others->str);
    set_variable(script, pool_printf(pool, "%s_glibc", role), glibc->str);
    return true;
}

static bool has_builtins(const Suite *suite)
{
    EACH(const Workload, workload, suite->workloads)
        if (workload->builtin)
            return true;
    return false;
}

static bool add_programs(Installer *installer, GString *script, const Suite *suite, Error **err)
{
    static const char *const names[] = { "seatrial", "seatrial-workload", SHIM_PROGRAM };
    const char *paths[G_N_ELEMENTS(names)];
    g_autoptr(GString) programs = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!(paths[i] = pool_keep(installer->pool, file_own_program(names[i], err), g_free)) ||
            !add_file(installer, programs, paths[i], names[i], err))
            return false;

    g_autoptr(GHashTable) runner = libraries_new(), workload = libraries_new();
    if (!libraries_trace(paths[0], BUNDLED ? LIBRARY_CURL : "", runner, err) ||
        !libraries_trace(paths[1], "", workload, err))
        return false;
    libraries_trace(paths[0], LIBRARIES_OF_DRIVERS, runner, NULL);
    libraries_trace(paths[1], LIBRARIES_OF_DRIVERS, workload, NULL);
    if (has_builtins(suite))
        libraries_trace_optional(paths[1], workload);
    set_variable(script, "workload_preload",
                 g_hash_table_contains(workload, LIBRARY_BLAS) ? LIBRARY_BLAS : "");
    GHashTable *sent = pool_text_table(installer->pool);
    if (!add_bundled(installer, programs, runner, sent, err) ||
        !add_bundled(installer, programs, workload, sent, err))
        return false;
    set_variable(script, "programs", programs->str);
    return add_libraries(installer, script, "runner", names[0], runner, err) &&
           add_libraries(installer, script, "workload", names[1], workload, err);
}

Installer *installer_new(const Suite *suite, Pool *pool, Error **err)
{
    Installer *installer = pool_alloc(pool, sizeof *installer);
    *installer = (Installer){ pool_array(pool), .pool = pool };
    struct utsname system;
    uname(&system);
    g_autoptr(GString) script = g_string_new(NULL);
    set_variable(script, "mark", FRAME_MARK);
    set_variable(script, "serve", SERVE_COMMAND);
    set_variable(script, "platform", pool_printf(pool, "%s %s", system.sysname, system.machine));
    set_variable(script, "node_dir", suite->engine.ssh.node_dir ?: "");
    if (!add_programs(installer, script, suite, err))
        return NULL;
    installer->variables = pool_text(pool, script->str);
    return installer;
}

/* The braces make sh read all of the script before it runs any, and so before anything else reads its input.
 */
GBytes *installer_script(const Installer *installer, const char *directory)
{
    GString *script = g_string_new("{\n");
    set_variable(script, "name", directory);
    g_string_append_printf(script, "%s%s}\n", installer->variables,
                           embedded_find(ssh_scripts, "install")->data);
    return g_string_free_to_bytes(script);
}

GBytes *installer_file(const Installer *installer, const char *number)
{
    long index;
    return count_parse(number, 0, (long)installer->files->len - 1, &index, NULL)
               ? g_bytes_ref(installer->files->pdata[index])
               : NULL;
}

bool installer_explain(const char *refusal, Error **err)
{
    g_autofree char *detail = text_excerpt(refusal + strcspn(refusal, " "), 400);
    g_strstrip(detail);
    if (g_str_has_prefix(refusal, "place")) {
        error_set(err, "it has no directory for seatrial's programs: %s", detail);
        return error_hint(err, "name one that allows programs and has 200 MB free, with engine.node_dir");
    }
    if (g_str_has_prefix(refusal, "platform")) {
        error_set(err, "it is %s, where this build of seatrial cannot run", detail);
        return error_hint(err, "run seatrial from a machine of the nodes' own kind, such as one of them");
    }
    if (g_str_has_prefix(refusal, "tool")) {
        error_set(err, "it has no '%s' in its PATH", detail);
        return error_hint(err, "install coreutils there, or mend the PATH that its login script sets");
    }
    error_set(err, "seatrial's programs do not run there: %s", detail);
    return error_hint(err, "run seatrial from a machine with the nodes' own system, such as one of them");
}
