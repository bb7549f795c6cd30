#include "kube/objects/objects.h"

#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"

typedef struct {
    SavedInput *input;
    ObjectVisit *visit;
    void *data;
    Error **err;
    size_t fed; /* how much jansson has been given of the value that it is parsing */
} ListReading;

static bool too_large(const ListReading *list, long line)
{
    return error_set(list->err, "%s:%ld: an object is larger than the limit of %d MiB", list->input->name,
                     line, OBJECT_MOST_MIB);
}

/* JSON. jansson parses every key and value; this steps over the punctuation of the list around them. */

/* The next byte that is not a space, or NUL at the end. */
static char peek(SavedInput *input)
{
    do
        input_take(input, strspn(input->buffer->str + input->at, " \t\r\n"));
    while (input->at == input->buffer->len && input_has(input, 1));
    return input->buffer->str[input->at];
}

static bool take(SavedInput *input, char wanted)
{
    if (peek(input) != wanted)
        return false;
    input_take(input, 1);
    return true;
}

static bool cut_short(const ListReading *list, long line)
{
    error_set(list->err, "%s:%ld: the file ends in the middle of its JSON", list->input->name, line);
    return error_hint(list->err, "it was cut short: save it again");
}

static bool unexpected(const ListReading *list, const char *expected)
{
    SavedInput *input = list->input;
    if (!peek(input))
        return cut_short(list, input->line);
    return error_set(list->err, "%s:%ld: not valid JSON: expected %s", input->name, input->line, expected);
}

/* jansson reads ahead, so nothing is taken until it has said where the value ends. */
static size_t feed(void *to, size_t most, void *data)
{
    ListReading *list = data;
    SavedInput *input = list->input;
    if (list->fed > OBJECT_MOST_MIB * MIB || !input_has(input, list->fed + 1))
        return 0;
    size_t size = MIN(most, input->buffer->len - input->at - list->fed);
    memcpy(to, input->buffer->str + input->at + list->fed, size);
    list->fed += size;
    return size;
}

static json_t *take_value(ListReading *list)
{
    SavedInput *input = list->input;
    json_error_t error;
    peek(input);
    list->fed = 0;
    json_t *value = json_load_callback(feed, list, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    if (value) {
        input_take(input, (size_t)error.position);
        return value;
    }
    long line = input->line + error.line - 1;
    g_autofree char *cause = text_excerpt(error.text, 120);
    if (list->fed > OBJECT_MOST_MIB * MIB)
        too_large(list, input->line);
    else if (json_error_code(&error) == json_error_stack_overflow)
        error_set(list->err, "%s:%ld: nested deeper than the limit of %d levels", input->name, line,
                  JSON_PARSER_MAX_DEPTH);
    else if (!input_has(input, (size_t)error.position + 1))
        cut_short(list, line);
    else
        error_set(list->err, "%s:%ld: not valid JSON: %s", input->name, line, cause);
    return NULL;
}

/* The opening bracket has been taken. */
static bool visit_items(ListReading *list)
{
    if (take(list->input, ']'))
        return true;
    do {
        json_auto_t *item = take_value(list);
        if (!item)
            return false;
        list->visit(item, list->data);
    } while (take(list->input, ','));
    return take(list->input, ']') || unexpected(list, "',' or ']'");
}

/* Adds a member to DOCUMENT, and its length to SIZE. Items are visited, and not kept. */
static bool take_member(ListReading *list, json_t *document, size_t *size)
{
    if (peek(list->input) != '"')
        return unexpected(list, "a key in quotes");
    json_auto_t *key = take_value(list);
    if (!key)
        return false;
    if (!take(list->input, ':'))
        return unexpected(list, "':'");
    bool items = text_is(json_string_value(key), "items") && take(list->input, '[');
    json_t *value = items ? json_array() : take_value(list);
    if (!value)
        return false;
    json_object_set_new(document, json_string_value(key), value);
    *size += json_string_length(key) + json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
    return !items || visit_items(list);
}

/* The opening brace has been taken. */
static bool visit_document(ListReading *list)
{
    json_auto_t *document = json_object();
    long line = list->input->line;
    size_t size = 0;
    for (bool more = peek(list->input) != '}'; more; more = take(list->input, ',')) {
        if (!take_member(list, document, &size))
            return false;
        if (size > OBJECT_MOST_MIB * MIB)
            return too_large(list, line);
    }
    if (!take(list->input, '}'))
        return unexpected(list, "',' or '}'");
    list->visit(document, list->data);
    return true;
}

bool objects_read_json(SavedInput *input, ObjectVisit *visit, void *data, Error **err)
{
    ListReading list = { input, visit, data, err };
    if (take(input, '{'))
        return visit_document(&list);
    return !take(input, '[') || visit_items(&list);
}

/* YAML. kubectl starts each item of a list with a dash at a fixed indentation, so lines can be sorted into
 * items without parsing them. A list that is written in another way is parsed whole. */

typedef struct {
    GString *text;
    long first;
} YamlLines;

/* Parses LINES, visits what they hold, and empties them. */
static bool visit_lines(const ListReading *list, YamlLines *lines)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) node = yaml_parse("", lines->text->str, YAML_REPEATED_KEYS, problems);
    g_string_truncate(lines->text, 0);
    if (!node) {
        const Problem *problem = problems->all->pdata[problems->all->len - 1];
        const char *message = strstr(problem->error->message, ": ");
        return error_set(list->err, "%s:%ld%s", list->input->name, lines->first + problem->at.line - 1,
                         message ? message : "");
    }
    json_auto_t *value = yaml_node_to_json(node);
    size_t i;
    json_t *item;
    json_array_foreach(json_is_array(value) ? value : json_object_get(value, "items"), i, item)
        list->visit(item, list->data);
    list->visit(value, list->data);
    return true;
}

/* Whether LINE is still part of the object. Text pasted from a ticket may go on with a code fence, a prompt
 * or another tool's output, some of which is valid YAML too. An object's outermost keys are in camel case. */
static bool belongs_to_yaml(const char *line)
{
    return strchr(" \t\n#-.%\"'", *line) ||
           (g_ascii_islower(*line) && line[strspn(line, G_CSET_a_2_z G_CSET_A_2_Z)] == ':');
}

bool objects_read_yaml(SavedInput *input, ObjectVisit *visit, void *data, Error **err)
{
    const ListReading list = { input, visit, data, err };
    g_autoptr(GString) outer = g_string_new(NULL), inner = g_string_new(NULL);
    YamlLines document = { outer, input->line }, item = { inner };
    bool in_items = false;
    size_t size, item_indent = 0;
    for (const char *line; (line = input_peek_line(input, &size)); input_take(input, size)) {
        if (!belongs_to_yaml(line))
            break;
        size_t indent = strspn(line, " ");
        bool blank = strchr("\n#", line[indent]), separator = strncmp(line, "---", 3) == 0;
        bool dash = in_items && line[indent] == '-' && line[indent + 1] == ' ' &&
                    (!inner->len || indent == item_indent);
        in_items &= dash || blank || (indent > 0 && inner->len > 0);
        if (inner->len > 0 && (dash || !in_items) && !visit_lines(&list, &item))
            return false;
        if (dash) {
            item_indent = indent;
            item.first = input->line;
        }
        if (separator && !visit_lines(&list, &document))
            return false;
        if (separator)
            document.first = input->line + 1;
        else if (g_string_append_len(in_items && (dash || inner->len) ? inner : outer, line, (gssize)size)
                     ->len > OBJECT_MOST_MIB * MIB)
            return too_large(&list, inner->len ? item.first : document.first);
        in_items |= strncmp(line, "items:", 6) == 0 && strchr("\n", line[6 + strspn(line + 6, " ")]);
    }
    return (inner->len == 0 || visit_lines(&list, &item)) && visit_lines(&list, &document);
}
