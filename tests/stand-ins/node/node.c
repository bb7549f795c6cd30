#include "tests/stand-ins/node/node.h"

#include <stdlib.h>
#include <string.h>

static const char *intern(char *text)
{
    const char *kept = g_intern_string(text);
    g_free(text);
    return kept;
}

static const char *own_file(void)
{
    const char *path = getenv("STAND_IN_NODE");
    return path && *path ? path : NULL;
}

const char *stand_in_node(void)
{
    if (!own_file())
        return NULL;
    char *name = g_path_get_basename(own_file());
    if (g_str_has_suffix(name, ".ini"))
        *strrchr(name, '.') = '\0';
    return intern(name);
}

const char *stand_in_directory(void)
{
    return own_file() ? intern(g_path_get_dirname(own_file())) : NULL;
}

/* KEY of exactly GROUP in DIR/NAME.ini, or NULL. A file that is missing is empty. */
static const char *look_up(const char *name, const char *group, const char *key)
{
    static GMutex lock;
    static GHashTable *files;
    if (!own_file())
        return NULL;
    g_mutex_lock(&lock);
    if (!files)
        files = g_hash_table_new(g_str_hash, g_str_equal);
    GKeyFile *file = g_hash_table_lookup(files, name);
    if (!file) {
        g_autofree char *path = g_strdup_printf("%s/%s.ini", stand_in_directory(), name);
        g_autoptr(GError) error = NULL;
        file = g_key_file_new();
        if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &error) && error->domain != G_FILE_ERROR)
            g_error("%s: %s", path, error->message);
        g_hash_table_insert(files, g_strdup(name), file);
    }
    char *value = g_key_file_get_value(file, group, key, NULL);
    g_mutex_unlock(&lock);
    return value ? intern(g_strstrip(value)) : NULL;
}

static double number(const char *text, double otherwise)
{
    return text ? g_ascii_strtod(text, NULL) : otherwise;
}

const char *stand_in_text(const char *node, const char *group, const char *key, const char *otherwise)
{
    const char *name = node ?: stand_in_node();
    g_autofree char *general = g_strndup(group, strcspn(group, " "));
    return look_up(name, group, key) ?: look_up(name, general, key) ?: otherwise;
}

double stand_in_number(const char *node, const char *group, const char *key, double otherwise)
{
    return number(stand_in_text(node, group, key, NULL), otherwise);
}

/* Applies the group of fabric.ini whose name is those of the words that are not NULL. */
static void cross(StandInWire *wire, const char *kind, const char *first, const char *second)
{
    g_autofree char *group = g_strjoin(" ", kind, first, second, NULL);
    wire->factor *= number(look_up("fabric", group, "factor"), 1);
    wire->latency += number(look_up("fabric", group, "latency"), 0);
}

StandInWire stand_in_wire(const char *from, const char *to)
{
    StandInWire wire = { .factor = 1 };
    if (g_strcmp0(from, to) == 0)
        return wire;
    const char *here = stand_in_text(from, "node", "rack", ""),
               *there = stand_in_text(to, "node", "rack", "");
    cross(&wire, "link", from, to);
    cross(&wire, "link", to, from);
    cross(&wire, "rack", here, NULL);
    if (strcmp(here, there) != 0) {
        cross(&wire, "rack", there, NULL);
        cross(&wire, "uplink", here, NULL);
        cross(&wire, "uplink", there, NULL);
        cross(&wire, "spine", NULL, NULL);
    }
    return wire;
}
