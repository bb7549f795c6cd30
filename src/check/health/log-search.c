#include "check/health/log-search.h"

#include <stdint.h>
#include <string.h>

/* The search hashes four bytes at every fourth position of the text. Wherever a rule's mark lies, one of
 * those samples falls on a piece that starts within the mark's first four bytes. So the four such pieces of
 * every mark are indexed. */
enum { PIECE = sizeof(uint32_t), STRIDE = LOG_SHORTEST_MARK - PIECE + 1, HASH_BITS = 15 };
enum { MOST_RULES = 192, LONGEST_SUBJECT = 4096 };

/* A hash table with chaining. A piece's number is 1 + STRIDE * its rule's index + its offset in the mark, and
 * 0 ends a chain. */
static uint16_t first_piece[1 << HASH_BITS], next_piece[1 + STRIDE * MOST_RULES];

static unsigned hash(const char *text)
{
    uint32_t piece;
    memcpy(&piece, text, sizeof piece);
    return (uint32_t)((uint64_t)piece * 2654435761U) >> (32 - HASH_BITS);
}

static void index_marks(void)
{
    static size_t count;
    if (count > 0)
        return;
    while (log_rules[count].mark)
        g_assert(strlen(log_rules[count++].mark) >= LOG_SHORTEST_MARK && count <= MOST_RULES);
    for (size_t piece = STRIDE * count; piece > 0; piece--) {
        uint16_t *first = &first_piece[hash(log_rules[(piece - 1) / STRIDE].mark + (piece - 1) % STRIDE)];
        next_piece[piece] = *first;
        *first = (uint16_t)piece;
    }
}

/* Returns NULL unless the text from START to END matches. COMPILED keeps the expression for the next time. */
static GMatchInfo *find(GRegex **compiled, const char *pattern, const char *start, const char *end)
{
    GMatchInfo *found = NULL;
    *compiled = *compiled ?: g_regex_new(pattern, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0, NULL);
    if (!g_regex_match_full(*compiled, start, MIN(end - start, LONGEST_SUBJECT), 0, 0, &found, NULL))
        g_clear_pointer(&found, g_match_info_free);
    return found;
}

static void name_part(LogMatch *match, const GMatchInfo *found)
{
    static GRegex *address;
    g_autofree char *part = g_match_info_fetch_named(found, "part");
    if ((!part || !*part) && match->rule->noun) {
        g_free(part);
        g_autoptr(GMatchInfo) first =
            find(&address, PCI_ADDRESS_PATTERN, match->line.message, match->line.end);
        part = first ? g_match_info_fetch(first, 0) : NULL;
    }
    g_strlcpy(match->part, part ?: "", sizeof match->part);
}

/* Other programs' lines do not count, because monitors and shells quote the kernel's messages in their
 * patterns and commands. */
static bool may_have_logged(const LogRule *rule, const LogLine *line)
{
    return !line->program || (rule->program && memmem(line->program, (size_t)(line->message - line->program),
                                                      rule->program, strlen(rule->program)));
}

/* Returns where the match ends, or NULL if there is none. */
static const char *apply(const LogRule *rule, LogMatch *match)
{
    static GRegex *compiled[MOST_RULES];
    if (!may_have_logged(rule, &match->line))
        return NULL;
    const char *end = match->line.end;
    for (int i = 0; i < rule->more_lines && *end; i++)
        end = strchrnul(end + 1, '\n');
    g_autoptr(GMatchInfo) found =
        find(&compiled[rule - log_rules], rule->pattern ?: "^", match->line.message, end);
    int start = 0, stop = 0;
    if (!found || !g_match_info_fetch_pos(found, 0, &start, &stop) ||
        match->line.message + start > match->line.end)
        return NULL;
    g_autofree char *code = g_match_info_fetch_named(found, "code");
    match->rule = rule;
    match->code = code ? (int)strtol(code, NULL, 10) : 0;
    match->meaning = rule->decode ? rule->decode(match->code, &match->line) : &rule->meaning;
    name_part(match, found);
    return match->line.message + stop;
}

/* A pasted ticket may include the grep command that searched the log, which is not evidence. */
static bool is_a_search(const LogLine *line)
{
    return line->author == LOGGED_BY_OTHER &&
           memmem(line->message, (size_t)(line->end - line->message), "grep ", strlen("grep "));
}

bool log_search(const char **at, const char *end, LogMatch *match)
{
    index_marks();
    const char *start = *at, *line_end = start;
    bool tried[MOST_RULES], skipped = false;
    for (const char *look = start; end - look >= PIECE; look += STRIDE)
        for (unsigned piece = first_piece[hash(look)]; piece; piece = next_piece[piece]) {
            unsigned index = (piece - 1) / STRIDE, place = (piece - 1) % STRIDE;
            const LogRule *rule = &log_rules[index];
            if (look - start < place || strncmp(look - place, rule->mark, strlen(rule->mark)) != 0)
                continue;
            if (look >= line_end) {
                const char *newline = memrchr(start, '\n', (size_t)(look - start)),
                           *line = newline ? newline + 1 : start;
                match->line = log_line_read(line);
                line_end = match->line.end;
                skipped = is_a_search(&match->line);
                memset(tried, 0, sizeof tried);
            }
            const char *stop = skipped || tried[index] ? NULL : apply(rule, match);
            tried[index] = true;
            if (stop && match->meaning) {
                *at = strchrnul(stop, '\n');
                return true;
            }
            skipped |= stop != NULL;
        }
    *at = end;
    return false;
}
