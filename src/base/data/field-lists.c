/* The field types that hold several texts, or free-form data. */
#include "base/data/fields.h"

/* A list of scalars as an array of strings, or NULL after reporting why not. */
static json_t *read_strings(const Field *field, const YamlNode *list, Reading *reading)
{
    if (list->kind != YAML_LIST) {
        field_expected(field, list, "a list", "[one, two]", reading);
        return NULL;
    }
    json_auto_t *strings = json_array();
    EACH(const YamlNode, item, list->items) {
        if (item->kind != YAML_SCALAR || (item->plain && !*item->text))
            field_expected(field, item, "text", "\"a: b\", in quotes", reading);
        else if (field->type != &field_words || field_matches(field, item, reading))
            json_array_append_new(strings, json_string(item->text));
    }
    return json_array_size(strings) == list->items->len ? json_incref(strings) : NULL;
}

static bool read_words(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    json_t *strings = json_keep(reading->pool, read_strings(field, node, reading));
    if (!strings)
        return false;
    const char **words = pool_alloc(reading->pool, (json_array_size(strings) + 1) * sizeof *words);
    for (size_t i = 0; i < json_array_size(strings); i++)
        words[i] = json_string_value(json_array_get(strings, i));
    *(const char ***)out = *words ? words : NULL;
    return true;
}

static json_t *write_words(G_GNUC_UNUSED const Field *field, const void *value)
{
    const char *const *words = *(const char **const *)value;
    return words ? json_words(words) : NULL;
}

static json_t *describe_words(const Field *field)
{
    return json_pack("{ss so}", "type", "array", "items", field_text.schema(field));
}

const FieldType field_words = { read_words, write_words, describe_words };

static bool read_texts(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    bool lists = field->type == &field_text_lists;
    if (node->kind != YAML_MAP)
        return field_expected(field, node, "a mapping", lists ? "{NAME: [one, two]}" : "{NAME: value}",
                              reading);
    size_t errors = reading->problems->errors;
    json_t *object = *(json_t **)out = json_keep(reading->pool, json_object());
    EACH(const YamlNode, key, node->keys) {
        const YamlNode *item = node->items->pdata[key_index];
        field_matches(field, key, reading);
        if (!lists && item->kind != YAML_SCALAR)
            field_expected(field, item, "text", "\"some text\"", reading);
        json_t *value = lists ? read_strings(field, item, reading) : json_string(item->text);
        json_object_set_new(object, key->text, value ? value : json_array());
    }
    return reading->problems->errors == errors;
}

static json_t *write_object(G_GNUC_UNUSED const Field *field, const void *value)
{
    json_t *object = *(json_t *const *)value;
    return json_object_size(object) ? json_incref(object) : NULL;
}

static json_t *describe_texts(const Field *field)
{
    json_t *value = field_text_schema();
    if (field->type == &field_text_lists)
        value = json_pack("{ss so}", "type", "array", "items", value);
    return json_pack("{ss s{ss*} so}", "type", "object", "propertyNames", "pattern", field->pattern,
                     "additionalProperties", value);
}

const FieldType field_texts = { read_texts, write_object, describe_texts };
const FieldType field_text_lists = { read_texts, write_object, describe_texts };

static bool read_json(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    if (node->kind != YAML_MAP)
        return field_expected(field, node, "a mapping", "{key: value}", reading);
    *(json_t **)out = json_keep(reading->pool, yaml_node_to_json(node));
    return true;
}

static json_t *describe_json(G_GNUC_UNUSED const Field *field)
{
    return json_pack("{ss}", "type", "object");
}

const FieldType field_json = { read_json, write_object, describe_json };
