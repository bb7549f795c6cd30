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

static void check_metric(void *value, const YamlNode *map, Reading *reading)
{
    const Metric *metric = value;
    keys_exclude(map, "match", "key", "read it from either the output or the summary", reading);
    if (usage_metric(metric->name) && (metric->match || metric->key || metric->unit)) {
        problems_add(reading->problems, map->at, "seatrial measures %s itself, in %s", metric->name,
                     usage_metric(metric->name)->unit);
        problems_hint(reading->problems, "remove match, key and unit, or give the metric another name");
    }
    if (metric->min > metric->max) {
        problems_add(reading->problems, key_position(map, "min"),
                     "min (%s) is above max (%s), so nothing could pass", number_exact(metric->min).text,
                     number_exact(metric->max).text);
        problems_hint(reading->problems, "swap them, or remove one");
    }
}

static const char *const combinations[] = { "auto", "sum", "mean", "worst", NULL };
static const char *const gates[] = { "auto", "median", "every-run", NULL };

static const Field metric_fields[] = {
    { "match", &field_regex, offsetof(Metric, match),
      "A pattern whose one group is the number; the last line that matches counts", .min = 1 },
    { "key", &field_text, offsetof(Metric, key),
      "A dotted path in the summary, in place of report.wl-scores.NAME" },
    { "unit", &field_text, offsetof(Metric, unit), "Shown beside its values" },
    { "better", &field_choice, offsetof(Metric, better),
      "higher, or lower (the default for wall_time, cpu_time and max_rss)", .choices = better_names },
    { "reference", &field_positive, offsetof(Metric, reference), "The value that scores 1" },
    { "min", &field_number, offsetof(Metric, min), "A gate: the least that passes" },
    { "max", &field_number, offsetof(Metric, max), "A gate: the most that passes" },
    { "gate", &field_choice, offsetof(Metric, gate),
      "What min and max are on; a limit of 0 is on every run unless this says otherwise", .choices = gates },
    { "combine", &field_choice, offsetof(Metric, combine),
      "How the values of copies make one; by default rates add up, and times and shares take the worst",
      .choices = combinations },
    { "optional", &field_flag, offsetof(Metric, optional),
      "Only some hardware has this score, and a fleet need not hold it to anything" },
    { "effect", &field_percent, offsetof(Metric, effect),
      "In a fleet, in place of fleet.effect for this metric", .max = 100 },
    { 0 },
};

const Shape metric_shape = { metric_fields, sizeof(Metric), NULL, check_metric };
