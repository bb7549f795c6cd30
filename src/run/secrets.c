#include "run/secrets.h"

#include "base/text.h"

enum { SHORTEST_LINE = 8 }; /* of a secret with several lines, such as a key file */

static void add_spelling(Secrets *secrets, const char *text)
{
    if (strlen(text) >= SHORTEST_SECRET &&
        !g_ptr_array_find_with_equal_func(secrets, text, g_str_equal, NULL))
        g_ptr_array_add(secrets, g_strdup(text));
}

static void add_json_spellings(Secrets *secrets, const char *value)
{
    json_auto_t *string = json_string(value);
    for (int i = 0; string && i < 2; i++) {
        g_autofree char *quoted = json_format(string, i ? STYLE_PYTHON : STYLE_COMPACT),
                        *inner = g_strndup(quoted + 1, strlen(quoted) - 2),
                        *slashed = text_replace(inner, "/", "\\\\/");
        add_spelling(secrets, inner);
        add_spelling(secrets, slashed);
    }
}

/* Libraries differ in which characters they leave unescaped, and an HTML form has + for a space. */
static void add_url_spellings(Secrets *secrets, const char *value)
{
    for (const char *const *kept = WORDS("", "/", "*", "!*'()", G_URI_RESERVED_CHARS_ALLOWED_IN_PATH); *kept;
         kept++) {
        g_autofree char *escaped = g_uri_escape_string(value, *kept, FALSE),
                        *in_form = text_replace(escaped, "%20", "+");
        add_spelling(secrets, escaped);
        add_spelling(secrets, in_form);
    }
}

void secrets_add(Secrets *secrets, const char *value)
{
    g_autofree char *bare = g_strstrip(g_strdup(value));
    if (strlen(bare) < SHORTEST_SECRET) {
        add_spelling(secrets, value);
        return;
    }
    add_spelling(secrets, bare);
    add_url_spellings(secrets, bare);
    add_json_spellings(secrets, bare);
    g_auto(GStrv) lines = g_strsplit_set(bare, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (strlen(g_strstrip(*line)) >= SHORTEST_LINE)
            add_spelling(secrets, *line);
    g_auto(GStrv) around_password = g_regex_split_simple(URL_PASSWORD, bare, G_REGEX_RAW, 0);
    if (g_strv_length(around_password) > 1)
        add_spelling(secrets, around_password[1]);
}

Secrets *secrets_new(const Suite *suite)
{
    Secrets *secrets = words_new();
    if (suite)
        EACH(const char, value, suite->secrets)
            secrets_add(secrets, value);
    return secrets;
}

/* The search goes on in an unmasked copy, since one secret may overlap another. */
bool secrets_mask_bytes(const Secrets *secrets, char *bytes, size_t size, size_t starts)
{
    g_autofree char *copy = NULL;
    EACH(const char, secret, secrets) {
        size_t length = strlen(secret);
        const char *plain = copy ?: bytes, *found;
        for (size_t at = 0; (found = memmem(plain + at, size - at, secret, length)) &&
                            (at = (size_t)(found - plain)) < starts;
             at++) {
            plain = copy = copy ?: memcpy(g_malloc(size), bytes, size);
            memset(bytes + at, '*', length);
        }
    }
    return copy;
}

/* Masks the pieces of SECRET that shortening leaves: its start before "..." or a closing quote, and its end
 * after an opening quote or at the start of a log's tail. PLAIN is TEXT before any masking. */
static void mask_remains(const char *secret, const char *plain, char *text)
{
    for (const char *at = plain; (at = strchr(at, *secret)); at++) {
        size_t length = 0;
        while (secret[length] && secret[length] == at[length])
            length++;
        for (; length >= SHORTEST_SECRET; length--)
            if (at[length] == '\'' || g_str_has_prefix(at + length, "..."))
                memset(text + (at - plain), '*', length);
    }
    for (const char *rest = secret; strlen(rest) >= SHORTEST_LINE; rest++)
        if (g_str_has_prefix(plain, rest))
            memset(text, '*', strlen(rest));
    for (const char *quote = plain; (quote = strchr(quote, '\'')); quote++)
        for (const char *rest = secret; strlen(rest) >= SHORTEST_SECRET; rest++)
            if (g_str_has_prefix(quote + 1, rest))
                memset(text + (quote + 1 - plain), '*', strlen(rest));
}

void secrets_mask_text(const Secrets *secrets, char *text)
{
    if (!text || !secrets->len)
        return;
    g_autofree char *plain = g_strdup(text);
    secrets_mask_bytes(secrets, text, strlen(text), strlen(text));
    EACH(const char, secret, secrets)
        mask_remains(secret, plain, text);
}

void secrets_mask_error(const Secrets *secrets, Error *error)
{
    if (!error)
        return;
    secrets_mask_text(secrets, error->message);
    secrets_mask_text(secrets, error->hint);
}

static char *masked_text(const Secrets *secrets, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    secrets_mask_text(secrets, copy);
    return copy ? g_utf8_make_valid(copy, -1) : NULL;
}

/* Returns a new reference. With NUMBERS, a number that contains a secret becomes a masked string. */
static json_t *masked_json(const Secrets *secrets, json_t *value, bool numbers)
{
    const char *key;
    size_t i;
    json_t *each;
    if (json_is_array(value) || json_is_object(value)) {
        json_t *copy = json_is_array(value) ? json_array() : json_object();
        json_array_foreach(value, i, each)
            json_array_append_new(copy, masked_json(secrets, each, numbers));
        json_object_foreach(value, key, each) {
            g_autofree char *name = masked_text(secrets, key);
            json_object_set_new(copy, name, masked_json(secrets, each, numbers));
        }
        return copy;
    }
    g_autofree char *plain = json_is_figure(value) ? numbers ? json_format(value, STYLE_PYTHON) : NULL
                                                   : g_strdup(json_string_value(value)),
                    *shown = masked_text(secrets, plain);
    return text_is(plain, shown) ? json_incref(value) : json_string(shown);
}

static void replace_json(const Secrets *secrets, json_t **value, bool numbers)
{
    json_auto_t *plain = *value;
    *value = plain ? masked_json(secrets, plain, numbers) : NULL;
}

void secrets_mask_facts(const Secrets *secrets, CaseFacts *facts)
{
    if (!secrets->len)
        return;
    replace_json(secrets, &facts->app, true);
    replace_json(secrets, &facts->run_info, true);
}

void secrets_mask_findings(const Secrets *secrets, json_t *findings)
{
    size_t i;
    json_t *finding;
    json_array_foreach(findings, i, finding)
        for (const char *const *key = WORDS("message", "hint"); *key; key++)
            if (json_text_at(finding, *key))
                json_object_set_new(finding, *key, masked_json(secrets, json_at(finding, *key), false));
}

void secrets_mask_attempt(const Secrets *secrets, Attempt *attempt, const Workload *workload)
{
    if (!secrets->len)
        return;
    secrets_mask_text(secrets, attempt->reason);
    secrets_mask_text(secrets, attempt->hint);
    secrets_mask_text(secrets, attempt->tail);
    g_autofree char *meter_error = masked_text(secrets, attempt->meter_error);
    attempt->meter_error = g_intern_string(meter_error);
    replace_json(secrets, &attempt->notes, false);
    json_auto_t *breakdown = json_as_breakdown.write(&attempt->breakdown);
    replace_json(secrets, &breakdown, false);
    breakdown_free(attempt->breakdown);
    json_as_breakdown.read(&attempt->breakdown, breakdown);
    for (guint i = 0; i < attempt->samples->len; i++) {
        Sample *sample = &g_array_index(attempt->samples, Sample, i);
        g_autofree char *name = masked_text(secrets, sample->name),
                        *unit = masked_text(secrets, sample->unit);
        sample->unit = g_intern_string(unit);
        if (!usage_metric(sample->name) && !workload_metric(workload, sample->name))
            sample->name = g_intern_string(name);
    }
}
