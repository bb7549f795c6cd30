#include "probe/needs.h"

#include "base/text.h"

/* One term of a label selector; a Selector is an array of them, all of which must hold. */
typedef struct {
    const char *key;
    char **values; /* NULL asks only whether the label exists */
    bool negated;
} Term;

static GPtrArray *parse_selector(Pool *pool, const char *text, Error **err)
{
    g_autoptr(GRegex) form = g_regex_new("\\G\\s*(!?)\\s*([\\w./-]+)\\s*"
                                         "(?:(==?|!=)\\s*([\\w.-]*)|\\s(in|notin)\\s*\\(([\\w.,\\s-]*)\\))?"
                                         "\\s*(?:,(?=.)|\\z)",
                                         G_REGEX_RAW, 0, NULL);
    GPtrArray *terms = pool_array(pool);
    for (int at = text_is(text, "all") ? 3 : 0; text[at];) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match_full(form, text, -1, at, 0, &match, NULL)) {
            error_set(err, "'%s' is not a label selector", text);
            error_hint(err, "write it as for kubectl -l, such as 'pool=gpu,zone in (a,b),!spare'");
            return NULL;
        }
        char **parts = pool_keep(pool, g_match_info_fetch_all(match), (GDestroyNotify)g_strfreev);
        guint count = g_strv_length(parts);
        Term *term = pool_alloc(pool, sizeof *term);
        *term = (Term){ parts[2], .negated = *parts[1] || (count > 3 && *parts[3] == '!') ||
                                             (count > 5 && *parts[5] == 'n') };
        if (count > 3) {
            g_autofree char *listed = g_strconcat(",", parts[count - 1], NULL); /* keeps an empty value */
            term->values =
                (char **)pool_keep(pool, g_strsplit(listed, ",", -1), (GDestroyNotify)g_strfreev) + 1;
        }
        for (char **value = term->values; value && *value; value++)
            g_strstrip(*value);
        g_ptr_array_add(terms, term);
        at += (int)strlen(parts[0]);
    }
    return terms;
}

static bool selector_matches(const GPtrArray *terms, const json_t *labels)
{
    EACH(const Term, term, terms) {
        const char *value = json_string_value(json_object_get(labels, term->key));
        if ((value && (!term->values || g_strv_contains((const char *const *)term->values, value))) ==
            term->negated)
            return false;
    }
    return true;
}

static bool add_selector(Pool *pool, Needs *needs, const char *text, Error **err)
{
    GPtrArray *selector = parse_selector(pool, text, err);
    if (selector)
        g_ptr_array_add(needs->selectors, selector);
    return selector;
}

/* A built-in workload can name a GPU without asking the engine for one. */
static bool names_cuda(const Workload *workload)
{
    for (const char **arg = workload->args; workload->builtin && arg && *arg; arg++)
        if (g_str_has_prefix(*arg, "cuda") || g_str_has_prefix(*arg, "--device=cuda"))
            return true;
    return false;
}

Needs *needs_new(Pool *pool, const Suite *suite, const char *selector, Error **err)
{
    Needs *needs = pool_alloc(pool, sizeof *needs);
    needs->suite = suite;
    needs->selectors = pool_array(pool);
    needs->names =
        pool_keep(pool, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    needs->anywhere = !suite && !selector;
    if (selector && !add_selector(pool, needs, selector, err))
        return NULL;
    if (!suite)
        return needs;

    const Require *require = &suite->require;
    needs->require = *require;
    needs->gpus = require->gpus || require->gpu_model || require->gpu_memory || require->driver;
    EACH(const Workload, workload, suite->workloads) {
        long gpus = workload->resources.gpus > 0 ? workload->resources.gpus
                    : workload->resources.gpus || workload->each_gpu || names_cuda(workload) ||
                            json_object_get(workload->matrix, "gpus")
                        ? 1
                        : 0;
        needs->most_gpus = MAX(needs->most_gpus, gpus);
        needs->gpus |= gpus > 0;
        needs->vendor = needs->vendor ? needs->vendor : workload->resources.gpu_vendor;
        if (selector || workload->support)
            continue;
        needs->anywhere |= !nodes_chosen(&workload->nodes);
        for (const char **name = workload->nodes.names; name && *name; name++)
            g_hash_table_add(needs->names, (void *)*name);
        if (workload->nodes.selector && !add_selector(pool, needs, workload->nodes.selector, err))
            return NULL;
    }
    return needs;
}

Needs *needs_of_run(Pool *pool, const Record *record)
{
    Needs *needs = needs_new(pool, record->suite, "all", NULL);
    g_ptr_array_set_size(needs->selectors, 0);
    needs->before_run = true;
    EACH(const Case, of, record->cases)
        if (of->target.name)
            g_hash_table_add(needs->names, (void *)of->target.name);
        else
            needs->anywhere = true;
    return needs;
}

bool needs_choose(const Needs *needs, const char *name, const json_t *labels)
{
    EACH(const GPtrArray, selector, needs->selectors)
        if (!labels || selector_matches(selector, labels))
            return true;
    return g_hash_table_contains(needs->names, name);
}
