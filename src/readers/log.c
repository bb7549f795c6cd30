#include "readers/log.h"

#include "base/data/decode.h"
#include "base/text.h"

#include <math.h>

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS G_CSET_A_2_Z "_.-"
#define DOCKER_LINE "{\"log\":\""
enum { LONGEST_PREFIX = 256 };

/* NULL if the text is past the limit, which stray bytes can make it though the file is not. */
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

/* What follows SHAPE at AT, or NULL. In a shape, 9 is a digit, # is several, a is a letter, _ is any
 * blanks, * is the rest of a word, and @ is a host's name. */
static char *after_shape(char *at, const char *shape)
{
    for (; *shape; shape++) {
        char *start = at;
        if (*shape == '#')
            while (g_ascii_isdigit(*at))
                at++;
        else if (*shape == '_')
            while (*at == ' ')
                at++;
        else if (*shape == '*')
            at += strcspn(at, " \t\n");
        else if (*shape == '@')
            at += strspn(at, HOST_CHARACTERS);
        else
            at += *shape == '9' ? g_ascii_isdigit(*at) : *shape == 'a' ? g_ascii_isalpha(*at) : *shape == *at;
        if (at == start && *shape != '_' && *shape != '*')
            return NULL;
    }
    return at;
}

/* [1,0]<stdout>: from mpirun, [pod/a/b] from kubectl, [rank0]: from torchrun, [12:00:01] and the like. */
static char *after_brackets(char *at)
{
    char *end = at;
    while (*end == '[' && *(end += strcspn(end, "]\"{\n")) == ']')
        at = ++end;
    if (end != at)
        return NULL;
    char *tagged = after_shape(at, "<stdaaa>");
    at = tagged ? tagged : at;
    return at + (*at == ':');
}

/* `host01: ` from pdsh and clush, or `name-1  | ` from compose. Without a digit, the first is a label. */
static char *after_name(char *at)
{
    char *end = at;
    bool digit = false;
    for (; g_ascii_isalnum(*end) || *end == '-' || *end == '_' || *end == '.'; end++)
        digit |= g_ascii_isdigit(*end);
    if (*end == ':')
        return digit && !g_str_has_prefix(at, "iperf3:") && (end[1] == ' ' || end[1] == '\n') ? end + 1
                                                                                              : NULL;
    return after_shape(end, " _|");
}

static char *after_prefix(char *at)
{
    static const char *const numeric[] = { "9999-99-99T99:99*", "9999-99-99 99:99*", "99:99:99*", NULL };
    char *digits = at;
    while (*digits == ' ')
        digits++;
    char *end = *at == '[' ? after_brackets(at) : g_ascii_isdigit(*digits) ? after_shape(digits, "#:") : NULL;
    if (end && (*at == '[' || !g_ascii_isdigit(*end)))
        return end;
    end = NULL;
    for (const char *const *shape = numeric; g_ascii_isdigit(*at) && *shape && !end; shape++)
        end = after_shape(at, *shape);
    if (end || !g_ascii_isalnum(*at))
        return end;
    end = g_ascii_isalpha(*at) && at[1] && at[2] && at[3] == ' ' ? after_shape(at, "aaa _# 99:99:99* @ *")
                                                                 : NULL;
    return end ? end : after_name(at);
}

/* mpirun tags each piece of a line that is written in pieces. */
static char *copy_untagged(char *to, char *from, char *end)
{
    for (char *mark = from; (mark = memchr(mark, '<', (size_t)(end - mark))); mark++) {
        char *after = mark > from && mark[-1] == ']' ? after_shape(mark, "<stdaaa>:") : NULL, *open = NULL;
        if (after && (open = memrchr(from, '[', (size_t)(mark - from)))) {
            to = (char *)memmove(to, from, (size_t)(open - from)) + (open - from);
            from = after;
        }
    }
    return to == from ? end : (char *)memmove(to, from, (size_t)(end - from)) + (end - from);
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
        else /* It is cut off, which the reader must get to see. */
            g_string_append_len(inner, quote + 1, end - quote - 1);
        at = end;
    }
    return plain_text(inner->str, inner->len);
}

/* Whether pdsh wrote TEXT for hosts that have no digit in their names: every line starts with one of a few.
 */
static bool has_bare_names(char *text)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint lines = 0;
    for (char *at = text, *end; *at; at = strchrnul(at, '\n'), at += !!*at) {
        if (*at == '\n' || g_str_has_prefix(at, "pdsh@"))
            continue;
        if (!(end = after_shape(at, "@:")) || !strchr(" \n", *end) || g_str_has_prefix(at, "stress-ng:"))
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
        for (int i = 0; i < 8 && (next = bare && !i ? after_shape(from, "@:") : after_prefix(from)); i++) {
            if (seen)
                seen(data, line, from, (size_t)(next - from));
            from = next + (*next == ' ' || *next == '\t');
        }
        /* A container runtime's files say whether the line is Full, or a Part of one. */
        bool stream = g_str_has_prefix(from, "std"), part = stream && (next = after_shape(from, "stdaaa P "));
        if (part || (stream && (next = after_shape(from, "stdaaa F")))) {
            from = next + (!part && *next == ' ');
            if (*from == '[' && (next = after_brackets(from)))
                from = next;
        }
        to = copy_untagged(to, from, end);
        from = end + !!*end;
        if (from > end && !part)
            *to++ = '\n', line++;
    }
    *to = '\0';
}

/* Whatever else a collector adds shows in being the same on every line. */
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

char *log_clean(const char *bytes, size_t size)
{
    return log_clean_noting(bytes, size, NULL, NULL);
}

char *log_clean_noting(const char *bytes, size_t size, PrefixSeen *seen, void *data)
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
