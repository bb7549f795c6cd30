/* The field types that hold one value. */
#include "base/data/fields.h"
#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

#define DECIMAL "[0-9]*\\.?[0-9]+([eE][-+]?[0-9]+)?"
#define LONGEST_DURATION_S (365 * 86400.0)

json_t *field_text_schema(void)
{
    return json_pack("{s[sss]}", "type", "string", "number", "boolean");
}

static bool is_value(const Field *field, const YamlNode *node, const char *expected, const char *example,
                     Reading *reading)
{
    return (node->kind == YAML_SCALAR && !yaml_node_is_null(node)) ||
           field_expected(field, node, expected, example, reading);
}

static bool is_keyword(const Field *field, const YamlNode *node)
{
    return field->keyword && g_ascii_strcasecmp(node->text, field->keyword) == 0;
}

static json_t *or_keyword(const Field *field, json_t *schema)
{
    return field->keyword ? json_pack("{s[o{ss}]}", "anyOf", schema, "const", field->keyword) : schema;
}

static bool read_text(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    if (!is_value(field, node, "text", "\"some text\"", reading) || !field_matches(field, node, reading))
        return false;
    *(const char **)out = pool_text(reading->pool, node->text);
    return true;
}

static json_t *write_text(G_GNUC_UNUSED const Field *field, const void *value)
{
    return *(char *const *)value ? json_text(*(char *const *)value) : NULL;
}

static json_t *describe_text(const Field *field)
{
    json_t *schema = field_text_schema();
    if (field->pattern)
        json_object_set_new(schema, "pattern", json_string(field->pattern));
    return schema;
}

const FieldType field_text = { read_text, write_text, describe_text };

static bool read_flag(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };
    for (size_t i = 0; node->text && i < G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(node->text, words[i]) == 0) {
            *(bool *)out = i % 2;
            return true;
        }
    return field_expected(field, node, "true or false", "true", reading);
}

static json_t *write_flag(const Field *field, const void *value)
{
    return *(const bool *)value || field->fallback ? json_boolean(*(const bool *)value) : NULL;
}

static json_t *describe_flag(G_GNUC_UNUSED const Field *field)
{
    return json_pack("{ss}", "type", "boolean");
}

const FieldType field_flag = { read_flag, write_flag, describe_flag };

static bool read_choice(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    if (!is_value(field, node, "a word", field->choices[0], reading))
        return false;
    for (int i = 0; field->choices[i]; i++)
        if (g_ascii_strcasecmp(node->text, field->choices[i]) == 0) {
            *(int *)out = i;
            return true;
        }
    g_autofree char *found = yaml_node_describe(node),
                    *hint = text_suggest(node->text, field->choices, "the choices are");
    problems_add(reading->problems, node->at, "%s: unknown value %s", field->key, found);
    return problems_hint(reading->problems, "%s", hint);
}

static json_t *write_choice(const Field *field, const void *value)
{
    int i = *(const int *)value;
    return i || field->fallback ? json_string(field->choices[i]) : NULL;
}

static json_t *describe_choice(const Field *field)
{
    return json_pack("{so}", "enum", json_words(field->choices));
}

const FieldType field_choice = { read_choice, write_choice, describe_choice };

static long largest_count(const Field *field)
{
    return field->max ? (long)field->max : G_MAXINT32;
}

static bool read_count(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    g_autoptr(Error) err = NULL;
    if (!is_value(field, node, "a whole number", "1", reading))
        return false;
    if (is_keyword(field, node))
        *(long *)out = -1;
    else if (!count_parse(node->text, (long)field->min, largest_count(field), out, &err))
        return field_failed(field, node, err, reading);
    return true;
}

static json_t *write_count(const Field *field, const void *value)
{
    long count = *(const long *)value;
    if (count < 0 && field->keyword)
        return json_string(field->keyword);
    return count || field->fallback ? json_integer(count) : NULL;
}

static json_t *describe_count(const Field *field)
{
    return or_keyword(field, json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)field->min,
                                       "maximum", (json_int_t)largest_count(field)));
}

const FieldType field_count = { read_count, write_count, describe_count };

/* The real-valued types differ only in these. */
typedef struct {
    const FieldType *type;
    bool (*parse)(const char *text, double *out, Error **err);
    const char *expected, *example, *pattern;
    double most;
} QuantityType;

static const QuantityType *measure_of(const Field *field)
{
    static const QuantityType measures[] = {
        { &field_number, number_parse, "a number", "100", "^[-+]?" DECIMAL "$", INFINITY },
        { &field_positive, number_parse, "a number", "100", "^" DECIMAL "$", INFINITY },
        { &field_duration, duration_parse, "a duration", "90s",
          "^(" DECIMAL " *(us|ms|s|sec|m|min|h|d)? *)+$", LONGEST_DURATION_S },
        { &field_percent, percent_parse, "a percentage", "2%", "^" DECIMAL " *%$", 1 },
        { &field_quantity, quantity_parse, "a quantity", "500m or 4Gi",
          "^" DECIMAL "([numkMGTPE]|[KMGTPE]i)?$", 0x1p62 },
    };
    const QuantityType *measure = measures;
    while (measure->type != field->type)
        measure++;
    return measure;
}

static bool read_measure(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    const QuantityType *measure = measure_of(field);
    g_autoptr(Error) err = NULL;
    double value = INFINITY;
    if (!is_value(field, node, measure->expected, measure->example, reading))
        return false;
    if (!is_keyword(field, node)) {
        if (!measure->parse(node->text, &value, &err))
            return field_failed(field, node, err, reading);
        if (field->type != &field_number && value <= 0)
            return field_expected(field, node, "more than zero",
                                  field->keyword ? field->keyword : measure->example, reading);
        bool large = value > (field->max ? field->max : measure->most);
        if (large || (field->min && value < field->min))
            return field_expected(field, node, large ? "a smaller value" : "a larger value",
                                  field->example ? field->example : measure->example, reading);
    }
    *(double *)out = value + 0.0; /* turns -0, which would not read back from JSON, into 0 */
    return true;
}

static json_t *write_measure(const Field *field, const void *in)
{
    double value = *(const double *)in;
    if (field->type == &field_number ? isnan(value) : value == 0)
        return NULL;
    if (isinf(value))
        return json_string(field->keyword);
    if (field->type != &field_percent)
        return json_real(value);
    char digits[32];
    return json_sprintf("%s%%", g_ascii_formatd(digits, sizeof digits, "%.12g", 100 * value));
}

static json_t *describe_measure(const Field *field)
{
    json_t *schema = json_pack("{so ss}", "type",
                               field->type == &field_percent ? json_string("string")
                                                             : json_pack("[ss]", "number", "string"),
                               "pattern", measure_of(field)->pattern);
    if (field->type != &field_number && field->type != &field_percent)
        json_object_set_new(schema, "exclusiveMinimum", json_integer(0));
    return or_keyword(field, schema);
}

static void unset_number(G_GNUC_UNUSED const Field *field, void *out, G_GNUC_UNUSED Reading *reading)
{
    *(double *)out = NAN;
}

const FieldType field_number = { read_measure, write_measure, describe_measure, unset_number };
const FieldType field_positive = { read_measure, write_measure, describe_measure };
const FieldType field_duration = { read_measure, write_measure, describe_measure };
const FieldType field_percent = { read_measure, write_measure, describe_measure };
const FieldType field_quantity = { read_measure, write_measure, describe_measure };
