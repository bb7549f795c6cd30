#include "readers/documents.h"

#include "base/os/file.h"
#include "base/text.h"

/* A line in which a word comes before any quote, comma or brace, as in "[12:00:01] WARN" or "3 more errors",
 * and in which no object starts. */
#define OTHER_OUTPUT                                                                                         \
    "(?m)^(?:[\\d\\[\\]:.+\\- \\t]|(?<=\\d)[eE])*+(?!(?:true|false|null)(?:[,\\]}]|$))[A-Za-z]"              \
    "(?:[^{\\n]++|\\{(?![ \\t]*+(?:\"|$)))*+$"

static void count_lines(Documents *in, const char *upto)
{
    for (const char *c; (c = memchr(in->counted, '\n', (size_t)(upto - in->counted)));)
        in->counted = c + 1, in->line++;
    in->counted = upto;
}

/* Switches to a copy of the text from START, in which non-finite numbers are null and lines of other output
 * are empty. Most logs have neither, so this is done only when an object first fails to parse. */
static void mend(Documents *in, const char *start)
{
    g_autofree char *finite =
        text_replace(start, JSON_OUTSIDE_STRINGS("-?\\b(?:NaN|Infinity|nan|inf)\\b"), "null");
    count_lines(in, start);
    in->at = in->counted = in->mended = text_replace(finite, OTHER_OUTPUT, "");
    in->end = in->at + strlen(in->at);
}

/* Whether the text from START to where jansson gave up is a broken object of the kind that is wanted. */
static bool note_broken(Documents *in, const char *start)
{
    g_autofree char *key = g_strconcat("\"", in->mark, "\"", NULL);
    size_t size = (size_t)(in->at - start);
    bool last = !in->at[strspn(in->at, " \t\n")];
    in->state = size >= DOCUMENT_MOST_MIB * MIB ? DOCUMENT_TOO_LARGE : last ? DOCUMENT_CUT : DOCUMENT_INVALID;
    return in->state != DOCUMENT_INVALID || memmem(start, size, key, strlen(key));
}

bool documents_next(Documents *in)
{
    if (!in->counted)
        in->counted = in->at, in->end = in->at + strlen(in->at), in->line = 1;
    for (const char *start; (start = strchr(in->at, '{'));) {
        json_error_t error;
        json_decref(in->object);
        in->object = json_loadb(start, MIN((size_t)(in->end - start), DOCUMENT_MOST_MIB * MIB),
                                JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
        if (!in->object && !in->mended) {
            mend(in, start);
            continue;
        }
        /* To keep the time linear, nothing is parsed twice, except a brace that jansson refused, which may
         * start the next object. */
        in->at = start + MAX(1, error.position);
        bool refused_brace = !in->object && in->at - 1 > start && strchr("{}", in->at[-1]) &&
                             json_error_code(&error) == json_error_invalid_syntax;
        in->at -= refused_brace;
        in->state = DOCUMENT_WHOLE;
        if (in->object ? json_object_get(in->object, in->mark) != NULL : note_broken(in, start)) {
            count_lines(in, in->object ? start : in->at - 1);
            return true;
        }
    }
    json_decref(g_steal_pointer(&in->object));
    g_clear_pointer(&in->mended, g_free);
    return false;
}

/* Whether the parse error at AT comes from a decimal comma. jansson stops after the digits that follow
 * one. */
static bool follows_decimal_comma(const char *at)
{
    const char *digits = at;
    while (g_ascii_isdigit(digits[-1]))
        digits--;
    return digits < at && digits[-1] == ',' && g_ascii_isdigit(digits[-2]);
}

void documents_check(const Documents *documents, ToolRun *run)
{
    if (documents->state == DOCUMENT_CUT)
        tool_run_cut_off(run, documents->line, "the end of its JSON");
    else if (documents->state == DOCUMENT_TOO_LARGE)
        tool_run_fail(run, documents->line, "its JSON is larger than the limit of %d MiB", DOCUMENT_MOST_MIB);
    else if (documents->state == DOCUMENT_INVALID)
        tool_run_fail(run, documents->line, "its JSON is not valid%s",
                      follows_decimal_comma(documents->at)
                          ? ": a number has a decimal comma, which LC_ALL=C would prevent"
                          : "");
}
