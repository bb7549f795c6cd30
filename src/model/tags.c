#include "model/tags.h"

#include "base/text.h"

/* Dots and dashes are refused: OpenSearch reads a dot as nesting, and Prometheus allows no dash in a label's
 * name. */
static bool is_key(const char *key)
{
    return g_ascii_isalpha(*key) && strlen(key) <= TAG_LONGEST_KEY &&
           !key[strspn(key, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

static bool add_tag(json_t *tags, const char *assignment, Error **err)
{
    const char *equals = strchr(assignment, '=');
    g_autofree char *key = g_strndup(assignment, strcspn(assignment, "=")),
                    *shown = text_excerpt(assignment, 60);
    if (!equals || !is_key(key)) {
        error_set(err, "--tag: expected KEY=VALUE, found '%s'", shown);
        return error_hint(
            err,
            "write it like --tag site=CERN; a key is a letter, and then up to %d letters, digits and '_'",
            TAG_LONGEST_KEY - 1);
    }
    const char *value = equals + 1;
    if (strlen(value) > TAG_LONGEST_VALUE || !g_utf8_validate(value, -1, NULL)) {
        error_set(err, "--tag: the value of '%s' is too long, or is not text", key);
        return error_hint(err, "give up to %d bytes of UTF-8", TAG_LONGEST_VALUE);
    }
    json_object_set_new(tags, key, json_string(value));
    if (json_object_size(tags) <= TAGS_MOST)
        return true;
    error_set(err, "--tag: a run may have at most %d tags", TAGS_MOST);
    return error_hint(err, "leave some out");
}

bool tags_add(json_t *tags, const GPtrArray *assignments, Error **err)
{
    EACH(const char, assignment, assignments)
        if (!add_tag(tags, assignment, err))
            return false;
    return true;
}
