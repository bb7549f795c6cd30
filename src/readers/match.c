#include "readers/match.h"

#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "readers/cut-number.h"

#include <fcntl.h>
#include <time.h>

/* The log is read from its end, a block at a time. A line that is longer than a block is read by itself. */
enum { BLOCK = 1 << 20, LONGEST_LINE = 64 << 20, MARGIN = 1024, LONGEST_PASS_S = 2 };

#define SIMPLIFY "simplify the pattern: nested repeats such as (a+)+ can take for ever"
#define END_THE_LINE "have the workload print the figure on a short line of its own, after all other output"

typedef struct {
    const GRegex *regex;
    Match *match;
    Error *failure;
} Search;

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

static bool is_over(const Search *search)
{
    return search->match->text || search->failure;
}

/* Takes the last match in LINE. With a FROM above 0 only what follows is searched, and a match that starts
 * close to there is passed over, since it may really start earlier. */
static void search_line(Search *search, const char *line, size_t length, size_t from)
{
    g_autoptr(GMatchInfo) info = NULL;
    g_autoptr(GError) cause = NULL;
    int begins = -1, start = 0, end = 0;
    for (bool more = g_regex_match_full(search->regex, line, (gssize)length, (int)from, 0, &info, &cause);
         more; more = g_match_info_next(info, &cause)) {
        g_match_info_fetch_pos(info, 0, &begins, NULL);
        if (!g_match_info_fetch_pos(info, g_regex_get_capture_count(search->regex) > 0, &start, &end) ||
            start < 0)
            start = end = 0;
    }
    if (cause) {
        error_set(&search->failure, "%s", cause->message);
        error_hint(&search->failure, SIMPLIFY);
    } else if (begins >= 0 && (from == 0 || (size_t)begins > from + MARGIN)) {
        search->match->text = g_strndup(line + start, (size_t)MAX(0, end - start));
        size_t next = (size_t)end + ((size_t)end < length && line[end] == ' ');
        search->match->percent = next < length && line[next] == '%';
        search->match->cut_from =
            cut_number(g_regex_get_pattern(search->regex), line, length, (size_t)start, (size_t)end);
    }
}

static void search_lines(Search *search, const char *text, size_t size)
{
    /* Most blocks have no match, and one search rules that out faster than one for each line. */
    g_autoptr(GError) too_hard = NULL;
    if (!g_regex_match_full(search->regex, text, (gssize)size, 0, 0, NULL, &too_hard) && !too_hard)
        return;
    for (const char *end = text + size; end > text && !is_over(search);) {
        const char *newline = memrchr(text, '\n', (size_t)(end - text)), *line = newline ? newline + 1 : text;
        search_line(search, line, (size_t)(end - line), 0);
        end = newline ? newline : text;
    }
}

/* A search can take quadratic time, as ([0-9.]+) does on a row of dots. So this one starts near the end of
 * LINE, and doubles its range for as long as that is quick. If LINE is not WHOLE, or cannot be searched to
 * its start, the search fails: the last match may be in it, so an earlier line's would be wrong. */
static void search_long_line(Search *search, const char *line, size_t length, bool whole)
{
    for (size_t reach = 4 * (size_t)MARGIN; !is_over(search); reach *= 2) {
        clock_t began = clock();
        search_line(search, line, length, reach < length ? length - reach : !whole);
        if (is_over(search) || (reach >= length && whole))
            return;
        if (reach >= length)
            error_set(&search->failure,
                      "the output has a line of more than %d MiB, which is too long to search",
                      LONGEST_LINE >> 20);
        else if (clock() - began > LONGEST_PASS_S * CLOCKS_PER_SEC)
            error_set(&search->failure,
                      "the output has a line of %s, which this pattern takes too long to search",
                      bytes_rounded((double)length).text);
        if (search->failure)
            error_hint(&search->failure, END_THE_LINE);
    }
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

/* Searches the line that ends at END. Returns where it starts, or -1 if it cannot be read. */
static off_t read_long_line(Search *search, int fd, off_t end)
{
    size_t room = (size_t)MIN(end, LONGEST_LINE), first = room;
    g_autofree char *bytes = g_malloc(room);
    bool bounded = false;
    while (first > 0 && !bounded) {
        size_t size = MIN(first, BLOCK), from = first - size;
        if (pread(fd, bytes + from, size, end - (off_t)(room - from)) != (ssize_t)size)
            return -1;
        while (first > from && !(bounded = ends_line(bytes[first - 1])))
            first--;
    }
    off_t start = end - (off_t)(room - first);
    search_long_line(search, bytes + first, make_plain(bytes + first, room - first), bounded || start == 0);
    return start;
}

bool match_last(const char *path, const GRegex *regex, Match *match, Error **err)
{
    auto_fd int fd = file_open_regular(path, O_RDONLY, err);
    Search search = { regex, match };
    *match = (Match){ 0 };
    if (fd < 0)
        return false;
    off_t end = lseek(fd, 0, SEEK_END);
    g_autofree char *block = g_malloc((size_t)MIN(end, BLOCK) + 1);
    while (end > 0 && !is_over(&search)) {
        off_t start = MAX(0, end - BLOCK);
        size_t first = 0, size = (size_t)(end - start);
        if (pread(fd, block, size, start) != (ssize_t)size)
            return error_errno(err, "cannot read %s", path);
        while (start > 0 && first < size && !ends_line(block[first]))
            first++;
        if (first < size) {
            search_lines(&search, block + first, make_plain(block + first, size - first));
            end = start + (off_t)first;
        } else if ((end = read_long_line(&search, fd, end)) < 0) {
            return error_errno(err, "cannot read %s", path);
        }
    }
    g_autoptr(Error) failure = search.failure;
    return !failure || error_copy(err, failure);
}

void match_clear(Match *match)
{
    g_free(match->text);
    g_free(match->cut_from);
}
