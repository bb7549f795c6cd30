#include "model/selector.h"

#include "base/text.h"

/* One term of a label selector, which is an array of terms that must all hold. */
typedef struct {
    const char *key;
    char **values; /* NULL asks only whether the label exists */
    bool negated;
} Term;

GPtrArray *selector_parse(Pool *pool, const char *text, Error **err)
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

bool selector_matches(const GPtrArray *terms, const Node *node)
{
    EACH(const Term, term, terms) {
        const char *value = node_label(node, term->key);
        if ((value && (!term->values || g_strv_contains((const char *const *)term->values, value))) ==
            term->negated)
            return false;
    }
    return true;
}
