#include "readers/parts.h"

#include <math.h>

/* Returns the array for METRIC's COUNT parts, or NULL if they cannot be listed. If the tool repeats a metric,
 * the first parts are kept. */
static GArray *list_for(Attempt *attempt, const char *metric, size_t count)
{
    json_auto_t *empty = json_object();
    if (!count || attempt_sample(attempt, metric))
        return NULL;
    attempt->breakdown = attempt->breakdown ?: breakdown_from_json(empty, NULL);
    return attempt->breakdown->parts->len + count <= MOST_PARTS ? attempt->breakdown->parts : NULL;
}

void tool_run_add_parts(ToolRun *run, const char *metric, json_t *values, Measure measure)
{
    GArray *listed = list_for(run->attempt, metric, json_object_size(values));
    double worst = NAN;
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value) {
        PartSample part = { g_intern_string(metric), g_intern_string(name), json_number_value(value), NAN };
        worst = measure.lower ? fmax(worst, part.value) : fmin(worst, part.value);
        if (listed)
            g_array_append_val(listed, part);
    }
    tool_run_add(run, metric, worst, measure);
}

void tool_run_take_parts(ToolRun *run, const ToolRun *other)
{
    const Breakdown *breakdown = other->attempt->breakdown;
    for (guint i = 0; breakdown && i < breakdown->parts->len; i++) {
        PartSample part = g_array_index(breakdown->parts, PartSample, i);
        GArray *listed = list_for(run->attempt, part.metric, 1);
        if (listed)
            g_array_append_val(listed, part);
    }
}
