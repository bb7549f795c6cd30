/* One entry of a config's benchmarks: its image, its arguments and its references. */
#include "base/os/file.h"
#include "base/text.h"
#include "hepscore/config/python.h"
#include "hepscore/config/reading.h"

static bool is_word(const char *text)
{
    return !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")];
}

/* Returns the reason why a config may not pass FLAG to a workload, or NULL if it may. */
static const char *reserved_for(const HepConfig *config, const char *flag)
{
    if (g_strv_contains(WORDS("--resultsdir", "-w", "-W"), flag))
        return "hep-score chooses the results directory";
    if (g_strv_contains(WORDS("--mop", "-m"), flag) && (config->clean_files || config->release != HEP_2_0))
        return "-C decides what is cleaned up";
    if (g_strv_contains(WORDS("--ncores", "-n"), flag) && config->ncores)
        return "ncores is set for all workloads";
    return NULL;
}

static void add_argument(HepReading *reading, GPtrArray *words, const YamlNode *key, const YamlNode *value)
{
    g_autofree char *shown = yaml_node_describe(key);
    if (value->kind != YAML_SCALAR || !*key->text) {
        problems_add(reading->problems, key->at, "the argument %s needs a name and a single value", shown);
        problems_hint(reading->problems, "put quotes around a value that starts with [ or {");
        return;
    }
    g_autofree char *flag = g_strconcat(*key->text == '-' ? "" : "--", key->text, NULL);
    g_autofree char *text = python_text(value);
    const char *reason = reserved_for(reading->config, flag);
    if (text_is(text, "None") || text_is(text, "False"))
        return;
    if (reason) {
        problems_warn(reading->problems, key->at, "the argument %s is left out: %s", shown, reason);
        return;
    }
    if (!is_word(flag) || !is_word(text))
        problems_warn(
            reading->problems, key->at,
            "the argument %s is passed on as one word; hep-score would drop it for its characters, so "
            "the scores may differ",
            shown);
    words_add(words, flag, text_is(text, "True") ? NULL : text, NULL);
}

static const char *const *read_args(HepReading *reading, const YamlNode *map)
{
    const HepConfig *config = reading->config;
    GPtrArray *words = pool_keep(reading->pool, words_new(), (GDestroyNotify)g_ptr_array_unref);
    if (config->release != HEP_PRE_1)
        words_add(words, "-W", NULL);
    if (config->clean_files)
        words_add(words, "--mop", "all", NULL);
    if (config->ncores)
        words_add(words, "--ncores", pool_printf(reading->pool, "%ld", config->ncores), NULL);
    const YamlNode *args = hep_read_map(reading, map, "args", KEY_OPTIONAL);
    if (args)
        EACH(const YamlNode, key, args->keys)
            add_argument(reading, words, key, args->items->pdata[key_index]);
    return words_end(words);
}

static json_t *read_references(HepReading *reading, const YamlNode *map)
{
    json_t *references = json_keep(reading->pool, json_object());
    const YamlNode *scores = hep_read_map(reading, map, "ref_scores", KEY_REQUIRED);
    if (!scores)
        return references;
    if (scores->keys->len == 0) {
        problems_add(reading->problems, scores->at, "ref_scores is empty, so nothing would be scored");
        problems_hint(reading->problems, "name a sub-score and its reference, as in {gen: 38.58}");
    }
    EACH(const YamlNode, key, scores->keys) {
        double number = hep_read_number(reading, scores, key->text, ABOVE_ZERO, 1);
        json_auto_t *typed = yaml_node_to_json(scores->items->pdata[key_index]);
        json_object_set_new(references, key->text,
                            json_is_integer(typed) ? json_incref(typed) : json_real(number));
    }
    return references;
}

static const char *read_summary(HepReading *reading, const YamlNode *map, const HepWorkload *workload)
{
    const char *file = hep_read_text(reading, map, "results_file", KEY_OPTIONAL);
    const YamlNode *node = yaml_node_get(map, "results_file");
    if (file && hep_check_path(reading, "results_file", node) && strstr(file, "/.."))
        problems_add(reading->problems, node->at, "results_file must stay inside the run's directory");
    if (!file)
        file = pool_printf(reading->pool, "%s_summary.json", workload->folder);
    /* Without -W, a workload makes a directory of its own. */
    return reading->config->release == HEP_PRE_1
               ? pool_printf(reading->pool, "%s*/%s", workload->folder, file)
               : file;
}

static const char *read_image(HepReading *reading, const YamlNode *map, const char *name,
                              const char *registry)
{
    const char *version = hep_read_text(reading, map, "version", KEY_REQUIRED);
    if (version && strpbrk(version, " \t\n"))
        problems_add(reading->problems, yaml_node_get(map, "version")->at,
                     "version: an image's tag cannot contain spaces");
    if (!version || !registry)
        return NULL;
    bool from_docker = g_str_has_prefix(registry, "docker://");
    bool bare = g_str_has_prefix(registry, "dir://") ||
                (from_docker && (reading->config->docker || reading->choices->portable));
    bool tagged = reading->addarch && !from_docker;
    const char *place = bare ? strstr(registry, "://") + 3 : registry;
    /* hep-score's engine finds a relative directory from where the command was typed. */
    if (bare && !from_docker && *place != '/' && !reading->choices->portable)
        place = pool_keep(reading->pool, file_absolute(NULL, place), g_free);
    return pool_printf(reading->pool, "%s/%s:%s%s%s", place, name, version, tagged ? "_" : "",
                       tagged ? reading->choices->arch : "");
}

static const char *read_folder(HepReading *reading, const YamlNode *key)
{
    const char *dash = reading->config->release == HEP_PRE_1 ? strrchr(key->text, '-') : NULL;
    const char *folder = pool_printf(reading->pool, "%.*s",
                                     (int)(dash ? (size_t)(dash - key->text) : strlen(key->text)), key->text);
    g_autofree char *shown = yaml_node_describe(key);
    bool taken = g_strv_contains(WORDS("tmp", "unpack", "scache"), folder);
    EACH(const HepWorkload, other, reading->config->workloads)
        taken = taken || text_is(other->folder, folder);
    if (!*folder || !is_word(key->text)) {
        problems_add(reading->problems, key->at, "%s cannot name a workload", shown);
        problems_hint(reading->problems, "use letters, digits, _ and -");
    } else if (taken) {
        problems_add(reading->problems, key->at, "the workload %s needs the directory %s/, which is taken",
                     shown, folder);
        problems_hint(reading->problems, "give its image another name");
    }
    return folder;
}

static bool read_gpu(HepReading *reading, const YamlNode *map)
{
    const YamlNode *node = yaml_node_get(map, "gpu");
    json_auto_t *value = node ? yaml_node_to_json(node) : json_false();
    if (node && !json_is_boolean(value)) {
        problems_warn(reading->problems, node->at,
                      "gpu is neither true nor false, so the workload gets no GPU");
        problems_hint(reading->problems, "write gpu: true, without quotes");
    }
    return json_is_true(value);
}

const YamlNode *hep_read_workload(HepReading *reading, const YamlNode *benchmarks, const YamlNode *key)
{
    HepConfig *config = reading->config;
    const YamlNode *map = hep_read_map(reading, benchmarks, key->text, KEY_REQUIRED);
    if (!map)
        return yaml_node_get(benchmarks, key->text);
    hep_warn_of_typos(
        reading, map,
        WORDS("version", "ref_scores", "weight", "results_file", "registry", "gpu", "args", "engine_args"));
    bool own_registry = yaml_node_get(map, "registry");
    const char *registry = own_registry ? hep_read_registry(reading, map) : config->registry;

    HepWorkload *workload = pool_alloc(reading->pool, sizeof *workload);
    workload->name = pool_text(reading->pool, key->text);
    workload->folder = read_folder(reading, key);
    workload->image = read_image(reading, map, key->text, registry);
    workload->summary = read_summary(reading, map, workload);
    workload->args = read_args(reading, map);
    workload->engine_args = hep_engine_args_of(reading, map);
    workload->references = read_references(reading, map);
    workload->weight = hep_read_number(reading, map, "weight", ZERO_OR_MORE, 1);
    workload->gpu = read_gpu(reading, map);
    g_ptr_array_add(config->workloads, workload);
    return own_registry && registry ? hep_with_text(reading, map, "registry", registry) : map;
}
