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

static void add_count(json_t *facts, const char *name, double count)
{
    if (isfinite(count))
        add_fact(facts, name, number_exact(count).text);
}

static void add_host(json_t *facts, const HostFacts *host)
{
    add_fact(facts, "host", host->hostname);
    add_fact(facts, "kernel", host->kernel);
    add_fact(facts, "system", host->os);
    add_fact(facts, "CPU", host->cpu_model);
    add_fact(facts, "microcode", host->microcode);
    add_fact(facts, "governor", host->governor);
    add_count(facts, "usable CPUs", host->usable_cpus);
    add_count(facts, "sockets", host->sockets);
    add_count(facts, "GPUs", host->gpus);
    if (isfinite(host->memory))
        add_fact(facts, "memory", bytes_rounded(host->memory).text);
}

static void add_case(json_t *facts, const Case *bench_case)
{
    const CaseFacts *own = &bench_case->facts;
    const char *const texts[][2] = { { "image digest", own->digest },
                                     { "device", own->device },
                                     { "device driver", own->driver },
                                     { "version", own->version } };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *name = g_strdup_printf("%s of %s", texts[i][0], bench_case->workload->name);
        add_fact(facts, name, texts[i][1]);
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
    add_fact(facts, "engine version", record->engine.version);
    add_fact(facts, "seatrial", record->header.arrival.version);
    if (!record->engine.place) /* or else the host is only where the runner was */
        add_host(facts, &record->header.arrival.host);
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
