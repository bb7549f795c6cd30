/* Runs each step as a batch job. The run's directory is on a file system that the nodes share. */
#include "base/os/file.h"
#include "base/text.h"
#include "engine/shim/shim.h"
#include "engine/slurm/drained.h"
#include "engine/slurm/jobs.h"
#include "engine/slurm/nodes.h"
#include "engine/slurm/payload.h"
#include "engine/slurm/pyxis.h"
#include "engine/slurm/script.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#define OLDEST_VERSION 22.05 /* the first whose srun --overlap shares memory and GPUs */

static bool slurm_open(Session *session, Error **err)
{
    g_autofree char *secret = shim_make_secret(err);
    session->state = slurm_new(session->suite, secret ? secret : "");
    if (!secret || session->dry)
        return secret;
    g_autofree char *line = slurm_call(session, WORDS("sbatch", "--version"), CAPTURE_INTERRUPTIBLE, err);
    if (!line)
        return false;
    const char *version = g_strstrip(line) + strcspn(line, G_CSET_DIGITS);
    g_autofree char *place = g_strdup_printf("the %s partition", slurm_partition(session) ?: "default");
    session->facts.version = g_intern_string(version);
    session->facts.place = g_intern_string(place);
    if (session->record) {
        session->facts.cluster = g_intern_string(
            listing_value(slurm_config(session), "ClusterName", ((Slurm *)session->state)->pool));
        session->facts.partition = g_intern_string(nodes_partition(session));
    }
    drained_describe(session);
    if (!*version || g_ascii_strtod(version, NULL) >= OLDEST_VERSION)
        return true;
    error_set(err, "this is Slurm %s, and seatrial needs " G_STRINGIFY(OLDEST_VERSION) " or later", version);
    return error_hint(err, "run seatrial inside a job instead, with the native or apptainer engine");
}

static void slurm_close(Session *session)
{
    jobs_close(session);
    payload_close(session);
    slurm_free(g_steal_pointer(&session->state));
}

static bool slurm_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    return drained_allows(session, member, err) && script_fits(member, err) &&
           payload_prepare(session, member, facts, err);
}

/* One job runs the whole step, so only the step's first member is described. */
static json_t *slurm_describe(Session *session, const Member *member, Error **err)
{
    if (!script_fits(member, err) || member != member->step_members->pdata[0])
        return NULL;
    g_autofree char *script = script_write(session, member, err);
    g_autoptr(GPtrArray) words = script_command(session, member);
    g_autofree char *command = text_shell_words(words_end(words)),
                    *whole =
                        script ? g_strdup_printf("%s <<'END_OF_JOB'\n%sEND_OF_JOB", command, script) : NULL;
    return whole ? json_text(whole) : NULL;
}

/* Warns if the run directory is on a local disk, which the nodes can see only if this machine exports it. */
static void survey_disk(const Session *session, Survey *survey)
{
    static const unsigned long local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                           OVERLAYFS_SUPER_MAGIC };
    struct statfs about;
    for (size_t i = 0; statfs(session->dir, &about) == 0 && i < G_N_ELEMENTS(local); i++)
        if ((unsigned long)about.f_type == local[i])
            findings_add(survey->findings, survey->pool, LAYER_DISK, HEALTH_WARN,
                         "%s is on this machine's own disk, which the nodes may not see", session->dir)
                ->hint = "unless it is exported to them, keep runs on a shared file system";
}

static void survey_access(const Session *session, Survey *survey)
{
    g_autoptr(Error) err = NULL;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "sbatch", "--test-only", "--time=1", NULL);
    script_add_settings(words, session);
    words_add(words, "--wrap=true", NULL);
    const char *limit;
    g_autofree char *said = slurm_submit(session, words_end(words), &limit, &err);
    if (said)
        findings_add(survey->findings, survey->pool, LAYER_ACCESS, HEALTH_PASS,
                     "Slurm would accept a job from this user");
    else if (limit)
        findings_add(survey->findings, survey->pool, LAYER_ACCESS, HEALTH_UNVERIFIED,
                     "Slurm takes no more jobs from this user for now (%s)", limit)
            ->hint = "a run would wait for room, for up to engine.queue_timeout";
    else
        findings_add_error(survey->findings, survey->pool, LAYER_ACCESS, HEALTH_FAIL, err);
}

/* Only a check tests access, pyxis and the disk here. A run finds out about them from its first job. */
static Survey *slurm_nodes(Session *session, const SurveyRequest *request)
{
    Survey *survey = nodes_survey_partition(session, request);
    if (request->purpose != SURVEY_CHECK || survey->nodes->len == 0)
        return survey;
    survey_access(session, survey);
    pyxis_survey(session, survey);
    if (!request->deep)
        findings_add(survey->findings, survey->pool, LAYER_DRIVER, HEALTH_UNKNOWN,
                     "Slurm does not show the nodes' drivers")
            ->hint = "`seatrial check --deep` looks inside each node, and --probe runs on each GPU";
    survey_disk(session, survey);
    return survey;
}

static bool has_runner(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, SLURM_LOCK, NULL);
    auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 ? flock(fd, LOCK_SH | LOCK_NB) != 0 : errno != ENOENT;
}

/* Only jobs that this machine submitted are cancelled. Some shared file systems keep locks local to each
 * machine, so another machine's runner cannot be seen. */
static bool slurm_clean(Session *session, int *count, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    GPtrArray *queue = slurm_queue(session, CAPTURE_INTERRUPTIBLE, pool, err), *ids = pool_array(pool);
    EACH(const SlurmJob, job, queue) {
        if (!job_is_live(job) || !*job->comment ||
            !g_regex_match_simple("^" JOB_PREFIX "[a-z0-9]+-[0-9]+$", job->name, G_REGEX_RAW, 0))
            continue;
        g_autofree char *dir = text_excerpt(job->dir, PATH_MAX), *host = text_excerpt(job->comment, 255);
        if (!text_is(job->comment, g_get_host_name())) {
            session_say(session, "passed over Slurm job %s of %s: run this on %s, which submitted it",
                        job->id, dir, host);
        } else if (!has_runner(job->dir)) {
            session_say(session, "%s Slurm job %s of %s", session->dry ? "would cancel" : "cancelled",
                        job->id, dir);
            g_ptr_array_add(ids, (void *)job->id);
            ++*count;
        }
    }
    return queue && (session->dry || slurm_cancel(session, ids, err));
}

const Engine engine_slurm = {
    .name = "slurm",
    .can = CAN_LIMIT | CAN_PIN | CAN_MOUNT | CAN_GROUP | CAN_NODES | CAN_SERVE | CAN_HOST_LISTS,
    .open = slurm_open,
    .nodes = slurm_nodes,
    .setup = jobs_tidy,
    .prepare = slurm_prepare,
    .describe = slurm_describe,
    .start = jobs_start,
    .adopt = jobs_adopt,
    .go = remote_job_go,
    .stop = remote_job_stop,
    .release = remote_job_release,
    .retire = payload_retire,
    .close = slurm_close,
    .clean = slurm_clean,
};
