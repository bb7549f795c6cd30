/* Runs workloads with podman or docker. */
#include "engine/container/oci.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/container/limits.h"
#include "engine/container/rdma.h"
#include "engine/container/rootless.h"
#include "engine/local/gpus.h"

#include <sys/stat.h>

enum { EXIT_OF_CLIENT = 125, EXIT_KILLED = 137 };

extern const Engine engine_podman;

static bool is_podman(const Session *session)
{
    return session->engine == &engine_podman || ((const Client *)session->state)->lookalike;
}

static bool open_client(Session *session, const char *program, Error **err)
{
    const char *version;
    Client *client = client_open(session, program, &version, err);
    if (!client)
        return false;
    client->lookalike = strstr(version, "podman");
    /* The sweep removes what an earlier runner left, and also shows that the daemon answers. */
    int removed = 0;
    bool looks =
        session->run_id && !session->dry && (session->resumed || session->suite->pull != PULL_ON_USE);
    return client->working = !looks || oci_sweep(session, &removed, err);
}

static bool podman_open(Session *session, Error **err)
{
    return open_client(session, "podman", err);
}

static bool docker_open(Session *session, Error **err)
{
    return open_client(session, "docker", err);
}

static Survey *oci_nodes(Session *session, const SurveyRequest *request)
{
    Survey *survey = launch_nodes(session, request, request->purpose != SURVEY_CHECK);
    const Client *client = session->state;
    if (request->purpose == SURVEY_CHECK && client && client->working && is_podman(session))
        rootless_inspect(session, survey->nodes->pdata[0], request->needs);
    return survey;
}

/* For a vendor whose own container runtime hands its GPUs out. */
static void add_runtime_gpus(GPtrArray *words, const Session *session, const Member *member)
{
    const GpuVendor *vendor = member->gpu_vendor;
    g_autofree char *chosen = gpus_chosen(session, member);
    g_auto(GStrv) devices = g_strsplit(chosen ? chosen : "all", ",", -1);
    if (is_podman(session)) { /* older podmans accept --gpus but ignore it */
        for (char **device = devices; *device; device++) {
            words_add(words, "--device", NULL);
            words_addf(words, "%s=%s", vendor->cdi_kind, *device);
        }
    } else {
        words_add(words, "--gpus", NULL);
        words_addf(words, chosen ? "\"device=%s\"" : "%s", chosen ? chosen : "all");
    }
    if (vendor->icd_file && access(vendor->icd_file, R_OK) == 0)
        launch_add_bind(words, "-v", &(Bind){ vendor->icd_file, vendor->icd_file, true });
}

static void add_device_files(GPtrArray *words, const Session *session, const Member *member)
{
    const GpuVendor *vendor = member->gpu_vendor;
    g_autofree char *variable = gpus_variable(session, member);
    for (const char *const *file = vendor->device_files; *file; file++)
        words_add(words, "--device", *file, NULL);
    if (variable)
        words_add(words, "-e", variable, NULL);
    /* The devices belong to the host's render group, whose name means nothing inside. */
    struct stat device;
    if (is_podman(session) && geteuid() != 0)
        words_add(words, "--group-add=keep-groups", NULL);
    else if (stat(vendor->group_file, &device) == 0)
        words_addf(words, "--group-add=%u", device.st_gid);
}

/* Docker's daemon is root's, unless it listens in a user's own runtime directory. */
static bool is_rootless(const Session *session)
{
    const char *daemon = g_environ_getenv(((const Client *)session->state)->env, "DOCKER_HOST");
    return is_podman(session) ? geteuid() != 0 : daemon && strstr(daemon, "/run/user/");
}

static void add_resources(GPtrArray *words, const Session *session, const Member *member)
{
    const Resources *resources = &member->resources;
    limits_add_options(words, resources);
    if (resources->gpus)
        (member->gpu_vendor->cdi_kind ? add_runtime_gpus : add_device_files)(words, session, member);
    if (resources->rdma)
        rdma_add_oci_options(words, session, member, is_rootless(session));
    EACH(const Mount, mount, member->workload->mounts) {
        if (mount->memory && text_is(mount->target, "/dev/shm"))
            words_addf(words, "--shm-size=%.0f", mount->memory);
        else if (mount->memory)
            words_addf(words, "--tmpfs=%s:size=%.0f,mode=1777", mount->target, mount->memory);
    }
}

static char *container_name(const Session *session, const Member *member)
{
    return g_strdup_printf("seatrial-%s-%s", session->run_id, member->id);
}

static bool add_program(GPtrArray *words, const Session *session, const Member *member, const char *handle,
                        Error **err)
{
    const Image *image = client_image(session, member);
    if (!session->suite->shim && (member->workload->workdir || json_object_size(member->files)))
        words_addf(words, "--workdir=%s", launch_workdir(member, image));
    if (!session->suite->shim && !member->command && !member->builtin) {
        words_add(words, handle, NULL);
        words_extend(words, member->args);
        return true;
    }
    g_autoptr(GPtrArray) workload = launch_workload_words(member, image, err);
    if (!workload)
        return false;
    words_addf(words, "--entrypoint=%s", session->suite->shim ? BOXED_SHIM : (char *)workload->pdata[0]);
    words_add(words, handle, NULL);
    if (session->suite->shim)
        local_boxed_shim(words, session, member, launch_workdir(member, image));
    words_extend(words, words_end(workload) + !session->suite->shim);
    return true;
}

/* Appends the arguments that start the container NAME, with the labels by which a later runner can find
 * it. */
static void add_run(GPtrArray *words, const Session *session, const Member *member, const char *name)
{
    g_autofree char *owner = oci_owner(), *selinux = g_strconcat(sysroot(), "/sys/fs/selinux/enforce", NULL);
    words_add(words, "run", "--name", name, NULL);
    words_addf(words, "--label=" LABEL_RUN "=%s", session->run_id);
    words_addf(words, "--label=" LABEL_OWNER "=%s", owner ? owner : "");
    if (session->suite->shim) /* the output is in our log already, and the shim does the graceful stop */
        words_add(words, "--log-driver=none", "--stop-timeout=0", NULL);
    /* SELinux would deny the container our mounts, and relabelling them would outlast the run. */
    if (access(selinux, F_OK) == 0 || (session->suite->shim && member->resources.gpus && is_podman(session)))
        words_add(words, "--security-opt=label=disable", NULL);
    /* The user in seatrial's own image would need a subordinate ID. Root needs none, since in a rootless
     * container root is the invoking user. */
    if (member->builtin && !member->image && is_podman(session) && is_rootless(session))
        words_add(words, "--user=0:0", NULL);
}

static bool probe_limits(const Session *session, const Member *member, Error **err)
{
    g_autofree char *name = g_strdup_printf("seatrial-%s-limits", session->run_id);
    g_autoptr(GPtrArray) words = words_new();
    g_autoptr(Error) cause = NULL, reason = NULL;
    const char *unmet = NULL;
    add_run(words, session, member, name);
    words_add(words, "--rm", NULL);
    if (limits_probe(session, member, words_end(words),
                     WORDS("--entrypoint=" BOXED_SHIM, client_image(session, member)->handle), &unmet,
                     &cause))
        return true;
    if (!unmet)
        oci_remove_container(session, name);
    if (!is_podman(session) || !rootless_explain(session, member->workload, unmet, &reason))
        return error_copy(err, cause);
    error_prefix(&reason, "%s", cause->message);
    return error_copy(err, reason);
}

static bool oci_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    return (!is_podman(session) || rootless_fits(session, &member->resources, err)) &&
           client_prepare(session, member, oci_fetch, facts, err) &&
           (!limits_need_probe(session, member) || probe_limits(session, member, err));
}

static GPtrArray *command_line(const Session *session, const Member *member, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Image *image = client_image(session, member);
    const char *handle = image ? image->handle : client_image_name(session, member, err);
    const GPtrArray *binds = handle ? launch_binds(session, member, pool, err) : NULL;
    if (!binds)
        return NULL;
    g_autoptr(GPtrArray) words = words_new(), env = launch_environment(session, member);
    g_autofree char *name = container_name(session, member);
    words_add(words, ((const Client *)session->state)->program, NULL);
    add_run(words, session, member, name);
    launch_add_user_args(words, session, session->suite->engine.args);
    EACH(const Bind, bind, binds)
        launch_add_bind(words, "-v", bind);
    EACH(const char, assignment, env)
        words_add(words, "-e", assignment, NULL);
    for (const char **secret = member->workload->secrets; secret && *secret; secret++)
        words_add(words, "-e", *secret, NULL); /* the client takes the value from its environment */
    add_resources(words, session, member);
    launch_add_user_args(words, session, member->workload->engine_args);
    return add_program(words, session, member, handle, err) ? g_steal_pointer(&words) : NULL;
}

static json_t *oci_describe(Session *session, const Member *member, Error **err)
{
    g_autoptr(GPtrArray) words = command_line(session, member, err);
    return words ? json_words(words_end(words)) : NULL;
}

/* One field of the state of JOB's container, or NULL if there is no such container. The caller frees it. */
static char *container_state(const Job *job, const char *format)
{
    g_autofree char *name = container_name(job->session, job->member);
    char *state = client_call(job->session, WORDS("container", "inspect", "--format", format, name),
                              CLIENT_TIMEOUT_S, CAPTURE_INTERRUPTIBLE, NULL);
    return state ? g_strstrip(state) : NULL;
}

/* If the kernel killed the shim too, or there is no shim, only the engine knows that the container ran out of
 * memory. */
static void explain_kill(Job *job)
{
    g_autofree char *killed = container_state(job, "{{.State.OOMKilled}}");
    if (!text_is(killed, "true"))
        return;
    attempt_fail(job->attempt, OUTCOME_OOM, "its container was killed for running out of memory");
    attempt_hint(job->attempt, "raise resources.memory, or make the workload smaller");
}

static void explain_unmet(Job *job, const char *unmet)
{
    g_autoptr(Error) reason = NULL;
    if (!is_podman(job->session) || !rootless_explain(job->session, job->member->workload, unmet, &reason))
        return;
    error_prefix(&reason, "%s", job->attempt->reason);
    attempt_fail_with(job->attempt, OUTCOME_UNSTARTED, reason);
}

/* The client exits with 125 if it cannot start the container, but a workload may exit with 125 too, so the
 * container's state decides. With --rm, as under hep-score, the container is gone and cannot be asked. */
static bool never_started(const Job *job)
{
    if (job->attempt->exit_code != EXIT_OF_CLIENT ||
        launch_user_gives(job->session, job->member->workload, "--rm"))
        return false;
    g_autofree char *status = container_state(job, "{{.State.Status}}");
    return !text_is(status, "exited") && !text_is(status, "stopped");
}

static void explain(Job *job, const json_t *inside)
{
    Attempt *attempt = job->attempt;
    if (!job->session->suite->shim && attempt->outcome == OUTCOME_FAILED && never_started(job))
        attempt->outcome = OUTCOME_UNSTARTED;
    launch_explain(job, inside);
    if (inside)
        explain_unmet(job, json_text_at(inside, "unmet"));
    else if (attempt->exit_code == EXIT_KILLED && attempt->outcome != OUTCOME_STOPPED)
        explain_kill(job);
}

static bool oci_start(Job *job, Error **err)
{
    g_autoptr(GPtrArray) words = command_line(job->session, job->member, err);
    return words &&
           launch_start(job, words_end(words),
                        (const char *const *)((const Client *)job->session->state)->env, explain, err);
}

static void oci_release(Job *job)
{
    const Session *session = job->session;
    g_autofree char *name = container_name(session, job->member);
    g_autoptr(GPtrArray) extra = words_new();
    launch_add_user_args(extra, session, session->suite->engine.args);
    bool started = job->state, exited = job->attempt->exit_code >= 0;
    launch_release(job);
    if (started && !exited && !session->suite->shim) /* podman's rm would first wait ten seconds */
        g_free(client_call(session, WORDS("kill", name), CLIENT_TIMEOUT_S, CAPTURE_CLEANUP, NULL));
    if (started && !(exited && g_strv_contains(words_end(extra), "--rm")))
        oci_remove_container(session, name);
}

static void oci_close(Session *session)
{
    oci_remove_images(session);
    client_close(session);
}

#define OCI_OPERATIONS                                                                                       \
    .can = CAN_LIMIT | CAN_PIN | CAN_MOUNT | CAN_GROUP, .nodes = oci_nodes, .prepare = oci_prepare,          \
    .describe = oci_describe, .start = oci_start, .adopt = launch_adopt, .go = remote_job_go,                \
    .stop = remote_job_stop, .release = oci_release, .retire = oci_retire, .close = oci_close,               \
    .clean = oci_sweep

const Engine engine_podman = { .name = "podman", .open = podman_open, OCI_OPERATIONS };
const Engine engine_docker = { .name = "docker", .open = docker_open, OCI_OPERATIONS };
