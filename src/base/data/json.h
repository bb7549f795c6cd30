/* Adds to jansson what it lacks: Python's NaN and Infinity, and numbers written with the fewest digits. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

#include <jansson.h>

/* A regular expression that matches PATTERN anywhere but within JSON's strings. */
#define JSON_OUTSIDE_STRINGS(pattern) "\"(?:[^\"\\\\\\n]++|\\\\.)*+\"?(*SKIP)(*FAIL)|" pattern

/* Refuses repeated keys. Errors start with NAME:line:column. NaN and Infinity become json_figure values. */
json_t *json_parse(const char *name, const char *text, Error **err);

typedef enum {
    STYLE_COMPACT = 0,
    STYLE_PRETTY = 1, /* indented, with a final newline */
    STYLE_SORTED = 2, /* keys by code point, not in the order of insertion */
    STYLE_PYTHON = 4, /* byte for byte what Python's json.dumps gives */
} JsonStyle;

char *json_format(const json_t *value, JsonStyle style);
void json_append(GString *out, const json_t *value, JsonStyle style, int depth); /* with no final newline */

/* Python's repr of a finite float. */
char *json_python_float(double value);

/* Makes a JSON value of any double. NaN and infinity are written as null, or by name in STYLE_PYTHON. */
json_t *json_figure(double value);
/* Makes a JSON value of an integer beyond 64 bits. It is written as given in STYLE_PYTHON, and otherwise as
 * null. */
json_t *json_verbatim(const char *number);
bool json_is_figure(const json_t *value);
double json_figure_value(const json_t *value); /* NaN unless json_is_figure */

json_t *json_text(const char *text);          /* null for NULL; bytes that are not UTF-8 are replaced */
json_t *json_words(const char *const *words); /* an array; empty for NULL */
json_t *json_keep(Pool *pool, json_t *value); /* gives the reference to POOL */

/* The value at a dotted PATH of keys, or NULL. The typed forms give NULL or NaN for another type too. */
json_t *json_at(const json_t *value, const char *path);
const char *json_text_at(const json_t *value, const char *path);
double json_figure_at(const json_t *value, const char *path);

/* For "found ..." in a message: nothing, null, the string "abc", an array. */
char *json_describe(const json_t *value);

/* "a, b, c", or "no keys". */
char *json_list_keys(const json_t *object);

/* Another process's answer carries an Error as the keys "error" and "hint". json_put_error sets them in
 * OBJECT, unless ERROR is NULL. json_has_no_error fails with them if OBJECT, which may be NULL, has them. */
void json_put_error(json_t *object, const Error *error);
bool json_has_no_error(const json_t *object, Error **err);

/* Loops over a JSON array, which may be NULL. */
#define EACH_JSON(item, array)                                                                               \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                             \
        for (json_t *item##_all = (json_t *)(array), *item;                                                  \
             (item = json_array_get(item##_all, item##_index)); item##_index++)
