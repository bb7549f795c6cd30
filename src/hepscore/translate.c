#include "hepscore/translate.h"

#include "base/os/cpus.h"
#include "base/text.h"
#include "model/template.h"
#include "suite/load.h"

#include <sys/utsname.h>

bool hep_is_config(const YamlNode *root)
{
    return yaml_node_get(root, "hepscore") || yaml_node_get(root, "hepscore_benchmark");
}

bool hep_needs_tmp(const HepConfig *config)
{
    return config->release == HEP_2_0;
}

bool hep_needs_unpack(const HepConfig *config)
{
    return !config->docker && config->release != HEP_PRE_1;
}

static const char *engine_type(const HepConfig *config)
{
    return config->docker ? "docker" : "apptainer";
}

static json_t *literal(const char *text)
{
    g_autofree char *escaped = template_escape(text, NULL);
    return json_string(escaped);
}

static json_t *literals(const char *const *words)
{
    json_t *array = json_array();
    for (; *words; words++)
        json_array_append_new(array, literal(*words));
    return array;
}

/* A suite has no `scaling`, so every reference is divided by it, which multiplies the mean. A suite has no
 * weight of 0 either, so such a workload gets no references. */
static json_t *translate_workload(const HepConfig *config, const HepWorkload *workload)
{
    json_t *metrics = json_object(), *reference;
    const char *name;
    json_object_foreach(workload->references, name, reference) {
        json_t *scaled =
            workload->weight ? json_figure(json_number_value(reference) / config->scaling) : NULL;
        json_object_set_new(metrics, name, json_pack("{ss so*}", "better", "higher", "reference", scaled));
    }
    return json_pack("{so so ss ss so sf}", "image", literal(workload->image), "args",
                     literals(workload->args), "summary", workload->summary, "reader",
                     config->release == HEP_PRE_1 ? "flat-summary" : "summary", "metrics", metrics, "weight",
                     workload->weight ? workload->weight : 1);
}

/* The part of the suite that hep_translate and hep_drop_in_suite have in common. */
static json_t *translate(const HepConfig *config)
{
    json_t *workloads = json_object();
    EACH(const HepWorkload, workload, config->workloads)
        json_object_set_new(workloads, workload->folder, translate_workload(config, workload));
    g_autofree char *description = g_strconcat("From the hep-score config ", config->hash, NULL);
    json_t *telemetry =
        config->power_command ? json_pack("{so}", "power_command", json_text(config->power_command)) : NULL;
    return json_pack("{so* ss ss s{ss} ss ss sb s{sI} sI so}", "telemetry", telemetry, "name", config->name,
                     "description", description, "engine", "type", engine_type(config), "order", "sequence",
                     "on_failure", config->continue_fail ? "continue" : "stop", "remove_images",
                     config->clean, "repeat", "runs", (json_int_t)config->repetitions, "retries",
                     (json_int_t)config->retries, "workloads", workloads);
}

static json_t *entry_of(const json_t *suite, const HepWorkload *workload)
{
    return json_object_get(json_object_get(suite, "workloads"), workload->folder);
}

YamlNode *hep_translate(const YamlNode *root, Problems *problems)
{
    struct utsname system;
    uname(&system);
    CpuSet allowed = cpuset_allowed();
    HepChoices choices = {
        .ncores = -1, .portable = true, .cores = cpuset_count(&allowed), .arch = system.machine
    };
    g_autoptr(HepConfig) config = hep_config_read(root, &choices, problems);
    if (!config)
        return NULL;
    json_auto_t *suite = translate(config);
    /* The config has no timeout, and one run of an experiment's workload can take hours. */
    json_object_set_new(suite, "timeout", json_string("12h"));
    EACH(const HepWorkload, workload, config->workloads) {
        if (workload->gpu)
            json_object_set_new(entry_of(suite, workload), "resources",
                                json_pack("{ss ss}", "gpus", "all", "gpu_vendor", "nvidia"));
        if (json_object_size(workload->engine_args))
            json_object_set(entry_of(suite, workload), "engine_args", workload->engine_args);
    }
    return yaml_node_from_json(suite, root->at.file);
}

json_t *hep_engine_args(const HepConfig *config, const HepHost *host, const HepWorkload *workload)
{
    bool podman = config->docker && text_is(host->implementation, "podman");
    return json_object_get(workload->engine_args, podman ? "podman" : engine_type(config));
}

/* The engine's arguments that come before the bind of /results. */
static json_t *leading_args(const HepConfig *config, const HepHost *host)
{
    return config->docker                 ? json_pack("[ss o*]", "--rm", "--network=host",
                                      host->cpuset ? json_sprintf("--cpuset-cpus=%s", host->cpuset) : NULL)
           : config->release == HEP_PRE_1 ? json_pack("[s]", "-C")
                                          : json_pack("[sss]", "-i", "-c", "-e");
}

/* The engine's arguments that come between the bind of /results and the image. */
static json_t *trailing_args(const HepConfig *config, const HepHost *host, const HepWorkload *workload,
                             const char *dir)
{
    g_autoptr(GPtrArray) words = words_new();
    const char *bind = config->docker ? "-v" : "-B";
    if (hep_needs_tmp(config)) {
        g_autofree char *tmp = g_strconcat(dir, "/tmp:/tmp", NULL),
                        *var_tmp = g_strconcat(dir, "/tmp:/var/tmp", NULL);
        words_add(words, bind, tmp, bind, var_tmp, NULL);
    } else if (!config->docker) {
        words_add(words, bind, config->release == HEP_PRE_1 ? "/tmp:/tmp" : "/tmp", NULL);
    }
    if (hep_needs_unpack(config) && host->userns && host->unsquash &&
        !(config->release == HEP_2_0 && host->root))
        words_add(words, "--unsquash", NULL);
    if (!config->docker && host->userns && config->userns)
        words_add(words, "-u", NULL);
    if (workload->gpu)
        words_add(words, config->docker ? "--gpus" : "--nv", config->docker ? "all" : NULL, NULL);
    json_t *all = json_words(words_end(words));
    json_array_extend(all, hep_engine_args(config, host, workload));
    return all;
}

/* Sets VARIABLE under both of the engine's names to DIR/FOLDER, or unsets it if FOLDER is NULL. */
static void set_variable(json_t *env, const char *variable, const char *dir, const char *folder)
{
    g_autofree char *value = folder ? g_build_filename(dir, folder, NULL) : g_strdup("");
    g_autofree char *older = g_strconcat("SINGULARITY_", variable, NULL),
                    *newer = g_strconcat("APPTAINER_", variable, NULL);
    json_object_set_new(env, older, json_string(value));
    json_object_set_new(env, newer, json_string(value));
}

static json_t *singularity_environment(const HepConfig *config, const char *dir)
{
    json_t *env = json_object();
    if (hep_needs_unpack(config))
        set_variable(env, "TMPDIR", dir, "unpack");
    if (config->clean)
        set_variable(env, "CACHEDIR", dir, "scache");
    if (config->release == HEP_2_0) {
        set_variable(env, "BIND", dir, NULL);
        set_variable(env, "BINDPATH", dir, NULL);
    }
    return env;
}

YamlNode *hep_drop_in_suite(const HepConfig *config, const HepHost *host, const char *dir, double timeout)
{
    json_auto_t *suite = translate(config);
    g_autofree char *log_name = g_strconcat(config->engine, "_logs", NULL);
    const char *type = engine_type(config);
    json_auto_t *manner = json_pack("{s{ss ss s{so} so*} ss sb ss ss so}", "engine", "type", type, "program",
                                    config->engine, "args", type, leading_args(config, host), "env",
                                    config->docker ? NULL : singularity_environment(config, dir), "pull",
                                    "on-use", "shim", false, "layout", "flat", "log_name", log_name,
                                    "timeout", timeout ? json_real(timeout) : json_string("none"));
    json_object_update(suite, manner);
    EACH(const HepWorkload, workload, config->workloads)
        json_object_set_new(entry_of(suite, workload), "engine_args",
                            json_pack("{so}", type, trailing_args(config, host, workload, dir)));
    return yaml_node_from_json(suite, "the config, as a suite");
}

void hep_mark_gpu_workloads(const HepConfig *config, Suite *suite)
{
    EACH(Workload, workload, suite->workloads)
        EACH(const HepWorkload, configured, config->workloads)
            if (text_is(configured->folder, workload->name))
                workload->gpu_in_engine_args = configured->gpu;
}
