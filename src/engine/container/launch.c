#include "engine/container/launch.h"

#include "base/os/file.h"
#include "base/text.h"
#include "engine/container/diagnose.h"
#include "node/machine-gpus.h"
#include "shim/protocol.h"

#include <sys/stat.h>

enum { COMPLAINT_LINES = 12, COMPLAINT_BYTES = 8192 };

static LaunchKind kind_of(const Session *session)
{
    return session->suite->shim ? LAUNCH_BOXED : LAUNCH_BARE;
}

Survey *launch_nodes(Session *session, const SurveyRequest *request, bool trusting)
{
    Survey *survey = machine_survey(request, session->dir, false);
    if (trusting)
        machine_presume_gpus(survey->nodes->pdata[0], survey->pool, request->needs->vendor);
    return survey;
}

void launch_add_user_args(GPtrArray *words, const Session *session, const json_t *table)
{
    const char *key;
    json_t *list, *word;
    size_t i;
    json_object_foreach((json_t *)table, key, list) {
        const Engine *named = engine_find(key, NULL);
        /* Apptainer and singularity share their arguments. */
        if (named && named->open == session->engine->open)
            json_array_foreach(list, i, word)
                words_add(words, json_string_value(word), NULL);
    }
}

bool launch_user_gives(const Session *session, const Workload *workload, const char *prefix)
{
    g_autoptr(GPtrArray) given = words_new();
    launch_add_user_args(given, session, session->suite->engine.args);
    launch_add_user_args(given, session, workload ? workload->engine_args : NULL);
    EACH(const char, word, given)
        if (g_str_has_prefix(word, prefix))
            return true;
    return false;
}

static void add_bind(GPtrArray *binds, char *source, const char *target, bool readonly, Pool *pool)
{
    Bind *bind = pool_alloc(pool, sizeof *bind);
    *bind = (Bind){ pool_keep(pool, source, g_free), target, readonly };
    g_ptr_array_add(binds, bind);
}

GPtrArray *launch_binds(const Session *session, const Member *member, Pool *pool, Error **err)
{
    GPtrArray *binds = pool_array(pool);
    if (member->role.launcher && !session->suite->shim) {
        error_set(err, "a launcher needs the shim in the container");
        error_hint(err, "take 'shim: false' out of the suite");
        return NULL;
    }
    add_bind(binds, session_path(session, member->results), CONTAINER_RESULTS, false, pool);
    if (session->suite->shim) {
        char *shim = file_own_program(SHIM_PROGRAM, err);
        if (!shim)
            return NULL;
        add_bind(binds, shim, BOXED_SHIM, true, pool);
        add_bind(binds, local_box(session, member), BOX_MOUNT, false, pool);
    }
    EACH(const Mount, mount, member->workload->mounts)
        if (mount->source)
            add_bind(binds, file_absolute(session->suite->dir, mount->source), mount->target, mount->readonly,
                     pool);
    return binds;
}

static char *csv_field(const char *key, const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, "\"", -1);
    g_autofree char *doubled = g_strjoinv("\"\"", parts);
    return g_strdup_printf("\"%s=%s\"", key, doubled);
}

void launch_add_bind(GPtrArray *words, const char *short_flag, const Bind *bind)
{
    if (short_flag && !strpbrk(bind->source, ":,\"\\") && !strpbrk(bind->target, ":,\"\\")) {
        words_add(words, short_flag, NULL);
        words_addf(words, "%s:%s%s", bind->source, bind->target, bind->readonly ? ":ro" : "");
        return;
    }
    g_autofree char *source = csv_field("source", bind->source),
                    *target = csv_field("destination", bind->target);
    words_add(words, "--mount", NULL);
    words_addf(words, "type=bind,%s,%s%s", source, target, bind->readonly ? ",readonly" : "");
}

GPtrArray *launch_environment(const Session *session, const Member *member)
{
    GPtrArray *env = words_new();
    if (session->suite->shim)
        words_add(env, "SEATRIAL_RESULTS=" CONTAINER_RESULTS, NULL);
    words_extend(env, member->env);
    return env;
}

GPtrArray *launch_workload_words(const Member *member, const Image *image, Error **err)
{
    g_autoptr(GPtrArray) words = words_new();
    if (member->builtin)
        words_add(words, "seatrial-workload", NULL);
    else if (member->command)
        words_extend(words, member->command);
    else
        words_extend(words, image ? image->entrypoint : WORDS("ENTRYPOINT"));
    bool defaults = image && !member->builtin && !member->command && !*member->args;
    words_extend(words, defaults ? image->cmd : member->args);
    if (words->len)
        return g_steal_pointer(&words);
    error_set(err, "the image %s has no entry point", image ? image->name : "");
    error_hint(err, "give the workload a command");
    return NULL;
}

const char *launch_workdir(const Member *member, const Image *image)
{
    if (member->workload->workdir)
        return member->workload->workdir;
    bool own =
        image && image->workdir && !text_is(image->workdir, "/") && json_object_size(member->files) == 0;
    return own ? image->workdir : CONTAINER_RESULTS;
}

/* The container may run as any user, so the results directory is world-writable while it runs. */
bool launch_start(Job *job, const char *const *argv, const char *const *env,
                  void (*explain)(Job *job, const json_t *inside), Error **err)
{
    g_autofree char *results = session_path(job->session, job->member->results),
                    *dir = local_scratch(job->session, job->member);
    if (chmod(results, S_ISVTX | 0777) != 0)
        return error_errno(err, "cannot open %s to the container's user", results);
    /* The client runs in a scratch directory, because podman leaves a file in its working directory after an
     * out-of-memory kill. */
    return local_start(
        job, &(Launch){ kind_of(job->session), argv, env, job->session->suite->shim ? dir : NULL, explain },
        err);
}

Adoption launch_adopt(Job *job)
{
    return local_adopt(job, kind_of(job->session));
}

void launch_release(Job *job)
{
    g_autofree char *results = session_path(job->session, job->member->results);
    local_release(job);
    chmod(results, 0755);
}

/* Prefers the whole log to file_tail, which cuts long lines, because runc gives the cause at the end of a
 * long line. The log of a container that never started is short. */
static char *read_complaint(const char *log)
{
    size_t size;
    g_autofree char *whole = file_read(log, COMPLAINT_BYTES, &size, NULL);
    return whole ? text_printable(whole, size) : file_tail(log, COMPLAINT_LINES);
}

void launch_explain(Job *job, const json_t *inside)
{
    Attempt *attempt = job->attempt;
    bool boxed = job->session->suite->shim;
    /* Without a shim, only the exit codes that clients reserve for themselves show that the client failed
     * rather than the workload. */
    bool of_client =
        boxed ? !inside && attempt->exit_code >= 0
              : (attempt->exit_code >= 125 && attempt->exit_code <= 127) || attempt->exit_code == 255;
    if (!boxed && attempt->outcome == OUTCOME_FAILED)
        g_clear_pointer(&attempt->hint, g_free);
    if (!of_client || attempt->outcome == OUTCOME_STOPPED)
        return;
    const char *program = ((const Client *)job->session->state)->program;
    g_autofree char *log = session_path(job->session, job->member->log), *words = read_complaint(log);
    g_autoptr(Error) err = NULL;
    if (!diagnose_known(program, words, &err) && attempt->outcome == OUTCOME_UNSTARTED)
        diagnose_unknown(program, attempt->exit_code, words, &err);
    if (err)
        attempt_fail_with(attempt, attempt->outcome, err);
}
