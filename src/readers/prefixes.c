#include "readers/prefixes.h"

#include "base/text.h"

enum { LONGEST_RANK = 6 };

char *prefix_after_shape(char *at, const char *shape)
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
    char *tagged = prefix_after_shape(at, "<stdaaa>");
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
    return prefix_after_shape(end, " _|");
}

char *prefix_end(char *at)
{
    static const char *const numeric[] = { "9999-99-99T99:99*", "9999-99-99 99:99*", "99:99:99*", NULL };
    char *digits = at;
    while (*digits == ' ')
        digits++;
    char *end = *at == '['                 ? after_brackets(at)
                : g_ascii_isdigit(*digits) ? prefix_after_shape(digits, "#:")
                                           : NULL;
    if (end && (*at == '[' || !g_ascii_isdigit(*end)))
        return end;
    end = NULL;
    for (const char *const *shape = numeric; g_ascii_isdigit(*at) && *shape && !end; shape++)
        end = prefix_after_shape(at, *shape);
    if (end || !g_ascii_isalnum(*at))
        return end;
    end = g_ascii_isalpha(*at) && at[1] && at[2] && at[3] == ' '
              ? prefix_after_shape(at, "aaa _# 99:99:99* @ *")
              : NULL;
    return end ? end : after_name(at);
}

char *prefix_copy_untagged(char *to, char *from, char *end)
{
    for (char *mark = from; (mark = memchr(mark, '<', (size_t)(end - mark))); mark++) {
        char *after = mark > from && mark[-1] == ']' ? prefix_after_shape(mark, "<stdaaa>:") : NULL,
             *open = NULL;
        if (after && (open = memrchr(from, '[', (size_t)(mark - from)))) {
            to = (char *)memmove(to, from, (size_t)(open - from)) + (open - from);
            from = after;
        }
    }
    return to == from ? end : (char *)memmove(to, from, (size_t)(end - from)) + (end - from);
}

static bool is_number(const char *text)
{
    return !text[strspn(text, G_CSET_DIGITS)];
}

const char *prefix_name(char *prefix, bool *host)
{
    char *name = prefix + strspn(prefix, " ");
    if (*name == '[') {
        name[strcspn(name, "]")] = '\0';
        /* What comes before the rank in mpirun's tag differs from job to job. */
        char *comma = strrchr(++name, ',');
        if (strpbrk(name, ": "))
            return NULL;
        name = comma ? comma + 1 : name;
        bool process = strchr(name, '/') || (g_ascii_isalpha(*name) && strpbrk(name, G_CSET_DIGITS));
        return process || (*name && is_number(name) && strlen(name) <= LONGEST_RANK) ? name : NULL;
    }
    char *end = name + strspn(name, HOST_CHARACTERS);
    if (text_is(end, ":") || g_str_has_suffix(end, " |")) {
        bool colon = *end == ':';
        *end = '\0';
        *host = colon && !is_number(name);
        return name;
    }
    /* syslog's is "Jan  3 12:00:01 HOST PROGRAM:". */
    if (!(name = prefix_after_shape(name, "aaa _# * ")))
        return NULL;
    name[strcspn(name, " ")] = '\0';
    return name;
}

const char *prefix_heading(const char *line, size_t *length)
{
    const char *name = line + strspn(line, "-");
    if (!g_str_has_prefix(line, HEADING_RULE) || name - line > (long)strlen(HEADING_RULE) + 1 ||
        *name++ != '\n' || !g_ascii_isalnum(*name))
        return NULL;
    *length = strspn(name, HOST_CHARACTERS "[],");
    const char *end = name + *length + strspn(name + *length, " ()" G_CSET_DIGITS);
    return g_str_has_prefix(end, "\n" HEADING_RULE) ? name : NULL;
}
