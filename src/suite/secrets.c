#include "suite/secrets.h"

#include "base/text.h"
#include "model/secret-names.h"

#include <unistd.h>

#define WITHHELD "(not saved)"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

void secrets_check_env(const YamlNode *env, Reading *reading)
{
    EACH(const YamlNode, name, env->keys) {
        if (!matches("(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|API_?KEY)(_KEY)?$", name->text))
            continue;
        problems_warn(reading->problems, name->at,
                      "%s looks like a secret, and env is saved with the results", name->text);
        problems_hint(reading->problems, "set it in your shell instead, and write secrets: [%s]", name->text);
    }
}

/* This matches more names than the warning above does, because a wrong guess only makes the user export the
 * variable before a resume. */
static bool is_secret(const Suite *suite, const char *name, const char *value)
{
    EACH(const Workload, workload, suite->workloads)
        if (workload->secrets && g_strv_contains(workload->secrets, name))
            return true;
    if (matches(URL_PASSWORD, value))
        return true;
    bool is_path = matches("_(FILE|PATH|DIR|SOCK)$", name) || (*value == '/' && access(value, F_OK) == 0);
    return !is_path && strlen(value) >= SHORTEST_SECRET && name_suggests_secret(name);
}

static void gather_from_engine(Suite *suite)
{
    const char *name;
    json_t *value;
    json_t *saved = json_copy(suite->engine.env);
    json_object_foreach(saved, name, value) {
        const char *text = json_string_value(value);
        bool withheld = text_is(text, WITHHELD);
        if (!withheld && !(*text && is_secret(suite, name, text)))
            continue;
        const char *secret = pool_text(suite->pool, withheld ? g_getenv(name) : text);
        if (secret) {
            g_ptr_array_add(suite->secrets, (void *)secret);
            json_object_set_new(suite->engine.env, name, json_text(secret));
        } else {
            suite->engine.unset_secret = pool_text(suite->pool, name);
        }
        json_object_set_new(saved, name, json_string(WITHHELD));
    }
    if (saved)
        json_object_set_new(json_at(suite->resolved, "engine"), "env", saved);
}

void secrets_gather(Suite *suite, Reading *reading)
{
    suite->secrets = pool_array(suite->pool);
    gather_from_engine(suite);
    g_autofree char *saved = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Workload, workload, suite->workloads)
        for (const char **name = workload->secrets; name && *name; name++) {
            const char *value = g_getenv(*name);
            if (!value || !*value || !g_hash_table_add(seen, (void *)*name))
                continue;
            g_ptr_array_add(suite->secrets, (void *)pool_text(suite->pool, value));
            saved = saved ?: json_format(suite->resolved, STYLE_COMPACT);
            if (strlen(value) < SHORTEST_SECRET) {
                problems_warn(reading->problems, (Position){ 0 },
                              "the secret %s has fewer than %d characters, so it is not masked", *name,
                              SHORTEST_SECRET);
            } else if (strstr(saved, value)) {
                problems_warn(reading->problems, (Position){ 0 },
                              "the value of the secret %s stands in the suite, which is saved as it is",
                              *name);
                problems_hint(reading->problems, "have the workload read $%s instead", *name);
            }
        }
}
