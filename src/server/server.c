#include "server/server.h"

#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/os/process.h"
#include "base/text.h"
#include "engine/ssh/wire/files.h"
#include "engine/ssh/wire/protocol.h"
#include "server/directories.h"
#include "server/members.h"
#include "server/survey.h"
#include "suite/load.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/prctl.h>

enum { CLEAN_S = 300 };

typedef struct {
    Server server;
    LineReader reader;
    bool resumed;
    /* Whether the runner has said "bye", and whether it may still want attempts from this node. */
    bool dismissed, keep;
    Error *failure; /* why we cannot go on */
} Service;

/* Each engine takes them from our environment, as it would from a runner's. */
static void take_secrets(const Frame *frame)
{
    for (const char *secret = frame->data; secret < frame->data + frame->size; secret += strlen(secret) + 1) {
        g_auto(GStrv) parts = g_strsplit(secret, "=", 2);
        g_setenv(parts[0], parts[1], TRUE);
    }
}

static bool open_suite(Service *service, const Frame *frame, Error **err)
{
    Server *server = &service->server;
    const json_t *head = frame->head;
    g_autofree char *path = g_build_filename(server->programs, "suite.json", NULL),
                    *dir = g_build_filename(server->work, SUITE_COPY, NULL),
                    *text = json_format(json_at(head, "suite"), STYLE_COMPACT);
    g_autoptr(Problems) problems = problems_new();
    if (!file_write(path, text, 0600, err) || !file_remove_tree(dir, err) || !file_make_dirs(dir, err))
        return false;
    if (!(server->suite = suite_reload(path, dir, problems)))
        return error_set(err, "seatrial on the node cannot read the suite");
    pool_keep(server->pool, server->suite, (GDestroyNotify)suite_free);
    take_secrets(frame);
    server->secret = pool_text(server->pool, json_text_at(head, "secret"));
    server->native =
        (Session){ .engine = engine_find("native", NULL),
                   .suite = server->suite,
                   .run_id = pool_text(server->pool, json_text_at(head, "run")),
                   .dir = server->work,
                   .resumed = service->resumed,
                   .record = pool_keep(server->pool, record_new(server->suite), (GDestroyNotify)record_free),
                   .say = server_remark,
                   .listener = server };
    return session_open(&server->native, err);
}

static json_t *tune(Server *server, const json_t *question, Error **err)
{
    GPtrArray *args = pool_array(server->pool);
    for (size_t i = 0; i < json_array_size(json_at(question, "args")); i++)
        g_ptr_array_add(
            args, pool_text(server->pool, json_string_value(json_array_get(json_at(question, "args"), i))));
    server->tuning = (TuningAgents){ &server->native, json_keep(server->pool, json_pack("{sn}", "node")),
                                     words_end(args) };
    if (!local_tuning_agents.start(&server->tuning, err))
        return NULL;
    json_t *answer = json_at(server->tuning.answers, "node");
    server->tuned = json_has_no_error(answer, NULL);
    return json_pack("{sO sb}", "agent", answer, "tuned", server->tuned);
}

/* If this server has no agent of its own, it restores whatever the agent of a lost server left. */
static json_t *untune(Server *server, G_GNUC_UNUSED const json_t *question, Error **err)
{
    server->tuned = false;
    if (server->tuning.state) {
        local_tuning_agents.end(&server->tuning, err);
        return NULL;
    }
    json_auto_t *answer = tuning_agent_restore_here(false, err);
    if (answer && !json_is_true(json_at(answer, "busy")))
        json_has_no_error(answer, err);
    return NULL;
}

/* The node's own `seatrial clean` knows about its containers, cgroups and clocks. */
static json_t *clean(Server *server, const json_t *question, Error **err)
{
    bool dry = json_is_true(json_at(question, "dry"));
    int count = 0;
    g_autofree char *program = file_own_program("seatrial", err);
    g_auto(Output) output = { 0 };
    if (!program || !process_capture(WORDS(program, "clean", dry ? "--dry-run" : NULL), NULL, CLEAN_S,
                                     CAPTURE_INTERRUPTIBLE, &output, err))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(output.out, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && !text_is(*line, NOTHING_TO_CLEAN)) {
            server_remark(server, *line);
            count++;
        }
    g_autofree char *complaint = text_excerpt(output.err, 300);
    if (directories_clean(server, dry, &count, err) && output.status != 0)
        error_set(err, "%s", complaint);
    return json_pack("{si}", "count", count);
}

static json_t *survey(Server *server, const json_t *question, G_GNUC_UNUSED Error **err)
{
    return server_survey(server, question);
}

static void receive_file(Server *server, const Frame *frame)
{
    if (!server->unsaved && !files_receive(frame, server->suite->dir, &server->unsaved))
        error_hint(&server->unsaved, "make room on the node, or name a larger disk with engine.node_dir");
}

/* A row has a handler or, if it is a question, what finds the answer. "sync" needs neither. */
static const struct {
    const char *say;
    void (*handle)(Server *server, const Frame *frame);
    json_t *(*answer)(Server *server, const json_t *question, Error **err);
} requests[] = {
    { SAY_FILE, receive_file },       { SAY_START, members_start },
    { SAY_ADOPT, members_adopt },     { SAY_GO, members_go },
    { SAY_STOP, members_stop },       { SAY_RELEASE, members_release },
    { SAY_SURVEY, .answer = survey }, { SAY_PREPARE, .answer = members_prepare },
    { SAY_TUNE, .answer = tune },     { SAY_UNTUNE, .answer = untune },
    { SAY_CLEAN, .answer = clean },   { SAY_SYNC },
};

static void serve_request(Server *server, const Frame *frame)
{
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        if (!text_is(frame->say, requests[i].say))
            continue;
        if (requests[i].handle) {
            requests[i].handle(server, frame);
            return;
        }
        g_autoptr(Error) err = NULL;
        json_t *answer =
            (requests[i].answer ? requests[i].answer(server, frame->head, &err) : NULL) ?: json_object();
        json_object_set(answer, "serial", json_at(frame->head, "serial"));
        json_put_error(answer, err);
        server_send(server, SAY_ANSWER, answer);
    }
}

static bool goes_on(const Service *service)
{
    return !service->server.hung_up && !service->dismissed && !service->failure && !interrupt_signal();
}

static void hear_line(Service *service, char *line)
{
    g_auto(Frame) frame = { 0 };
    if (!g_str_has_prefix(line, FRAME_MARK) || !frame_parse(line + strlen(FRAME_MARK), &frame)) {
        error_set(&service->failure, "something else on the node read from the connection");
        error_hint(&service->failure, "keep its login script from leaving a process that reads its input");
    } else if (text_is(frame.say, SAY_BYE)) {
        service->dismissed = true;
        service->keep = json_is_true(json_at(frame.head, "keep"));
    } else if (!service->server.suite) {
        open_suite(service, &frame, &service->failure);
    } else {
        serve_request(&service->server, &frame);
    }
}

static gboolean on_input(int fd, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    Service *service = data;
    bool open = line_reader_fill(&service->reader, fd);
    for (char *line; goes_on(service) && (line = line_reader_next(&service->reader));)
        hear_line(service, line);
    service->server.hung_up |= !open;
    return G_SOURCE_CONTINUE;
}

static gboolean on_signal(G_GNUC_UNUSED int fd, G_GNUC_UNUSED GIOCondition condition,
                          G_GNUC_UNUSED void *data)
{
    return G_SOURCE_CONTINUE;
}

/* Sending heartbeats is also how we learn that the runner's machine has vanished, since TCP times out only on
 * data that it has sent. */
static gboolean beat(void *server)
{
    server_send(server, SAY_BEAT, NULL);
    return G_SOURCE_CONTINUE;
}

static void serve(Service *service, int input)
{
    guint sources[] = { g_unix_fd_add(input, G_IO_IN, on_input, service),
                        g_unix_fd_add(interrupt_fd(), G_IO_IN, on_signal, NULL),
                        g_timeout_add(BEAT_S * 1000, beat, &service->server) };
    server_send(&service->server, SAY_WELCOME, server_introduce());
    while (goes_on(service))
        g_main_context_iteration(NULL, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        g_source_remove(sources[i]);
}

static void shut_down(Service *service)
{
    Server *server = &service->server;
    members_abandon(server);
    if (server->tuning.state)
        local_tuning_agents.end(&server->tuning, NULL);
    session_close(&server->container);
    session_close(&server->native);
    directories_leave(server, service->keep, service->failure ? NULL : &service->failure);
    if (interrupt_signal() && !service->failure)
        error_set(&service->failure, "seatrial's process on the node was ended by signal %d",
                  interrupt_signal());
    json_t *head = json_object();
    json_put_error(head, service->failure);
    server_send(server, SAY_BYE, head);
}

/* No child may inherit the connection, or print into it. */
static int take_stream(int fd)
{
    int taken = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    auto_fd int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, fd);
    g_unix_set_fd_nonblocking(taken, TRUE, NULL);
    return taken;
}

bool server_run(const char *const *places, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    const char *programs = pool_keep(pool, realpath(".", NULL), free);
    if (!programs || !directories_is_own(programs)) {
        error_set(err, "only the ssh engine starts " SERVE_COMMAND);
        return error_hint(err, "see `seatrial run --help`");
    }
    interrupt_catch();
    prctl(PR_SET_NAME, "st-server"); /* to outlive `pkill -9 seatrial`, and clean up after it */
    auto_fd int input = take_stream(STDIN_FILENO), output = take_stream(STDOUT_FILENO);
    Service service = {
        { places, programs, .output = output, .members = pool_text_table(pool), .pool = pool }, .keep = true
    };
    if (directories_take(&service.server, &service.resumed, &service.failure))
        serve(&service, input);
    shut_down(&service);
    line_reader_clear(&service.reader);
    error_free(service.server.unsaved);
    error_free(service.failure);
    return true;
}
