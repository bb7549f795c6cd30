#include "fleet/health.h"

#include "base/text.h"
#include "fleet/part-counts.h"
#include "judge/expected.h"
#include "model/checkup.h"

/* The findings that read the same, and the nodes that have them. */
typedef struct {
    const Finding *finding;
    const char *first;
    guint count;
} AlikeFindings;

/* Returns the names of the nodes that have an unmeasured case, which already explains why they do not
 * pass. */
static GHashTable *explained_nodes(const Result *result, Pool *pool)
{
    GHashTable *names = pool_text_table(pool);
    EACH(const CaseResult, each, result->cases)
        EACH(const Node, node, each->bench_case->team)
            if (!each->measured && node->name)
                g_hash_table_add(names, (void *)node->name);
    return names;
}

static void accuse(Suspects *suspects, const Subject *subject, const Finding *fault)
{
    Suspect *suspect =
        suspects_accuse(suspects, SUSPECT_NODE, subject->name, "its snapshot shows a fault", NULL);
    suspects_include(suspects, suspect, &subject->node);
    g_ptr_array_add(suspect->faults, (void *)fault);
}

static void claim(Result *result, const AlikeFindings *alike, guint nodes)
{
    const Finding *finding = alike->finding;
    const char *where = alike->count == nodes && nodes > 1 ? " on every node"
                        : alike->count > 1
                            ? pool_printf(result->pool, " on %s and %u more", alike->first, alike->count - 1)
                            : pool_printf(result->pool, " on %s", alike->first),
               *text =
                   pool_printf(result->pool, "%s%s: %s", layer_name(finding->layer), where, finding->message);
    if (finding->health == HEALTH_WARN)
        result_warn(result, WARN_CHECK + finding->layer, "%s%s%s", text, finding->hint ? "; " : "",
                    finding->hint ?: "");
    else
        result_claim(result, (Claim){ ABOUT_HEALTH,
                                      finding->health == HEALTH_FAIL         ? CLAIM_BROKEN
                                      : finding->health == HEALTH_UNVERIFIED ? CLAIM_UNPROVEN
                                                                             : CLAIM_NOT_COVERED,
                                      text, finding->hint, .of_nodes = true });
}

void health_claim_nodes(Result *result, Suspects *suspects)
{
    const Checkup *health = result->record->health;
    if (!health)
        return;
    g_autoptr(Pool) pool = pool_new();
    GHashTable *explained = explained_nodes(result, pool), *by_text = pool_text_table(pool),
               *tested = part_counts_tested(result, pool);
    GPtrArray *all = pool_array(pool);
    guint sound = 0;
    EACH(const Subject, subject, health->nodes) {
        const Finding *small =
            judge_expected_memory(result->record->suite, &subject->node.gpus, result->pool);
        GPtrArray *findings = part_counts_findings(result, tested, subject);
        if (small)
            g_ptr_array_add(findings, (void *)small);
        sound += subject->node.machine && subject->health <= HEALTH_WARN &&
                 findings->len == subject->findings->len;
        EACH(const Finding, finding, findings) {
            if (finding->health == HEALTH_PASS ||
                (finding->health == HEALTH_UNVERIFIED && g_hash_table_contains(explained, subject->name)))
                continue;
            if (finding->health == HEALTH_FAIL)
                accuse(suspects, subject, finding);
            char *key = pool_printf(pool, "%d %s", finding->health, finding->message);
            AlikeFindings *alike = g_hash_table_lookup(by_text, key);
            if (!alike) {
                g_hash_table_insert(by_text, key, alike = pool_alloc(pool, sizeof *alike));
                g_ptr_array_add(all, alike);
                *alike = (AlikeFindings){ finding, subject->name };
            }
            alike->count++;
        }
    }
    EACH(const AlikeFindings, alike, all)
        claim(result, alike, health->nodes->len);
    if (json_is_true(json_at(result->record->suite->fleet.retest, "compared")) && health->nodes->len < 2)
        result_claim(result,
                     (Claim){ ABOUT_HEALTH, CLAIM_UNPROVEN,
                              "the suspect differed from its peers, and none is left to compare it with",
                              "retest when they are back in service" });
    if (sound)
        result_claim(result,
                     (Claim){ ABOUT_HEALTH, CLAIM_HELD,
                              pool_printf(result->pool, "the snapshots of %u node%s show nothing broken",
                                          sound, plural(sound)) });
}
