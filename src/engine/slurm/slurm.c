#include "engine/slurm/slurm.h"

#include "base/text.h"
#include "engine/slurm/diagnosis.h"
#include "shim/protocol.h"

enum { CALL_S = 60 };

/* Those of a job that we are in, or the user's own defaults, would change what Slurm's commands do. */
static bool misleads(const char *assignment)
{
    return g_regex_match_simple(
        "^(SLURM_(?!CONF|JWT=|CLUSTERS=)|SLURMD_|SRUN_|SQUEUE_|SINFO_|SCANCEL_|PMIX?_|" SECRET_VARIABLE "=|"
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
        if (!misleads(*all))
            g_ptr_array_add(kept, *all);
    g_ptr_array_add(kept, pool_printf(pool, SECRET_VARIABLE "=%s", secret));
    *slurm = (Slurm){ .env = (char **)words_end(kept), .pool = pool };
    return slurm;
}

char *slurm_call(const Session *session, const char *const *argv, CaptureMode mode, Error **err)
{
    const Slurm *slurm = session->state;
    g_autofree char *path = g_find_program_in_path(argv[0]);
    g_auto(Output) output = { 0 };
    if (!path) {
        error_set(err, "%s is not installed, or not in PATH", argv[0]);
        error_hint(err, "run seatrial on a login node of the cluster, or choose another engine with -e");
    } else if (!process_capture(argv, (const char *const *)slurm->env, CALL_S, mode, &output, err)) {
        error_hint(err, "see whether the controller answers: scontrol ping");
    } else if (output.status != 0) {
        diagnose_refusal(argv[0], output.status, *output.err ? output.err : output.out, err);
    } else {
        return g_steal_pointer(&output.out);
    }
    return NULL;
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

const char *slurm_partition(const Session *session)
{
    const char *partition = session->suite->engine.slurm.partition
                                ?: g_environ_getenv(((Slurm *)session->state)->env, "SBATCH_PARTITION");
    return partition && *partition ? partition : NULL;
}
