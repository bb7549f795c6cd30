#include "hepscore/config/python.h"

#include "base/text.h"

#include <math.h>
#include <yaml.h>

enum { MOST_DIGITS = 4300 }; /* Python's own limit for an integer as text */

/* Sets DIGITS, a decimal number with its lowest digit first, to DIGITS * FACTOR + TERM. */
static void multiply_add(GString *digits, unsigned factor, unsigned term)
{
    for (size_t i = 0; i < digits->len || term; i++, term /= 10) {
        if (i == digits->len)
            g_string_append_c(digits, '0');
        term += factor * (unsigned)(digits->str[i] - '0');
        digits->str[i] = (char)('0' + term % 10);
    }
}

/* NULL unless TEXT is an integer in one of YAML 1.1's notations. */
static json_t *big_integer(const char *text)
{
    if (strlen(text) < 16 || strlen(text) > MOST_DIGITS ||
        !g_regex_match_simple("^[-+]?(0b[01_]+|0[0-7_]+|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)\\z",
                              text, 0, 0))
        return NULL;
    const char *c = text + strspn(text, "+-");
    unsigned base = *c != '0' ? 10 : c[1] == 'x' ? 16 : c[1] == 'b' ? 2 : 8;
    g_autoptr(GString) digits = g_string_new("0");
    for (c += base == 16 || base == 2 ? 2 : 0; *c && *c != ':'; c++)
        if (*c != '_')
            multiply_add(digits, base, (unsigned)g_ascii_xdigit_value(*c));
    for (char *end; *c == ':'; c = end)
        multiply_add(digits, 60, (unsigned)g_ascii_strtoull(c + 1, &end, 10));
    g_strreverse(g_string_append(digits, *text == '-' ? "-" : "")->str);
    return json_verbatim(digits->str);
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) && !json_is_figure(value);
}

static json_t *scalar_value(const YamlNode *node)
{
    json_auto_t *value = yaml_node_to_json(node);
    json_t *big = node->plain && is_text(value) ? big_integer(node->text) : NULL;
    return big ? big : json_incref(value);
}

typedef struct {
    char *text;
    double number; /* NaN unless the key is a number */
    const YamlNode *value;
} DictEntry;

static int by_text(const void *a, const void *b)
{
    return strcmp(((const DictEntry *)a)->text, ((const DictEntry *)b)->text);
}

static int by_number(const void *a, const void *b)
{
    double x = ((const DictEntry *)a)->number, y = ((const DictEntry *)b)->number;
    return x == y ? by_text(a, b) : x < y ? -1 : 1;
}

static json_t *convert(const YamlNode *node, bool sorted)
{
    if (node->kind == YAML_SCALAR)
        return scalar_value(node);
    if (node->kind == YAML_LIST) {
        json_t *array = json_array();
        EACH(const YamlNode, item, node->items)
            json_array_append_new(array, convert(item, sorted));
        return array;
    }
    g_autofree DictEntry *entries = g_new0(DictEntry, node->keys->len + 1);
    bool numbers = true;
    EACH(const YamlNode, key, node->keys) {
        json_auto_t *name = scalar_value(key);
        entries[key_index] =
            (DictEntry){ is_text(name) ? g_strdup(key->text) : json_format(name, STYLE_PYTHON),
                         json_figure_value(name), node->items->pdata[key_index] };
        numbers = numbers && !isnan(entries[key_index].number);
    }
    if (sorted)
        qsort(entries, node->keys->len, sizeof *entries, numbers ? by_number : by_text);
    json_t *object = json_object();
    for (const DictEntry *entry = entries; entry->text; entry++) {
        json_object_set_new(object, entry->text, convert(entry->value, sorted));
        g_free(entry->text);
    }
    return object;
}

json_t *python_value(const YamlNode *node)
{
    return convert(node, false);
}

char *python_hash(const YamlNode *node)
{
    json_auto_t *value = convert(node, true);
    g_autofree char *text = json_format(value, STYLE_PYTHON);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* NULL unless the JSON text NUMBER is NaN or an infinity. */
static const char *yaml_nonfinite(const char *number)
{
    return text_is(number, "NaN")         ? ".nan"
           : text_is(number, "Infinity")  ? ".inf"
           : text_is(number, "-Infinity") ? "-.inf"
                                          : NULL;
}

char *python_text(const YamlNode *scalar)
{
    json_auto_t *value = scalar_value(scalar);
    if (is_text(value))
        return g_strdup(scalar->text);
    if (!json_is_figure(value))
        return g_strdup(json_is_null(value) ? "None" : json_is_true(value) ? "True" : "False");
    g_autofree char *number = json_format(value, STYLE_PYTHON);
    const char *name = yaml_nonfinite(number);
    return g_strdup(!name ? number : *name == '-' ? "-inf" : name + 1);
}

static void emit_scalar(yaml_emitter_t *emitter, const json_t *value)
{
    g_autofree char *number = is_text(value) ? NULL : json_format(value, STYLE_PYTHON);
    const char *nonfinite = yaml_nonfinite(number);
    g_autoptr(GString) text = g_string_new(nonfinite ? nonfinite
                                           : number  ? number
                                                     : json_string_value(value));
    if (json_is_real(value) && !strchr(text->str, '.')) /* YAML 1.1 takes 1e+16 for text */
        g_string_insert(text, (gssize)strcspn(text->str, "e"), ".0");
    /* Text that starts with anything but a letter might be taken for a number, a date or a merge. */
    g_autoptr(YamlNode) unquoted = yaml_node_new_scalar(text->str, true, (Position){ 0 });
    json_auto_t *read_back = yaml_node_to_json(unquoted);
    bool plain = number || (g_ascii_isalpha(*text->str) && is_text(read_back));
    yaml_event_t event;
    yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text->str, (int)text->len, plain, true,
                                 plain ? YAML_PLAIN_SCALAR_STYLE : YAML_SINGLE_QUOTED_SCALAR_STYLE);
    yaml_emitter_emit(emitter, &event);
}

static void emit_bracket(yaml_emitter_t *emitter, bool map, bool opening)
{
    yaml_event_t event;
    if (!opening)
        (map ? yaml_mapping_end_event_initialize : yaml_sequence_end_event_initialize)(&event);
    else if (map)
        yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE);
    else
        yaml_sequence_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_SEQUENCE_STYLE);
    yaml_emitter_emit(emitter, &event);
}

/* This does not go by way of JSON, which would turn numeric keys into text and so change the hash. */
static void emit_node(yaml_emitter_t *emitter, const void *tree)
{
    const YamlNode *node = tree;
    if (node->kind == YAML_SCALAR) {
        json_auto_t *value = scalar_value(node);
        emit_scalar(emitter, value);
        return;
    }
    emit_bracket(emitter, node->keys, true);
    EACH(const YamlNode, item, node->items) {
        if (node->keys)
            emit_node(emitter, node->keys->pdata[item_index]);
        emit_node(emitter, item);
    }
    emit_bracket(emitter, node->keys, false);
}

static void emit_json(yaml_emitter_t *emitter, const void *tree)
{
    json_t *value = (json_t *)tree, *item;
    if (!json_is_object(value) && !json_is_array(value)) {
        emit_scalar(emitter, value);
        return;
    }
    const char *key;
    size_t i;
    emit_bracket(emitter, json_is_object(value), true);
    json_object_foreach(value, key, item) {
        json_auto_t *name = json_string(key);
        emit_scalar(emitter, name);
        emit_json(emitter, item);
    }
    json_array_foreach(value, i, item)
        emit_json(emitter, item);
    emit_bracket(emitter, json_is_object(value), false);
}

static int append(void *out, unsigned char *bytes, size_t size)
{
    g_string_append_len(out, (const char *)bytes, (gssize)size);
    return 1;
}

static char *emit_document(void (*emit)(yaml_emitter_t *emitter, const void *tree), const void *tree)
{
    GString *out = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_event_t event;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append, out);
    yaml_emitter_set_width(&emitter, -1);
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true);
    yaml_emitter_emit(&emitter, &event);
    emit(&emitter, tree);
    yaml_document_end_event_initialize(&event, true);
    yaml_emitter_emit(&emitter, &event);
    yaml_emitter_delete(&emitter);
    return g_string_free(out, FALSE);
}

char *python_yaml(const YamlNode *node)
{
    return emit_document(emit_node, node);
}

char *python_yaml_of_json(const json_t *value)
{
    return emit_document(emit_json, value);
}
