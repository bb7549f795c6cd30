#include "base/data/yaml-node.h"

#include "base/text.h"

#include <math.h>

enum { NODE_OVERHEAD = 32 };

YamlNode *yaml_node_new(YamlKind kind, Position at)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){ .kind = kind, .at = at, .weight = NODE_OVERHEAD, .references = 1 };
    if (kind != YAML_SCALAR)
        node->items = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_node_unref);
    if (kind == YAML_MAP)
        node->keys = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_node_unref);
    return node;
}

YamlNode *yaml_node_new_scalar(const char *text, bool plain, Position at)
{
    YamlNode *node = yaml_node_new(YAML_SCALAR, at);
    node->text = g_strdup(text);
    node->plain = plain;
    node->weight += strlen(text);
    return node;
}

YamlNode *yaml_node_ref(const YamlNode *node)
{
    ((YamlNode *)node)->references++;
    return (YamlNode *)node;
}

void yaml_node_unref(YamlNode *node)
{
    if (!node || --node->references > 0)
        return;
    g_free(node->text);
    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_clear_pointer(&node->items, g_ptr_array_unref);
    g_free(node);
}

void yaml_node_append(YamlNode *parent, YamlNode *key, YamlNode *value)
{
    if (key)
        g_ptr_array_add(parent->keys, key);
    g_ptr_array_add(parent->items, value);
    parent->weight += value->weight + (key ? key->weight : 0);
    parent->height = MAX(parent->height, value->height + 1);
}

static int find(const YamlNode *map, const char *name)
{
    if (map)
        EACH(const YamlNode, key, map->keys)
            if (text_is(key->text, name))
                return (int)key_index;
    return -1;
}

const YamlNode *yaml_node_get(const YamlNode *map, const char *key)
{
    int i = find(map, key);
    return i < 0 ? NULL : map->items->pdata[i];
}

const YamlNode *yaml_node_key(const YamlNode *map, const char *key)
{
    int i = find(map, key);
    return i < 0 ? NULL : map->keys->pdata[i];
}

/* Whether TEXT is one of WORDS, which have a space on either side. */
static bool among(const char *text, const char *words)
{
    char padded[12];
    return !strchr(text, ' ') && g_snprintf(padded, sizeof padded, " %s ", text) < (int)sizeof padded &&
           strstr(words, padded);
}

bool yaml_node_is_null(const YamlNode *node)
{
    return node->plain && (!*node->text || among(node->text, " ~ null Null NULL "));
}

char *yaml_node_describe(const YamlNode *node)
{
    if (node->kind != YAML_SCALAR)
        return g_strdup(node->kind == YAML_MAP ? "a mapping" : "a list");
    g_autofree char *shown = text_excerpt(node->text, 40);
    return node->plain && !*shown ? g_strdup("nothing") : g_strdup_printf("'%s'", shown);
}

static bool matches(GRegex **compiled, const char *pattern, const char *text)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY | G_REGEX_RAW, 0, NULL);
    return g_regex_match(*compiled, text, 0, NULL);
}

/* Sums the parts of 1:30:15 in base 60; an ordinary number has one part. */
static double sexagesimal(const char *digits)
{
    double value = 0;
    for (char *end;; digits = end + 1) {
        value = value * 60 + g_ascii_strtod(digits, &end);
        if (*end != ':')
            return value;
    }
}

/* NULL if TEXT is no number, or is an integer beyond 64 bits. */
static json_t *resolve_number(const char *text)
{
    static GRegex *integer, *real;
    if (!strchr("+-." G_CSET_DIGITS, *text))
        return NULL;
    bool whole =
        matches(&integer, "[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$", text);
    if (!whole &&
        !matches(&real,
                 "([-+]?[0-9][0-9_]*\\.[0-9_]*|\\.[0-9][0-9_]*)([eE][-+][0-9]+)?$|"
                 "[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\\.[0-9_]*$|[-+]?\\.(inf|Inf|INF)$|\\.(nan|NaN|NAN)$",
                 text))
        return NULL;
    int sign = *text == '-' ? -1 : 1;
    g_auto(GStrv) groups = g_strsplit(text + strspn(text, "+-"), "_", -1);
    g_autofree char *digits = g_strjoinv("", groups);
    if (!whole)
        return json_figure(sign * sexagesimal(digits + (*digits == '.' && g_ascii_isalpha(digits[1]))));
    if (strchr(digits, ':'))
        return sexagesimal(digits) < 0x1p53 ? json_integer(sign * (json_int_t)sexagesimal(digits)) : NULL;
    bool binary = g_str_has_prefix(digits, "0b");
    guint64 value = g_ascii_strtoull(digits + 2 * binary, NULL, binary ? 2 : 0);
    return value <= G_MAXINT64 ? json_integer(sign * (json_int_t)value) : NULL;
}

static json_t *resolve_scalar(const YamlNode *node)
{
    if (!node->plain)
        return json_text(node->text);
    if (yaml_node_is_null(node))
        return json_null();
    if (among(node->text, " yes Yes YES true True TRUE on On ON "))
        return json_true();
    if (among(node->text, " no No NO false False FALSE off Off OFF "))
        return json_false();
    json_t *number = resolve_number(node->text);
    return number ? number : json_text(node->text);
}

json_t *yaml_node_to_json(const YamlNode *node)
{
    if (node->kind == YAML_SCALAR)
        return resolve_scalar(node);
    json_t *out = node->kind == YAML_MAP ? json_object() : json_array();
    EACH(const YamlNode, item, node->items) {
        if (node->kind == YAML_MAP)
            json_object_set_new(out, ((YamlNode *)node->keys->pdata[item_index])->text,
                                yaml_node_to_json(item));
        else
            json_array_append_new(out, yaml_node_to_json(item));
    }
    return out;
}

YamlNode *yaml_node_from_json(const json_t *value, const char *name)
{
    Position at = { .file = g_intern_string(name) };
    if (json_is_string(value) && !json_is_figure(value))
        return yaml_node_new_scalar(json_string_value(value), false, at);
    if (!json_is_object(value) && !json_is_array(value)) {
        g_autofree char *text = json_format(value, STYLE_COMPACT);
        if (json_is_real(value) && strchr(text, 'e') &&
            !strchr(text, '.')) { /* 1e+20 is a string in YAML 1.1 */
            g_autofree char *bare = text;
            text = g_strdup_printf("%.*s.0%s", (int)strcspn(bare, "e"), bare, strchr(bare, 'e'));
        }
        return yaml_node_new_scalar(text, true, at);
    }
    YamlNode *node = yaml_node_new(json_is_object(value) ? YAML_MAP : YAML_LIST, at);
    const char *key;
    json_t *item;
    size_t i;
    json_object_foreach((json_t *)value, key, item)
        yaml_node_append(node, yaml_node_new_scalar(key, false, at), yaml_node_from_json(item, name));
    json_array_foreach(value, i, item)
        yaml_node_append(node, NULL, yaml_node_from_json(item, name));
    return node;
}
