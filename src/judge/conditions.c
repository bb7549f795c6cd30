/* Lists how two runs differ in their software and their machines, which may explain a change in the figures.
 */
#include "base/quantity.h"
#include "base/text.h"
#include "judge/compare.h"

#include <math.h>

/* Adds VALUE to the set that FACTS has under NAME. A set is an object of which only the keys matter. */
static void add_fact(json_t *facts, const char *name, const char *value)
{
    if (!value)
        return;
    if (!json_object_get(facts, name))
        json_object_set_new(facts, name, json_object());
    json_object_set_new(json_object_get(facts, name), value, json_null());
}

static void add_host(json_t *facts, const json_t *host)
{
    static const char *const texts[][2] = {
        { "host", "hostname" }, { "kernel", "kernel" },           { "system", "os" },
        { "CPU", "cpu.model" }, { "microcode", "cpu.microcode" }, { "governor", "governor" }
    };
    static const char *const counts[][2] = { { "usable CPUs", "usable_cpus" },
                                             { "sockets", "topology.sockets" },
                                             { "GPUs", "gpus.count" } };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_fact(facts, texts[i][0], json_text_at(host, texts[i][1]));
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (isfinite(json_figure_at(host, counts[i][1])))
            add_fact(facts, counts[i][0], number_exact(json_figure_at(host, counts[i][1])).text);
    if (isfinite(json_figure_at(host, "memory")))
        add_fact(facts, "memory", bytes_rounded(json_figure_at(host, "memory")).text);
}

static void add_case(json_t *facts, const Case *bench_case)
{
    static const char *const keys[][2] = { { "image digest", "digest" },
                                           { "device", "app.name" },
                                           { "device driver", "app.driver" },
                                           { "version", "app.version" } };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *name = g_strdup_printf("%s of %s", keys[i][0], bench_case->workload->name);
        add_fact(facts, name, json_text_at(bench_case->facts, keys[i][1]));
    }
    EACH(const Node, node, bench_case->team)
        add_fact(facts, "hardware", node->hardware);
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts) {
            add_fact(facts, "host", attempt->node);
            add_fact(facts, "kernel", attempt->kernel);
            add_fact(facts, "GPU driver", attempt->driver);
        }
}

static json_t *conditions_of(const Record *record)
{
    json_t *facts = json_object();
    add_fact(facts, "suite hash", record->suite->hash);
    add_fact(facts, "engine", record_engine_name(record));
    add_fact(facts, "engine version", json_text_at(record->engine, "version"));
    add_fact(facts, "seatrial", json_text_at(record->header, "version"));
    if (!json_at(record->engine, "place")) /* or else the host is only where the runner was */
        add_host(facts, json_at(record->header, "host"));
    EACH(const Case, bench_case, record->cases)
        add_case(facts, bench_case);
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
