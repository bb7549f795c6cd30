#include "readers/log.h"

#include <math.h>

#define HOST_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS G_CSET_A_2_Z "_.-"
enum { LONGEST_PREFIX = 256 };

/* Bytes to a character: 2 or 4 for UTF-16 and UTF-32, which show in a BOM or in their zero bytes. */
static size_t unit_width(const unsigned char *b, size_t size, bool *big_endian)
{
    if (size < 4)
        return 1;
    *big_endian = !b[0] || (b[0] == 0xfe && b[1] == 0xff);
    if (b[0] ? !b[2] && !b[3] : !b[1] && b[3])
        return 4;
    bool bom = (b[0] == 0xff && b[1] == 0xfe) || (b[0] == 0xfe && b[1] == 0xff);
    return bom || (b[0] ? !b[1] && !b[3] : b[1] && !b[2]) ? 2 : 1;
}

/* Eight bytes at a time, and so not quite all of it. A NUL ends it too. */
static const char *skip_ascii(const char *at, const char *end)
{
    for (guint64 bytes; end - at >= 8; at += 8) {
        memcpy(&bytes, at, 8);
        if ((bytes | (bytes - 0x0101010101010101)) & 0x8080808080808080)
            break;
    }
    return at;
}

/* Unlike text_decode, this refuses nothing: a log may be cut within a character, or hold stray bytes. */
static char *to_utf8(const char *bytes, size_t size)
{
    const unsigned char *b = (const unsigned char *)bytes;
    bool big_endian = false;
    size_t width = unit_width(b, size, &big_endian);
    char *text = g_malloc(size + size / 2 + 1), *to = text;
    if (width == 1)
        to = mempcpy(text, bytes, size);
    for (size_t i = 0; width > 1 && i + width <= size; i += width) {
        gunichar c = 0;
        for (size_t j = 0; j < width; j++)
            c = c << 8 | b[i + (big_endian ? j : width - 1 - j)];
        if (c < 0x80)
            *to++ = (char)c;
        else
            to += g_unichar_to_utf8(g_unichar_validate(c) ? c : '?', to);
    }
    *to = '\0';
    for (const char *bad = skip_ascii(text, to); !g_utf8_validate(bad, to - bad, &bad);)
        text[bad - text] = *bad ? '?' : ' ';
    return text;
}

/* Drops escape sequences and byte order marks, and makes every line end a newline. */
static void drop_controls(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        size_t plain = strcspn(from, "\r\033\xef");
        if (to != from)
            memmove(to, from, plain);
        to += plain, from += plain;
        if (*from == '\r') {
            from += strspn(from, "\r");
            from += *from == '\n';
            *to++ = '\n';
        } else if (*from == '\033') {
            from += from[1] == '[' ? 2 + strspn(from + 2, "0123456789;?") : 1;
            from += g_ascii_isalpha(*from);
        } else if (strncmp(from, "\xef\xbb\xbf", 3) == 0) {
            from += 3;
        } else if (*from) {
            *to++ = *from++;
        }
    }
    *to = '\0';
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
        return digit && (end[1] == ' ' || end[1] == '\n') ? end + 1 : NULL;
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
static void unwrap_docker(char *text)
{
    static const char start[] = "{\"log\":\"";
    char *to = text;
    for (const char *from = text; (from = strstr(from, start));)
        for (from += strlen(start); *from && *from != '"'; from++) {
            char c = *from;
            if (c == '\\' && from[1]) {
                c = *++from;
                c = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
            }
            if (c == 'u' && from[-1] == '\\' && strspn(from + 1, "0123456789abcdefABCDEF") >= 4) {
                int code = g_ascii_xdigit_value(from[3]) << 4 | g_ascii_xdigit_value(from[4]);
                c = from[1] == '0' && from[2] == '0' && code > 0 && code < 0x80 ? (char)code : '?';
                from += 4;
            }
            *to++ = c;
        }
    *to = '\0';
}

static void drop_known_prefixes(char *text)
{
    char *to = text;
    for (char *from = text, *next; *from;) {
        char *end = strchrnul(from, '\n');
        for (int i = 0; i < 8 && (next = after_prefix(from)); i++)
            from = next + (*next == ' ' || *next == '\t');
        /* A container runtime's files say whether the line is Full, or a Part of one. */
        bool stream = line_starts(from, "std"), part = stream && (next = after_shape(from, "stdaaa P "));
        if (part || (stream && (next = after_shape(from, "stdaaa F")))) {
            from = next + (!part && *next == ' ');
            if (*from == '[' && (next = after_brackets(from)))
                from = next;
        }
        to = copy_untagged(to, from, end);
        from = end + !!*end;
        if (from > end && !part)
            *to++ = '\n';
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
    char *text = to_utf8(bytes, size);
    drop_controls(text);
    if (g_str_has_prefix(text, "{\"log\":\"")) {
        unwrap_docker(text);
        drop_controls(text);
    }
    drop_known_prefixes(text);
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

const char *line_find(const char *line, const char *text)
{
    size_t lead = 0; /* a line has too many spaces to stop at each */
    while (text[lead] == ' ' && text[lead + 1])
        lead++;
    for (const char *at = line; *text && (at = strchr(at, text[lead])); at++)
        if ((size_t)(at - line) >= lead && line_starts(at - lead, text))
            return at - lead;
    return *text ? NULL : line;
}

const char *line_after(const char *line, const char *label)
{
    const char *found = line_find(line, label);
    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : NULL;
}

Word word_after(const char *line, const char *label)
{
    const char *rest = line_after(line, label);
    return rest ? (Word){ rest, (int)strcspn(rest, " \t") } : (Word){ "", 0 };
}

double word_number(Word word)
{
    /* Up to 15 digits and their power of ten are exact doubles, so that one division rounds as strtod. */
    double digits = 0, scale = 0;
    int i = 0;
    for (; word.length <= 15 && i < word.length; i++)
        if (g_ascii_isdigit(word.at[i]))
            digits = 10 * digits + (word.at[i] - '0'), scale *= 10;
        else if (word.at[i] == '.' && !scale && i > 0)
            scale = 1;
        else
            break;
    if (i && i == word.length)
        return scale ? digits / scale : digits;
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
