/* Runs workloads with apptainer or singularity. They have no daemon: the container is the client's child. */
#include "engine/container/apptainer.h"

#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/launch.h"
#include "engine/container/limits.h"
#include "engine/container/rdma.h"
#include "engine/local/gpus.h"

#include <sys/prctl.h>

#define OPENCL_DIR "/etc/OpenCL"

static bool apptainer_open(Session *session, Error **err)
{
    const char *wanted = session->engine->name,
               *other = text_is(wanted, "apptainer") ? "singularity" : "apptainer", *version;
    g_autofree char *wanted_path = g_find_program_in_path(wanted),
                    *other_path = g_find_program_in_path(other);
    Client *client = client_open(session, wanted_path || !other_path ? wanted : other, &version, err);
    if (client)
        client->lookalike = strstr(version, "singularity");
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* as for the native engine */
    return client;
}

/* The GPUs must really be there, because apptainer only warns when there is none and then runs the workload
 * without. A dry run is trusted, since it may be meant for another machine. */
static Survey *apptainer_nodes(Session *session, const SurveyRequest *request)
{
    return launch_nodes(session, request, request->purpose == SURVEY_DRY_RUN);
}

/* Returns the path or URI by which to run MEMBER's image, whose name is NAME. The caller frees it. */
static char *image_source(const Session *session, const Member *member, const char *name)
{
    const Image *image = client_image(session, member);
    return image && image->handle != image->name ? g_strdup(image->handle) : apptainer_source(session, name);
}

static bool probe_limits(const Session *session, const Member *member, Error **err)
{
    g_autofree char *source = image_source(session, member, client_image(session, member)->name);
    const char *unmet;
    return limits_probe(session, member, WORDS("exec"), WORDS(source, BOXED_SHIM), &unmet, err);
}

static bool apptainer_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    EACH(const Mount, mount, member->workload->mounts)
        if (mount->memory && !text_is(mount->target, "/dev/shm")) {
            error_set(err, "apptainer cannot mount memory at %s", mount->target);
            return error_hint(err, "use /dev/shm, which is then the host's");
        }
    return client_prepare(session, member, apptainer_fetch, facts, err) &&
           (!limits_need_probe(session, member) || probe_limits(session, member, err));
}

static void add_resources(GPtrArray *words, const Member *member)
{
    const Resources *resources = &member->resources;
    limits_add_options(words, resources);
    EACH(const Mount, mount, member->workload->mounts)
        if (mount->memory)
            words_add(words, "-B", "/dev/shm", NULL);
    if (resources->rdma)
        rdma_add_bind(words);
    if (!resources->gpus)
        return;
    const GpuVendor *vendor = member->gpu_vendor;
    if (!vendor->apptainer_flag) {
        for (const char *const *file = vendor->device_files; *file; file++)
            words_add(words, "-B", *file, NULL);
        return;
    }
    words_add(words, vendor->apptainer_flag, NULL);
    /* The GPU flag brings in the host's OpenCL library, but not the ICD file that names it. */
    if (access(OPENCL_DIR, R_OK) == 0)
        launch_add_bind(words, "-B", &(Bind){ OPENCL_DIR, OPENCL_DIR, true });
}

static GPtrArray *command_line(const Session *session, const Member *member, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const Image *image = client_image(session, member);
    const char *name = client_image_name(session, member, err);
    const GPtrArray *binds = name ? launch_binds(session, member, pool, err) : NULL;
    bool shim = session->suite->shim, by_entrypoint = !shim && !member->command && !member->builtin;
    g_autoptr(GPtrArray) workload =
        binds && !by_entrypoint ? launch_workload_words(member, image, err) : NULL;
    if (!binds || (!workload && !by_entrypoint))
        return NULL;

    GPtrArray *words = words_new();
    words_add(words, ((const Client *)session->state)->program, by_entrypoint ? "run" : "exec", NULL);
    if (shim) { /* no --pid, which fails inside many batch systems; --workdir puts /tmp on disk */
        g_autofree char *scratch = local_scratch(session, member);
        words_add(words, "--contain", "--cleanenv", "--ipc", "--no-eval", "--pwd=/", NULL);
        words_addf(words, "--workdir=%s", scratch);
    } else if (member->workload->workdir || json_object_size(member->files)) {
        words_addf(words, "--pwd=%s", launch_workdir(member, image));
    }
    launch_add_user_args(words, session, session->suite->engine.args);
    EACH(const Bind, bind, binds)
        launch_add_bind(words, "-B", bind);
    add_resources(words, member);
    launch_add_user_args(words, session, member->workload->engine_args);
    g_ptr_array_add(words, image_source(session, member, name));
    if (shim) {
        words_add(words, BOXED_SHIM, NULL);
        local_boxed_shim(words, session, member, launch_workdir(member, image));
    }
    words_extend(words, workload ? words_end(workload) : member->args);
    return words;
}

static json_t *apptainer_describe(Session *session, const Member *member, Error **err)
{
    g_autoptr(GPtrArray) words = command_line(session, member, err);
    return words ? json_words(words_end(words)) : NULL;
}

/* Variables are passed through the client's environment, because --env would split a value at its commas. */
static char **environment(const Session *session, const Member *member)
{
    const Client *client = session->state;
    g_autoptr(GPtrArray) inside = launch_environment(session, member);
    char **env = g_strdupv(client->env), *gpus = gpus_variable(session, member);
    if (gpus)
        g_ptr_array_insert(inside, 0, gpus);
    for (const char **secret = member->workload->secrets; secret && *secret; secret++)
        words_addf(inside, "%s=%s", *secret, g_getenv(*secret));
    EACH(const char, assignment, inside) {
        g_autofree char *prefixed =
            g_strconcat(client->lookalike ? "SINGULARITYENV_" : "APPTAINERENV_", assignment, NULL);
        env = process_set_variable(env, prefixed);
    }
    return env;
}

static bool apptainer_start(Job *job, Error **err)
{
    g_autoptr(GPtrArray) words = command_line(job->session, job->member, err);
    g_auto(GStrv) env = environment(job->session, job->member);
    return words && launch_start(job, words_end(words), (const char *const *)env, launch_explain, err);
}

#define APPTAINER_OPERATIONS                                                                                 \
    .can = CAN_LIMIT | CAN_PIN | CAN_MOUNT | CAN_GROUP | CAN_SERVE, .open = apptainer_open,                  \
    .nodes = apptainer_nodes, .prepare = apptainer_prepare, .describe = apptainer_describe,                  \
    .start = apptainer_start, .adopt = launch_adopt, .go = remote_job_go, .stop = remote_job_stop,           \
    .release = launch_release, .retire = apptainer_retire, .close = client_close

const Engine engine_apptainer = { .name = "apptainer", APPTAINER_OPERATIONS };
const Engine engine_singularity = { .name = "singularity", APPTAINER_OPERATIONS };
