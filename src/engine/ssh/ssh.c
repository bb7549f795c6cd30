#include "engine/ssh/ssh.h"

#include "base/os/descriptors.h"
#include "base/os/interrupt.h"
#include "base/quantity.h"
#include "base/text.h"
#include "engine/ssh/wire/protocol.h"

enum { CLOSE_S = 90, NODE_NAME_MOST = 100 };

Ssh *ssh_new(const Session *session, const char *secret)
{
    /* BatchMode does not apply to the client that ProxyJump starts, which could still ask for a password in a
     * window. */
    char **env = g_environ_setenv(engine_environment(session->suite), "SSH_ASKPASS_REQUIRE", "never", TRUE);
    env = g_environ_unsetenv(g_environ_unsetenv(env, "DISPLAY"), "WAYLAND_DISPLAY");
    Pool *pool = pool_new();
    Ssh *ssh = pool_alloc(pool, sizeof *ssh);
    *ssh = (Ssh){
        .run = session->record && !session->dry ? session->run_id : pool_printf(pool, "%08x", g_random_int()),
        .secret = pool_text(pool, secret),
        .env = pool_keep(pool, env, (GDestroyNotify)g_strfreev),
        .hosts = pool_array(pool),
        .by_name = pool_text_table(pool),
        .surveyed = pool_array(pool),
        .suite_files = pool_text_table(pool),
        .pulled = pool_text_table(pool),
        .pool = pool,
    };
    return ssh;
}

Host *ssh_host(Session *session, const char *name)
{
    Ssh *ssh = session->state;
    Host *host = g_hash_table_lookup(ssh->by_name, name);
    if (host)
        return host;
    host = pool_alloc(ssh->pool, sizeof *host);
    *host = (Host){ session, pool_text(ssh->pool, name), .listeners = pool_text_table(ssh->pool),
                    .sent = pool_text_table(ssh->pool) };
    g_hash_table_insert(ssh->by_name, (void *)host->name, host);
    g_ptr_array_add(ssh->hosts, host);
    return host;
}

static void on_heard(const Frame *frame, void *data)
{
    Host *host = data;
    const char *id = json_text_at(frame->head, "id");
    HostListener *listener = id ? g_hash_table_lookup(host->listeners, id) : NULL;
    if (listener) {
        listener->heard(listener, frame);
    } else if (text_is(frame->say, SAY_WELCOME)) {
        json_decref(host->welcome);
        host->welcome = json_incref(frame->head);
        host->given_up = host->untidy = false;
    } else if (text_is(frame->say, SAY_ANSWER) && !host->answer &&
               json_integer_value(json_at(frame->head, "serial")) == host->serial) {
        host->answer = json_incref(frame->head);
        host->tuned |= json_is_true(json_at(frame->head, "tuned"));
    } else if (text_is(frame->say, SAY_UNTUNED)) {
        host->tuned = false;
    } else if (text_is(frame->say, SAY_REMARK)) {
        g_autofree char *text = text_excerpt(json_text_at(frame->head, "text") ?: "", 1000);
        session_say(host->session, "%s: %s", host->name, text);
    }
}

static void on_ended(const Error *why, void *data)
{
    Host *host = data;
    host->connection = NULL;
    host->tuned = false;
    host->untidy |= why && !host->given_up;
    g_hash_table_remove_all(host->sent);
    g_clear_pointer(&host->failure, error_free);
    error_copy(&host->failure, why ?: &(Error){ "seatrial's process on the node ended" });
    g_autoptr(GList) listeners = g_hash_table_get_values(host->listeners);
    for (GList *each = listeners; each; each = each->next)
        ((HostListener *)each->data)->lost(each->data, host->failure);
}

void host_drop(Host *host, const Error *why)
{
    if (!host->connection)
        return;
    connection_free(host->connection);
    on_ended(why, host);
}

void host_dismiss(Host *host, const Error *why)
{
    g_clear_pointer(&host->failure, error_free);
    error_copy(&host->failure, why);
    host->dismissed = true;
}

static bool prepare_connections(Session *session, Error **err)
{
    Ssh *ssh = session->state;
    descriptors_raise_limit();
    return (ssh->installer || (ssh->installer = installer_new(session->suite, ssh->pool, err))) &&
           (ssh->connections || (ssh->connections = connections_new(err)));
}

/* Nodes may share a home directory, so the directory's name includes the node's. Dots separate its parts, so
 * they are replaced in the node's name. */
static const char *directory_name(const Host *host)
{
    const Ssh *ssh = host->session->state;
    g_autofree char *plain =
        g_strcanon(g_strndup(host->name, NODE_NAME_MOST), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    return pool_printf(ssh->pool, DIRECTORY_PREFIX "%s.%s%s", ssh->run, plain,
                       text_is(plain, host->name) ? ""
                                                  : pool_printf(ssh->pool, "-%x", g_str_hash(host->name)));
}

/* engine.program and engine.env are for ssh, and not for a container engine on the node. */
static json_t *suite_for_node(const Suite *suite)
{
    json_t *tree = json_copy(suite->resolved), *engine = json_copy(json_at(tree, "engine"));
    json_object_del(engine, "program");
    json_object_del(engine, "env");
    json_object_set_new(tree, "engine", engine);
    return tree;
}

/* Secrets travel only inside the connection, and reach a workload through its environment. */
static void send_suite(const Host *host)
{
    const Session *session = host->session;
    const Ssh *ssh = session->state;
    g_autoptr(GString) secrets = g_string_new(NULL);
    if (session->record)
        EACH(const Workload, workload, session->suite->workloads)
            for (const char **name = workload->secrets; name && *name; name++)
                g_string_append_printf(secrets, "%s=%s%c", *name, g_getenv(*name) ?: "", 0);
    json_t *head = json_pack("{so ss ss}", "suite", suite_for_node(session->suite), "run", ssh->run, "secret",
                             ssh->secret);
    connection_send(host->connection, frame_format(SAY_SUITE, head, secrets->str, secrets->len));
}

bool host_connect(Host *host, Error **err)
{
    Session *session = host->session;
    Ssh *ssh = session->state;
    if (host_is_barred(host))
        return error_copy(err, host->failure);
    if (!host->connection) {
        host->given_up = true; /* until its server speaks */
        g_clear_pointer(&host->failure, error_free);
        GPtrArray *words =
            pool_keep(ssh->pool, connection_command(session, host->name), (GDestroyNotify)g_ptr_array_unref);
        if (prepare_connections(session, &host->failure))
            host->connection = connection_open(
                ssh->connections,
                &(ConnectionRequest){ words_end(words), (const char *const *)ssh->env, ssh->installer,
                                      directory_name(host), session->suite->engine.start_timeout, on_heard,
                                      on_ended, host },
                &host->failure);
        if (host->connection)
            send_suite(host);
    }
    return host->connection || error_copy(err, host->failure);
}

void host_send(Host *host, const char *say, json_t *head)
{
    if (host->connection)
        connection_send(host->connection, frame_format(say, head, NULL, 0));
    else
        json_decref(head);
}

void host_ask(Host *host, const char *say, json_t *head)
{
    head = head ?: json_object();
    json_decref(g_steal_pointer(&host->answer));
    json_object_set_new(head, "serial", json_integer(++host->serial));
    host_connect(host, NULL);
    host_send(host, say, head);
}

/* A connection that has no server yet has deadlines of its own, so only the time after that is counted. */
void hosts_await(const GPtrArray *hosts, double seconds, CaptureMode mode)
{
    g_autofree int *waited = g_new0(int, hosts->len + 1);
    g_autoptr(Error) late = NULL;
    error_set(&late, "it did not answer within %s", duration_rounded(seconds).text);
    error_hint(&late, "look on the node for processes in state D, and at dmesg");
    for (bool ticked = false; mode == CAPTURE_CLEANUP || !interrupt_signal();) {
        Connections *busy = NULL;
        EACH(Host, host, hosts) {
            if (!host->connection || host->answer)
                continue;
            if (ticked && connection_is_served(host->connection) && ++waited[host_index] > seconds)
                host_drop(host, late);
            else
                busy = ((Ssh *)host->session->state)->connections;
        }
        if (!busy)
            return;
        ticked = connections_wait(busy);
    }
}

void host_await(Host *host, double seconds, CaptureMode mode)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, host);
    hosts_await(one, seconds, mode);
}

json_t *host_answer(const Host *host, Error **err)
{
    if (host->answer)
        return json_has_no_error(host->answer, err) ? host->answer : NULL;
    error_copy(err, host->connection ? &(Error){ "the wait for it was interrupted" } : host->failure);
    return NULL;
}

/* A step that is still open may have finished on its node, where a resumed run will look for it. */
static bool has_open_step(const Record *record)
{
    if (record)
        EACH(const Step, step, record->steps)
            if (!step->ended)
                return true;
    return false;
}

void ssh_close(Session *session)
{
    Ssh *ssh = session->state;
    bool keep = has_open_step(session->record);
    EACH(Host, host, ssh->hosts) {
        json_decref(g_steal_pointer(&host->answer));
        host->serial++;
        /* install.sh then removes what it has copied. */
        if (host->connection && !connection_is_served(host->connection))
            g_clear_pointer(&host->connection, connection_free);
        else if (!host->connection && host->untidy && !interrupt_signal())
            host_connect(host, NULL); /* a new server removes what the lost one left */
        host_send(host, SAY_BYE, json_pack("{sb}", "keep", keep));
    }
    hosts_await(ssh->hosts, CLOSE_S, CAPTURE_CLEANUP);
    EACH(Host, host, ssh->hosts) {
        if (host->untidy)
            session_say(session,
                        "warning: %s may still have files of this run: seatrial clean -e ssh --nodes %s",
                        host->name, host->name);
        error_free(host->failure);
        json_decref(host->welcome);
    }
    g_clear_pointer(&ssh->connections, connections_free);
    pool_free(ssh->pool);
    session->state = NULL;
}
