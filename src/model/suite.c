#include "model/suite.h"

#include "base/os/cpus.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>

const char *const better_names[] = { "default", "higher", "lower", NULL };

const Metric usage_metrics[USAGE_COUNT] = {
    { .name = "wall_time", .unit = "s" },
    { .name = "cpu_time", .unit = "s" },
    { .name = "max_rss", .unit = "B" },
};

void suite_free(Suite *suite)
{
    if (suite)
        pool_free(suite->pool);
}

const Workload *suite_workload(const Suite *suite, const char *name)
{
    EACH(const Workload, workload, suite->workloads)
        if (text_is(workload->name, name))
            return workload;
    return NULL;
}

size_t workload_points(const Workload *workload)
{
    size_t points = 1;
    const char *name;
    json_t *values;
    json_object_foreach(workload->matrix, name, values)
        points *= json_array_size(values);
    return points;
}

json_t *workload_params(const Workload *workload, size_t point)
{
    size_t points = workload_points(workload);
    json_t *params = json_object(), *values;
    const char *name;
    json_object_foreach(workload->matrix, name, values) {
        points /= json_array_size(values);
        json_object_set(params, name, json_array_get(values, point / points % json_array_size(values)));
    }
    return params;
}

/* The suite reader has already checked each value. */
Resources workload_resources(const Workload *workload, const json_t *params, Pool *pool)
{
    Resources resources = workload->resources;
    const char *text;
    CpuSet set;
    if ((text = json_text_at(params, "cpus")))
        quantity_parse(text, &resources.cpus, NULL);
    if ((text = json_text_at(params, "memory")))
        quantity_parse(text, &resources.memory, NULL);
    if ((text = json_text_at(params, "gpus")) && !count_parse(text, 0, G_MAXINT, &resources.gpus, NULL))
        resources.gpus = -1;
    if ((text = json_text_at(params, "cpuset")) && cpuset_parse(text, &set, NULL))
        resources.cpuset = pool_keep(pool, cpuset_format(&set), g_free);
    return resources;
}

long workload_copies(const Workload *workload, const json_t *params)
{
    long copies = workload->copies;
    if (json_text_at(params, "copies"))
        count_parse(json_text_at(params, "copies"), 1, G_MAXINT, &copies, NULL);
    return copies;
}

bool workload_interferes(const Suite *suite, const Workload *workload)
{
    if (!suite->interference.mode || suite->interference.workloads)
        return suite->interference.mode && g_strv_contains(suite->interference.workloads, workload->name);
    if (!workload->support)
        return true;
    EACH(const Workload, other, suite->workloads)
        if (other->beside && g_strv_contains(other->beside, workload->name))
            return false;
    return true;
}

bool suite_compares_workloads(const Suite *suite)
{
    EACH(const Workload, workload, suite->workloads)
        if (json_object_get(workload->matrix, AGAINST_WORKLOAD))
            return false;
    return json_object_get(suite->against, AGAINST_WORKLOAD);
}

const Metric *workload_metric(const Workload *workload, const char *name)
{
    EACH(const Metric, metric, workload->metrics)
        if (text_is(metric->name, name))
            return metric;
    return NULL;
}

int workload_references(const Workload *workload)
{
    int count = 0;
    EACH(const Metric, metric, workload->metrics)
        count += metric->reference > 0;
    return count;
}

bool workload_has_gate(const Workload *workload)
{
    EACH(const Metric, metric, workload->metrics)
        if (metric_has_gate(metric))
            return true;
    return false;
}

bool workload_matches_output(const Workload *workload)
{
    EACH(const Metric, metric, workload->metrics)
        if (metric->match)
            return true;
    return false;
}

const Metric *usage_metric(const char *name)
{
    for (int i = 0; i < USAGE_COUNT; i++)
        if (text_is(usage_metrics[i].name, name))
            return &usage_metrics[i];
    return NULL;
}

Better metric_better(const Workload *workload, const char *name)
{
    const Metric *declared = workload_metric(workload, name);
    if (declared && declared->better)
        return declared->better;
    return usage_metric(name) ? BETTER_LOWER : BETTER_HIGHER;
}

bool metric_has_gate(const Metric *metric)
{
    return !isnan(metric->min) || !isnan(metric->max);
}

bool metric_may_be_absent(const Metric *metric)
{
    return metric->optional && !metric_has_gate(metric) && !metric->reference;
}

/* A limit of 0 counts errors, and equal limits ask for an exact value. Neither is about a typical run. */
bool metric_gates_every_run(const Metric *metric)
{
    return metric->gate ? metric->gate == GATE_EVERY_RUN
                        : metric->min == 0 || metric->max == 0 || metric->min == metric->max;
}

static bool convert_limit(const Metric *metric, double *limit, const char **written, const char *unit,
                          Error **err)
{
    if (*written && !(unit && unit_convert(limit, *written, unit))) {
        error_set(err, "the gate of %s is in %s, and its values %s%s", metric->name, *written,
                  unit ? "are in " : "have no unit", unit ?: "");
        return error_hint(err, unit ? "write the gate in that unit, or as a plain number"
                                    : "give the metric a `unit`, or write the gate as a plain number");
    }
    *written = NULL;
    return true;
}

bool metric_convert_gate(Metric *metric, const char *unit, Error **err)
{
    return convert_limit(metric, &metric->min, &metric->min_unit, unit, err) &&
           convert_limit(metric, &metric->max, &metric->max_unit, unit, err);
}

char *metric_gate_text(const Metric *metric, Scale scale)
{
    g_autofree char *min = isnan(metric->min) ? NULL : scale_limit_text(scale, metric->min),
                    *max = isnan(metric->max) ? NULL : scale_limit_text(scale, metric->max);
    return min && max ? g_strdup_printf("min %s, max %s", min, max)
                      : g_strconcat(min ? "min " : "max ", min ?: max, NULL);
}

static bool words_are_equal(const char **one, const char **other)
{
    for (; one && other && *one && text_is(*one, *other); other++)
        one++;
    return !(one && *one) && !(other && *other);
}

bool workloads_run_the_same(const Workload *one, const Workload *other)
{
    return text_is(one->builtin, other->builtin) && text_is(one->image, other->image) &&
           text_is(one->command.script, other->command.script) &&
           words_are_equal(one->command.argv, other->command.argv) && words_are_equal(one->args, other->args);
}

/* 0 unless VALUE is a number of threads. */
static long threads_in(const json_t *value)
{
    long threads;
    return json_is_string(value) && count_parse(json_string_value(value), 1, CPUS_MOST, &threads, NULL)
               ? threads
               : 0;
}

long workload_threads(const Workload *workload, const json_t *params)
{
    const json_t *value = json_object_get(params, "threads");
    return value ? threads_in(value) : workload->threads;
}

bool workload_scans_threads(const Workload *workload)
{
    const json_t *values = json_object_get(workload->matrix, "threads");
    EACH_JSON(value, values)
        if (!threads_in(value))
            return false;
    return values;
}

bool workload_has_engine_arg(const Workload *workload, const char *pattern)
{
    const char *engine;
    json_t *words;
    json_object_foreach(workload->engine_args, engine, words)
        EACH_JSON(word, words)
            if (g_regex_match_simple(pattern, json_string_value(word), 0, 0))
                return true;
    return false;
}
