/* Converts between a struct and a JSON object. One table lists the keys for both directions, so that what is
 * written can always be read back. */
#pragma once

#include "base/data/json.h"

typedef struct {
    /* Always sets MEMBER, to "unknown" if VALUE is NULL or null. Returns whether MEMBER now holds all that
     * VALUE says. */
    bool (*read)(void *member, const json_t *value);
    json_t *(*write)(const void *member); /* NULL if MEMBER is unknown */
} JsonType;

extern const JsonType json_as_double; /* NaN if unknown */
extern const JsonType json_as_count;  /* an int, which is -1 if unknown */
extern const JsonType json_as_flag;   /* a bool, which is false if unknown */
extern const JsonType json_as_text;   /* an interned const char *, which is NULL if unknown */

/* A table of these ends with a row of zeros. */
typedef struct {
    const char *name;
    const JsonType *type;
    size_t offset;
    bool optional; /* if the member is unknown, the key is left out instead of being null */
} JsonKey;

const JsonKey *json_key_named(const JsonKey *keys, const char *name); /* or NULL */
bool json_key_read(const JsonKey *key, void *object, const json_t *value);
json_t *json_key_write(const JsonKey *key, const void *object);

/* Sets every member of OBJECT that KEYS lists to "unknown". */
void json_struct_init(const JsonKey *keys, void *object);

/* Sets every member of OBJECT that KEYS lists. Returns an object of whatever else JSON has, or NULL. */
json_t *json_struct_read(const JsonKey *keys, void *object, const json_t *json);

/* REST is what json_struct_read returned, or NULL. */
json_t *json_struct_write(const JsonKey *keys, const void *object, json_t *rest);

static inline bool json_is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}
