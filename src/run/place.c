#include "run/place.h"

#include "base/text.h"

/* Whether a result came from the last runner's cluster, or may be waiting there. */
static bool has_started_work(const Record *record)
{
    EACH(const Step, step, record->steps) {
        if (!step->ended || step->outcome != OUTCOME_UNSTARTED)
            return true;
        EACH(const Attempt, attempt, step->attempts)
            if (attempt->node)
                return true;
    }
    return false;
}

static bool differ(const char *before, const char *now)
{
    return before && now && !text_is(before, now);
}

/* Compares the most reliable fact that both sides have. An address may change, and a context is only a local
 * name. */
static bool is_other_cluster(const EngineFacts *before, const EngineFacts *now)
{
    if (before->cluster_id && now->cluster_id)
        return differ(before->cluster_id, now->cluster_id);
    return before->cluster ? differ(before->cluster, now->cluster) : differ(before->context, now->context);
}

static void add_part(GString *text, const char *kind, const char *name)
{
    if (name)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", kind, name);
}

static char *describe(const EngineFacts *facts, bool with_id)
{
    GString *text = g_string_new(NULL);
    add_part(text, "context", facts->context);
    add_part(text, "cluster", facts->cluster);
    add_part(text, "ID", with_id ? facts->cluster_id : NULL);
    add_part(text, "namespace", facts->namespace);
    add_part(text, "partition", facts->partition);
    return g_string_free(text, FALSE);
}

bool place_check(Session *session, Error **err)
{
    const EngineFacts *before = &session->record->engine;
    EngineFacts *now = &session->facts;
    bool elsewhere = is_other_cluster(before, now) || differ(before->namespace, now->namespace) ||
                     differ(before->partition, now->partition);
    bool other_id = differ(before->cluster_id, now->cluster_id);
    g_autofree char *was = describe(before, other_id), *is = describe(now, other_id);
    if (elsewhere && has_started_work(session->record)) {
        error_set(err, "the run began in one place (%s), and would go on in another (%s)", was, is);
        return error_hint(err, "%s, or start a new run",
                          now->namespace
                              ? "set KUBECONFIG, its context and its namespace as they were"
                              : "set SLURM_CONF, SLURM_CLUSTERS and SBATCH_PARTITION as they were");
    }
    if (elsewhere || differ(before->context, now->context) || differ(before->cluster, now->cluster))
        session_say(session, "warning: the run goes on with %s, in place of %s", is, was);
    if (!elsewhere) {
        now->cluster = now->cluster ?: before->cluster;
        now->cluster_id = now->cluster_id ?: before->cluster_id;
        now->partition = now->partition ?: before->partition;
    }
    return true;
}
