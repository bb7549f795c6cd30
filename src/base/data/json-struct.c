#include "base/data/json-struct.h"

#include <math.h>
#include <string.h>

static bool read_double(void *member, const json_t *value)
{
    *(double *)member = json_figure_value(value);
    return json_is_absent(value) || json_is_figure(value);
}

static json_t *write_double(const void *member)
{
    double value = *(const double *)member;
    /* An integer gives the same text as a real that is whole, and is much quicker to format. */
    if (!signbit(value) && value < 1e15 && value == floor(value))
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(value) : NULL;
}

static bool read_count(void *member, const json_t *value)
{
    json_int_t count = json_integer_value(value);
    bool fits = json_is_integer(value) && count >= 0 && count <= G_MAXINT;
    *(int *)member = fits ? (int)count : -1;
    return fits || json_is_absent(value);
}

static json_t *write_count(const void *member)
{
    int count = *(const int *)member;
    return count < 0 ? NULL : json_integer(count);
}

static bool read_flag(void *member, const json_t *value)
{
    *(bool *)member = json_is_true(value);
    return json_is_absent(value) || json_is_true(value);
}

static json_t *write_flag(const void *member)
{
    return *(const bool *)member ? json_true() : NULL;
}

static bool read_text(void *member, const json_t *value)
{
    const char *text = json_is_figure(value) ? NULL : json_string_value(value);
    *(const char **)member = g_intern_string(text);
    return text || json_is_absent(value);
}

static json_t *write_text(const void *member)
{
    const char *text = *(const char *const *)member;
    return text ? json_text(text) : NULL;
}

const JsonType json_as_double = { read_double, write_double };
const JsonType json_as_count = { read_count, write_count };
const JsonType json_as_flag = { read_flag, write_flag };
const JsonType json_as_text = { read_text, write_text };

const JsonKey *json_key_named(const JsonKey *keys, const char *name)
{
    for (const JsonKey *key = keys; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

bool json_key_read(const JsonKey *key, void *object, const json_t *value)
{
    return key->type->read((char *)object + key->offset, value);
}

json_t *json_key_write(const JsonKey *key, const void *object)
{
    return key->type->write((const char *)object + key->offset);
}

void json_struct_init(const JsonKey *keys, void *object)
{
    for (const JsonKey *key = keys; key->name; key++)
        json_key_read(key, object, NULL);
}

json_t *json_struct_read(const JsonKey *keys, void *object, const json_t *json)
{
    json_t *rest = NULL, *value;
    const char *name;
    json_struct_init(keys, object);
    json_object_foreach((json_t *)json, name, value) {
        const JsonKey *key = json_key_named(keys, name);
        if (key && json_key_read(key, object, value))
            continue;
        rest = rest ? rest : json_object();
        json_object_set(rest, name, value);
    }
    return rest;
}

json_t *json_struct_write(const JsonKey *keys, const void *object, json_t *rest)
{
    json_t *json = json_object();
    for (const JsonKey *key = keys; key->name; key++) {
        json_t *value = json_key_write(key, object);
        if (value || !key->optional)
            json_object_set_new(json, key->name, value ? value : json_null());
    }
    if (rest)
        json_object_update(json, rest);
    return json;
}
