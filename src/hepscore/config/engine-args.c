/* Reads `engine_args`, a key that seatrial adds to a config for extra arguments to the container engine. */
#include "base/text.h"
#include "hepscore/config/reading.h"

#define KEY "engine_args"
#define HINT                                                                                                 \
    "write it like " KEY ": [-B, /etc/OpenCL], or by engine: {apptainer: [--nv], docker: [--gpus, all]}"

static const char *const engine_names[] = { "apptainer", "singularity", "docker", "podman", NULL };

/* Singularity and apptainer are one engine to a suite. */
static void append(json_t *table, const char *engine, const char *const *words)
{
    engine = text_is(engine, "singularity") ? "apptainer" : engine;
    if (!words || !*words)
        return;
    if (!json_object_get(table, engine))
        json_object_set_new(table, engine, json_array());
    json_auto_t *more = json_words(words);
    json_array_extend(json_object_get(table, engine), more);
}

/* Arguments that name no engine go to the config's engine. For docker they also go to podman, which may be
 * installed under that name. */
static void append_to_chosen(const HepReading *reading, json_t *table, const char *const *words)
{
    append(table, reading->config->engine, words);
    if (reading->config->docker)
        append(table, "podman", words);
}

/* A list has one word in each item, and a string is split as a shell would. Returns NULL after a problem. */
static const char *const *read_words(HepReading *reading, const YamlNode *node)
{
    GPtrArray *words = pool_keep(reading->pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    g_auto(GStrv) split = NULL;
    bool valid =
        node->kind == YAML_LIST || yaml_node_is_null(node) ||
        (node->kind == YAML_SCALAR && (!*node->text || g_shell_parse_argv(node->text, NULL, &split, NULL)));
    words_extend(words, (const char *const *)split);
    EACH(const YamlNode, item, node->items)
        if ((valid = valid && item->kind == YAML_SCALAR))
            words_add(words, item->text, NULL);
    /* The engine would take a first word without a dash for the image. */
    if (valid && (!words->len || *(char *)words->pdata[0] == '-'))
        return words_end(words);
    g_autofree char *found = yaml_node_describe(node);
    problems_add(reading->problems, node->at, KEY ": expected the engine's options, as words, found %s",
                 found);
    problems_hint(reading->problems, HINT);
    return NULL;
}

void hep_read_engine_args(HepReading *reading, const YamlNode *map, json_t *table)
{
    const YamlNode *node = yaml_node_get(map, KEY);
    if (node && node->kind != YAML_MAP)
        append_to_chosen(reading, table, read_words(reading, node));
    EACH(const YamlNode, key, yaml_node_keys(node)) {
        if (!g_strv_contains(engine_names, key->text)) {
            g_autofree char *shown = yaml_node_describe(key),
                            *hint = text_suggest(key->text, engine_names, "the engines are");
            problems_add(reading->problems, key->at, KEY ": %s is no engine", shown);
            problems_hint(reading->problems, "%s", hint);
            continue;
        }
        const char *const *words = read_words(reading, node->items->pdata[key_index]);
        append(table, key->text, words);
        if (text_is(key->text, "docker") && !yaml_node_get(node, "podman"))
            append(table, "podman", words);
    }
}

json_t *hep_engine_args_of(HepReading *reading, const YamlNode *map)
{
    json_t *table = json_keep(reading->pool, json_deep_copy(reading->engine_args));
    hep_read_engine_args(reading, map, table);
    append_to_chosen(reading, table, reading->choices->engine_args);
    return table;
}
