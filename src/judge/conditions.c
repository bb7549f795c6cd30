/* What a run ran and ran on, for telling why two differ. */
#include "base/quantity.h"
#include "base/text.h"
#include "judge/compare.h"

#include <math.h>

/* FACTS has a set of values, as an object's keys, under each name. */
static void note(json_t *facts, const char *name, const char *value)
{
    if (!value)
        return;
    if (!json_object_get(facts, name))
        json_object_set_new(facts, name, json_object());
    json_object_set_new(json_object_get(facts, name), value, json_null());
}

static void note_host(json_t *facts, const json_t *host)
{
    static const char *const texts[][2] = {
        { "host", "hostname" }, { "kernel", "kernel" },           { "system", "os" },
        { "CPU", "cpu.model" }, { "microcode", "cpu.microcode" }, { "governor", "governor" }
    };
    static const char *const counts[][2] = { { "usable CPUs", "usable_cpus" },
                                             { "sockets", "topology.sockets" },
                                             { "GPUs", "gpus.count" } };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        note(facts, texts[i][0], json_text_at(host, texts[i][1]));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (isfinite(json_figure_at(host, counts[i][1])))
            note(facts, counts[i][0], number_exact(json_figure_at(host, counts[i][1])).text);
    if (isfinite(json_figure_at(host, "memory")))
        note(facts, "memory", bytes_rounded(json_figure_at(host, "memory")).text);
}

static void note_case(json_t *facts, const Case *bench_case)
{
    static const char *const keys[][2] = { { "image digest", "digest" },
                                           { "device", "app.name" },
                                           { "device driver", "app.driver" },
                                           { "version", "app.version" } };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *name = g_strdup_printf("%s of %s", keys[i][0], bench_case->workload->name);
        note(facts, name, json_text_at(bench_case->facts, keys[i][1]));
    }
    EACH(const Node, node, bench_case->team)
        note(facts, "hardware", node->hardware);
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts) {
            note(facts, "host", attempt->node);
            note(facts, "kernel", attempt->kernel);
            note(facts, "GPU driver", attempt->driver);
        }
}

static json_t *conditions_of(const Record *record)
{
    json_t *facts = json_object();
    note(facts, "suite hash", record->suite->hash);
    note(facts, "engine", record_engine_name(record));
    note(facts, "engine version", json_text_at(record->engine, "version"));
    note(facts, "seatrial", json_text_at(record->header, "version"));
    if (!json_at(record->engine, "place")) /* or else the host is only where the runner was */
        note_host(facts, json_at(record->header, "host"));
    EACH(const Case, bench_case, record->cases)
        note_case(facts, bench_case);
    return facts;
}

GPtrArray *compare_conditions(const Record *base, const Record *new, Pool *pool)
{
    GPtrArray *differences = pool_array(pool);
    json_auto_t *before = conditions_of(base), *after = conditions_of(new);
    const char *name;
    json_t *values;
    json_object_foreach(before, name, values) {
        const json_t *others = json_object_get(after, name);
        if (!others || json_equal(values, others))
            continue;
        Difference *difference = pool_alloc(pool, sizeof *difference);
        *difference = (Difference){ pool_text(pool, name), pool_keep(pool, json_list_keys(values), g_free),
                                    pool_keep(pool, json_list_keys(others), g_free) };
        g_ptr_array_add(differences, difference);
    }
    return differences;
}
