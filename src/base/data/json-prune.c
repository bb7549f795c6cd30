#include "base/data/json-prune.h"

#include <stdbool.h>
#include <string.h>

/* AT is a string's opening quote. Returns what follows its closing one, or END. */
static const char *skip_string(const char *at, const char *end)
{
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at + 1;
    }
    return end;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* Returns the comma or the bracket that follows the value at AT, or END. */
static const char *skip_value(const char *at, const char *end)
{
    for (size_t depth = 0; at < end; at = *at == '"' ? skip_string(at, end) : at + 1)
        if (*at == '{' || *at == '[')
            depth++;
        else if (*at == '}' || *at == ']' ? depth-- == 0 : *at == ',' && depth == 0)
            return at;
    return end;
}

static bool is_listed(const char *key, size_t length, const char *const *keys)
{
    for (; *keys; keys++)
        if (**keys == *key && strlen(*keys) == length && memcmp(*keys, key, length) == 0)
            return true;
    return false;
}

size_t json_prune(char *text, size_t size, const char *const *keys)
{
    const char *end = text + size, *kept = text; /* from here on, text has yet to be moved to OUT */
    char *out = text;
    for (const char *at = text, *quote; (quote = memchr(at, '"', (size_t)(end - at)));) {
        at = skip_string(quote, end);
        const char *colon = skip_space(at, end);
        if (colon == end || *colon != ':' || !is_listed(quote + 1, (size_t)(at - quote - 2), keys))
            continue;
        memmove(out, kept, (size_t)(quote - kept));
        out += quote - kept;
        at = skip_value(colon, end);
        /* Remove one comma too: the next one or, after an object's last member, the previous one. */
        if (at < end && *at == ',')
            at++;
        else
            while (out > text && (is_space(out[-1]) || out[-1] == ','))
                out--;
        kept = at;
    }
    memmove(out, kept, (size_t)(end - kept));
    return (size_t)(out - text) + (size_t)(end - kept);
}
