#include "readers/cut-number.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { CONTEXT = 64 };

/* A minus is a sign unless it follows a word. Commas that cannot belong to one number, as in 1.5,2.5,
 * separate a list. */
#define SIGN "(?:(?<![\\w)\\]-])(?:-|\\xe2\\x88\\x92))?"
#define THOUSANDS "(?:[,']|\\xc2\\xa0|\\xe2\\x80[\\xaf\\x89\\x99])"
#define GROUPED "\\d{1,3}(?:" THOUSANDS "\\d\\d)*(?:" THOUSANDS "\\d{3})+(?:[.,]\\d+)?"
#define DECIMAL_COMMA "\\d+(?:\\.\\d{3})*,\\d+"
#define PLAIN "\\d+(?::\\d\\d(?!\\d))*(?:\\.\\d+|\\.(?=[eE][-+]?\\d))?|(?<![\\w.])\\.\\d+"
/* Digits with underscores are a number only where they are no part of a name. */
#define OTHER                                                                                                \
    "(?<![\\w.])(?:0[xX][[:xdigit:]]+|\\d{1,3}(?:_\\d{3})+(?:\\.\\d+)?|\\d{1,3}(?:\\.\\d{3}){2,}(?![.,]))(?" \
    "!\\w)"
#define EXPONENT "(?:[eE][-+]?\\d+|[dD][-+]\\d\\d(?!\\w))?"
#define NUMBER SIGN "(?:" OTHER "|(?<!\\d,)(?:" GROUPED "|" DECIMAL_COMMA ")(?![.,]?\\d)|" PLAIN ")" EXPONENT

static bool spells(const char *pattern, char separator, bool before)
{
    g_autofree char *plain = g_strdup_printf(before ? "%c(" : ")%c", separator),
                    *escaped = g_strdup_printf(before ? "\\%c(" : ")\\%c", separator);
    return strstr(pattern, escaped) || (separator != '.' && strstr(pattern, plain));
}

/* A comma on either side shows that the line is a list. */
static bool is_meant(const char *pattern, char separator, bool before)
{
    return g_ascii_ispunct(separator) &&
           (spells(pattern, separator, before) || (separator == ',' && spells(pattern, ',', !before)));
}

char *cut_number(const char *pattern, const char *line, size_t length, size_t start, size_t end)
{
    g_autoptr(GRegex) number = g_regex_new(NUMBER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    for (g_regex_match_full(number, line, (gssize)MIN(length, end + CONTEXT),
                            (int)(start - MIN(start, CONTEXT)), 0, &info, NULL);
         g_match_info_matches(info); g_match_info_next(info, NULL)) {
        int from, to;
        g_match_info_fetch_pos(info, 0, &from, &to);
        if ((size_t)to <= start || (size_t)from >= end)
            continue;
        if (((size_t)from < start && !is_meant(pattern, line[start - 1], true)) ||
            ((size_t)to > end && !is_meant(pattern, line[end], false)))
            return g_match_info_fetch(info, 0);
        /* Tools such as fio switch from 950 to 12.3k, so a k after the group is part of the number. A pattern
         * that continues after its group is assumed to handle that itself. */
        if ((size_t)to == end && end < length && line[end] == 'k' && g_str_has_suffix(pattern, ")") &&
            (end + 1 == length || !g_ascii_isalnum(line[end + 1])))
            return g_strndup(line + from, end + 1 - (size_t)from);
    }
    return NULL;
}
