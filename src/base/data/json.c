#include "base/data/json.h"

#include "base/quantity.h"
#include "base/text.h"

#include <math.h>

/* jansson cannot represent a number that is not finite or exceeds 64 bits. Such a number is stored as a
 * string that starts with a NUL, which no parsed string does. */
static const char *const nonfinite_names[] = { "NaN", "Infinity", "-Infinity" };

static const char *verbatim_text(const json_t *value)
{
    const char *text = json_is_string(value) ? json_string_value(value) : NULL;
    return text && !*text && json_string_length(value) > 1 ? text + 1 : NULL;
}

json_t *json_verbatim(const char *number)
{
    g_autoptr(GString) marked = g_string_prepend_c(g_string_new(number), '\0');
    return json_stringn(marked->str, marked->len);
}

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value)
                           : json_verbatim(nonfinite_names[isnan(value) ? 0 : 1 + (value < 0)]);
}

bool json_is_figure(const json_t *value)
{
    return json_is_number(value) || verbatim_text(value);
}

double json_figure_value(const json_t *value)
{
    const char *name = verbatim_text(value);
    return json_is_number(value) ? json_number_value(value) : name ? g_ascii_strtod(name, NULL) : NAN;
}

/* Returns TEXT with each bare NaN and Infinity rewritten as such a NUL-marked string. Returns NULL if there
 * are none, or if TEXT has a \u0000 of its own that could be mistaken for the mark. */
static char *hold_nonfinite(const char *text)
{
    if (strstr(text, "\\u0000") || (!strstr(text, "NaN") && !strstr(text, "Infinity")))
        return NULL;
    return text_replace(text, JSON_OUTSIDE_STRINGS("NaN|-?Infinity"), "\"\\\\u0000\\0\"");
}

json_t *json_parse(const char *name, const char *text, Error **err)
{
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES;
    json_error_t error;
    json_t *value = json_loads(text, flags, &error);
    g_autofree char *held = value ? NULL : hold_nonfinite(text);
    if (held)
        value = json_loads(held, flags | JSON_ALLOW_NUL, &error);
    if (!value) {
        g_autofree char *cause = text_excerpt(error.text, 120);
        error_set(err, "%s:%d:%d: not valid JSON: %s", name, error.line, MAX(1, error.column), cause);
    }
    return value;
}

char *json_python_float(double value)
{
    char format[8], text[48];
    int decimals = 0;
    for (;; decimals++) {
        g_snprintf(format, sizeof format, "%%.%de", decimals);
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL) == value ||
            decimals == 16)
            break;
    }
    int exponent = (int)g_ascii_strtoll(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 16) {
        g_snprintf(format, sizeof format, "%%.%df", MAX(1, decimals - exponent));
        g_ascii_formatd(text, sizeof text, format, value);
    }
    return g_strdup(text);
}

static void format_string(GString *out, const char *text, JsonStyle style)
{
    static const char special[] = "\"\\\n\r\t\b\f", letters[] = "\"\\nrtbf";
    g_string_append_c(out, '"');
    for (; *text; text = g_utf8_next_char(text)) {
        const char *start = text;
        while (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(out, start, text - start);
        if (!*text)
            break;
        gunichar c = g_utf8_get_char(text);
        const char *escape = c < 0x80 ? strchr(special, (int)c) : NULL;
        /* Our JSON is also read as YAML, where characters such as U+2028 are line breaks, so they are
         * escaped. */
        bool literal = c < 0x80 ? g_ascii_isprint(c)
                                : !(style & STYLE_PYTHON) &&
                                      (c > 0xffff || (g_unichar_isgraph(c) && !g_unichar_isspace(c)));
        if (escape)
            g_string_append_c(g_string_append_c(out, '\\'), letters[escape - special]);
        else if (literal)
            g_string_append_unichar(out, c);
        else if (c > 0xffff)
            g_string_append_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (c >> 10), 0xdc00 + (c & 0x3ff));
        else
            g_string_append_printf(out, "\\u%04x", c);
    }
    g_string_append_c(out, '"');
}

static void format_scalar(GString *out, const json_t *value, JsonStyle style)
{
    if (verbatim_text(value)) {
        g_string_append(out, style & STYLE_PYTHON ? verbatim_text(value) : "null");
    } else if (json_is_string(value)) {
        format_string(out, json_string_value(value), style);
    } else if (json_is_integer(value)) {
        g_string_append_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        g_autofree char *repr = style & STYLE_PYTHON ? json_python_float(json_real_value(value)) : NULL;
        g_string_append(out, repr ? repr : number_exact(json_real_value(value)).text);
    } else {
        g_string_append(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
    }
}

static GPtrArray *keys_of(const json_t *object)
{
    GPtrArray *keys = g_ptr_array_new();
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value)
        g_ptr_array_add(keys, (void *)key);
    return keys;
}

static void break_line(GString *out, int depth)
{
    g_string_append_c(out, '\n');
    while (depth-- > 0)
        g_string_append_c(g_string_append_c(out, ' '), ' ');
}

void json_append(GString *out, const json_t *value, JsonStyle style, int depth)
{
    if (!json_is_object(value) && !json_is_array(value)) {
        format_scalar(out, value, style);
        return;
    }
    g_autoptr(GPtrArray) keys = json_is_object(value) ? keys_of(value) : NULL;
    if (keys && style & STYLE_SORTED)
        g_ptr_array_sort(keys, compare_texts);
    size_t count = keys ? keys->len : json_array_size(value);
    const json_t *first = json_array_get(value, 0);
    bool broken = style & STYLE_PRETTY && count && (keys || json_is_object(first) || json_is_array(first));
    const char *space = style & (STYLE_PRETTY | STYLE_PYTHON) ? " " : "";
    g_string_append_c(out, keys ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            g_string_append(g_string_append_c(out, ','), broken ? "" : space);
        if (broken)
            break_line(out, depth + 1);
        if (keys) {
            format_string(out, keys->pdata[i], style);
            g_string_append(g_string_append_c(out, ':'), space);
        }
        json_append(out, keys ? json_object_get(value, keys->pdata[i]) : json_array_get(value, i), style,
                    depth + 1);
    }
    if (broken)
        break_line(out, depth);
    g_string_append_c(out, keys ? '}' : ']');
}

char *json_format(const json_t *value, JsonStyle style)
{
    GString *out = g_string_new(NULL);
    json_append(out, value, style, 0);
    return g_string_free(g_string_append(out, style & STYLE_PRETTY ? "\n" : ""), FALSE);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *as_it_is = json_string(text);
    g_autofree char *mended = as_it_is ? NULL : g_utf8_make_valid(text, -1);
    return as_it_is ? as_it_is : json_string(mended);
}

json_t *json_words(const char *const *words)
{
    json_t *array = json_array();
    for (; words && *words; words++)
        json_array_append_new(array, json_text(*words));
    return array;
}

static void release(void *value)
{
    json_decref(value);
}

json_t *json_keep(Pool *pool, json_t *value)
{
    return pool_keep(pool, value, release);
}

json_t *json_at(const json_t *value, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        /* This function is hot, so only an unusually long key is allocated. */
        char key[64];
        size_t length = (size_t)(dot - path);
        g_autofree char *long_key = length < sizeof key ? NULL : g_strndup(path, length);
        if (!long_key)
            *(char *)mempcpy(key, path, length) = '\0';
        if (!(value = json_object_get(value, long_key ?: key)))
            return NULL;
    }
    return json_object_get(value, path);
}

const char *json_text_at(const json_t *value, const char *path)
{
    const json_t *found = json_at(value, path);
    return verbatim_text(found) ? NULL : json_string_value(found);
}

double json_figure_at(const json_t *value, const char *path)
{
    return json_figure_value(json_at(value, path));
}

char *json_describe(const json_t *value)
{
    if (!value)
        return g_strdup("nothing");
    if (json_is_object(value) || json_is_array(value))
        return g_strdup(json_is_object(value) ? "an object" : "an array");
    g_autofree char *text = json_format(value, STYLE_PYTHON), *shown = text_excerpt(text, 60);
    return g_strconcat(json_is_string(value) && !json_is_figure(value) ? "the string " : "", shown, NULL);
}

char *json_list_keys(const json_t *object)
{
    g_autoptr(GPtrArray) keys = keys_of(object);
    g_autofree char *joined = g_strjoinv(", ", (char **)words_end(keys));
    return text_excerpt(*joined ? joined : "no keys", 200);
}

void json_put_error(json_t *object, const Error *error)
{
    if (!error)
        return;
    json_object_set_new(object, "error", json_text(error->message));
    json_object_set_new(object, "hint", json_text(error->hint));
}

bool json_has_no_error(const json_t *object, Error **err)
{
    if (!json_text_at(object, "error"))
        return true;
    error_set(err, "%s", json_text_at(object, "error"));
    return json_text_at(object, "hint") && error_hint(err, "%s", json_text_at(object, "hint"));
}
