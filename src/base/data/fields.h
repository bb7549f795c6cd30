/* Reads a YAML mapping into a structure. One row per key gives its reading, its default, its canonical
 * JSON and its JSON Schema, so these cannot drift apart. Reading goes on past a mistake to find the rest. */
#pragma once

#include "base/data/yaml-node.h"

#include <stddef.h>

typedef struct Field Field;

typedef struct {
    Pool *pool; /* owns whatever is read */
    Problems *problems;
    /* The input came from shape_write, so the rules that span keys need not be checked again. */
    bool checked;
} Reading;

typedef struct {
    bool (*read)(const Field *field, const YamlNode *node, void *out, Reading *reading);
    json_t *(*write)(const Field *field, const void *value); /* NULL for an unset value */
    json_t *(*schema)(const Field *field);
    void (*unset)(const Field *field, void *out, Reading *reading); /* NULL if zero means unset */
} FieldType;

typedef struct {
    const Field *fields; /* ends with { 0 } */
    size_t size;
    const char *shorthand; /* the key that a bare scalar stands for, or NULL */
    /* Checks the rules that involve several keys; may be NULL. It runs even if some keys were invalid, and
     * their fields are then unset. */
    void (*check)(void *value, const YamlNode *map, Reading *reading);
} Shape;

struct Field {
    const char *key;
    const FieldType *type;
    size_t offset;
    const char *help;
    /* The default, as text. Defaults are part of the suite's hash, so a key that is added after a release
     * must have none. */
    const char *fallback;
    bool required;
    double min, max;            /* the range of a number; a max of 0 means the type's own limit */
    const char *const *choices; /* the words that a field_choice accepts */
    /* For counts and durations: a word, such as "all" or "none", that stands for -1 or infinity. */
    const char *keyword;
    const char *pattern; /* texts, and the names in maps: a regular expression to match */
    const char *example; /* what to say when the pattern does not match */
    const Shape *shape;
};

extern const FieldType field_text, /* const char *, as typed */
    field_flag,                    /* bool */
    field_choice,                  /* an enum that numbers .choices */
    field_count,                   /* long */
    field_number,                  /* double; NaN when unset */
    field_positive,                /* double above 0 */
    field_duration,                /* double, in seconds */
    field_percent,                 /* double, as a fraction */
    field_quantity,                /* double, from a Kubernetes quantity */
    field_words,                   /* const char **, NULL-terminated, from a list of texts */
    field_texts,                   /* json_t *, an object of strings, from a mapping of texts */
    field_text_lists,              /* json_t *, an object of arrays of strings */
    field_json,                    /* json_t *, from any mapping */
    field_struct,                  /* a .shape, in place */
    field_inline,                  /* a .shape, in place, whose keys are its parent's; .key is "" */
    field_list,                    /* GPtrArray * of .shape, from a list */
    field_named;                   /* GPtrArray * of .shape, from a mapping; a shape starts with its name */

/* OUT starts zeroed. Returns whether this added no error to the problems. */
bool shape_read(const Shape *shape, const YamlNode *node, void *out, Reading *reading);
json_t *shape_write(const Shape *shape, const void *value);
json_t *shape_schema(const Shape *shape);
const Field *shape_field(const Shape *shape, const char *key, size_t *offset); /* OFFSET may be NULL */

/* For a .pattern and its .example: the name of an environment variable. */
#define VARIABLE_PATTERN "^[A-Za-z_][A-Za-z0-9_]*$"
#define VARIABLE_EXAMPLE "letters, digits and '_', not starting with a digit"

/* Where KEY stands in MAP, or where MAP does if it lacks KEY. */
Position key_position(const YamlNode *map, const char *key);

/* Reports a problem if MAP has both of the keys ONE and OTHER. */
void keys_exclude(const YamlNode *map, const char *one, const char *other, const char *hint,
                  Reading *reading);

/* For writing a FieldType. Each reports a problem with FIELD at NODE and returns false. */
bool field_expected(const Field *field, const YamlNode *node, const char *expected, const char *example,
                    Reading *reading);
bool field_failed(const Field *field, const YamlNode *node, const Error *error, Reading *reading);
/* Whether the scalar NODE matches FIELD's pattern, if it has one; reports a problem if not. */
bool field_matches(const Field *field, const YamlNode *node, Reading *reading);
json_t *field_text_schema(void); /* the schema of a text, which may be written as any scalar */
