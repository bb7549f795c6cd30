#include "engine/slurm/accounting.h"

#include "base/text.h"
#include "engine/slurm/allowance.h"

static const char *show(const Session *session, const char *const *what, Pool *pool)
{
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "scontrol", "--oneliner", "show", NULL);
    words_extend(words, what);
    return pool_keep(pool, slurm_call(session, words_end(words), CAPTURE_INTERRUPTIBLE, NULL), g_free) ?: "";
}

/* Returns a filter that narrows scontrol's records to those that apply to JOB, or NULL for no filter. */
static const char *filter_for(const Session *session, const LimitPlace *place, const char *job, Pool *pool)
{
    if (text_is(place->records, "assoc")) {
        const char *account = listing_value(job, "Account", pool) ?: session->suite->engine.slurm.account;
        return account ? pool_printf(pool, "accounts=%s", account) : NULL;
    }
    const char *qos = listing_value(job, "QOS", pool), *partition = listing_value(job, "Partition", pool);
    const char *partitions_qos =
        qos && partition && !strchr(partition, ',')
            ? listing_value(show(session, WORDS("partition", partition), pool), "QoS", pool)
            : NULL;
    return partitions_qos ? pool_printf(pool, "qos=%s,%s", qos, partitions_qos) : NULL;
}

/* Slurm lists only the CPUs that a pending job named, but counts all of a whole node's against a limit. */
static const char *request_of(const Member *member, const char *job, Pool *pool)
{
    GHashTable *seen = pool_text_table(pool);
    double cpus = 0;
    EACH(const Member, other, member->step_members)
        if (other->node.exclusive && other->node.usable_cpus > 0 &&
            g_hash_table_add(seen, (void *)(other->node.name ?: "")))
            cpus += other->node.usable_cpus;
    return pool_printf(pool, "cpu=%.0f,%s", cpus, listing_value(job, "(?:Req)?TRES", pool) ?: "");
}

/* Jobs of one workload and size are alike, so Slurm is asked about only the first that has to wait. */
bool accounting_admits(const Session *session, const Member *member, const char *id, const char *reason,
                       Error **err)
{
    Slurm *slurm = session->state;
    g_autoptr(Pool) pool = pool_new();
    const char *kind =
        pool_printf(pool, "%s %u %s", reason, member->step_members->len, member->workload->name);
    LimitPlace place =
        g_hash_table_contains(slurm->within_limits, kind) ? (LimitPlace){ 0 } : allowance_place(reason);
    if (!place.records)
        return true;
    const char *job = id ? show(session, WORDS("job", id), pool) : "",
               *filter = filter_for(session, &place, job, pool),
               *records = show(
                   session, WORDS("assoc_mgr", pool_printf(pool, "flags=%s", place.records), filter), pool),
               *excess = allowance_excess(&place, records, request_of(member, job, pool), pool);
    if (!excess) {
        g_hash_table_add(slurm->within_limits, pool_text(slurm->pool, kind));
        return true;
    }
    error_set(err, "its Slurm job can never fit %s: %s", reason, excess);
    return error_hint(err, "choose an engine.qos or engine.account that allows it, or have the site raise %s",
                      place.key);
}
