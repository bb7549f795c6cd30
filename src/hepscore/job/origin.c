#include "hepscore/job/origin.h"

#include "base/data/yaml.h"
#include "base/text.h"
#include "hepscore/config/python.h"
#include "run/run.h"

json_t *hep_origin(const HepJob *job, const char *dir)
{
    const HepChoices *choices = &job->choices;
    const HepHost *host = &job->host;
    g_autofree char *config = python_yaml(job->root);
    json_t *flags =
        json_pack("{ss ss* ss* ss* sI sb sb sb so sb sb}", "compat", hep_release_names[choices->release],
                  "container_exec", choices->engine, "container_uri", choices->scheme, "registry",
                  choices->registry, "ncores", (json_int_t)choices->ncores, "clean", choices->clean,
                  "clean_files", choices->clean_files, "userns", choices->userns, "outfile",
                  json_text(job->outfile), "yaml", job->yaml, "verbose", job->verbose);
    json_t *machine =
        json_pack("{so so si si ss so}", "system", json_text(host->system), "arch", json_text(host->arch),
                  "cores", host->cores, "cpus", host->cpus, "implementation", host->implementation, "version",
                  json_text(host->version_line));
    json_object_set_new(flags, "threads", json_integer(choices->threads));
    json_object_set_new(flags, "slot", json_text(choices->slot));
    json_object_set_new(machine, "cpuset", json_text(host->cpuset));
    json_t *load = json_pack("{sf ss}", "cores", host->load.value, "basis", host->load.basis);
    return json_pack("{sO* s{so sO ss ss ss so so sf so}}", "tags", job->tags, "hep-score", "load", load,
                     "engine_args", job->engine_args, "config", config, "hash", job->config->hash, "dir", dir,
                     "flags", flags, "host", machine, "started", job->started, "warnings",
                     json_copy(job->warnings));
}

const json_t *hep_origin_read(const char *dir, Pool *pool, Error **err)
{
    static const char *const texts[] = { "config",      "hash",      "dir",
                                         "host.system", "host.arch", "host.implementation",
                                         "host.version" };
    const json_t *header = json_keep(pool, run_read_header(dir, err)),
                 *origin = json_at(header, "origin.hep-score");
    bool whole = json_figure_at(origin, "host.cpus") >= 1 && json_figure_at(origin, "started") > 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        whole = whole && json_text_at(origin, texts[i]);
    if (header && !whole)
        error_set(err, "the journal in %s does not describe a hep-score run", dir);
    return whole ? origin : NULL;
}

void hep_origin_restore_host(HepJob *job, const json_t *origin)
{
    job->host = (HepHost){
        .system = json_text_at(origin, "host.system"),
        .arch = json_text_at(origin, "host.arch"),
        .cores = (int)json_integer_value(json_at(origin, "host.cores")),
        .cpus = (int)json_integer_value(json_at(origin, "host.cpus")),
        .implementation = json_text_at(origin, "host.implementation"),
        .version_line = json_text_at(origin, "host.version"),
        .cpuset = json_text_at(origin, "host.cpuset"),
    };
    job->engine_args = json_at(origin, "engine_args");
    job->choices.arch = job->host.arch;
    job->choices.cores = job->host.cores;
    job->started = json_figure_at(origin, "started");
    json_array_extend(job->warnings, json_at(origin, "warnings"));
}

void hep_origin_restore_threads(HepJob *job, const json_t *origin)
{
    job->choices.threads = (long)json_integer_value(json_at(origin, "flags.threads"));
    job->choices.slot = json_text_at(origin, "flags.slot");
}

bool hep_origin_restore(HepJob *job, const json_t *origin, Error **err)
{
    const json_t *flags = json_at(origin, "flags");
    job->choices = (HepChoices){
        .release = text_is(json_text_at(flags, "compat"), hep_release_names[HEP_2_0]) ? HEP_2_0 : HEP_1_5,
        .engine = json_text_at(flags, "container_exec"),
        .scheme = json_text_at(flags, "container_uri"),
        .registry = json_text_at(flags, "registry"),
        .ncores = (long)json_integer_value(json_at(flags, "ncores")),
        .clean = json_is_true(json_at(flags, "clean")),
        .clean_files = json_is_true(json_at(flags, "clean_files")),
        .userns = json_is_true(json_at(flags, "userns")),
    };
    hep_origin_restore_threads(job, origin);
    job->outfile = json_text_at(flags, "outfile");
    job->yaml = json_is_true(json_at(flags, "yaml"));
    job->verbose = json_is_true(json_at(flags, "verbose"));
    hep_origin_restore_host(job, origin);

    /* The config's warnings were logged the first time, and are among those restored. */
    g_autoptr(Problems) problems = problems_new();
    job->root = pool_keep(
        job->pool,
        yaml_parse("the journal's config", json_text_at(origin, "config"), YAML_REPEATED_KEYS, problems),
        (GDestroyNotify)yaml_node_unref);
    if (job->root)
        job->config = pool_keep(job->pool, hep_config_read(job->root, &job->choices, problems),
                                (GDestroyNotify)hep_config_free);
    return job->config || problems_to_error(problems, err);
}
