/* Starts and stops the proxy, and learns from the kubeconfig where it leads. */
#include "kube/internal.h"

#include "base/os/descriptors.h"
#include "base/os/file.h"
#include "base/os/interrupt.h"
#include "base/os/process.h"
#include "base/text.h"
#include "kube/call.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/un.h>

enum { CLIENT_START_S = 30, LEAST_DESCRIPTORS = 24 };

#define APPEND_SERVER_PATH "--append-server-path"
#define POD_NAMESPACE_FILE "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

/* This script ends the proxy when we die. It waits for the end of a pipe that only we write to, which works
 * even after kill -9. A parent-death signal would miss the children of a wrapper, and would leave the socket
 * behind. */
static const char guard_script[] = "dir=$1; shift; \"$@\" 2>\"$dir/log\" 3<&- & exec >/dev/null; "
                                   "read -r _ <&3; trap '' TERM; kill 0; rm -rf \"$dir\"; wait";

static const char *find_program(Pool *pool, const char *wanted, Error **err)
{
    const char *const usual[] = { "kubectl", "oc", NULL }, *const chosen[] = { wanted, NULL };
    for (const char *const *name = wanted ? chosen : usual; *name; name++) {
        g_autofree char *path = g_find_program_in_path(*name);
        if (path)
            return pool_text(pool, *name);
    }
    error_set(err, "cannot find %s in PATH", wanted ? wanted : "kubectl or oc");
    error_hint(err, "install kubectl, or name the client with engine.program");
    return NULL;
}

static void add_client(GPtrArray *words, const Kube *kube, const KubeOptions *options)
{
    words_add(words, kube->program, NULL);
    if (options->context)
        words_addf(words, "--context=%s", options->context);
    words_extend(words, options->args);
}

static bool client_failed(const Kube *kube, const char *said, Error **err)
{
    g_autofree char *cause = text_excerpt(g_str_has_prefix(said, "error: ") ? said + 7 : said, 300);
    if (strstr(said, "current-context must exist"))
        error_set(err, "%s has no cluster to talk to: no kubeconfig with a current context", kube->program);
    else
        error_set(err, "%s cannot use its kubeconfig: %s", kube->program, g_strstrip(cause));
    return error_hint(err, "set KUBECONFIG, or engine.context to one of '%s config get-contexts'",
                      kube->program);
}

static bool read_kubeconfig(Kube *kube, const KubeOptions *options, Error **err)
{
    g_autoptr(GPtrArray) words = words_new();
    add_client(words, kube, options);
    words_add(words, "config", "view", "--minify", "--output=json", NULL);
    g_auto(Output) output = { 0 };
    if (!process_capture(words_end(words), options->env, CLIENT_START_S, CAPTURE_INTERRUPTIBLE, &output, err))
        return false;

    const char *namespace = NULL;
    if (output.status == 0) {
        json_t *config = json_keep(kube->pool, json_parse(kube->program, output.out, err));
        if (!config)
            return false;
        kube->context = json_text_at(config, "current-context");
        kube->server = json_text_at(json_array_get(json_at(config, "clusters"), 0), "cluster.server");
        namespace = json_text_at(json_array_get(json_at(config, "contexts"), 0), "context.namespace");
    } else if (!options->context && g_getenv("KUBERNETES_SERVICE_HOST")) {
        kube->context = "in-cluster";
        namespace = pool_keep(kube->pool, file_value(POD_NAMESPACE_FILE), g_free);
    }
    if (!kube->context)
        return client_failed(kube, output.err, err);
    kube->namespace = pool_text(kube->pool, options->namespace ?: namespace ?: "default");
    return true;
}

static const char *make_private_dir(Kube *kube, Error **err)
{
    bool fits = strlen(g_get_tmp_dir()) + 32 < sizeof((struct sockaddr_un *)0)->sun_path;
    char *dir = pool_printf(kube->pool, "%s/seatrial-api-XXXXXX", fits ? g_get_tmp_dir() : "/tmp");
    if (g_mkdtemp(dir))
        return dir;
    error_errno(err, "cannot create %s", dir);
    return NULL;
}

static bool spawn_proxy(Kube *kube, const KubeOptions *options, const char *dir, Error **err)
{
    kube->socket = pool_printf(kube->pool, "%s/socket", dir);
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, "/bin/sh", "-c", guard_script, "seatrial-proxy", dir, NULL);
    add_client(words, kube, options);
    words_add(words, "proxy", NULL);
    if (!kube->old_client) /* or it would drop the path from an address such as Rancher's */
        words_add(words, APPEND_SERVER_PATH, NULL);
    words_add(words, "--unix-socket", kube->socket, NULL);

    kube->proxy = process_spawn(&(Spawn){ words_end(words), options->env, .to_child[3] = &kube->lifeline,
                                          .from_child[STDOUT_FILENO] = &kube->banner },
                                err);
    if (kube->proxy <= 0)
        file_remove_tree(dir, NULL);
    return kube->proxy > 0;
}

/* The proxy prints a line once it listens. A wrapper around it may print others first. */
static bool await_proxy(Kube *kube, const char *dir, Error **err)
{
    struct pollfd fds[] = { { kube->banner, POLLIN, 0 }, { interrupt_fd(), POLLIN, 0 } };
    g_autoptr(GString) said = g_string_new(NULL);
    while (!strstr(said->str, "Starting to serve") && said->len < MIB) {
        int ready = poll(fds, G_N_ELEMENTS(fds), CLIENT_START_S * 1000);
        if (interrupt_signal())
            return error_set(err, "interrupted while '%s proxy' was starting", kube->program);
        if (ready == 0)
            return error_set(err, "'%s proxy' did not start within %d s", kube->program, CLIENT_START_S);
        if (ready < 0)
            continue;
        char chunk[512];
        ssize_t n = read(kube->banner, chunk, sizeof chunk);
        if (n <= 0) {
            g_autofree char *log = g_build_filename(dir, "log", NULL), *tail = file_tail(log, 3);
            kube->old_client |= strstr(tail, "unknown flag: " APPEND_SERVER_PATH) != NULL;
            return client_failed(kube, tail, err);
        }
        g_string_append_len(said, chunk, n);
    }
    return true;
}

static void stop_proxy(Kube *kube)
{
    fd_close(&kube->lifeline);
    if (kube->proxy > 0)
        process_reap(kube->proxy, 2);
    kube->proxy = 0;
    fd_close(&kube->banner);
}

static bool start_proxy(Kube *kube, const KubeOptions *options, Error **err)
{
    const char *dir = make_private_dir(kube, err);
    /* The two processes overlap, since most of their time goes to starting up. */
    return dir && spawn_proxy(kube, options, dir, err) && read_kubeconfig(kube, options, err) &&
           await_proxy(kube, dir, err);
}

static bool ask_version(Kube *kube, Error **err)
{
    json_auto_t *version = NULL;
    KubeStatus status = kube_get(kube, "/version", &version, err);
    if (status == KUBE_NOT_FOUND) {
        error_prefix(err, "there is no Kubernetes API at %s", kube->server ?: "the cluster's address");
        error_hint(err, kube->old_client ? "an address with a path needs kubectl 1.23 or later"
                                         : "check the server's address in the kubeconfig");
    }
    if (status == KUBE_OK)
        kube->version = pool_text(kube->pool, json_text_at(version, "gitVersion") ?: "unknown");
    return status == KUBE_OK;
}

Kube *kube_open(const KubeOptions *options, Error **err)
{
    if (!curl_load(err) || !descriptors_reserve(LEAST_DESCRIPTORS, "reaching a cluster", err))
        return NULL;
    g_autoptr(Kube) kube = g_new(Kube, 1);
    *kube = (Kube){ .pool = pool_new(), .lifeline = -1, .banner = -1 };
    kube->blocking = curl_easy_init();
    kube->program = find_program(kube->pool, options->program, err);
    bool started = kube->program && start_proxy(kube, options, err);
    if (!started && kube->old_client) {
        stop_proxy(kube);
        if (err)
            g_clear_pointer(err, error_free);
        started = start_proxy(kube, options, err);
    }
    return started && ask_version(kube, err) ? g_steal_pointer(&kube) : NULL;
}

void kube_close(Kube *kube)
{
    if (!kube)
        return;
    g_clear_pointer(&kube->presence.call, kube_cancel);
    calls_free(kube->calls);
    for (int kind = 0; kind < TURNS_KINDS; kind++)
        turns_free(kube->turns[kind]);
    curl_easy_cleanup(kube->blocking);
    stop_proxy(kube);
    pool_free(kube->pool);
    g_free(kube);
}

const char *kube_context(const Kube *kube)
{
    return kube->context;
}

const char *kube_namespace(const Kube *kube)
{
    return kube->namespace;
}

const char *kube_server(const Kube *kube)
{
    return kube->server;
}

const char *kube_version(const Kube *kube)
{
    return kube->version;
}
