#include "readers/match.h"

#include "base/os/file.h"
#include "base/text.h"

#include <fcntl.h>

/* The log is read from its end, a block at a time. A longer line than this is skipped, since half of
 * one could hold half of a number. */
enum { BLOCK = 1 << 20 };

GRegex *match_compile(const char *pattern, Error **err)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, &cause);
    if (!regex) {
        g_autofree char *shown = text_excerpt(cause->message, 200);
        error_set(err, "%s", shown);
        error_hint(err, "write a Perl-style regular expression, with \\ before a literal ( ) [ ] . * + or ?");
    }
    return regex;
}

/* Makes TEXT plain lines in place, and returns its new length. */
static size_t make_plain(char *text, size_t size)
{
    for (char *at = text; (at = memchr(at, '\r', size - (size_t)(at - text)));)
        *at = '\n';
    for (char *at = text; (at = memchr(at, '\0', size - (size_t)(at - text)));)
        *at = ' ';
    return text_drop_escapes(text, size);
}

static void search_line(const GRegex *regex, const char *line, size_t length, char **found, GError **cause)
{
    g_autoptr(GMatchInfo) info = NULL;
    for (bool more = g_regex_match_full(regex, line, (gssize)length, 0, 0, &info, cause); more;
         more = g_match_info_next(info, cause)) {
        g_free(*found);
        *found = g_match_info_fetch(info, g_regex_get_capture_count(regex) > 0);
    }
}

static void search_lines(const GRegex *regex, const char *text, size_t size, char **found, GError **cause)
{
    /* Most blocks have no match, and one search rules that out faster than one for each line. */
    g_autoptr(GError) too_hard = NULL;
    if (!g_regex_match_full(regex, text, (gssize)size, 0, 0, NULL, &too_hard) && !too_hard)
        return;
    for (const char *end = text + size; end > text && !*found && !*cause;) {
        const char *newline = memrchr(text, '\n', (size_t)(end - text)), *line = newline ? newline + 1 : text;
        search_line(regex, line, (size_t)(end - line), found, cause);
        end = newline ? newline : text;
    }
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

bool match_last(const char *path, const GRegex *regex, char **found, Error **err)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, err);
    g_autoptr(GError) cause = NULL;
    *found = NULL;
    if (fd < 0)
        return false;
    off_t end = lseek(fd, 0, SEEK_END);
    g_autofree char *block = g_malloc((size_t)MIN(end, BLOCK) + 1);
    for (bool in_long_line = false; end > 0 && !*found && !cause;) {
        off_t start = MAX(0, end - BLOCK);
        size_t first = 0, last = (size_t)(end - start);
        if (pread(fd, block, last, start) != (ssize_t)last)
            return error_errno(err, "cannot read %s", path);
        while (in_long_line && last > 0 && !ends_line(block[last - 1]))
            last--;
        while (start > 0 && first < last && !ends_line(block[first]))
            first++;
        in_long_line = first == last;
        search_lines(regex, block + first, make_plain(block + first, last - first), found, &cause);
        end = start + (off_t)(in_long_line ? 0 : first);
    }
    if (!cause)
        return true;
    g_clear_pointer(found, g_free);
    error_set(err, "%s", cause->message);
    return error_hint(err, "simplify the pattern: nested repeats such as (a+)+ can take for ever");
}
