#include "engine/slurm/batch.h"

#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/slurm/accounting.h"
#include "engine/slurm/diagnosis.h"
#include "engine/slurm/nodes.h"
#include "engine/slurm/script.h"

enum {
    FIRST_QUERY_S = 2,
    RAREST_QUERY_S = 60,
    NODE_CHECK_S = 30, /* after which the nodes of a pending job are looked at, whatever its reason */
    CAUSE_WAIT_S = 15, /* for Slurm to say why a job has ended */
};

BatchJob *batch_job_new(Session *session, const Member *member)
{
    BatchJob *batch = g_new(BatchJob, 1);
    *batch = (BatchJob){ .session = session,
                         .first = member,
                         .name = script_job_name(session, member),
                         .dir = script_job_dir(session, member),
                         .members = g_ptr_array_new(),
                         .queued = clock_now() };
    return batch;
}

void batch_job_free(BatchJob *batch)
{
    g_ptr_array_unref(batch->members);
    g_free(batch->name);
    g_free(batch->dir);
    g_free(batch->id);
    g_free(batch->reason);
    g_free(batch);
}

static const char *id_or_name(const BatchJob *batch)
{
    return batch->id ?: batch->name;
}

/* Undoes a submission that a limit refused. The job's files are removed, so that a resumed run does not think
 * that it was submitted. If we killed a retrying sbatch, its last try may have succeeded, so the job is also
 * cancelled by name. */
static bool keep_back(BatchJob *batch, Error **err)
{
    if (text_is(batch->limit, CONTROLLER_FULL))
        slurm_cancel_named(batch->session, batch->name);
    batch->may_be_live = false;
    file_remove_tree(batch->dir, NULL);
    return accounting_admits(batch->session, batch->first, NULL, batch->limit, err);
}

bool batch_job_submit(BatchJob *batch, Error **err)
{
    g_autofree char *script = script_write(batch->session, batch->first, err),
                    *path = g_build_filename(batch->dir, SCRIPT_FILE, NULL),
                    *log = g_build_filename(batch->dir, SCRIPT_LOG, NULL);
    if (!script || !file_make_dirs(batch->dir, err) || !file_write(log, "", 0666, err) ||
        !file_write(path, script, 0666, err))
        return false;
    g_autofree char *head = script_head(script),
                    *head_path = g_build_filename(batch->dir, SCRIPT_HEAD_FILE, NULL);
    if (!file_write(head_path, head, 0666, err))
        return false;
    g_autoptr(GPtrArray) words = script_command(batch->session, batch->first);
    words_add(words, head_path, NULL);
    batch->may_be_live = true; /* even if sbatch fails, as when its answer is lost */
    g_autoptr(Error) refusal = NULL;
    g_autofree char *said = slurm_submit(batch->session, words_end(words), &batch->limit, &refusal);
    if (!said)
        return batch->limit ? keep_back(batch, err) : error_copy(err, refusal);
    /* A site's wrapper may print a notice first. Without an ID the job is found by its name. */
    const char *last = strrchr(g_strchomp(said), '\n') ? strrchr(said, '\n') + 1 : said;
    size_t digits = strspn(last, G_CSET_DIGITS);
    batch->id = digits && strchr(";", last[digits]) ? g_strndup(last, digits) : NULL;
    batch->submitted = true;
    batch->queued = clock_now();
    batch->next_query = batch->queued + FIRST_QUERY_S;
    return true;
}

/* Also learns the job's ID, if only its name was known. */
static const SlurmJob *find_in_queue(BatchJob *batch, const QueueListing *queue)
{
    if (batch->id)
        return queue->jobs ? g_hash_table_lookup(queue->by_id, batch->id) : NULL;
    EACH(const SlurmJob, listed, queue->jobs)
        if (text_is(listed->name, batch->name)) {
            batch->id = g_strdup(listed->id);
            return listed;
        }
    return NULL;
}

void batch_job_adopt(BatchJob *batch, const QueueListing *queue)
{
    const SlurmJob *listed = find_in_queue(batch, queue);
    batch->submitted = g_file_test(batch->dir, G_FILE_TEST_IS_DIR);
    batch->may_be_live = !queue->jobs || (listed && job_is_live(listed));
}

char *batch_job_read_log(const BatchJob *batch)
{
    g_autofree char *path = g_build_filename(batch->dir, SCRIPT_LOG, NULL);
    return file_read(path, 16 * MIB, NULL, NULL) ?: g_strdup("");
}

void batch_job_suspect(BatchJob *batch)
{
    if (!batch->troubled)
        batch->troubled = batch->next_query = clock_now();
}

static bool check_nodes(const BatchJob *batch, const char *reason, Error **err)
{
    bool worth_asking = batch->first->node.name &&
                        (clock_now() > batch->queued + NODE_CHECK_S || diagnose_about_nodes(reason));
    const SinfoRow *node =
        worth_asking ? nodes_find_unusable(batch->session, batch->first->step_members) : NULL;
    if (!node)
        return true;
    g_autofree char *why = text_excerpt(node->reason, 200);
    error_set(err, "Slurm job %s cannot start: %s is %.*s%s%s", batch->id, node->name,
              (int)strspn(node->state, G_CSET_a_2_z), node->state, *why ? ": " : "", why);
    return error_hint(err, "resume the run once the node is back in service");
}

static bool check_pending(BatchJob *batch, const SlurmJob *listed, Error **err)
{
    if (diagnose_hopeless(listed->reason)) {
        error_set(err, "Slurm job %s cannot start: %s", batch->id, listed->reason);
        return error_hint(err, "%s", diagnose_wait_hint(listed->reason));
    }
    if (!check_nodes(batch, listed->reason, err))
        return false;
    if (!text_is(listed->reason, "None") && !text_is(listed->reason, batch->reason)) {
        if (!accounting_admits(batch->session, batch->first, batch->id, listed->reason, err))
            return false;
        batch->awaits_turn = diagnose_usage_limit(listed->reason);
        g_autofree char *reason = text_excerpt(listed->reason, 200);
        session_say(batch->session, "%s: Slurm job %s is waiting: %s", batch->first->bench_case->label,
                    batch->id, reason);
        g_free(batch->reason);
        batch->reason = g_strdup(listed->reason);
    }
    return true;
}

/* batch->began was set before squeue was asked, so a job that had begun and is now pending has been
 * requeued. */
static bool check_listing(BatchJob *batch, const char *log, const QueueListing *queue, Error **err)
{
    const SlurmJob *listed = find_in_queue(batch, queue);
    const char *state = listed ? listed->state : "";
    bool pending = listed && (text_is(state, "PENDING") || text_is(state, "RESV_DEL_HOLD"));
    if (pending && !batch->began)
        return check_pending(batch, listed, err);
    if (text_is(state, "COMPLETING")) {
        batch->troubled = batch->troubled ?: clock_now();
        return true;
    }
    bool over = !listed || !job_is_live(listed) || pending || job_is_requeued(listed);
    bool unnoticed = text_is(state, "COMPLETED") && (batch->troubled || strstr(log, SAID_BROKEN));
    if (over && !unnoticed) {
        diagnose_end(id_or_name(batch), listed, batch->session->dir, err);
        return false;
    }
    /* If Slurm saw nothing wrong it will give no cause, so stop waiting for one. */
    if (unnoticed || (batch->troubled && batch->troubled < queue->asked))
        batch->troubled = clock_now() - CAUSE_WAIT_S;
    else if (text_is(state, "RUNNING"))
        batch->began = true;
    return true;
}

/* What follows WORDS in a whole line of LOG, or NULL. */
static char *said_after(const char *log, const char *words)
{
    const char *said = strstr(log, words), *end = said ? strchr(said, '\n') : NULL;
    return end ? g_strndup(said + strlen(words), (gsize)(end - said) - strlen(words)) : NULL;
}

/* Fails if the script has logged that a node cannot see the run directory, or that the partition is
 * oversubscribed. It runs no member in either case. */
static bool check_start_conditions(const BatchJob *batch, const char *log, Error **err)
{
    g_autofree char *node = said_after(log, SAID_UNSHARED), *partition = said_after(log, SAID_OVERSUBSCRIBED);
    if (node)
        diagnose_unshared(node, batch->session->dir, err);
    else if (partition)
        diagnose_oversubscribed(partition, err);
    return !node && !partition;
}

/* Fails a troubled job for which Slurm has given no cause in time, with what srun said if there is any. */
static bool check_trouble(const BatchJob *batch, const char *log, Error **err)
{
    if (!batch->troubled || clock_now() < batch->troubled + CAUSE_WAIT_S)
        return true;
    const char *id = id_or_name(batch), *complaint = strstr(log, "srun: error: ") ?: "it gave no reason";
    if (batch->signalled)
        error_set(err, "Slurm job %s was suspended or sent a signal, so its times mean nothing", id);
    else
        error_set(err, "Slurm job %s broke off: %.*s", id, (int)strcspn(complaint, "\n"), complaint);
    return error_hint(
        err, "sacct -j %s and the node's slurmd log may say more; `seatrial run --dry-run` shows the job",
        id);
}

bool batch_job_check(BatchJob *batch, const char *log, const QueueListing *queue, Error **err)
{
    bool well = check_start_conditions(batch, log, err) &&
                (!queue || !queue->jobs || check_listing(batch, log, queue, err)) &&
                check_trouble(batch, log, err);
    batch->began |= *log != '\0';
    if (strstr(log, SAID_BROKEN))
        batch_job_suspect(batch);
    if (queue) /* the older a job is, the less often it is asked about */
        batch->next_query =
            queue->asked + (batch->troubled ? 0 : MIN(queue->asked - batch->queued, RAREST_QUERY_S));
    return well;
}

void batch_job_explain_delay(const BatchJob *batch, const Member *late, double seconds,
                             const QueueListing *queue, Error **err)
{
    if (batch->began) {
        error_set(err, "Slurm job %s got its nodes, but did not start on %s within %s", id_or_name(batch),
                  late->node.name ?: "them", duration_rounded(seconds).text);
        error_hint(err, "check the node's prolog and its mount of %s, or raise engine.start_timeout",
                   batch->session->dir);
    } else if (batch->limit) {
        error_set(err, "its Slurm job could not be submitted within %s: %s", duration_rounded(seconds).text,
                  batch->limit);
        error_hint(err, "%s", diagnose_wait_hint(batch->limit));
    } else {
        error_set(err, "Slurm job %s did not start within %s: %s", id_or_name(batch),
                  duration_rounded(seconds).text,
                  queue->asked && !queue->jobs ? "the controller does not answer"
                                               : batch->reason ?: "no reason was given");
        error_hint(err, "%s", diagnose_wait_hint(batch->reason ?: ""));
    }
}
