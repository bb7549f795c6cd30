#include "hepscore/config/config.h"

#include "base/data/yaml.h"
#include "base/text.h"
#include "hepscore/config/python.h"
#include "hepscore/config/reading.h"

enum { MOST_WORKLOADS = 1000, LONGEST_NAME = 200 };

const char *const hep_release_names[] = { "", "1.0rc", "1.5", "2.0", NULL };
const char *const hep_engines[] = { "singularity", "docker", NULL };
const char *const hep_schemes[] = { "oras", "docker", "shub", "dir", "https", NULL };

static bool lists_registries(const YamlNode *map)
{
    const YamlNode *registry = yaml_node_get(map, "registry");
    return registry && registry->kind == YAML_LIST;
}

HepRelease hep_config_release(const YamlNode *root)
{
    const YamlNode *body = yaml_node_get(root, "hepscore_benchmark"),
                   *benchmarks = yaml_node_get(body, "benchmarks");
    bool newer =
        body ? lists_registries(yaml_node_get(body, "settings")) : yaml_node_get(root, "hepscore") != NULL;
    if (benchmarks)
        EACH(const YamlNode, key, benchmarks->keys)
            newer = newer || (*key->text != '.' && lists_registries(benchmarks->items->pdata[key_index]));
    return newer ? HEP_2_0 : HEP_1_5;
}

const YamlNode *hep_config_body(const YamlNode *root, HepRelease release, Problems *problems)
{
    const YamlNode *body = yaml_node_get(root, "hepscore_benchmark"),
                   *newer = yaml_node_get(root, "hepscore");
    if (body || (newer && release != HEP_1_5))
        return body ? body : newer;
    if (newer) {
        problems_add(problems, yaml_node_key(root, "hepscore")->at,
                     "hep-score 1.5 does not know the key 'hepscore'");
        problems_hint(problems, "rename it to 'hepscore_benchmark', or leave out --compat 1.5");
    } else {
        problems_add(problems, root->at, "%s no top-level key 'hepscore' or 'hepscore_benchmark'",
                     yaml_node_is_null(root) ? "the file is empty, and so has" : "there is");
        problems_hint(problems, "'hep-score -p' prints a whole config");
    }
    return NULL;
}

/* Applies the flags and options that overwrite settings, and therefore change the hash. */
static const YamlNode * override(HepReading *reading, const YamlNode *settings, const YamlNode *options)
{
    const HepChoices *choices = reading->choices;
    HepConfig *config = reading->config;
    hep_warn_of_typos(reading, options,
                      WORDS("clean", "clean_files", "userns", "container_uri", "ncores", "registry",
                            "engine_args", "power_command"));
    config->power_command =
        choices->power_command ?: hep_read_text(reading, options, "power_command", KEY_OPTIONAL);
    config->clean = hep_read_flag(reading, options, "clean") || choices->clean;
    config->clean_files = hep_read_flag(reading, options, "clean_files") || choices->clean_files;
    config->userns = hep_read_flag(reading, options, "userns") || choices->userns;
    if (choices->engine)
        settings = hep_with_text(reading, settings, "container_exec", choices->engine);
    if (config->release != HEP_2_0) {
        const YamlNode *ignored[] = { yaml_node_key(settings, "ncores"), yaml_node_key(options, "ncores"),
                                      yaml_node_key(options, "registry"),
                                      yaml_node_key(options, "container_uri") };
        for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
            if (ignored[i])
                problems_warn(reading->problems, ignored[i]->at, "%s has no effect without --compat 2.0",
                              ignored[i]->text);
        return settings;
    }
    reading->scheme = choices->scheme
                          ? choices->scheme
                          : hep_read_choice(reading, options, "container_uri", hep_schemes, KEY_OPTIONAL);
    if (choices->registry)
        settings = hep_with_text(reading, settings, "registry", choices->registry);
    else if (yaml_node_get(options, "registry"))
        settings = hep_with(reading, settings, "registry", yaml_node_ref(yaml_node_get(options, "registry")));
    config->ncores = choices->ncores >= 0
                         ? choices->ncores
                         : hep_read_count(reading, yaml_node_get(options, "ncores") ? options : settings,
                                          "ncores", 0, KEY_OPTIONAL);
    /* A batch slot sets ncores only if neither a flag nor the config has. */
    if (choices->ncores < 0 && choices->threads &&
        (!choices->slot || (!config->ncores && choices->threads < choices->cores)))
        config->ncores = choices->threads;
    if (config->ncores == choices->cores)
        config->ncores = 0;
    return hep_with(
        reading, settings, "ncores",
        yaml_node_new_scalar(pool_printf(reading->pool, "%ld", config->ncores), true, settings->at));
}

/* APP_INFO is NULL unless the config has the layout from before 1.0. Returns the settings as they are
 * hashed. */
static const YamlNode *read_settings(HepReading *reading, const YamlNode *settings, const YamlNode *app_info)
{
    HepConfig *config = reading->config;
    const YamlNode *identity = app_info ? app_info : settings,
                   *carry_on = yaml_node_get(settings, "continue_fail");
    hep_warn_of_typos(reading, settings,
                      WORDS("name", "reference_machine", "registry", "method", "repetitions", "retries",
                            "scaling", "container_exec", "continue_fail", "addarch", "ncores",
                            "engine_args"));
    config->name = hep_read_text(reading, identity, "name", KEY_REQUIRED);
    if (config->name && (strchr(config->name, '/') || strlen(config->name) > LONGEST_NAME))
        problems_add(reading->problems, yaml_node_get(identity, "name")->at,
                     "name is also that of the result file, so it may have no / and at most %d bytes",
                     LONGEST_NAME);
    if (!yaml_node_get(identity, "reference_machine")) /* a label, of whatever type */
        hep_read_text(reading, identity, "reference_machine", KEY_REQUIRED);
    hep_read_choice(reading, settings, "method", WORDS("geometric_mean"), KEY_REQUIRED);
    config->repetitions = hep_read_count(reading, settings, "repetitions", 1, KEY_REQUIRED);
    config->retries = hep_read_count(reading, settings, "retries", 0, KEY_OPTIONAL);
    config->scaling = hep_read_number(reading, settings, "scaling", ABOVE_ZERO, 1);
    config->docker =
        text_is(hep_read_choice(reading, settings, "container_exec", hep_engines, KEY_OPTIONAL), "docker");
    config->engine = hep_engines[config->docker];
    config->continue_fail = carry_on && !json_is_false(json_keep(reading->pool, yaml_node_to_json(carry_on)));
    reading->addarch = hep_read_flag(reading, settings, "addarch");
    config->registry = hep_read_registry(reading, identity);
    return config->registry && !app_info ? hep_with_text(reading, settings, "registry", config->registry)
                                         : settings;
}

static YamlNode *read_benchmarks(HepReading *reading, const YamlNode *benchmarks)
{
    YamlNode *kept = yaml_node_new(YAML_MAP, benchmarks->at);
    if (benchmarks->keys->len > MOST_WORKLOADS) {
        problems_add(reading->problems, benchmarks->at, "there are more workloads than the limit of %d",
                     MOST_WORKLOADS);
        return kept;
    }
    EACH(const YamlNode, key, benchmarks->keys)
        if (*key->text != '.')
            yaml_node_append(kept, yaml_node_ref(key),
                             yaml_node_ref(hep_read_workload(reading, benchmarks, key)));
    double weight = 0;
    EACH(const HepWorkload, workload, reading->config->workloads)
        weight += workload->weight;
    if (kept->keys->len == 0) {
        problems_add(reading->problems, benchmarks->at, "there is no workload to run");
        problems_hint(reading->problems, benchmarks->keys->len
                                             ? "a name that starts with a dot is skipped: remove a dot"
                                             : "add one under benchmarks");
    } else if (weight == 0 && reading->config->workloads->len == kept->keys->len) {
        problems_add(reading->problems, benchmarks->at, "every weight is 0, so nothing would be scored");
    }
    return kept;
}

/* hep-score silently accepts any key. These two are seatrial's own, though, and whoever wrote one expects it
 * to have an effect. */
static void warn_of_misplaced_keys(HepReading *reading, const YamlNode *root, const YamlNode *body,
                                   const YamlNode *settings)
{
    const YamlNode *keys[] = { yaml_node_key(root, "engine_args"), yaml_node_key(body, "engine_args"),
                               yaml_node_key(root, "power_command"), yaml_node_key(body, "power_command"),
                               yaml_node_key(settings, "power_command") };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i]) {
            problems_warn(reading->problems, keys[i]->at, "%s has no effect here", keys[i]->text);
            problems_hint(reading->problems, "move it under options");
        }
}

static void hash_and_echo(HepConfig *config, const YamlNode *body)
{
    g_autoptr(YamlNode) hashed = yaml_node_new(YAML_MAP, body->at);
    EACH(const YamlNode, key, body->keys)
        /* hep-score leaves out of the hash any key that is a substring of "options", such as "opt". */
        if (!strstr("options", key->text))
            yaml_node_append(hashed, yaml_node_ref(key), yaml_node_ref(body->items->pdata[key_index]));
    config->hash = pool_keep(config->pool, python_hash(hashed), g_free);
    config->echo = json_keep(config->pool, python_value(body));
    json_object_del(config->echo, "options");
}

HepConfig *hep_config_read(const YamlNode *root, const HepChoices *choices, Problems *problems)
{
    size_t errors = problems->errors;
    Pool *pool = pool_new();
    g_autoptr(HepConfig) config = pool_alloc(pool, sizeof *config);
    *config = (HepConfig){ .release = choices->release ? choices->release : hep_config_release(root),
                           .workloads = pool_array(pool),
                           .pool = pool };
    HepReading reading = { config, choices, .pool = pool, .problems = problems };
    if (!hep_config_body(root, config->release, problems))
        return NULL;
    const YamlNode *old_key = yaml_node_key(root, "hepscore_benchmark");
    if (old_key && yaml_node_get(root, "hepscore"))
        problems_warn(problems, yaml_node_key(root, "hepscore")->at,
                      "'hepscore' is ignored, since there is 'hepscore_benchmark'");
    else if (old_key && config->release == HEP_2_0)
        problems_warn(problems, old_key->at, "hep-score 2.0 calls this key 'hepscore'");

    const YamlNode *body = hep_read_map(&reading, root, old_key ? old_key->text : "hepscore", KEY_REQUIRED);
    const YamlNode *settings = hep_read_map(&reading, body, "settings", KEY_REQUIRED);
    const YamlNode *benchmarks = hep_read_map(&reading, body, "benchmarks", KEY_REQUIRED);
    const YamlNode *options = hep_read_map(&reading, body, "options", KEY_OPTIONAL);
    const YamlNode *app_info =
        yaml_node_get(settings, "name") ? NULL : hep_read_map(&reading, body, "app_info", KEY_OPTIONAL);
    if (!settings || !benchmarks)
        return NULL;
    if (app_info && (choices->scheme || choices->registry || choices->ncores >= 0))
        problems_add(problems, app_info->at,
                     "-i, -R and --ncores do not apply to a config with app_info, from before 1.0");
    if (app_info)
        config->release = HEP_PRE_1;
    settings = read_settings(&reading, override(&reading, settings, options), app_info);
    reading.engine_args = json_keep(pool, json_object());
    hep_read_engine_args(&reading, options, reading.engine_args);
    hep_read_engine_args(&reading, settings, reading.engine_args);
    warn_of_misplaced_keys(&reading, root, body, settings);
    body = hep_with(&reading, body, "settings", yaml_node_ref(settings));
    body = hep_with(&reading, body, "benchmarks", read_benchmarks(&reading, benchmarks));
    if (problems->errors > errors)
        return NULL;
    hash_and_echo(config, body);
    return g_steal_pointer(&config);
}

void hep_config_free(HepConfig *config)
{
    if (config)
        pool_free(config->pool);
}
