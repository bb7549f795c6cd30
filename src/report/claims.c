#include "report/claims.h"

#include "base/text.h"

enum { LONGEST_PARAGRAPH = 480, LABEL_WIDTH = 13 };

typedef struct {
    const Claim *claim;
    guint count, first; /* FIRST keeps the order stable */
} AlikeClaims;

static guint hash_claim(const void *claim)
{
    return g_str_hash(((const Claim *)claim)->text);
}

static gboolean read_alike(const void *a, const void *b)
{
    const Claim *one = a, *other = b;
    return one->state == other->state && one->topic == other->topic && text_is(one->text, other->text);
}

static int by_weight(const void *a, const void *b)
{
    const AlikeClaims *one = *(AlikeClaims *const *)a, *other = *(AlikeClaims *const *)b;
    if (one->claim->state != other->claim->state)
        return (int)other->claim->state - (int)one->claim->state;
    return one->claim->topic != other->claim->topic ? (int)one->claim->topic - (int)other->claim->topic
                                                    : (int)one->first - (int)other->first;
}

static GPtrArray *gather(const GPtrArray *claims, Pool *pool)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_claim, read_alike);
    GPtrArray *groups = pool_array(pool);
    EACH(Claim, claim, claims) {
        AlikeClaims *group = g_hash_table_lookup(seen, claim);
        if (!group) {
            group = pool_alloc(pool, sizeof *group);
            *group = (AlikeClaims){ claim, 0, groups->len };
            g_hash_table_insert(seen, claim, group);
            g_ptr_array_add(groups, group);
        }
        group->count++;
    }
    g_ptr_array_sort(groups, by_weight);
    return groups;
}

GPtrArray *claims_clauses(const GPtrArray *claims, ClaimState state, const char *unit, Pool *pool)
{
    GPtrArray *clauses = pool_array(pool);
    EACH(const AlikeClaims, group, gather(claims, pool)) {
        const Claim *claim = group->claim;
        if (claim->state != state)
            continue;
        /* "Ran to its end" names no case, so without a count it would seem to be about the whole run. */
        bool nameless =
            state == CLAIM_HELD && (claim->topic == ABOUT_COMPLETION || claim->topic == ABOUT_HARDWARE);
        g_ptr_array_add(clauses, unit && (group->count > 1 || nameless)
                                     ? pool_printf(pool, "%s (%u %s%s)", claim->text, group->count, unit,
                                                   plural(group->count))
                                     : (void *)claim->text);
    }
    return clauses;
}

static void append_paragraph(GString *out, const char *label, const GPtrArray *clauses, size_t width)
{
    if (clauses->len == 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    guint shown = 0;
    for (; shown < clauses->len && text->len < LONGEST_PARAGRAPH; shown++)
        g_string_append_printf(text, "%s%s", shown ? "; " : "", (const char *)clauses->pdata[shown]);
    if (shown < clauses->len)
        g_string_append_printf(text, "; and %u more, in the JSON", clauses->len - shown);
    g_autofree char *clean = text_printable(text->str, text->len);
    g_string_append_printf(out, "%-*s", LABEL_WIDTH, label);
    text_fold(out, clean, LABEL_WIDTH, LABEL_WIDTH, width);
}

void claims_append_coverage(GString *out, const GPtrArray *claims, const char *unit, size_t width)
{
    g_autoptr(Pool) pool = pool_new();
    append_paragraph(out, "covered", claims_clauses(claims, CLAIM_HELD, unit, pool), width);
    append_paragraph(out, "not covered", claims_clauses(claims, CLAIM_NOT_COVERED, unit, pool), width);
}

json_t *claims_json(const GPtrArray *claims)
{
    g_autoptr(Pool) pool = pool_new();
    json_t *array = json_array();
    EACH(const AlikeClaims, group, gather(claims, pool)) {
        const Claim *claim = group->claim;
        json_array_append_new(array,
                              json_pack("{ss ss so so si}", "topic", claim_topic_names[claim->topic], "state",
                                        claim_state_names[claim->state], "text", json_text(claim->text),
                                        "hint", json_text(claim->hint), "count", (int)group->count));
    }
    return array;
}
