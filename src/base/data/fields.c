/* Mappings and the field types made of them. Scalars are in field-scalars.c, lists in field-lists.c. */
#include "base/data/fields.h"

#include "base/text.h"

bool field_expected(const Field *field, const YamlNode *node, const char *expected, const char *example,
                    Reading *reading)
{
    g_autofree char *found = yaml_node_describe(node);
    problems_add(reading->problems, node->at, "%s: expected %s, found %s", field->key, expected, found);
    return problems_hint(reading->problems, "write it like %s", example);
}

bool field_failed(const Field *field, const YamlNode *node, const Error *error, Reading *reading)
{
    problems_add(reading->problems, node->at, "%s: %s", field->key, error->message);
    return error->hint && problems_hint(reading->problems, "%s", error->hint);
}

bool field_matches(const Field *field, const YamlNode *node, Reading *reading)
{
    if (!field->pattern || g_regex_match_simple(field->pattern, node->text, G_REGEX_DOLLAR_ENDONLY, 0))
        return true;
    g_autofree char *found = yaml_node_describe(node);
    problems_add(reading->problems, node->at, "%s: %s is not allowed here", field->key, found);
    return problems_hint(reading->problems, "use %s", field->example);
}

/* Calls VISIT for each field, those of inline shapes included, with its offset from the structure's start. */
typedef void Visit(const Field *field, size_t offset, void *data);

static void walk(const Shape *shape, size_t base, Visit *visit, void *data)
{
    for (const Field *field = shape->fields; field->key; field++)
        if (field->type == &field_inline)
            walk(field->shape, base + field->offset, visit, data);
        else
            visit(field, base + field->offset, data);
}

const Field *shape_field(const Shape *shape, const char *key, size_t *offset)
{
    for (const Field *field = shape->fields; field->key; field++) {
        size_t within = 0;
        const Field *found = field->type == &field_inline ? shape_field(field->shape, key, &within)
                             : text_is(field->key, key)   ? field
                                                          : NULL;
        if (found && offset)
            *offset = field->offset + within;
        if (found)
            return found;
    }
    return NULL;
}

static void collect_key(const Field *field, G_GNUC_UNUSED size_t offset, void *keys)
{
    words_add(keys, field->key, NULL);
}

/* Returns the key of SHAPE under which KEY would be valid, or NULL. It is the hint for a key that was
 * indented too little. */
static const char *parent_of(const Shape *shape, const char *key)
{
    for (const Field *field = shape->fields; field->key; field++)
        if (field->shape && field->type != &field_inline && shape_field(field->shape, key, NULL))
            return field->key;
    return NULL;
}

/* Reports an unknown KEY. Returns the field that was probably meant, or NULL. */
static const Field *refuse_key(const Shape *shape, const YamlNode *key, Reading *reading)
{
    g_autoptr(GPtrArray) known = words_new();
    walk(shape, 0, collect_key, known);
    g_autofree char *shown = yaml_node_describe(key),
                    *hint = text_suggest(key->text, words_end(known), "valid keys are");
    const char *nearest = text_nearest(key->text, words_end(known)), *parent = parent_of(shape, key->text);
    problems_add(reading->problems, key->at, "unknown key %s", shown);
    if (parent)
        problems_hint(reading->problems, "%s belongs under '%s'", shown, parent);
    else if (strchr(key->text, ':'))
        problems_hint(reading->problems, "put a space after the colon");
    else
        problems_hint(reading->problems, "%s", hint);
    return nearest ? shape_field(shape, nearest, NULL) : NULL;
}

typedef struct {
    char *out;
    Reading *reading;
    const YamlNode *map;
    GPtrArray *misspelt;
} Filling;

static void set_default(const Field *field, size_t offset, void *data)
{
    const Filling *filling = data;
    if (field->type->unset)
        field->type->unset(field, filling->out + offset, filling->reading);
    if (field->fallback) {
        g_autoptr(YamlNode) node = yaml_node_new_scalar(field->fallback, true, (Position){ 0 });
        field->type->read(field, node, filling->out + offset, filling->reading);
    }
}

static void check_present(const Field *field, G_GNUC_UNUSED size_t offset, void *data)
{
    const Filling *filling = data;
    if (!field->required || yaml_node_get(filling->map, field->key) ||
        g_ptr_array_find(filling->misspelt, field, NULL))
        return;
    problems_add(filling->reading->problems, filling->map->at, "the key '%s' is missing", field->key);
    problems_hint(filling->reading->problems, "add it: %s", field->help);
}

static void run_checks(const Shape *shape, char *out, const YamlNode *map, Reading *reading)
{
    for (const Field *field = shape->fields; field->key; field++)
        if (field->type == &field_inline)
            run_checks(field->shape, out + field->offset, map, reading);
    if (shape->check && !reading->checked)
        shape->check(out, map, reading);
}

/* NODE as a mapping: itself, what its shorthand stands for, or an empty one for null. Otherwise NULL. */
static YamlNode *as_map(const Shape *shape, const YamlNode *node)
{
    if (node->kind == YAML_MAP)
        return yaml_node_ref(node);
    if (node->kind == YAML_LIST || (!yaml_node_is_null(node) && !shape->shorthand))
        return NULL;
    YamlNode *map = yaml_node_new(YAML_MAP, node->at);
    if (!yaml_node_is_null(node))
        yaml_node_append(map, yaml_node_new_scalar(shape->shorthand, true, node->at), yaml_node_ref(node));
    return map;
}

bool shape_read(const Shape *shape, const YamlNode *node, void *out, Reading *reading)
{
    size_t errors = reading->problems->errors;
    g_autoptr(YamlNode) map = as_map(shape, node);
    g_autoptr(GPtrArray) misspelt = g_ptr_array_new();
    Filling filling = { out, reading, map, misspelt };
    walk(shape, 0, set_default, &filling);
    if (!map) {
        g_autoptr(GPtrArray) known = words_new();
        walk(shape, 0, collect_key, known);
        g_autofree char *found = yaml_node_describe(node),
                        *keys = g_strjoinv(", ", (char **)words_end(known));
        problems_add(reading->problems, node->at, "expected a mapping, found %s", found);
        return problems_hint(reading->problems, "write 'key: value' pairs; valid keys are: %s", keys);
    }
    EACH(const YamlNode, key, map->keys) {
        size_t offset;
        const Field *field = shape_field(shape, key->text, &offset);
        if (field)
            field->type->read(field, map->items->pdata[key_index], filling.out + offset, reading);
        else if (!g_str_has_prefix(key->text, "x-")) /* x- keys are ignored, to give anchors a place */
            g_ptr_array_add(misspelt, (void *)refuse_key(shape, key, reading));
    }
    walk(shape, 0, check_present, &filling);
    run_checks(shape, out, map, reading);
    return reading->problems->errors == errors;
}

typedef struct {
    const char *value;
    json_t *object;
} Writing;

static void write_field(const Field *field, size_t offset, void *data)
{
    const Writing *writing = data;
    json_t *value = field->type->write(field, writing->value + offset);
    if (value)
        json_object_set_new(writing->object, field->key, value);
}

json_t *shape_write(const Shape *shape, const void *value)
{
    Writing writing = { value, json_object() };
    walk(shape, 0, write_field, &writing);
    return writing.object;
}

static void describe_field(const Field *field, G_GNUC_UNUSED size_t offset, void *schema)
{
    json_auto_t *own = field->type->schema(field);
    json_t *property = json_pack("{ss}", "description", field->help);
    json_object_update(property, own);
    if (field->fallback) {
        g_autoptr(YamlNode) node = yaml_node_new_scalar(field->fallback, true, (Position){ 0 });
        json_object_set_new(property, "default", yaml_node_to_json(node));
    }
    json_object_set_new(json_object_get(schema, "properties"), field->key, property);
    if (field->required && !json_object_get(schema, "required"))
        json_object_set_new(schema, "required", json_array());
    if (field->required)
        json_array_append_new(json_object_get(schema, "required"), json_string(field->key));
}

json_t *shape_schema(const Shape *shape)
{
    json_t *schema = json_pack("{s[ss] sb s{sb} s{}}", "type", "object", "null", "additionalProperties",
                               false, "patternProperties", "^x-", true, "properties");
    walk(shape, 0, describe_field, schema);
    if (json_object_get(schema, "required"))
        json_object_set_new(schema, "type", json_string("object"));
    if (!shape->shorthand)
        return schema;
    const Field *field = shape_field(shape, shape->shorthand, NULL);
    return json_pack("{s[oo]}", "anyOf", field->type->schema(field), schema);
}

static bool read_struct(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    return shape_read(field->shape, node, out, reading);
}

static json_t *write_struct(const Field *field, const void *value)
{
    json_auto_t *object = shape_write(field->shape, value);
    return json_object_size(object) ? json_incref(object) : NULL;
}

static json_t *describe_struct(const Field *field)
{
    return shape_schema(field->shape);
}

static void unset_struct(const Field *field, void *out, Reading *reading)
{
    walk(field->shape, 0, set_default, &(Filling){ .out = out, .reading = reading });
}

const FieldType field_struct = { read_struct, write_struct, describe_struct, unset_struct };
const FieldType field_inline = { 0 };

static bool read_many(const Field *field, const YamlNode *node, void *out, Reading *reading)
{
    bool named = field->type == &field_named, good = true;
    if (node->kind != (named ? YAML_MAP : YAML_LIST))
        return named ? field_expected(field, node, "a mapping of names", "NAME: {key: value}", reading)
                     : field_expected(field, node, "a list", "[{key: value}, ...]", reading);
    GPtrArray *all = *(GPtrArray **)out = pool_array(reading->pool);
    EACH(const YamlNode, item, node->items) {
        if (reading->problems->errors >= PROBLEMS_KEPT)
            break;
        void *value = pool_alloc(reading->pool, field->shape->size);
        if (named) {
            const YamlNode *name = node->keys->pdata[item_index];
            good &= field_matches(field, name, reading);
            *(const char **)value = pool_text(reading->pool, name->text);
        }
        good &= shape_read(field->shape, item, value, reading);
        g_ptr_array_add(all, value);
    }
    return good;
}

static json_t *write_many(const Field *field, const void *value)
{
    const GPtrArray *all = *(GPtrArray *const *)value;
    if (!array_length(all))
        return NULL;
    json_t *out = field->type == &field_named ? json_object() : json_array();
    EACH(const void, item, all) {
        if (json_is_object(out))
            json_object_set_new(out, *(const char *const *)item, shape_write(field->shape, item));
        else
            json_array_append_new(out, shape_write(field->shape, item));
    }
    return out;
}

static json_t *describe_many(const Field *field)
{
    if (field->type == &field_list)
        return json_pack("{ss so}", "type", "array", "items", shape_schema(field->shape));
    return json_pack("{ss si s{ss*} so}", "type", "object", "minProperties", field->required, "propertyNames",
                     "pattern", field->pattern, "additionalProperties", shape_schema(field->shape));
}

const FieldType field_list = { read_many, write_many, describe_many };
const FieldType field_named = { read_many, write_many, describe_many };

Position key_position(const YamlNode *map, const char *key)
{
    return yaml_node_key(map, key) ? yaml_node_key(map, key)->at : map->at;
}

void keys_exclude(const YamlNode *map, const char *one, const char *other, const char *hint, Reading *reading)
{
    if (!yaml_node_get(map, one) || !yaml_node_get(map, other))
        return;
    problems_add(reading->problems, key_position(map, other), "'%s' cannot be combined with '%s'", other,
                 one);
    problems_hint(reading->problems, "%s", hint);
}
