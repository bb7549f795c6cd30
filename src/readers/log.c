#include "readers/log.h"

#include "base/data/decode.h"
#include "base/text.h"
#include "readers/prefixes.h"

#include <math.h>

#define DOCKER_LINE "{\"log\":\""
enum { LONGEST_PREFIX = 256 };

/* Returns NULL if the text exceeds LOG_LIMIT. Replacing invalid bytes can make it longer than the file. */
static char *plain_text(const char *bytes, size_t size)
{
    g_autoptr(GString) text = output_decode(bytes, size);
    if (text->len > LOG_LIMIT)
        return NULL;
    g_string_truncate(text, text_drop_escapes(text->str, text->len));
    /* Logs that were joined with cat keep the byte order mark of each. */
    return strstr(text->str, "\ufeff") ? text_replace(text->str, "\ufeff", "")
                                       : g_string_free(g_steal_pointer(&text), FALSE);
}

/* Docker's own files wrap each line, or each part of a long one, as {"log":"...\n","stream":...}. */
static char *unwrap_docker(const char *text)
{
    g_autoptr(GString) inner = g_string_new(NULL);
    for (const char *at = text; (at = strstr(at, DOCKER_LINE));) {
        const char *quote = at + strlen(DOCKER_LINE) - 1, *end = strchrnul(quote, '\n');
        json_auto_t *line = json_loadb(quote, (size_t)(end - quote),
                                       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
        if (line)
            g_string_append_len(inner, json_string_value(line), (gssize)json_string_length(line));
        else /* The line is cut off, and the tool's reader must see that. */
            g_string_append_len(inner, quote + 1, end - quote - 1);
        at = end;
    }
    return plain_text(inner->str, inner->len);
}

/* Whether pdsh wrote TEXT for hosts that have no digit in their names. That shows in every line starting with
 * one of a few names. */
static bool has_bare_names(char *text)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint lines = 0;
    for (char *at = text, *end; *at; at = strchrnul(at, '\n'), at += !!*at) {
        if (*at == '\n' || g_str_has_prefix(at, "pdsh@"))
            continue;
        if (!(end = prefix_after_shape(at, "@:")) || !strchr(" \n", *end) ||
            g_str_has_prefix(at, "stress-ng:"))
            return false;
        g_hash_table_add(names, g_strndup(at, (size_t)(end - at)));
        lines++;
    }
    return g_hash_table_size(names) > 1 && lines >= 3 * g_hash_table_size(names);
}

static void drop_known_prefixes(char *text, PrefixSeen *seen, void *data)
{
    char *to = text;
    bool bare = has_bare_names(text);
    size_t line = 0;
    for (char *from = text, *next; *from;) {
        char *end = strchrnul(from, '\n');
        for (int i = 0; i < 8 && (next = bare && !i ? prefix_after_shape(from, "@:") : prefix_end(from));
             i++) {
            seen(data, line, from, (size_t)(next - from));
            from = next + (*next == ' ' || *next == '\t');
        }
        /* A container runtime's files say whether the line is Full, or a Part of one. */
        bool stream = g_str_has_prefix(from, "std"),
             part = stream && (next = prefix_after_shape(from, "stdaaa P "));
        if (part || (stream && (next = prefix_after_shape(from, "stdaaa F")))) {
            from = next + (!part && *next == ' ');
            if (*from == '[' && (next = prefix_end(from)))
                from = next;
        }
        to = prefix_copy_untagged(to, from, end);
        from = end + !!*end;
        if (from > end && !part)
            *to++ = '\n', line++;
    }
    *to = '\0';
}

/* Any other prefix that a collector adds is recognised by being the same on every line. */
static void drop_common_prefix(char *text)
{
    size_t length = MIN(strcspn(text, "\n{<#\""), LONGEST_PREFIX);
    long count = 0;
    for (const char *line = text, *end; length && (end = strchr(line, '\n')); line = end + 1, count++)
        while (end > line && length && strncmp(line, text, length) != 0)
            length--;
    while (length && !strchr(" \t:|)>", text[length - 1]))
        length--;
    if (count < 3 || !length ||
        g_strstr_len(text, (gssize)length, "stress-ng:")) /* which is the tool's own */
        return;
    char *to = text;
    for (const char *from = text; *from;) {
        size_t whole = strcspn(from, "\n"), skipped = MIN(whole, length);
        whole += !!from[whole];
        to = (char *)memmove(to, from + skipped, whole - skipped) + whole - skipped;
        from += whole;
    }
    *to = '\0';
}

char *log_clean(const char *bytes, size_t size, PrefixSeen *seen, void *data)
{
    char *text = plain_text(bytes, size);
    if (text && g_str_has_prefix(text, DOCKER_LINE)) {
        g_autofree char *wrapped = text;
        text = unwrap_docker(wrapped);
    }
    if (!text)
        return NULL;
    drop_known_prefixes(text, seen, data);
    drop_common_prefix(text);
    return text;
}

bool lines_next(Lines *lines)
{
    if (lines->ended)
        lines->rest[-1] = '\n';
    if (!*lines->rest)
        return false;
    lines->text = lines->rest;
    lines->rest = strchrnul(lines->rest, '\n');
    lines->number++;
    if ((lines->ended = *lines->rest))
        *lines->rest++ = '\0';
    return true;
}

int line_words(const char *line, Word *words, int most)
{
    int count = 0;
    for (; count < most; count++) {
        while (*line == ' ' || *line == '\t')
            line++;
        if (!*line)
            break;
        const char *start = line;
        while (*line && *line != ' ' && *line != '\t')
            line++;
        words[count] = (Word){ start, (int)(line - start) };
    }
    return count;
}

const char *line_after(const char *line, const char *label)
{
    const char *found = strstr(line, label);
    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : NULL;
}

Word word_after(const char *line, const char *label)
{
    const char *rest = line_after(line, label);
    return rest ? (Word){ rest, (int)strcspn(rest, " \t") } : (Word){ "", 0 };
}

double word_number(Word word)
{
    char text[64];
    if (!word.length || word.length >= (int)sizeof text || !strchr("-." G_CSET_DIGITS, *word.at))
        return NAN;
    *(char *)mempcpy(text, word.at, (size_t)word.length) = '\0';
    char *end;
    double value = g_ascii_strtod(text, &end);
    return !*end && isfinite(value) && !strpbrk(text, "xX") ? value : NAN;
}

int word_decimals(Word word)
{
    const char *point = memchr(word.at, '.', (size_t)word.length);
    return point ? (int)(word.at + word.length - point - 1) : 0;
}
