#include "engine/slurm/slurm.h"

#include "base/text.h"
#include "engine/slurm/diagnosis.h"
#include "shim/protocol.h"

enum { CALL_S = 60 };

/* Whether a variable would change what Slurm's commands do. It may come from a job that we are running in, or
 * be one of the user's own defaults. */
static bool affects_slurm(const char *assignment)
{
    return g_regex_match_simple("^(SLURM_(?!CONF|JWT=|CLUSTERS=)|SLURMD_|SRUN_|SQUEUE_|SINFO_|SCANCEL_|PMIX?_"
                                "|PYXIS_CONTAINER_|" SECRET_VARIABLE "=|"
                                "SBATCH_(?!(PARTITION|ACCOUNT|QOS|RESERVATION|CONSTRAINT|WCKEY)=)|"
                                "(CUDA|ROCR)_VISIBLE_DEVICES=)",
                                assignment, G_REGEX_RAW, 0);
}

Slurm *slurm_new(const Suite *suite, const char *secret)
{
    Pool *pool = pool_new();
    Slurm *slurm = pool_alloc(pool, sizeof *slurm);
    char **all = pool_keep(pool, engine_environment(suite), (GDestroyNotify)g_strfreev);
    GPtrArray *kept = pool_array(pool);
    for (; *all; all++)
        if (!affects_slurm(*all))
            g_ptr_array_add(kept, *all);
    g_ptr_array_add(kept, pool_printf(pool, SECRET_VARIABLE "=%s", secret));
    *slurm = (Slurm){ .env = (char **)words_end(kept),
                      .memory = listing_memory_rules(""),
                      .within_limits = pool_text_table(pool),
                      .start_timeout = suite->engine.start_timeout,
                      .pool = pool };
    return slurm;
}

void slurm_free(Slurm *slurm)
{
    g_clear_pointer(&slurm->states.pool, pool_free);
    pool_free(slurm->pool);
}

static bool call(const Session *session, const char *const *argv, CaptureMode mode, const char *cue,
                 Output *output, Error **err)
{
    const Slurm *slurm = session->state;
    g_autofree char *path = g_find_program_in_path(argv[0]);
    if (!path) {
        error_set(err, "%s is not installed, or not in PATH", argv[0]);
        error_hint(err, "run seatrial on a login node of the cluster, or choose another engine");
    } else if (!process_capture_until(argv, (const char *const *)slurm->env, CALL_S, mode, cue, output,
                                      err)) {
        error_hint(err, "see whether the controller answers: scontrol ping");
    } else if (output->status != 0) {
        diagnose_refusal(argv[0], output->status, *output->err ? output->err : output->out, err);
    } else {
        return true;
    }
    return false;
}

char *slurm_call(const Session *session, const char *const *argv, CaptureMode mode, Error **err)
{
    g_auto(Output) output = { 0 };
    return call(session, argv, mode, NULL, &output, err) ? g_steal_pointer(&output.out) : NULL;
}

/* When the controller is full, sbatch keeps retrying for two minutes, during which we could follow no other
 * job. So sbatch is killed as soon as it says that it will retry. */
char *slurm_submit(const Session *session, const char *const *argv, const char **limit, Error **err)
{
    g_auto(Output) output = { 0 };
    bool taken = call(session, argv, CAPTURE_INTERRUPTIBLE, "sleeping and retrying", &output, err);
    *limit = taken ? NULL : diagnose_submit_limit(output.err ?: "");
    return taken ? g_steal_pointer(&output.out) : NULL;
}

const char *slurm_config(const Session *session)
{
    Slurm *slurm = session->state;
    if (!slurm->config) {
        char *text = slurm_call(session, WORDS("scontrol", "show", "config"), CAPTURE_INTERRUPTIBLE, NULL);
        slurm->config = pool_keep(slurm->pool, text, g_free);
    }
    return slurm->config ?: "";
}

GPtrArray *slurm_queue(const Session *session, CaptureMode mode, Pool *pool, Error **err)
{
    g_autofree char *text = slurm_call(
        session, WORDS("squeue", "--me", "--all", "--noheader", "--states=all", SQUEUE_FORMAT), mode, err);
    return text ? listing_jobs(text, pool) : NULL;
}

bool slurm_cancel(const Session *session, GPtrArray *ids, Error **err)
{
    if (ids->len == 0)
        return true;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "scancel", "--quiet", NULL);
    EACH(const char, id, ids)
        words_add(words, id, NULL);
    g_ptr_array_set_size(ids, 0);
    g_autofree char *text = slurm_call(session, words_end(words), CAPTURE_CLEANUP, err);
    return text;
}

void slurm_cancel_named(const Session *session, const char *name)
{
    g_autofree char *option = g_strconcat("--name=", name, NULL);
    g_free(slurm_call(session, WORDS("scancel", "--me", option), CAPTURE_CLEANUP, NULL));
}

const char *slurm_partition(const Session *session)
{
    const char *partition = session->suite->engine.slurm.partition
                                ?: g_environ_getenv(((Slurm *)session->state)->env, "SBATCH_PARTITION");
    return partition && *partition ? partition : NULL;
}
