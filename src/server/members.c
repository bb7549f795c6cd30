#include "server/members.h"

#include "base/os/file.h"
#include "base/os/sysroot.h"
#include "base/text.h"
#include "engine/local/local.h"
#include "engine/shim/shim.h"
#include "engine/ssh/wire/files.h"
#include "engine/ssh/wire/member-json.h"
#include "engine/ssh/wire/protocol.h"
#include "run/workspace.h"
#include "server/team-paths.h"

#include <fcntl.h>

/* While a workload runs, its log is sent slowly and only up to a limit, so as not to disturb the measurement.
 * A log in which the runner is waiting for a `ready` pattern is sent sooner and further. */
enum { PREVIEW_MS = 1000, AWAITED_MS = 50, PREVIEW_MOST = 1 << 20, AWAITED_MOST = 64 << 20 };
enum { DRIVER_S = 60 };

typedef struct {
    Job job; /* comes first, so that an engine's Job * can be cast back */
    Server *server;
    bool engaged; /* it was handed to the engine, which must release it */
    bool live;
    bool linked; /* see team-paths.h */
    off_t previewed;
    guint preview;
    Pool *pool;
} ServedMember;

static json_t *head_of(const ServedMember *served)
{
    return json_pack("{ss}", "id", served->job.member->id);
}

static const Engine *find_container_engine(const Suite *suite, Error **err)
{
    if (suite->engine.slurm.container == CONTAINER_PYXIS) {
        error_set(err, "engine.container is pyxis, which only Slurm has");
        error_hint(err, "use the slurm engine, or set engine.container to auto");
        return NULL;
    }
    bool any = suite->engine.slurm.container == CONTAINER_AUTO;
    for (const char *const *name = WORDS("apptainer", "singularity", any ? "podman" : NULL, "docker"); *name;
         name++) {
        g_autofree char *path = g_find_program_in_path(*name);
        if (path)
            return engine_find(*name, err);
    }
    error_set(err, "it needs a container, and the node's PATH has no %s",
              any ? "apptainer, singularity, podman or docker" : "apptainer or singularity");
    error_hint(err,
               "install one there, or set engine.container to none to run the command on the node itself");
    return NULL;
}

static bool open_container(Server *server, Error **err)
{
    Session *container = &server->container;
    if (container->engine)
        return true;
    *container = server->native;
    container->facts = (EngineFacts){ 0 };
    container->state = NULL;
    container->opened = false;
    if ((container->engine = find_container_engine(server->suite, err)) && session_open(container, err))
        return true;
    session_close(container);
    container->engine = NULL;
    return false;
}

static bool suits_the_engine(const Engine *engine, const Member *member, Error **err)
{
    EACH(const Mount, mount, member->workload->mounts)
        if (mount_matters_on_host(mount) && !(engine->can & CAN_MOUNT)) {
            error_set(err, "mounts can be made only in a container");
            return error_hint(err, "give it an image, and leave engine.container at auto");
        }
    if (engine->can & CAN_SERVE || (member->role.launcher != LAUNCHER_CLIENT && member->role.nodes <= 1))
        return true;
    error_set(err, "the containers of %s cannot reach each other, as its launcher needs", engine->name);
    return error_hint(err, "install apptainer on the nodes, whose containers use the node's own network");
}

/* A server that replaces a lost one has not been asked for a survey, and needs one to hand out the GPUs. */
static Session *session_for(Server *server, const Member *member, Error **err)
{
    if (!server->native.survey)
        session_survey(&server->native,
                       &(SurveyRequest){ SURVEY_RUN, DRIVER_S, sysroot(),
                                         suite_needs_new(server->pool, server->suite, NULL) });
    if (!member_is_contained(member, server->suite))
        return &server->native;
    return open_container(server, err) ? &server->container : NULL;
}

static bool prepare(Server *server, Session *session, const Member *member, CaseFacts *facts, Error **err)
{
    if (server->unsaved)
        return error_copy(err, server->unsaved);
    return suits_the_engine(session->engine, member, err) &&
           session->engine->prepare(session, member, facts, err);
}

json_t *members_prepare(Server *server, const json_t *question, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    g_auto(CaseFacts) facts = { 0 };
    const Member *member =
        member_from_json(json_at(question, "member"), server->suite, server->suite->dir, pool);
    Session *session = session_for(server, member, err);
    return session && prepare(server, session, member, &facts, err)
               ? json_pack("{so*}", "facts", case_facts_to_json(&facts))
               : NULL;
}

static bool is_awaited(const Member *member)
{
    return member->support && member->workload->ready;
}

static gboolean send_preview(void *data)
{
    ServedMember *served = data;
    const Member *member = served->job.member;
    g_autofree char *path = session_path(served->job.session, member->log), *chunk = g_malloc(FRAME_CHUNK);
    auto_fd int fd = file_open_regular(path, O_RDONLY, NULL);
    for (ssize_t count; served->previewed < (is_awaited(member) ? AWAITED_MOST : PREVIEW_MOST) &&
                        (count = pread(fd, chunk, FRAME_CHUNK, served->previewed)) > 0;
         served->previewed += count) {
        json_t *head = head_of(served);
        json_object_set_new(head, "at", json_integer(served->previewed));
        server_emit(frame_format(SAY_OUTPUT, head, chunk, (size_t)count), served->server, NULL);
    }
    return G_SOURCE_CONTINUE;
}

/* The log is sent from its start again, since a workload can rewrite it. */
static bool send_files(ServedMember *served, Error **err)
{
    const Session *session = served->job.session;
    const Member *member = served->job.member;
    g_autofree char *log = session_path(session, member->log),
                    *results = session_path(session, member->results),
                    *scratch = local_scratch(session, member);
    FileSender sender = { server_emit, served->server, member->id, WORDS(log, scratch) };
    return files_send_log(&sender, log, err) &&
           (access(results, F_OK) != 0 || files_send(&sender, results, "", false, err));
}

static void send_end(ServedMember *served)
{
    json_t *head = head_of(served);
    json_object_set_new(head, "attempt", attempt_to_json(served->job.attempt));
    server_check_tuning(served->server);
    server_send(served->server, SAY_ENDED, head);
}

/* Figures from a log that was cut off, or from only some of the files, must not count. */
static void deliver(ServedMember *served)
{
    Attempt *attempt = served->job.attempt;
    g_autoptr(Error) err = NULL;
    if (!send_files(served, &err) && attempt->outcome == OUTCOME_OK) {
        error_prefix(&err, "its results could not be brought back");
        attempt_fail_with(attempt, OUTCOME_UNSTARTED, err);
    } else if (attempt->outcome != OUTCOME_STOPPED && workspace_disk_is_full(served->job.session)) {
        attempt_fail(attempt, OUTCOME_UNSTARTED, "the node's disk filled up, in %s", served->server->work);
        attempt_hint(attempt, "make room there, or name a larger disk with engine.node_dir");
    }
    send_end(served);
}

static void on_ready(Job *job)
{
    json_t *head = head_of((ServedMember *)job);
    const char *port = job->address ? strrchr(job->address, ':') + 1 : "0";
    json_object_set_new(head, "port", json_integer(g_ascii_strtoll(port, NULL, 10)));
    server_send(((ServedMember *)job)->server, SAY_READY, head);
}

static void on_ended(Job *job)
{
    ServedMember *served = (ServedMember *)job;
    served->live = false;
    g_clear_handle_id(&served->preview, g_source_remove);
    deliver(served);
}

static void add_variable(Member *member, char *assignment, Pool *pool)
{
    GPtrArray *env = pool_array(pool);
    for (const char *const *each = member->env; *each; each++)
        g_ptr_array_add(env, (void *)*each);
    g_ptr_array_add(env, assignment);
    member->env = words_end(env);
}

static ServedMember *receive(Server *server, const Frame *frame, Error **err)
{
    Pool *pool = pool_new();
    ServedMember *served = pool_alloc(pool, sizeof *served);
    json_t *object = json_at(frame->head, "member");
    Member *member = member_from_json(object, server->suite, server->suite->dir, pool);
    if (team_paths_are_needed(member, server->suite))
        member = member_from_json(object, server->suite, team_paths_suite_dir(server, pool), pool);
    if (shim_needs_secret(member))
        add_variable(member, pool_printf(pool, SECRET_VARIABLE "=%s", server->secret), pool);
    *served = (ServedMember){ { .session = session_for(server, member, err) ?: &server->native,
                                .member = member,
                                .attempt = pool_keep(pool, attempt_new(), (GDestroyNotify)attempt_free),
                                .ready = on_ready,
                                .ended = on_ended },
                              server,
                              .pool = pool };
    g_hash_table_insert(server->members, (void *)member->id, served);
    return served;
}

void members_start(Server *server, const Frame *frame)
{
    g_autoptr(Error) err = NULL;
    g_auto(CaseFacts) facts = { 0 };
    g_autoptr(Secrets) none = secrets_new(NULL); /* the runner masks what it is sent */
    ServedMember *served = receive(server, frame, &err);
    Job *job = &served->job;
    served->linked = team_paths_are_needed(job->member, server->suite);
    served->engaged = !err && prepare(server, job->session, job->member, &facts, &err) &&
                      workspace_create(job, none, &err) &&
                      (!served->linked || team_paths_make(server, (Member *)job->member, served->pool, &err));
    served->live = served->engaged && job->session->engine->start(job, &err);
    if (served->live) {
        server_send(server, SAY_PLACED, head_of(served));
        served->preview =
            g_timeout_add(is_awaited(job->member) ? AWAITED_MS : PREVIEW_MS, send_preview, served);
        return;
    }
    attempt_fail_with(job->attempt, OUTCOME_UNSTARTED, err);
    send_end(served);
}

void members_adopt(Server *server, const Frame *frame)
{
    g_autoptr(Error) err = NULL;
    ServedMember *served = receive(server, frame, &err);
    served->engaged = !err;
    if (served->engaged && served->job.session->engine->adopt(&served->job) == ADOPT_ENDED)
        deliver(served);
}

static ServedMember *find_member(const Server *server, const Frame *frame)
{
    return g_hash_table_lookup(server->members, json_text_at(frame->head, "id") ?: "");
}

void members_go(Server *server, const Frame *frame)
{
    ServedMember *served = find_member(server, frame);
    if (!served || !served->live)
        return;
    served->job.roster = pool_text(served->pool, json_text_at(frame->head, "roster"));
    served->job.session->engine->go(&served->job);
}

void members_stop(Server *server, const Frame *frame)
{
    ServedMember *served = find_member(server, frame);
    if (served && served->live)
        served->job.session->engine->stop(&served->job);
}

/* With KEEP, its files stay if they hold a result that a resumed run could adopt. */
static void release(ServedMember *served, bool keep)
{
    Job *job = &served->job;
    g_autofree char *dir = session_path(job->session, job->member->dir);
    g_hash_table_remove(served->server->members, job->member->id);
    g_clear_handle_id(&served->preview, g_source_remove);
    job->unsaved = keep;
    if (served->engaged)
        job->session->engine->release(job);
    if (!keep || !local_left_result(dir))
        file_remove_tree(dir, NULL);
    if (served->linked)
        team_paths_remove(served->server);
    g_free(job->address);
    pool_free(served->pool);
}

void members_release(Server *server, const Frame *frame)
{
    ServedMember *served = find_member(server, frame);
    if (served)
        release(served, json_is_true(json_at(frame->head, "keep")));
}

void members_abandon(Server *server)
{
    g_autoptr(GList) all = g_hash_table_get_values(server->members);
    for (GList *each = all; each; each = each->next)
        release(each->data, true);
}
