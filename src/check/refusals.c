#include "check/refusals.h"

#include "base/text.h"

/* The nodes of one model, or those of them that have one kind of warning. */
typedef struct {
    guint count;
    const Subject *last;
} NodeTally;

/* Returns the tally of the nodes that have SUBJECT's model of GPU and that kind of FINDING. If FINDING is
 * NULL, it is the tally of all nodes with that model. */
static NodeTally *tally_of(GHashTable *tallies, Pool *pool, const Subject *subject, const Finding *finding)
{
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%s", subject->node.gpus.model ?: "",
                        finding ? layer_name(finding->layer) : "", finding ? finding->hint ?: "" : "");
    NodeTally *tally = g_hash_table_lookup(tallies, key);
    if (!tally)
        g_hash_table_insert(tallies, pool_text(pool, key), tally = pool_alloc(pool, sizeof *tally));
    return tally;
}

static void count_once(NodeTally *tally, const Subject *subject)
{
    tally->count += tally->last != subject;
    tally->last = subject;
}

static bool is_refused(const Finding *finding, Refusal refusal)
{
    return finding->health == HEALTH_WARN && finding->refusal == refusal;
}

void refusals_apply(Checkup *checkup)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *tallies = pool_text_table(pool);
    EACH(const Subject, subject, checkup->nodes) {
        if (subject->node.machine) /* it gave a snapshot */
            count_once(tally_of(tallies, pool, subject, NULL), subject);
        EACH(const Finding, finding, subject->findings)
            if (is_refused(finding, REFUSE_IF_ODD))
                count_once(tally_of(tallies, pool, subject, finding), subject);
    }
    EACH(const Subject, subject, checkup->nodes)
        EACH(Finding, finding, subject->findings) {
            if (is_refused(finding, REFUSE_ALWAYS))
                finding->health = HEALTH_FAIL;
            if (!is_refused(finding, REFUSE_IF_ODD))
                continue;
            guint with = tally_of(tallies, pool, subject, finding)->count,
                  without = tally_of(tallies, pool, subject, NULL)->count - with;
            if (without < with)
                continue;
            /* A finding in this layer makes a retest include the peers that are needed to clear the node. */
            finding->layer = LAYER_PEERS;
            finding->health = HEALTH_FAIL;
            finding->message = g_string_chunk_insert_const(
                checkup->texts,
                pool_printf(pool, "%s, unlike %u other node%s", finding->message, without, plural(without)));
        }
}
