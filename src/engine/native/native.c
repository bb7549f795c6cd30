/* Runs workloads as plain processes on this machine. */
#include "engine/native/native.h"

#include "base/os/file.h"
#include "base/os/process.h"
#include "base/text.h"
#include "engine/local/gpus.h"
#include "engine/local/local.h"
#include "engine/native/quota.h"
#include "node/machine.h"

#include <sys/prctl.h>

/* Become a subreaper, so that if a shim is killed its workload becomes our child rather than init's. */
static bool native_open(Session *session, G_GNUC_UNUSED Error **err)
{
    local_tidy(session);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return true;
}

static Survey *native_nodes(Session *session, const SurveyRequest *request)
{
    return machine_survey(request, session->dir, true);
}

static bool native_prepare(Session *session, const Member *member, G_GNUC_UNUSED CaseFacts *facts,
                           Error **err)
{
    if (member->builtin || member->command)
        return quota_prepare(session, member, err);
    error_set(err, "it has an image and no command, so the native engine has nothing to run");
    return error_hint(err, "choose a container engine, or give it a command");
}

/* A relative path such as ./bench is resolved against the suite file's directory, unless the workload has a
 * workdir or its `files:` create that program. */
static char *locate(const Session *session, const Member *member)
{
    const char *program = member->command[0];
    bool written = json_object_get(member->files, program + (g_str_has_prefix(program, "./") ? 2 : 0));
    return strchr(program, '/') && !written && !member->workload->workdir
               ? file_absolute(session->suite->dir, program)
               : g_strdup(program);
}

GPtrArray *native_command(const Session *session, const Member *member, Error **err)
{
    char *program = member->builtin ? file_own_program("seatrial-workload", err) : locate(session, member);
    if (!program)
        return NULL;
    GPtrArray *words = words_new();
    g_ptr_array_add(words, program);
    words_extend(words, member->builtin ? NULL : member->command + 1);
    words_extend(words, member->args);
    return words;
}

static json_t *native_describe(Session *session, const Member *member, Error **err)
{
    g_autoptr(GPtrArray) words =
        native_prepare(session, member, NULL, err) ? native_command(session, member, err) : NULL;
    return words ? json_words(words_end(words)) : NULL;
}

static bool native_start(Job *job, Error **err)
{
    const Member *member = job->member;
    const char *workdir = member->workload->workdir;
    g_autoptr(GPtrArray) words = native_command(job->session, member, err);
    g_autofree char *results = session_path(job->session, member->results),
                    *gpus = gpus_variable(job->session, member);
    g_autofree char *dir = workdir ? file_absolute(job->session->suite->dir, workdir) : g_strdup(results);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "SEATRIAL_RESULTS", results, TRUE);
    env = g_environ_setenv(env, "PWD", dir, TRUE);
    if (gpus) {
        env = process_set_variable(env, gpus);
        /* The chosen GPUs already take these variables into account, so they must not be applied a second
         * time. */
        for (const char *const *name = member->gpu_vendor->more_visibility; *name; name++)
            env = g_environ_unsetenv(env, *name);
    }
    for (const char *const *assignment = member->env; *assignment; assignment++)
        env = process_set_variable(env, *assignment);
    g_autoptr(GPtrArray) options = words_new();
    return words && quota_create(job->session, member, options, err) &&
           local_start(job,
                       &(Launch){ LAUNCH_WORKLOAD, words_end(words), (const char *const *)env, dir,
                                  .options = words_end(options) },
                       err);
}

static void native_release(Job *job)
{
    local_release(job);
    quota_remove(job->session, job->member);
}

static Adoption native_adopt(Job *job)
{
    return local_adopt(job, LAUNCH_WORKLOAD);
}

const Engine engine_native = {
    .name = "native",
    .can = CAN_LIMIT | CAN_PIN | CAN_GROUP | CAN_SERVE,
    .open = native_open,
    .nodes = native_nodes,
    .prepare = native_prepare,
    .describe = native_describe,
    .start = native_start,
    .adopt = native_adopt,
    .go = remote_job_go,
    .stop = remote_job_stop,
    .release = native_release,
    .close = quota_close,
    .clean = quota_clean,
};
