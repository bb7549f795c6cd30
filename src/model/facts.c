#include "model/facts.h"

#include "base/text.h"

RunnerStart runner_start_from_json(const json_t *event)
{
    json_t *host = json_at(event, "host");
    return (RunnerStart){
        .version = json_text_at(event, "version"),
        .started = json_figure_at(event, "started"),
        .host = { .hostname = json_text_at(host, "hostname"),
                  .kernel = json_text_at(host, "kernel"),
                  .os = json_text_at(host, "os"),
                  .cpu_model = json_text_at(host, "cpu.model"),
                  .microcode = json_text_at(host, "cpu.microcode"),
                  .governor = json_text_at(host, "governor"),
                  .usable_cpus = json_figure_at(host, "usable_cpus"),
                  .sockets = json_figure_at(host, "topology.sockets"),
                  .gpus = json_figure_at(host, "gpus.count"),
                  .memory = json_figure_at(host, "memory"),
                  .inventory = host },
    };
}

RunHeader run_header_from_json(const json_t *event)
{
    return (RunHeader){ .id = json_text_at(event, "id"),
                        .suite_hash = json_text_at(event, "suite_hash"),
                        .engine = json_text_at(event, "engine"),
                        .partial = json_is_true(json_at(event, "partial")),
                        .swept = json_is_true(json_at(event, "swept")),
                        .left_out = json_text_at(event, "left_out"),
                        .unread = json_text_at(event, "unread"),
                        .by_round = json_is_true(json_at(event, "by_round")),
                        .piped = json_at(event, "piped"),
                        .hep_score = json_at(event, "origin.hep-score"),
                        .imported = json_at(event, "origin.import"),
                        .tags = json_at(event, "origin.tags"),
                        .hep = { json_text_at(event, "origin.hep-score.hash"),
                                 json_figure_at(event, "origin.hep-score.load.cores"),
                                 json_text_at(event, "origin.hep-score.load.basis") },
                        .start = runner_start_from_json(event) };
}

static json_t *text_or_absent(const char *text)
{
    return text ? json_text(text) : NULL;
}

static json_t *words_or_absent(char **words)
{
    return words ? json_words((const char *const *)words) : NULL;
}

static const char *interned_at(const json_t *object, const char *path)
{
    return g_intern_string(json_text_at(object, path));
}

static char **words_at(const json_t *object, const char *key)
{
    const json_t *array = json_at(object, key);
    char **words = json_array_size(array) ? g_new0(char *, json_array_size(array) + 1) : NULL;
    for (size_t i = 0; words && i < json_array_size(array); i++)
        words[i] = g_strdup(json_string_value(json_array_get(array, i)) ?: "");
    return words;
}

json_t *run_home_to_json(const RunHome *home)
{
    return json_pack("{so so so so so}", "dir", json_text(home->dir), "identity", json_text(home->identity),
                     "suite_dir", json_text(home->suite_dir), "suite_identity",
                     json_text(home->suite_identity), "work", json_text(home->work));
}

RunHome run_home_from_json(const json_t *object)
{
    return (RunHome){ .dir = interned_at(object, "dir"),
                      .suite_dir = interned_at(object, "suite_dir"),
                      .identity = interned_at(object, "identity"),
                      .suite_identity = interned_at(object, "suite_identity"),
                      .work = interned_at(object, "work") };
}

void engine_facts_clear(EngineFacts *facts)
{
    g_strfreev(facts->cordon);
    g_strfreev(facts->uncordon);
    g_strfreev(facts->reserve);
    g_strfreev(facts->unreserve);
    g_strfreev(facts->imported);
    json_decref(facts->tuned);
    *facts = (EngineFacts){ 0 };
}

/* A cluster that is reached without a kubeconfig has a namespace, and null for its context. */
json_t *engine_facts_to_json(const EngineFacts *facts)
{
    json_t *tune =
        facts->tuned || facts->unrestored
            ? json_pack("{sO* so*}", "nodes", facts->tuned, "unrestored", text_or_absent(facts->unrestored))
            : NULL;
    return json_pack(
        "{so* so* so* so* so* so* so* so* so* so* so* so* so* so*}", "version",
        text_or_absent(facts->version), "context", facts->namespace ? json_text(facts->context) : NULL,
        "namespace", text_or_absent(facts->namespace), "partition", text_or_absent(facts->partition),
        "cluster", text_or_absent(facts->cluster), "cluster_id", text_or_absent(facts->cluster_id), "place",
        text_or_absent(facts->place), "cordon", words_or_absent(facts->cordon), "uncordon",
        words_or_absent(facts->uncordon), "reserve", words_or_absent(facts->reserve), "unreserve",
        words_or_absent(facts->unreserve), "cordon_note", text_or_absent(facts->cordon_note), "imported",
        words_or_absent(facts->imported), "tune", tune);
}

EngineFacts engine_facts_from_json(const json_t *object)
{
    return (EngineFacts){ .version = interned_at(object, "version"),
                          .context = interned_at(object, "context"),
                          .namespace = interned_at(object, "namespace"),
                          .partition = interned_at(object, "partition"),
                          .cluster = interned_at(object, "cluster"),
                          .cluster_id = interned_at(object, "cluster_id"),
                          .place = interned_at(object, "place"),
                          .cordon = words_at(object, "cordon"),
                          .uncordon = words_at(object, "uncordon"),
                          .reserve = words_at(object, "reserve"),
                          .unreserve = words_at(object, "unreserve"),
                          .cordon_note = interned_at(object, "cordon_note"),
                          .imported = words_at(object, "imported"),
                          .tuned = json_incref(json_at(object, "tune.nodes")),
                          .unrestored = interned_at(object, "tune.unrestored") };
}

void case_facts_clear(CaseFacts *facts)
{
    json_decref(facts->app);
    json_decref(facts->run_info);
    *facts = (CaseFacts){ 0 };
}

json_t *case_facts_to_json(const CaseFacts *facts)
{
    json_auto_t *object = json_pack("{so* so* sO* sO* so*}", "image", text_or_absent(facts->image), "digest",
                                    text_or_absent(facts->digest), "app", facts->app, "run_info",
                                    facts->run_info, "image_id", text_or_absent(facts->image_id));
    return json_object_size(object) ? json_incref(object) : NULL;
}

static void replace(json_t **held, json_t *value)
{
    if (!value)
        return;
    json_incref(value);
    json_decref(*held);
    *held = value;
}

void case_facts_update(CaseFacts *facts, const json_t *object)
{
    facts->image = interned_at(object, "image") ?: facts->image;
    facts->digest = interned_at(object, "digest") ?: facts->digest;
    facts->image_id = interned_at(object, "image_id") ?: facts->image_id;
    replace(&facts->app, json_at(object, "app"));
    replace(&facts->run_info, json_at(object, "run_info"));
    facts->device = interned_at(facts->app, "name");
    facts->driver = interned_at(facts->app, "driver");
    facts->version = interned_at(facts->app, "version");
    facts->blas = interned_at(facts->app, "blas");
}
