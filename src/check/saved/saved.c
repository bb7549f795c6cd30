#include "check/saved/saved.h"

#include "base/os/file.h"
#include "base/text.h"
#include "check/saved/tables.h"
#include "gpu/nvidia/smi.h"

#include <fcntl.h>

enum { MOST_BANNER_LINES = 100000 };

typedef enum { FORM_NONE, FORM_JSON, FORM_YAML, FORM_TEXT } Form;

static Form form_of(const char *start, size_t size)
{
    g_autofree char *line = g_strndup(start, MIN(size, 200));
    const char *text = line + strspn(line, " \t");
    /* A shell's prompt can start with a bracket too. */
    if (*text == '{' || (*text == '[' && strchr("{\r\n", text[1 + strspn(text + 1, " ")])))
        return FORM_JSON;
    static const char *const yaml_starts[] = { "apiVersion:", "kind:", "items:", "metadata:",
                                               "- apiVersion:" };
    for (size_t i = 0; i < G_N_ELEMENTS(yaml_starts); i++)
        if (g_str_has_prefix(text, yaml_starts[i]))
            return FORM_YAML;
    return smi_starts(text) || tables_start(text) ? FORM_TEXT : FORM_NONE;
}

static bool too_large(const Source *source, Error **err)
{
    error_set(err, "%s: larger than the limit of %d MiB", source->name, SAVED_MOST_TEXT_MIB);
    return error_hint(err, "only JSON and YAML in UTF-8 can be of any size");
}

/* Replaces the rest of SOURCE by its clean UTF-8. */
static bool decode_rest(Source *source, Error **err)
{
    if (source_has(source, SAVED_MOST_TEXT_MIB * MIB + 1))
        return too_large(source, err);
    g_autofree char *text =
        text_decode(source->name, source->buffer->str + source->at, source->buffer->len - source->at, err);
    if (text)
        g_string_assign(source->buffer, text);
    source->at = 0;
    return text;
}

static bool start_text(Source *source, Error **err)
{
    source_has(source, 4096);
    const char *head = source->buffer->str;
    size_t size = source->buffer->len;
    if (g_str_has_prefix(head, "\xef\xbb\xbf"))
        source->at = 3;
    bool wide = size >= 2 && (!head[0] || !head[1] || (unsigned char)head[0] >= 0xfe);
    bool only_cr = memchr(head, '\r', size) && !memchr(head, '\n', size);
    return !(wide || only_cr) || decode_rest(source, err);
}

static void visit(json_t *object, void *data)
{
    SavedFacts *saved = data;
    const char *token = json_text_at(object, "metadata.continue");
    const char *kind = json_text_at(object, "kind");
    /* kubectl writes a list's kind after its items, and YAML has no other sign of its end. */
    if ((token && *token) || (!kind && json_at(object, "apiVersion") && json_at(object, "items"))) {
        subject_note(saved->whole, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "a file holds only the start of a longer list");
        subject_hint(saved->whole, "save all that 'kubectl get' prints");
    }
    /* An empty list is an answer too. */
    saved->lists += kind && g_str_has_suffix(kind, "List");
    cluster_add(saved->cluster, object);
}

/* Tables and reports, which a ticket may have in any order, as far as the next JSON or YAML. */
static bool read_text(SavedFacts *saved, Source *source, Error **err)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    long first = source->line;
    size_t size;
    for (const char *line; (line = source_peek_line(source, &size)); source_skip_line(source, size)) {
        Form form = g_ascii_isspace(*line) ? FORM_NONE : form_of(line, size);
        if (form == FORM_JSON || form == FORM_YAML)
            break;
        if (g_string_append_len(bytes, line, (gssize)size)->len > SAVED_MOST_TEXT_MIB * MIB)
            return too_large(source, err);
    }
    g_autofree char *text = text_printable(bytes->str, bytes->len);
    tables_parse(saved->cluster, text);
    return smi_parse(saved->cluster->pool, source->name, text, first, saved->machines, err);
}

static bool read_form(SavedFacts *saved, Source *source, Form form, Error **err)
{
    if (form == FORM_TEXT)
        return read_text(saved, source, err);
    return (form == FORM_JSON ? objects_read_json : objects_read_yaml)(source, visit, saved, err);
}

bool saved_read_source(SavedFacts *saved, Source *source, Error **err)
{
    long before = saved->cluster->objects + saved->machines->len + saved->lists;
    if (!start_text(source, err))
        return false;
    size_t size;
    const char *line;
    for (int skipped = 0; skipped < MOST_BANNER_LINES && (line = source_peek_line(source, &size));) {
        Form form = form_of(line, size);
        if (form == FORM_NONE)
            source_skip_line(source, size);
        else if (!read_form(saved, source, form, err))
            return false;
        skipped = form == FORM_NONE ? skipped + 1 : 0;
    }
    if (source->failure)
        return error_set(err, "cannot read %s: %s", source->name, g_strerror(source->failure));
    if (saved->cluster->objects + saved->machines->len + saved->lists > before)
        return true;
    error_set(err, "%s: there is nothing in it to check", source->name);
    return error_hint(err,
                      "save the output of 'kubectl get nodes,pods,ds -A -o json' or of 'nvidia-smi -q -x'");
}

bool saved_read(SavedFacts *saved, const char *path, Error **err)
{
    bool piped = text_is(path, "-");
    auto_fd int fd = piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot read %s", path);
    g_autoptr(GString) buffer = g_string_new(NULL);
    Source source = { piped ? "standard input" : path, fd, buffer, .line = 1 };
    return saved_read_source(saved, &source, err);
}
