#include "engine/slurm/backlog.h"

#include "base/os/clock.h"

#define FIRST_PAUSE_S 0.25 /* Slurm counts a job for a moment after its work has ended */
#define LONGEST_PAUSE_S 30.0

/* The last refusal of a workload's jobs. Workloads are kept apart, since each may name a QOS of its own. */
typedef struct {
    const char *limit;
    double pause, next_try;
} Refused;

struct Backlog {
    GHashTable *by_workload; /* of Refused */
};

Backlog *backlog_new(void)
{
    Backlog *backlog = g_new(Backlog, 1);
    backlog->by_workload = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_hash_table_unref(backlog->by_workload);
    g_free(backlog);
}

bool backlog_submit(Backlog *backlog, BatchJob *batch, Error **err)
{
    const Workload *workload = batch->first->workload;
    Refused *refused = g_hash_table_lookup(backlog->by_workload, workload);
    if (refused && clock_now() < refused->next_try) {
        batch->limit = refused->limit;
        return true;
    }
    if (!batch_job_submit(batch, err))
        return false;
    if (!batch->limit)
        return true;
    if (!refused) {
        refused = g_new0(Refused, 1);
        g_hash_table_insert(backlog->by_workload, (void *)workload, refused);
    }
    if (refused->limit != batch->limit)
        session_say(batch->session, "%s: Slurm takes no more jobs for now (%s), so the rest wait their turn",
                    workload->name, batch->limit);
    double pause = CLAMP(2 * refused->pause, FIRST_PAUSE_S, LONGEST_PAUSE_S);
    *refused = (Refused){ batch->limit, pause, clock_now() + pause };
    return true;
}

void backlog_retry_soon(Backlog *backlog)
{
    GHashTableIter each;
    void *refused;
    g_hash_table_iter_init(&each, backlog->by_workload);
    while (g_hash_table_iter_next(&each, NULL, &refused))
        *(Refused *)refused = (Refused){ .limit = ((Refused *)refused)->limit };
}
