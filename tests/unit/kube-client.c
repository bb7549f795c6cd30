/* The API client against a scripted server. In the scripts, ' stands for ". */
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/text.h"
#include "kube/call.h"
#include "kube/roles.h"

typedef struct {
    Kube *kube;
    char *dir;
    GString *seen;
} Server;

static Server server_start(const char *script)
{
    Server server = { .dir = g_dir_make_tmp(NULL, NULL), .seen = g_string_new(NULL) };
    g_autofree char *replies = g_strdelimit(g_strdup(script), "'", '"');
    g_autofree char *requests = g_build_filename(server.dir, "requests", NULL);
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "REPLIES", replies, TRUE);
    env = g_environ_setenv(env, "REQUESTS", requests, TRUE);
    server.kube = kube_open(
        &(KubeOptions){ SOURCE_DIR "/tests/stand-ins/kubernetes/kubectl", .env = (const char *const *)env },
        NULL);
    g_assert_nonnull(server.kube);
    return server;
}

static void server_stop(Server *server)
{
    kube_close(server->kube);
    file_remove_tree(server->dir, NULL);
    g_string_free(server->seen, TRUE);
    g_free(server->dir);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_stop)

static void assert_requests(const Server *server, const char *pattern)
{
    g_autofree char *requests = file_value("%s/requests", server->dir);
    if (!g_pattern_match_simple(pattern, requests))
        g_assert_cmpstr(requests, ==, pattern);
}

static void on_changed(json_t *object, void *seen)
{
    g_string_append_printf(seen, "+%s", json_text_at(object, "metadata.uid"));
}

static void on_deleted(json_t *object, void *seen)
{
    g_string_append_printf(seen, "-%s", json_text_at(object, "metadata.uid"));
}

static void on_failed(G_GNUC_UNUSED KubeStatus status, const Error *error, void *seen)
{
    g_string_append_printf(seen, " %s.", error->message);
}

#define ITEM(uid, version) "{'metadata': {'uid': '" uid "', 'resourceVersion': '" version "'}}"
#define LIST(metadata, items) "{'body': {'metadata': {" metadata "}, 'items': [" items "]}}"
#define EVENT(type, object) "{'type': '" type "', 'object': " object "}"
#define REFUSAL(status, message) "{'status': " #status ", 'body': {'message': '" message "'}}"
#define FORBIDDEN                                                                                            \
    REFUSAL(403, "User cannot list resource \\'jobs\\' in API group \\'batch\\' in the namespace \\'n\\'")

static void test_list_goes_on_past_an_empty_page(void)
{
    g_auto(Server) server = server_start("[" LIST("'continue': 'a/b='", ITEM("a", "1")) "," LIST(
        "'continue': 'c'", "") "," LIST("'continue': ''", ITEM("b", "1")) "]");
    g_assert_cmpstr(kube_namespace(server.kube), ==, "theirs");
    g_assert_cmpint(kube_list(server.kube, "/x?k=v", on_changed, server.seen, NULL), ==, KUBE_OK);
    g_assert_cmpstr(server.seen->str, ==, "+a+b");
    assert_requests(&server,
                    "/x?k=v&limit=250\n/x?k=v&limit=250&continue=a%2Fb%3D\n/x?k=v&limit=250&continue=c");
}

static void test_throttling_and_a_restart_are_survived(void)
{
    g_auto(Server) server =
        server_start("[{'status': 429, 'headers': {'Retry-After': '1'}}, {'status': 500, 'body': 'connection "
                     "refused'}," FORBIDDEN ", {'body': {'a': 'b'}}]");
    g_autoptr(Error) err = NULL;
    json_auto_t *reply = NULL;
    double start = clock_now();
    g_assert_cmpint(kube_get(server.kube, "/x", &reply, &err), ==, KUBE_OK);
    g_assert_cmpfloat(clock_now() - start, >=, 1);
    g_assert_cmpstr(json_text_at(reply, "a"), ==, "b");
    g_assert_null(err);
}

static void test_failures_are_told_apart(void)
{
    static const struct {
        KubeStatus status;
        const char *message, *hint;
    } expected[] = {
        { KUBE_FORBIDDEN, "User cannot list",
          "ask for a Role in the namespace n with the rule {apiGroups: [\"batch\"], resources: [jobs], "
          "verbs: [list]}" },
        { KUBE_REFUSED, "exceeded quota" },
        { KUBE_NOT_FOUND, "no such thing" },
        { KUBE_REFUSED, "the cluster 'stand-in' does not accept the login: Unauthorized", "log in again" },
        { KUBE_UNREACHABLE, "the reply to GET /x is not JSON: '<html>'" },
    };
    g_auto(Server) server = server_start("[" FORBIDDEN "," REFUSAL(403, "exceeded quota") "," REFUSAL(
        404, "no such thing") "," REFUSAL(401, "Unauthorized") ", {'body': '<html>'}]");
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autoptr(Error) err = NULL;
        json_auto_t *reply = NULL;
        g_assert_cmpint(kube_get(server.kube, "/x", &reply, &err), ==, expected[i].status);
        g_assert_true(g_str_has_prefix(err->message, expected[i].message));
        g_assert_true(expected[i].hint ? g_str_has_prefix(err->hint, expected[i].hint) : !err->hint);
    }
}

#define CONFLICT(reason, details)                                                                            \
    "{'status': 409, 'body': {'message': 'no', 'reason': '" reason "', 'details': {" details "}}}"
#define QUOTA_CHANGED CONFLICT("Conflict", "'kind': 'resourcequotas'")

static void test_only_already_exists_means_that_it_exists(void)
{
    static const char *const replies[] = {
        QUOTA_CHANGED,
        REFUSAL(403, "jobs.batch is forbidden: status unknown for quota: q"),
        "{'status': 201}",
        CONFLICT("AlreadyExists", "'kind': 'jobs'"),
        CONFLICT("Conflict", "'causes': [{'reason': 'FieldManagerConflict'}]"),
        REFUSAL(409, "a webhook says no"),
        QUOTA_CHANGED,
        NULL,
    };
    g_autofree char *joined = g_strjoinv(",", (char **)replies),
                    *script = g_strconcat("[", joined, "]", NULL);
    g_auto(Server) server = server_start(script);
    static const KubeStatus expected[] = { KUBE_OK, KUBE_EXISTS, KUBE_REFUSED, KUBE_REFUSED };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpint(kube_get(server.kube, "/x", NULL, NULL), ==, expected[i]);
    KubeRequest last_try = { .path = "/x", .once = true };
    g_assert_cmpint(kube_request(server.kube, &last_try, NULL, NULL), ==, KUBE_REFUSED);
}

static void test_old_client_is_run_without_the_new_option(void)
{
    g_setenv("BEFORE_1_23", "1", TRUE);
    g_auto(Server) server = server_start("[]");
    g_unsetenv("BEFORE_1_23");
    g_assert_cmpstr(kube_version(server.kube), ==, "v1.34.0");
}

static void test_missing_right_names_the_file_that_grants_it(void)
{
    static const struct {
        Right right;
        const char *ending;
    } rows[] = {
        { { "batch", "jobs", "watch", "ours" }, "deploy/role.yaml" },
        { { "", "pods/log", "get", "ours" }, "deploy/role.yaml" },
        { { "", "pods", "list", "ours" }, "deploy/role.yaml" },
        { { "", "pods", "list", "gpu-operator" }, "deploy/cluster-role.yaml" },
        { { "", "pods", "list" }, "deploy/cluster-role.yaml" },
        { { "", "nodes", "list" }, "deploy/cluster-role.yaml" },
        { { "", "nodes", "patch" }, "do not have" },
        { { "batch", "jobs", "create", "other" }, "do not have" },
        { { "apps", "jobs", "create", "ours" }, "do not have" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *remedy = right_remedy(&rows[i].right, "ours");
        if (!g_str_has_suffix(remedy, rows[i].ending))
            g_assert_cmpstr(remedy, ==, rows[i].ending);
    }
}

static void test_silence_ends_at_the_deadline(void)
{
    g_auto(Server) server = server_start("[]");
    g_autoptr(Error) err = NULL;
    g_assert_cmpint(kube_request(server.kube, &(KubeRequest){ .path = "/x", .seconds = 0.2 }, NULL, &err), ==,
                    KUBE_UNREACHABLE);
    g_assert_cmpstr(err->message, ==,
                    "cannot reach the cluster 'stand-in': no answer to GET /x within 200 ms");
}

static void test_watch_outlives_expiry_and_broken_connections(void)
{
    static const char *const replies[] = {
        LIST("'resourceVersion': '2'", ITEM("a", "1") "," ITEM("b", "2")),
        "{'body': [" EVENT("ADDED", ITEM("c", "3")) "," EVENT("BOOKMARK",
                                                              "{'metadata': {'resourceVersion': '7'}}") "]}",
        "{'body': [" EVENT("DELETED", ITEM("c", "8")) "," EVENT("ERROR", "{'code': 410}") "]}",
        "{'status': 429}",
        LIST("'resourceVersion': '20'", ITEM("b", "2") "," ITEM("d", "9")),
        "{'body': '{\\'type\\': \\'ADD', 'cut': true}",
        LIST("'resourceVersion': '30'", ITEM("b", "21") "," ITEM("d", "9")),
        FORBIDDEN,
        NULL,
    };
    g_autofree char *joined = g_strjoinv(",", (char **)replies),
                    *script = g_strconcat("[", joined, "]", NULL);
    g_auto(Server) server = server_start(script);
    KubeWatch *watch =
        kube_watch(server.kube, "/x", &(KubeWatcher){ on_changed, on_deleted, on_failed, 60 }, server.seen);
    while (!g_str_has_suffix(server.seen->str, "."))
        g_main_context_iteration(NULL, TRUE);
    kube_unwatch(watch);
    g_assert_true(g_str_has_prefix(server.seen->str, "+a+b+c-c-a+d+b User cannot list"));
    assert_requests(
        &server,
        "/x?limit=250\n/x?resourceVersion=2&watch=1*\n/x?resourceVersion=7&*\n/x?limit=250\n/x?limit=250\n"
        "/x?resourceVersion=20&*\n/x?limit=250\n/x?resourceVersion=30&*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kube/list-goes-on-past-an-empty-page", test_list_goes_on_past_an_empty_page);
    g_test_add_func("/kube/throttling-and-a-restart-are-survived",
                    test_throttling_and_a_restart_are_survived);
    g_test_add_func("/kube/failures-are-told-apart", test_failures_are_told_apart);
    g_test_add_func("/kube/only-already-exists-means-that-it-exists",
                    test_only_already_exists_means_that_it_exists);
    g_test_add_func("/kube/old-client-is-run-without-the-new-option",
                    test_old_client_is_run_without_the_new_option);
    g_test_add_func("/kube/missing-right-names-the-file-that-grants-it",
                    test_missing_right_names_the_file_that_grants_it);
    g_test_add_func("/kube/silence-ends-at-the-deadline", test_silence_ends_at_the_deadline);
    g_test_add_func("/kube/watch-outlives-expiry-and-broken-connections",
                    test_watch_outlives_expiry_and_broken_connections);
    return g_test_run();
}
