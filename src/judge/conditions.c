#include "judge/conditions.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/names.h"
#include "model/secret-names.h"

#include <math.h>

#define NOT_SET "(not set)"
#define MASK "***"
/* "--token abc" or "PASSWORD=abc", within a command. */
#define SECRET_ARGUMENT                                                                                      \
    "(?i)((?:token|secret|passw(?:or)?d|passphrase|credential|api[-_]?key)[\\w-]*[\"']?[=: ]+|bearer )\\S+"
enum { MOST_LISTED = 3, SHOWN_BEFORE = 30, LONGEST_SETTING = 100 };

void conditions_add(json_t *conditions, const char *name, const char *value)
{
    if (!value)
        return;
    if (!json_object_get(conditions, name))
        json_object_set_new(conditions, name, json_object());
    json_object_set_new(json_object_get(conditions, name), value, json_null());
}

static void add_count(json_t *conditions, const char *name, double count)
{
    if (isfinite(count))
        conditions_add(conditions, name, number_exact(count).text);
}

void conditions_add_host(json_t *conditions, const HostFacts *host)
{
    conditions_add(conditions, "kernel", host->kernel);
    conditions_add(conditions, "system", host->os);
    conditions_add(conditions, "CPU", host->cpu_model);
    conditions_add(conditions, "microcode", host->microcode);
    conditions_add(conditions, "governor", host->governor);
    add_count(conditions, "usable CPUs", host->usable_cpus);
    add_count(conditions, "sockets", host->sockets);
    add_count(conditions, "GPUs", host->gpus);
    if (isfinite(host->memory))
        conditions_add(conditions, "memory", bytes_rounded(host->memory).text);
}

static void add_case(json_t *conditions, const Case *bench_case)
{
    const CaseFacts *own = &bench_case->facts;
    Figure revision = number_exact(bench_case->revision);
    const char *const texts[][2] = { { "image digest", own->digest },
                                     { "device", own->device },
                                     { "device driver", own->driver },
                                     { "BLAS", own->blas },
                                     { "library", json_text_at(own->app, "library") },
                                     { "version", own->version },
                                     { "revision", bench_case->revision ? revision.text : NULL } };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *name = g_strdup_printf("%s of %s", texts[i][0], bench_case->workload->name);
        conditions_add(conditions, name, texts[i][1]);
    }
    EACH(const Node, node, bench_case->team)
        conditions_add(conditions, "hardware", node->hardware);
    EACH(const Step, step, bench_case->steps)
        EACH(const Attempt, attempt, step->attempts) {
            conditions_add(conditions, "host", attempt->node);
            conditions_add(conditions, "kernel", attempt->kernel);
            conditions_add(conditions, "GPU driver", attempt->driver);
        }
}

static json_t *conditions_of(const Record *record)
{
    json_t *conditions = json_object();
    conditions_add(conditions, "suite hash", record->suite->hash);
    conditions_add(conditions, "engine", record_engine_name(record));
    conditions_add(conditions, "engine version", record->engine.version);
    conditions_add(conditions, "seatrial", record->header.start.version);
    if (!record->engine.place) { /* on a cluster, the host is only where the runner was */
        conditions_add(conditions, "host", record->header.start.host.hostname);
        conditions_add_host(conditions, &record->header.start.host);
    }
    EACH(const Case, bench_case, record->cases)
        add_case(conditions, bench_case);
    return conditions;
}

/* Lists the values in SET. For a long set, such as a fleet's hosts, it names only the values that OTHERS
 * lacks. */
static const char *list_set(const json_t *set, const json_t *others, Pool *pool)
{
    json_auto_t *shown = json_copy((json_t *)set);
    const char *key;
    json_t *value;
    if (MAX(json_object_size(set), json_object_size(others)) > MOST_LISTED)
        json_object_foreach((json_t *)others, key, value)
            json_object_del(shown, key);
    size_t same = json_object_size(set) - json_object_size(shown);
    g_autofree char *listed = json_list_keys(shown);
    return !same                     ? pool_text(pool, listed)
           : json_object_size(shown) ? pool_printf(pool, "%s and %zu more", listed, same)
                                     : pool_printf(pool, "just the other %zu", same);
}

static void add_difference(GPtrArray *differences, Difference made, Pool *pool)
{
    made.what = pool_text(pool, made.what);
    g_ptr_array_add(differences, memcpy(pool_alloc(pool, sizeof made), &made, sizeof made));
}

GPtrArray *conditions_differ(const json_t *before, const json_t *after, Pool *pool)
{
    GPtrArray *differences = pool_array(pool);
    const char *name;
    json_t *values;
    json_object_foreach((json_t *)before, name, values) {
        const json_t *others = json_object_get(after, name);
        if (others && !json_equal(values, others))
            add_difference(
                differences,
                (Difference){ name, list_set(values, others, pool), list_set(others, values, pool) }, pool);
    }
    return differences;
}

GPtrArray *compare_conditions(const Record *base, const Record *new, Pool *pool)
{
    json_auto_t *before = conditions_of(base), *after = conditions_of(new);
    return conditions_differ(before, after, pool);
}

/* A list of words, such as a command, reads as it would be typed. The caller frees it. */
static char *setting_text(const json_t *value)
{
    g_autoptr(GPtrArray) words = words_new();
    EACH_JSON(item, value)
        if (json_is_string(item))
            words_add(words, json_string_value(item), NULL);
    if (words->len && words->len == json_array_size(value))
        return text_shell_words(words_end(words));
    return json_string_length(value) ? g_strdup(json_string_value(value)) : json_format(value, STYLE_SORTED);
}

void conditions_add_settings(json_t *conditions, const Suite *suite, const char *path, json_t *value)
{
    const char *key;
    json_t *item;
    json_object_foreach(value, key, item) {
        g_autofree char *inner = g_strconcat(path, *path ? "." : "", key, NULL);
        conditions_add_settings(conditions, suite, inner, item);
    }
    if (!value || json_object_size(value))
        return;
    g_autofree char *text = setting_text(value);
    EACH(const char, secret, suite->secrets)
        for (char *at; strlen(secret) >= SHORTEST_SECRET && strspn(secret, "*") < strlen(secret) &&
                       (at = strstr(text, secret));)
            memset(at, '*', strlen(secret));
    conditions_add(conditions, path, text);
}

static const char *only_member(const json_t *set)
{
    return json_object_iter_key(json_object_iter((json_t *)set));
}

/* Hides whatever looks like a secret. A run's directory has its suite unmasked, but people pass reports on
 * more freely. */
static const char *masked(const char *path, const char *text, Pool *pool)
{
    const char *variable = strstr(path, "env.");
    if (!text)
        return NOT_SET;
    if (variable && name_suggests_secret(variable + strlen("env.")))
        return MASK;
    g_autofree char *plain = text_replace(text, URL_PASSWORD, "://" MASK "@");
    return pool_keep(pool, text_replace(plain, SECRET_ARGUMENT, "\\1" MASK), g_free);
}

/* A long text, such as a script, is shown from just before where it first differs from OTHER. */
static const char *telling_part(const char *text, const char *other, Pool *pool)
{
    size_t same = names_shared_start(text, other);
    size_t skipped =
        MAX(strlen(text), strlen(other)) > LONGEST_SETTING && same > SHOWN_BEFORE ? same - SHOWN_BEFORE : 0;
    while (skipped && (text[skipped] & 0xc0) == 0x80) /* within a character of UTF-8 */
        skipped--;
    g_autofree char *part = text_excerpt(text + skipped, LONGEST_SETTING);
    return pool_printf(pool, "%s%s", skipped ? "..." : "", part);
}

GPtrArray *settings_differ(const json_t *before, const json_t *after, Pool *pool)
{
    GPtrArray *differences = pool_array(pool);
    json_auto_t *both = json_copy((json_t *)before);
    json_object_update(both, (json_t *)after);
    const char *path;
    json_t *any;
    json_object_foreach(both, path, any) {
        const char *was = only_member(json_object_get(before, path)),
                   *is = only_member(json_object_get(after, path));
        if (text_is(was, is))
            continue;
        was = masked(path, was, pool);
        is = masked(path, is, pool);
        add_difference(differences,
                       (Difference){ path, telling_part(was, is, pool), telling_part(is, was, pool) }, pool);
    }
    return differences;
}

/* A workload that the OTHER suite lacks is one difference, and not one for each of its keys. */
static json_t *settings_of(const Suite *suite, const Suite *other)
{
    json_t *settings = json_object(), *value;
    json_auto_t *rest = json_copy(suite->resolved);
    const char *name;
    json_object_del(rest, "workloads");
    json_object_del(rest, "name");
    json_object_del(rest, "description");
    conditions_add_settings(settings, suite, "", rest);
    json_object_del(settings, "engine.type"); /* it is among the conditions */
    json_object_foreach(json_at(suite->resolved, "workloads"), name, value) {
        g_autofree char *path = g_strconcat("workloads.", name, NULL);
        if (suite_workload(other, name))
            conditions_add_settings(settings, suite, path, value);
        else
            conditions_add(settings, path, "present");
    }
    return settings;
}

GPtrArray *compare_settings(const Suite *base, const Suite *new, Pool *pool)
{
    json_auto_t *before = settings_of(base, new), *after = settings_of(new, base);
    return settings_differ(before, after, pool);
}
