#include "engine/ssh/hosts.h"

#include "base/data/decode.h"
#include "base/hostlist.h"
#include "base/os/file.h"
#include "base/text.h"

#define HOST_FILE_LIMIT (16 * MIB)

/* No part may start with a dash, and no character may be special to the shell that runs a ProxyCommand. */
#define HOST_PATTERN "^([A-Za-z0-9_][A-Za-z0-9_.-]*@){0,2}[A-Za-z0-9_:][A-Za-z0-9_.:-]*\\z"

static char *find_file(const char *name, const char *dir)
{
    if (g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR))
        return g_strdup(name);
    g_autofree char *beside = file_absolute(dir, name);
    return g_file_test(beside, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&beside) : NULL;
}

bool hosts_is_selector(const char *text, const char *dir)
{
    g_autofree char *file = find_file(text, dir);
    return text_is(text, "all") || (!file && *text != '@' && *text != '-' && strpbrk(text, "=!("));
}

static bool add_hosts(GPtrArray *nodes, const char *list, Pool *pool, Error **err)
{
    const GPtrArray *names = hostlist_expand(list, pool, err);
    EACH(const char, name, names) {
        if (!g_regex_match_simple(HOST_PATTERN, name, G_REGEX_RAW, 0)) {
            g_autofree char *shown = text_excerpt(name, 100);
            if (strchr(name, '/'))
                error_set(err, "there is no host file %s", shown);
            else
                error_set(err, "'%s' is not the name of a host", shown);
            return error_hint(err,
                              "write HOST or USER@HOST, a list such as gpu[01-04], or @FILE; the options "
                              "of ssh go in engine.args.ssh");
        }
        if (nodes->len == HOSTLIST_MOST_NAMES)
            return error_set(err, "it names more than %d hosts", HOSTLIST_MOST_NAMES);
        Node *node = node_new(pool, name);
        node->labels = pool_values(pool, sizeof(Label));
        g_ptr_array_add(nodes, node);
    }
    return names;
}

/* Reads a line of a host file. mpirun's slot counts are dropped, since they are not labels: Open MPI writes
 * them as slots=N, and MPICH as HOST:N. */
static bool read_line(GPtrArray *nodes, const char *line, Pool *pool, Error **err)
{
    g_autofree char *bare = text_replace(line, "#.*", ""), *joined = text_replace(bare, "\\s*=\\s*", "=");
    g_auto(GStrv) words = g_strsplit_set(joined, " \t\r", -1);
    guint first = nodes->len;
    for (char **word = words; *word; word++) {
        g_autofree char *list = text_replace(*word, "^([^:]+):[0-9]+$", "\\1");
        char *value = strchr(*word, '=');
        if (!value && **word && !add_hosts(nodes, list, pool, err))
            return false;
        if (!value)
            continue;
        if (first == nodes->len || value == *word) {
            error_set(err, "expected a host and then labels such as rack=a");
            return false;
        }
        *value++ = '\0';
        if (g_strv_contains(WORDS("slots", "max_slots", "max-slots", "cpu", "count"), *word))
            continue;
        const char *key = pool_text(pool, *word), *kept = pool_text(pool, value);
        for (guint i = first; i < nodes->len; i++)
            node_add_label(nodes->pdata[i], pool, key, kept);
    }
    return true;
}

static bool read_file(GPtrArray *nodes, const char *path, Pool *pool, Error **err)
{
    g_autofree char *text = file_read_text(path, HOST_FILE_LIMIT, err);
    if (!text && access(path, R_OK) != 0)
        return error_hint(err,
                          "write one host on each line of that file, or give a list such as 'gpu[01-08]'");
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++)
        if (!read_line(nodes, lines[i], pool, err))
            return error_prefix(err, "%s:%d", path, i + 1);
    if (nodes->len)
        return true;
    error_set(err, "the host file %s names no host", path);
    return error_hint(err, "put a host, or a list such as gpu[01-04], on each line");
}

GPtrArray *hosts_of_list(const char *list, Pool *pool, Error **err)
{
    GPtrArray *nodes = pool_array(pool);
    return add_hosts(nodes, list, pool, err) ? nodes : NULL;
}

GPtrArray *hosts_read(const char *text, const char *dir, Pool *pool, Error **err)
{
    bool marked = *text == '@';
    g_autofree char *file = find_file(text + marked, dir);
    if (!file && !marked)
        return hosts_of_list(text, pool, err);
    GPtrArray *nodes = pool_array(pool);
    return read_file(nodes, file ?: text + 1, pool, err) ? nodes : NULL;
}
