#include "check/saved/objects.h"

#include "base/data/yaml.h"
#include "base/os/file.h"
#include "base/text.h"

#include <errno.h>

enum { CHUNK = 1 << 16, LONGEST_LINE = 1 << 20 };

bool source_has(Source *source, size_t size)
{
    GString *buffer = source->buffer;
    while (buffer->len - source->at < size && source->fd >= 0) {
        g_string_erase(buffer, 0, (gssize)source->at);
        source->at = 0;
        size_t held = buffer->len;
        ssize_t got = read(source->fd, g_string_set_size(buffer, held + CHUNK)->str + held, CHUNK);
        source->failure = got < 0 ? errno : 0;
        g_string_truncate(buffer, held + MAX(0, got));
        if (got <= 0)
            source->fd = -1;
    }
    return buffer->len - source->at >= size;
}

const char *source_peek_line(Source *source, size_t *size)
{
    for (size_t held = 0; held < LONGEST_LINE && source_has(source, held + 1);) {
        const char *start = source->buffer->str + source->at;
        size_t searched = held;
        held = source->buffer->len - source->at;
        const char *end = memchr(start + searched, '\n', held - searched);
        if (end) {
            *size = end + 1 - start;
            return start;
        }
    }
    *size = source->buffer->len - source->at;
    return *size ? source->buffer->str + source->at : NULL;
}

void source_skip_line(Source *source, size_t size)
{
    source->at += size;
    source->line += source->buffer->str[source->at - 1] == '\n';
}

static bool is_bulky(const char *key, size_t size)
{
    static const char *const keys[] = { "managedFields",  "annotations", "images",   "volumes",
                                        "volumeMounts",   "env",         "args",     "command",
                                        "affinity",       "tolerations", "nodeInfo", "addresses",
                                        "ownerReferences" };
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(keys); i++)
        if (*keys[i] == *key && strlen(keys[i]) == size && memcmp(keys[i], key, size) == 0)
            return true;
    return false;
}

static bool too_large(const Source *source, long line, Error **err)
{
    return error_set(err, "%s:%ld: an object is larger than the limit of %d MiB", source->name, line,
                     OBJECT_MOST_MIB);
}

/* JSON. This only finds where values end, and copies the wanted ones for jansson, which is many times slower.
 */

typedef struct {
    Source *source;
    ObjectVisit *visit;
    void *data;
    Error **err;
    bool in_annotations;
} Scanner;

/* The next byte that is not a space, or EOF. */
static int peek(Source *source)
{
    do {
        const char *text = source->buffer->str, *at = text + source->at;
        for (; *at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'; at++)
            source->line += *at == '\n';
        source->at = at - text;
        if (source->at < source->buffer->len)
            return (unsigned char)*at;
    } while (source_has(source, 1));
    return EOF;
}

static bool unexpected(Scanner *scanner, const char *expected)
{
    Source *source = scanner->source;
    if (peek(source) == EOF) {
        error_set(scanner->err, "%s:%ld: the file ends in the middle of its JSON", source->name,
                  source->line);
        return error_hint(scanner->err, "it was cut short: save it again");
    }
    return error_set(scanner->err, "%s:%ld: not valid JSON: expected %s", source->name, source->line,
                     expected);
}

/* Takes the next byte if it is WANTED. OUT, here and below, is NULL to skip. */
static bool take(Source *source, char wanted, GString *out)
{
    if (peek(source) != wanted)
        return false;
    source->at++;
    if (out)
        g_string_append_c(out, wanted);
    return true;
}

/* Takes bytes up to one of STOPS, or to the end. Returns that byte. */
static char take_until(Source *source, const char *stops, GString *out)
{
    while (source_has(source, 1)) {
        const char *start = source->buffer->str + source->at;
        size_t size = strcspn(start, stops);
        if (out && out->len <= OBJECT_MOST_MIB * MIB)
            g_string_append_len(out, start, (gssize)size);
        if ((source->at += size) < source->buffer->len)
            return start[size];
    }
    return '\0';
}

static bool scan_string(Scanner *scanner, GString *out)
{
    Source *source = scanner->source;
    if (!take(source, '"', out))
        return unexpected(scanner, "a key in quotes");
    char stop;
    while ((stop = take_until(source, "\"\\\n", out)) == '\\' && source_has(source, 2)) {
        if (out && out->len <= OBJECT_MOST_MIB * MIB)
            g_string_append_len(out, source->buffer->str + source->at, 2);
        source->at += 2;
    }
    return (stop == '"' && take(source, '"', out)) || unexpected(scanner, "a closing quote");
}

static bool scan_value(Scanner *scanner, GString *out, int depth);

/* Scans one object by itself, and hands it over. */
static bool scan_and_visit(Scanner *scanner, int depth)
{
    Source *source = scanner->source;
    g_autoptr(GString) text = g_string_sized_new(8192);
    peek(source);
    long line = source->line;
    if (!scan_value(scanner, text, depth))
        return false;
    json_error_t error;
    json_auto_t *object = json_loadb(text->str, text->len, JSON_DECODE_ANY, &error);
    if (!object) {
        g_autofree char *cause = text_excerpt(error.text, 120);
        return error_set(scanner->err, "%s:%ld: the object that starts here is not valid JSON: %s",
                         source->name, line, cause);
    }
    scanner->visit(object, scanner->data);
    return true;
}

static bool scan_items(Scanner *scanner)
{
    Source *source = scanner->source;
    take(source, '[', NULL);
    if (take(source, ']', NULL))
        return true;
    do {
        if (!scan_and_visit(scanner, 1))
            return false;
    } while (take(source, ',', NULL));
    return take(source, ']', NULL) || unexpected(scanner, "',' or ']'");
}

static bool scan_member(Scanner *scanner, GString *out, int depth)
{
    size_t start = out ? out->len : 0;
    if (!scan_string(scanner, out))
        return false;
    bool items = out && depth == 0 && text_is(out->str + start, "\"items\"");
    bool annotations = out && text_is(out->str + start, "\"annotations\"") && !scanner->in_annotations;
    bool bulky = out && !annotations &&
                 (scanner->in_annotations ? !text_is(out->str + start, "\"" NIC_INFO "\"")
                                          : is_bulky(out->str + start + 1, out->len - start - 2));
    if (!take(scanner->source, ':', out))
        return unexpected(scanner, "':'");
    items &= peek(scanner->source) == '[';
    if (out && (items || bulky))
        g_string_append_c(out, '0');
    scanner->in_annotations |= annotations;
    bool read = items ? scan_items(scanner) : scan_value(scanner, bulky ? NULL : out, depth + 1);
    scanner->in_annotations &= !annotations;
    return read;
}

static bool scan_value(Scanner *scanner, GString *out, int depth)
{
    Source *source = scanner->source;
    int first = peek(source);
    if (depth > OBJECT_MOST_DEPTH)
        return error_set(scanner->err, "%s:%ld: nested deeper than the limit of %d levels", source->name,
                         source->line, OBJECT_MOST_DEPTH);
    if (out && out->len > OBJECT_MOST_MIB * MIB)
        return too_large(source, source->line, scanner->err);
    if (first == '"')
        return scan_string(scanner, out);
    if (first != '{' && first != '[') {
        if (first == EOF || (first != '-' && !g_ascii_isalnum(first)))
            return unexpected(scanner, "a value");
        take_until(source, ",]} \t\r\n", out);
        return true;
    }
    char last = first == '{' ? '}' : ']';
    take(source, (char)first, out);
    if (take(source, last, out))
        return true;
    do {
        if (!(first == '{' ? scan_member(scanner, out, depth) : scan_value(scanner, out, depth + 1)))
            return false;
    } while (take(source, ',', out));
    return take(source, last, out) || unexpected(scanner, first == '{' ? "',' or '}'" : "',' or ']'");
}

bool objects_read_json(Source *source, ObjectVisit *visit, void *data, Error **err)
{
    Scanner scanner = { source, visit, data, err };
    for (int first; (first = peek(source)) == '{' || first == '[';)
        if (!(first == '{' ? scan_and_visit(&scanner, 0) : scan_items(&scanner)))
            return false;
    return true;
}

/* YAML. kubectl starts each item of a list with a dash at a fixed indentation, so lines can be sorted into
 * items without parsing them. A list that is written in another way is parsed whole. */

typedef struct {
    GString *text;
    long line;
} Piece;

static bool visit_piece(const Source *source, Piece *piece, ObjectVisit *visit, void *data, Error **err)
{
    g_autoptr(Problems) problems = problems_new();
    g_autoptr(YamlNode) node = yaml_parse("", piece->text->str, YAML_REPEATED_KEYS, problems);
    g_string_truncate(piece->text, 0);
    if (!node) {
        const Problem *problem = problems->all->pdata[problems->all->len - 1];
        const char *message = strstr(problem->error->message, ": ");
        return error_set(err, "%s:%ld%s", source->name, piece->line + problem->at.line - 1,
                         message ? message : "");
    }
    json_auto_t *value = yaml_node_to_json(node);
    size_t i;
    json_t *item;
    json_array_foreach(json_is_array(value) ? value : json_object_get(value, "items"), i, item)
        visit(item, data);
    visit(value, data);
    return true;
}

/* Whether LINE is inside the block of a bulky key. SKIPPING is that key's indentation plus 1, or 0; KEEPING
 * is likewise for the annotation within it that is kept. */
static bool is_skipped(const char *line, size_t indent, size_t *skipping, size_t *keeping)
{
    const char *key = line + indent;
    if (!*keeping || indent < *keeping)
        *keeping = *skipping && indent >= *skipping && strncmp(key, NIC_INFO ":", sizeof NIC_INFO) == 0
                       ? indent + 1
                       : 0;
    if (*keeping)
        return false;
    if (*skipping && (indent >= *skipping || strchr("\r\n", *key) ||
                      (indent + 1 == *skipping && strncmp(key, "- ", 2) == 0)))
        return true;
    size_t size = strcspn(key, ":\n");
    *skipping = key[size] == ':' && strchr("\r\n", key[size + 1]) && is_bulky(key, size) ? indent + 1 : 0;
    return false;
}

bool objects_read_yaml(Source *source, ObjectVisit *visit, void *data, Error **err)
{
    g_autoptr(GString) outer = g_string_new(NULL), inner = g_string_new(NULL);
    Piece document = { outer, source->line }, item = { inner };
    bool in_items = false;
    size_t size, item_indent = 0, skipping = 0, keeping = 0;
    for (const char *line; (line = source_peek_line(source, &size)); source_skip_line(source, size)) {
        if (strncmp(line, "```", 3) == 0) /* the end of a block in a ticket */
            break;
        size_t indent = strspn(line, " ");
        if (is_skipped(line, indent, &skipping, &keeping)) {
            GString *text = in_items ? inner : outer;
            if (text->len < OBJECT_MOST_MIB * MIB)
                g_string_append_c(text, '\n'); /* keeps the numbers of later lines right */
            continue;
        }
        bool blank = strchr("\r\n#", line[indent]), separator = strncmp(line, "---", 3) == 0;
        bool dash = in_items && line[indent] == '-' && line[indent + 1] == ' ' &&
                    (!inner->len || indent == item_indent);
        in_items &= dash || blank || (indent > 0 && inner->len > 0);
        if (inner->len > 0 && (dash || !in_items) && !visit_piece(source, &item, visit, data, err))
            return false;
        if (dash) {
            item_indent = indent;
            item.line = source->line;
        }
        if (separator && !visit_piece(source, &document, visit, data, err))
            return false;
        if (separator)
            document.line = source->line + 1;
        else if (g_string_append_len(in_items && (dash || inner->len) ? inner : outer, line, (gssize)size)
                     ->len > OBJECT_MOST_MIB * MIB)
            return too_large(source, inner->len ? item.line : document.line, err);
        in_items |= strncmp(line, "items:", 6) == 0 && strchr("\r\n", line[6 + strspn(line + 6, " ")]);
    }
    return (inner->len == 0 || visit_piece(source, &item, visit, data, err)) &&
           visit_piece(source, &document, visit, data, err);
}
