#include "readers/documents.h"

#include <math.h>

enum { DEEPEST = 64 };
typedef enum { KEEP_NONE, KEEP_LISTED, KEEP_ALL } Keep;

static int literal_length(const char *at)
{
    static const char *const literals[] = { "true",      "false", "null", "NaN", "Infinity",
                                            "-Infinity", "nan",   "-nan", "inf", "-inf" };
    for (size_t i = 0; i < G_N_ELEMENTS(literals); i++) {
        size_t length = strlen(literals[i]);
        if (strncmp(at, literals[i], length) == 0 && strchr(",]}\n", at[length]))
            return (int)length;
    }
    return 0;
}

/* Whether a word comes before any quote, comma or brace, as in "[12:00:01] WARN" or "3 more errors". */
static bool is_other_output(const char *line)
{
    const char *at = line;
    while (g_ascii_isdigit(*at) || (*at && strchr("[]:.+- \t", *at)) ||
           (at > line && g_ascii_isdigit(at[-1]) && g_ascii_tolower(*at) == 'e'))
        at++;
    return g_ascii_isalpha(*at) && !literal_length(at);
}

/* The next character of JSON, past any lines of other output. */
static char peek(Documents *in)
{
    const char *at = in->at;
    for (bool new_line = false;; at++) {
        while (*at == ' ' || *at == '\t')
            at++;
        if (new_line && is_other_output(at))
            at = strchrnul(at, '\n');
        if (!(new_line = *at == '\n'))
            return *(in->at = at);
    }
}

static bool take(Documents *in, char c)
{
    return peek(in) == c && in->at++;
}

/* Gives the string as it is written, without its quotes. */
static bool scan_string(Documents *in, Word *word)
{
    if (!take(in, '"'))
        return false;
    const char *at = in->at;
    for (; *at != '"' && *at != '\n' && *at; at++)
        at += *at == '\\' && at[1];
    *word = (Word){ in->at, (int)(at - in->at) };
    in->at = at + (*at == '"');
    return *at == '"';
}

static Keep keep_member(const Documents *in, Word key, Keep parent)
{
    for (const char *const *wanted = in->keys; parent == KEEP_LISTED && *wanted; wanted++)
        if (**wanted == *key.at && strncmp(*wanted, key.at, (size_t)key.length) == 0 &&
            strchr("*", (*wanted)[key.length]))
            return (*wanted)[key.length] ? KEEP_ALL : KEEP_LISTED;
    return parent == KEEP_ALL ? KEEP_ALL : KEEP_NONE;
}

static bool scan_value(Documents *in, Keep keep, int depth, json_t **out);

static bool scan_members(Documents *in, char closer, Keep keep, int depth, json_t *parent)
{
    if (take(in, closer))
        return true;
    do {
        Word key = { 0 };
        json_t *value = NULL;
        if (closer == '}' && !(scan_string(in, &key) && take(in, ':')))
            return false;
        bool whole = scan_value(in, key.at ? keep_member(in, key, keep) : keep, depth + 1, &value);
        /* 66,43 is not 66: a value counts only if what follows it makes sense. */
        if (whole && json_is_number(value)) {
            Documents ahead = *in;
            if (!take(&ahead, closer) && !(take(&ahead, ',') && (!key.at || strchr("\"", peek(&ahead)))))
                value = (json_decref(value), NULL);
        }
        g_autofree char *name = value && key.at ? g_strndup(key.at, (size_t)key.length) : NULL;
        if (value)
            name ? json_object_set_new(parent, name, value) : json_array_append_new(parent, value);
        if (!whole)
            return false;
    } while (take(in, ','));
    return take(in, closer);
}

static bool scan_value(Documents *in, Keep keep, int depth, json_t **out)
{
    char first = peek(in);
    Word word = { in->at, 0 };
    if (first == '{' || first == '[') {
        in->at++;
        *out = !keep ? NULL : first == '{' ? json_object() : json_array();
        return depth < DEEPEST && scan_members(in, first == '{' ? '}' : ']', keep, depth, *out);
    }
    if (first == '"') {
        bool whole = scan_string(in, &word);
        if (whole && keep)
            *out = memchr(word.at, '\\', (size_t)word.length)
                       ? json_loadb(word.at - 1, (size_t)word.length + 2, JSON_DECODE_ANY, NULL)
                       : json_stringn(word.at, (size_t)word.length);
        return whole;
    }
    if (!g_ascii_isdigit(first) && (word.length = literal_length(in->at))) {
        *out = keep ? json_null() : NULL;
    } else {
        for (char c; (c = in->at[word.length]) && (g_ascii_isdigit(c) || strchr(".eE+-", c));)
            word.length++;
        *out = keep ? json_real(word_number(word)) : NULL;
    }
    in->at += word.length;
    return word.length > 0;
}

json_t *documents_next(Documents *in)
{
    if (!in->counted)
        in->counted = in->at, in->line = 1;
    for (const char *start; (start = strchr(in->at, '{'));) {
        json_t *object = NULL;
        in->at = start;
        in->broken = !scan_value(in, KEEP_LISTED, 0, &object);
        in->cut = in->broken && !peek(in);
        if (!json_at(object, in->mark) && !in->cut) {
            json_decref(object);
            continue;
        }
        const char *blamed = in->broken ? in->at - in->cut : start;
        for (const char *c; (c = memchr(in->counted, '\n', (size_t)(blamed - in->counted)));)
            in->counted = c + 1, in->line++;
        in->counted = blamed;
        return object;
    }
    return NULL;
}

void documents_vouch(const Documents *documents, Trial *trial)
{
    bool comma = documents->broken && g_ascii_isdigit(*documents->at) && documents->at[-1] == ',';
    if (documents->cut)
        trial_cut_off(trial, documents->line, "the end of its JSON");
    else if (documents->broken)
        trial_fail(trial, documents->line, "its JSON is not valid%s",
                   comma ? ": a number has a decimal comma, which LC_ALL=C would prevent" : "");
}
