/* The keys of a metric. */
#include "base/quantity.h"
#include "base/text.h"
#include "readers/match.h"
#include "suite/shapes.h"

static bool read_regex(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    g_autoptr(Error) err = NULL;
    if (!field_text.read(field, node, out, reading))
        return false;
    g_autoptr(GRegex) regex = match_compile(node->text, &err);
    if (regex && field->min && g_regex_get_capture_count(regex) != field->min) {
        error_set(&err, "the pattern has %d groups in parentheses, and needs exactly one",
                  g_regex_get_capture_count(regex));
        error_hint(
            &err, "put (...) around the number, as in 'took ([0-9.]+) s', and write other groups as (?:...)");
    }
    return !err || field_failed(field, node, err, reading);
}

static json_t *write_regex(const Field *field, const void *value)
{
    return field_text.write(field, value);
}

static json_t *describe_regex(const Field *field)
{
    return field_text.schema(field);
}

const FieldType field_regex = { read_regex, write_regex, describe_regex };

#define NUMBER_AND_UNIT                                                                                      \
    "^([-+]?[0-9_]*\\.?[0-9]+(?:[eE][-+]?[0-9]+)?) *([^-+0-9 ._,\\x00-\\x1f][^ \\x00-\\x1f]{0,39})$"

/* Returns the member of the Metric that has the unit of LIMIT, which points to that Metric's min or max. */
static const char **unit_of_limit(const Field *field, const void *limit)
{
    Metric *metric = (Metric *)(void *)((char *)limit - field->offset);
    return limit == &metric->min ? &metric->min_unit : &metric->max_unit;
}

static bool read_limit(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    *unit_of_limit(field, out) = NULL;
    bool plain = !node->text || number_parse(node->text, &(double){ 0 }, NULL);
    if (!plain && duration_parse(node->text, out, NULL)) { /* 1m and 1h30m, as elsewhere in a suite */
        *unit_of_limit(field, out) = "s";
        return true;
    }
    g_auto(GStrv) parts = plain ? NULL : g_regex_split_simple(NUMBER_AND_UNIT, node->text, 0, 0);
    if (!parts || g_strv_length(parts) < 3 || !number_parse(parts[1], out, NULL))
        return field_number.read(&(Field){ field->key, &field_number }, node, out, reading);
    *unit_of_limit(field, out) = pool_text(reading->pool, parts[2]);
    return true;
}

static json_t *write_limit(const Field *field, const void *value)
{
    const char *unit = *unit_of_limit(field, value);
    return unit ? json_sprintf("%s %s", number_exact(*(const double *)value).text, unit)
                : field_number.write(&(Field){ field->key, &field_number }, value);
}

static json_t *describe_limit(G_GNUC_UNUSED const Field *field)
{
    return json_pack("{s[ss] ss}", "type", "number", "string", "pattern", "^[-+]?[0-9_]*\\.?[0-9]");
}

static void unset_limit(const Field *field, void *out, Reading *reading)
{
    field_number.unset(field, out, reading);
}

static const FieldType field_limit = { read_limit, write_limit, describe_limit, unset_limit };

/* Conversion waits for the first sample if the unit comes from a summary or a tool's log, or if the gate is a
 * percentage of a metric that is matched in the output. */
void metric_settle_gate(Metric *metric, Position at, Reading *reading)
{
    g_autoptr(Error) err = NULL;
    const char *unit = usage_metric(metric->name) ? usage_metric(metric->name)->unit : metric->unit;
    bool share = text_is(metric->min_unit, "%") || text_is(metric->max_unit, "%");
    if ((unit || (metric->match && !share)) && !metric_convert_gate(metric, unit, &err)) {
        problems_add(reading->problems, at, "%s", err->message);
        problems_hint(reading->problems, "%s", err->hint);
    } else if (metric->min > metric->max && text_is(metric->min_unit, metric->max_unit)) {
        Scale scale = { 1, metric->min_unit ?: unit ?: "" };
        g_autofree char *min = scale_limit_text(scale, metric->min),
                        *max = scale_limit_text(scale, metric->max);
        problems_add(reading->problems, at, "min (%s) is above max (%s), so nothing could pass", min, max);
        problems_hint(reading->problems, "swap them, or remove one");
    }
}

static void check_metric(void *value, const YamlNode *map, Reading *reading)
{
    Metric *metric = value;
    keys_exclude(map, "match", "key", "read it from either the output or the summary", reading);
    if (usage_metric(metric->name) && (metric->match || metric->key || metric->unit)) {
        problems_add(reading->problems, map->at, "seatrial measures %s itself, in %s", metric->name,
                     usage_metric(metric->name)->unit);
        problems_hint(reading->problems, "remove match, key and unit, or give the metric another name");
    }
    metric_settle_gate(metric, key_position(map, yaml_node_get(map, "min") ? "min" : "max"), reading);
}

static const char *const combinations[] = { "auto", "sum", "mean", "worst", NULL };
static const char *const gates[] = { "auto", "median", "every-run", NULL };

static const Field metric_fields[] = {
    { "match", &field_regex, offsetof(Metric, match),
      "A regular expression whose one group captures the number; the last matching line of the output counts",
      .min = 1 },
    { "key", &field_text, offsetof(Metric, key),
      "The dotted path of the value in the summary file (default: report.wl-scores.NAME)" },
    { "unit", &field_text, offsetof(Metric, unit), "The unit that is shown beside the metric's values" },
    { "better", &field_choice, offsetof(Metric, better),
      "Which direction is better (default: higher, but lower for wall_time, cpu_time and max_rss)",
      .choices = better_names },
    { "reference", &field_positive, offsetof(Metric, reference), "The figure that scores 1" },
    { "min", &field_limit, offsetof(Metric, min),
      "A gate: the lowest figure that passes, such as 80 or 2GB/s" },
    { "max", &field_limit, offsetof(Metric, max),
      "A gate: the highest figure that passes, such as 0 or 100ms" },
    { "gate", &field_choice, offsetof(Metric, gate),
      "Whether min and max apply to the median or to every sample; by default only a limit of 0 applies to "
      "every sample",
      .choices = gates },
    { "combine", &field_choice, offsetof(Metric, combine),
      "How the values of several copies become one sample; by default rates are added, and times and shares "
      "take the worst",
      .choices = combinations },
    { "optional", &field_flag, offsetof(Metric, optional),
      "Only some hardware reports this metric, so a fleet needs nothing to compare it with" },
    { "effect", &field_percent, offsetof(Metric, effect), "In a fleet, replaces fleet.effect for this metric",
      .max = 100 },
    { 0 },
};

const Shape metric_shape = { metric_fields, sizeof(Metric), NULL, check_metric };
