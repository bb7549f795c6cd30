#include "hepscore/config/reading.h"

#include "base/quantity.h"
#include "base/text.h"
#include "hepscore/config/python.h"

#include <math.h>

enum { MOST_COUNT = 100000 };

static const YamlNode *find(HepReading *reading, const YamlNode *map, const char *key, Presence presence)
{
    const YamlNode *node = yaml_node_get(map, key);
    if (map && !node && presence == KEY_REQUIRED) {
        problems_add(reading->problems, map->at, "'%s' is missing", key);
        problems_hint(reading->problems,
                      "add it to the mapping that starts here; 'hep-score -p' prints a whole config");
    }
    return node;
}

static void expected(HepReading *reading, const char *key, const YamlNode *node, const char *what)
{
    g_autofree char *name = text_excerpt(key, 60), *found = yaml_node_describe(node);
    bool quoted = node->kind == YAML_SCALAR && !node->plain;
    problems_add(reading->problems, node->at, "%s: expected %s, found %s%s", name, what, found,
                 quoted ? " in quotes" : "");
}

const YamlNode *hep_read_map(HepReading *reading, const YamlNode *map, const char *key, Presence presence)
{
    const YamlNode *node = find(reading, map, key, presence);
    if (!node || node->kind == YAML_MAP)
        return node;
    if (presence == KEY_REQUIRED || !yaml_node_is_null(node)) {
        expected(reading, key, node, "a mapping");
        problems_hint(reading->problems, "put indented 'name: value' lines below it");
    }
    return NULL;
}

static const char *text_of(HepReading *reading, const char *key, const YamlNode *node)
{
    json_auto_t *value = python_value(node);
    if (json_is_string(value) && !json_is_figure(value) && *node->text)
        return pool_text(reading->pool, node->text);
    expected(reading, key, node, "text");
    if (json_is_figure(value) || json_is_boolean(value))
        problems_hint(reading->problems, "YAML takes that for a %s; write \"%s\", with the quotes",
                      json_is_boolean(value) ? "boolean" : "number", node->text);
    return NULL;
}

const char *hep_read_text(HepReading *reading, const YamlNode *map, const char *key, Presence presence)
{
    const YamlNode *node = find(reading, map, key, presence);
    return node ? text_of(reading, key, node) : NULL;
}

const char *hep_read_choice(HepReading *reading, const YamlNode *map, const char *key,
                            const char *const *choices, Presence presence)
{
    const char *text = hep_read_text(reading, map, key, presence);
    if (!text || g_strv_contains(choices, text))
        return text;
    g_autofree char *list = g_strjoinv(" or ", (char **)choices);
    expected(reading, key, yaml_node_get(map, key), list);
    return NULL;
}

long hep_read_count(HepReading *reading, const YamlNode *map, const char *key, long least, Presence presence)
{
    const YamlNode *node = find(reading, map, key, presence);
    if (!node)
        return 0;
    json_auto_t *value = yaml_node_to_json(node);
    if (json_is_integer(value) && json_integer_value(value) >= least &&
        json_integer_value(value) <= MOST_COUNT)
        return (long)json_integer_value(value);
    expected(reading, key, node,
             pool_printf(reading->pool, "a whole number from %ld to %d", least, MOST_COUNT));
    return 0;
}

bool hep_read_flag(HepReading *reading, const YamlNode *map, const char *key)
{
    const YamlNode *node = yaml_node_get(map, key);
    json_auto_t *value = node ? yaml_node_to_json(node) : json_false();
    if (node && !json_is_boolean(value))
        expected(reading, key, node, "true or false");
    return json_is_true(value);
}

double hep_read_number(HepReading *reading, const YamlNode *map, const char *key, Sign sign, double fallback)
{
    const YamlNode *node = yaml_node_get(map, key);
    if (!node)
        return fallback;
    json_auto_t *value = python_value(node);
    double number = json_figure_value(value);
    if (json_is_string(value) && !json_is_figure(value) && !number_parse(node->text, &number, NULL))
        number = NAN;
    if (isfinite(number) && (number > 0 || (number == 0 && sign == ZERO_OR_MORE)))
        return number;
    expected(reading, key, node, sign == ABOVE_ZERO ? "a number above 0" : "a number, 0 or more");
    return fallback;
}

bool hep_check_path(HepReading *reading, const char *key, const YamlNode *node)
{
    if (g_ascii_isalpha(*node->text) &&
        !node->text[strspn(node->text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS ":/_.~-")])
        return true;
    expected(reading, key, node, "a letter, then only letters, digits and :/_.~-");
    return false;
}

static const char *with_scheme(const GPtrArray *uris, const char *scheme)
{
    EACH(const char, uri, uris)
        if (g_str_has_prefix(uri, scheme) && g_str_has_prefix(uri + strlen(scheme), "://"))
            return uri;
    return NULL;
}

const char *hep_read_registry(HepReading *reading, const YamlNode *map)
{
    const YamlNode *node = find(reading, map, "registry", KEY_REQUIRED);
    if (!node)
        return NULL;
    if (node->kind == YAML_LIST && reading->config->release != HEP_2_0) {
        expected(reading, "registry", node, "one URI");
        problems_hint(reading->problems, "a list of registries needs --compat 2.0");
        return NULL;
    }
    GPtrArray *uris = pool_array(reading->pool);
    for (guint i = 0; i < (node->kind == YAML_LIST ? node->items->len : 1); i++) {
        const YamlNode *item = node->kind == YAML_LIST ? node->items->pdata[i] : node;
        const char *uri = text_of(reading, "registry", item);
        if (!uri || !hep_check_path(reading, "registry", item))
            return NULL;
        g_ptr_array_add(uris, (void *)uri);
    }
    bool docker = reading->config->docker;
    const char *only = docker ? "docker" : reading->scheme;
    if (docker && reading->scheme && !text_is(reading->scheme, only)) {
        problems_add(reading->problems, node->at, "docker cannot run images from %s://", reading->scheme);
        problems_hint(reading->problems, "add -m singularity, or leave out container_uri");
        return NULL;
    }
    const char *uri = only || reading->choices->portable ? with_scheme(uris, only ? only : "docker") : NULL;
    for (const char *const *scheme = hep_schemes; !uri && !only && *scheme; scheme++)
        uri = with_scheme(uris, *scheme);
    if (uri)
        return uri;
    problems_add(reading->problems, node->at, "registry: no URI starts with %s://%s", only ? only : "oras",
                 docker ? ", the only kind that docker can pull"
                 : only ? ""
                        : ", docker://, shub://, dir:// or https://");
    problems_hint(reading->problems, "%s",
                  docker
                      ? "give one with -R, or use -m singularity; the built-in config of --compat 2.0 has one"
                      : "give one here, or with -R");
    return NULL;
}

void hep_warn_of_typos(HepReading *reading, const YamlNode *map, const char *const *known)
{
    if (!map)
        return;
    EACH(const YamlNode, key, map->keys) {
        const char *meant = g_strv_contains(known, key->text) ? NULL : text_nearest(key->text, known);
        if (meant && !yaml_node_get(map, meant)) {
            g_autofree char *shown = yaml_node_describe(key);
            problems_warn(reading->problems, key->at, "the key %s has no effect", shown);
            problems_hint(reading->problems, "did you mean '%s'?", meant);
        }
    }
}

const YamlNode *hep_with(HepReading *reading, const YamlNode *map, const char *key, YamlNode *value)
{
    YamlNode *copy =
        pool_keep(reading->pool, yaml_node_new(YAML_MAP, map->at), (GDestroyNotify)yaml_node_unref);
    EACH(const YamlNode, name, map->keys)
        yaml_node_append(copy, yaml_node_ref(name),
                         text_is(name->text, key) ? value : yaml_node_ref(map->items->pdata[name_index]));
    if (!yaml_node_get(map, key))
        yaml_node_append(copy, yaml_node_new_scalar(key, false, value->at), value);
    return copy;
}

const YamlNode *hep_with_text(HepReading *reading, const YamlNode *map, const char *key, const char *text)
{
    return hep_with(reading, map, key,
                    yaml_node_new_scalar(text, false, (Position){ .file = "the command line" }));
}
