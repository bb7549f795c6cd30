/* Both ends of what passes between a pod and the engine. The shim is a program apart, hence its sources. */
#include "base/os/file.h"
#include "base/pool.h"
#include "base/text.h"
#include "engine/kubernetes/archive-reader.h"
#include "engine/kubernetes/podlog.h"
#include "shim/net/archive-writer.c" // NOLINT(bugprone-suspicious-include)
#include "shim/net/listener.c"       // NOLINT(bugprone-suspicious-include)

#include <sys/mman.h>

#define TOKEN "0123456789abcdef"

typedef struct {
    Pool *pool;
    const char *root, *sent;
    ArchivePlaces places;
} Places;

static Places places_make(void)
{
    Pool *pool = pool_new();
    const char *root = pool_keep(pool, g_dir_make_tmp(NULL, NULL), g_free);
    Places places = { pool,
                      root,
                      pool_printf(pool, "%s/sent", root),
                      { pool_printf(pool, "%s/results", root), pool_printf(pool, "%s/log", root),
                        pool_printf(pool, "%s/part", root) } };
    g_assert_true(file_make_dirs(pool_printf(pool, "%s/a/empty", places.sent), NULL));
    g_assert_true(file_write(pool_printf(pool, "%s/a/odd\n\xff name", places.sent), "content", 0666, NULL));
    g_assert_true(file_write(pool_printf(pool, "%s/nothing", places.sent), "", 0666, NULL));
    return places;
}

static void places_clear(Places *places)
{
    file_remove_tree(places->root, NULL);
    pool_free(places->pool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Places, places_clear)

static char *packed(const Places *places, size_t *size)
{
    auto_fd int fd = memfd_create("parcel", 0);
    g_assert_true(archive_write_all(&(ArchiveSources){ "{}", -1, "the end", 7, { 5, 6 }, places->sent }, fd));
    return pool_keep(places->pool,
                     file_read(pool_printf(places->pool, "/proc/self/fd/%d", fd), MIB, size, NULL), g_free);
}

static void test_archive_arrives_however_it_is_cut(void)
{
    for (size_t step = 1; step < 300; step += step) {
        g_auto(Places) places = places_make();
        size_t size;
        const char *bytes = packed(&places, &size);
        g_autoptr(ArchiveReader) archive = archive_reader_new(&places.places);
        for (size_t at = 0; at < size; at += step) {
            g_assert_false(archive_reader_contents(archive)->complete);
            g_assert_true(archive_reader_feed(archive, bytes + at, MIN(step, size - at), NULL));
        }
        const ArchiveContents *contents = archive_reader_contents(archive);
        g_assert_true(contents->complete && contents->digest.length == 5 && contents->digest.crc == 6);
        g_assert_cmpstr(contents->tail, ==, "the end");
        g_autofree char *odd = file_value("%s/a/odd\n\xff name", places.places.results);
        g_assert_cmpstr(odd, ==, "content");
        g_assert_true(
            g_file_test(pool_printf(places.pool, "%s/a/empty", places.places.results), G_FILE_TEST_IS_DIR));
        g_assert_true(
            g_file_test(pool_printf(places.pool, "%s/nothing", places.places.results), G_FILE_TEST_EXISTS));
    }
}

static void test_damaged_archive_never_completes(void)
{
    g_auto(Places) places = places_make();
    size_t size;
    char *bytes = packed(&places, &size);
    for (size_t at = 0; at < size; at++) {
        g_autoptr(ArchiveReader) archive = archive_reader_new(&places.places);
        bytes[at] ^= 1;
        archive_reader_feed(archive, bytes, size, NULL);
        bytes[at] ^= 1;
        g_assert_false(archive_reader_contents(archive)->complete);
        g_autofree char *odd = file_value("%s/a/odd\n\xff name", places.places.results);
        g_assert_true(!odd || text_is(odd, "content"));
    }
}

static void test_archive_cannot_write_elsewhere(void)
{
    static const char *const names[] = { "../escaped", "a/../../escaped", "/escaped", "..", "" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_auto(Places) places = places_make();
        const char *entry = pool_printf(places.pool, "f 0 1 %zu\n%sx", strlen(names[i]), names[i]);
        const char *whole = pool_printf(places.pool, "%s%08x", entry, wire_crc(0, entry, strlen(entry)));
        g_autoptr(ArchiveReader) archive = archive_reader_new(&places.places);
        g_autoptr(Error) err = NULL;
        g_assert_false(archive_reader_feed(archive, whole, strlen(whole), &err));
        g_assert_true(g_str_has_suffix(err->message, "is not a name within the results directory"));
    }
}

static void on_output(const char *bytes, size_t size, void *seen)
{
    g_string_append_len(seen, bytes, (gssize)size);
}

static void on_message(const char *line, void *seen)
{
    g_string_append_printf(seen, "<%s>", line);
}

/* Lines share stamps and some are long. Each stream starts at a whole second, and breaks off anywhere. */
static void test_resumed_log_has_no_gap_and_no_repeat(void)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) served = g_string_new(NULL), expected = g_string_new(NULL),
                           seen = g_string_new(NULL);
        for (int line = 0, time = 0; line < 30; line++, time += g_rand_boolean(random)) {
            int kind = g_rand_int_range(random, 0, 8);
            g_autofree char *text = g_strdup_printf("%*d\n", kind == 0 ? 3 * WIRE_LINE_MOST : 1, line);
            g_string_append_printf(served, "2026-01-01T00:00:%02d.%09dZ %s", time / 4, time % 4,
                                   kind == 1 ? WIRE_MARK "01234567 begin\n" : text);
            g_string_append(expected, kind == 1 ? "<begin>" : text);
        }
        g_autoptr(PodLog) log = pod_log_new(TOKEN, &(PodLogSinks){ on_output, on_message }, seen);
        for (int breaks = 8; breaks >= 0; breaks--) {
            const char *since = pod_log_resume(log);
            g_autofree char *second = g_strndup(since ?: "", strlen("2026-01-01T00:00:00"));
            const char *next = strstr(served->str, second);
            int left = breaks ? g_rand_int_range(random, 0, (int)strlen(next)) / 2 : (int)strlen(next);
            for (int size; left; left -= size, next += size)
                pod_log_feed(log, next, size = g_rand_int_range(random, 1, MIN(left, 5000) + 1));
        }
        g_assert_cmpstr(seen->str, ==, expected->str);
    }
}

static void test_log_leaves_out_the_kubelets_words_and_keeps_anothers_mark(void)
{
    static const char served[] =
        "2026-01-01T00:00:00Z " WIRE_MARK
        "76543210 begin\nunable to retrieve container logs\n2026-01-01T00:00:01Z last";
    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(PodLog) log = pod_log_new(TOKEN, &(PodLogSinks){ on_output, on_message }, seen);
    pod_log_feed(log, served, strlen(served));
    pod_log_flush(log);
    g_assert_cmpstr(seen->str, ==, WIRE_MARK "76543210 begin\nlast");
}

static bool listener_admits(const char *request)
{
    int port = 0;
    auto_fd int listener = listener_open(&port);
    auto_fd int client = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
    g_assert_cmpint(connect(client, (struct sockaddr *)&address, sizeof address), ==, 0);
    g_assert_true(file_write_all(client, request, strlen(request)));
    fcntl(listener, F_SETFL, 0);
    auto_fd int caller = listener_answer(listener, TOKEN, "/parcel");
    char reply[16] = "";
    g_assert_cmpint(read(client, reply, 12), ==, 12);
    g_assert_cmpstr(reply, ==, caller >= 0 ? "HTTP/1.1 200" : "HTTP/1.1 403");
    return caller >= 0;
}

static void test_listener_opens_only_to_the_token(void)
{
    g_assert_true(listener_admits("GET /parcel HTTP/1.1\r\nx-seatrial-token: " TOKEN "\r\n\r\n"));
    g_assert_false(listener_admits("GET /parcel HTTP/1.1\r\n\r\n"));
    g_assert_false(listener_admits("GET /parcel HTTP/1.1\r\n" WIRE_HEADER "01234567\r\n\r\n"));
    g_assert_false(listener_admits("GET /parcel HTTP/1.1\r\n" WIRE_HEADER "0123456789abcdee\r\n\r\n"));
    g_assert_false(listener_admits("GET /go HTTP/1.1\r\n" WIRE_HEADER TOKEN "\r\n\r\n"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire/parcel-arrives-however-it-is-cut", test_archive_arrives_however_it_is_cut);
    g_test_add_func("/wire/damaged-parcel-never-completes", test_damaged_archive_never_completes);
    g_test_add_func("/wire/parcel-cannot-write-elsewhere", test_archive_cannot_write_elsewhere);
    g_test_add_func("/wire/resumed-log-has-no-gap-and-no-repeat", test_resumed_log_has_no_gap_and_no_repeat);
    g_test_add_func("/wire/log-leaves-out-the-kubelets-words-and-keeps-anothers-mark",
                    test_log_leaves_out_the_kubelets_words_and_keeps_anothers_mark);
    g_test_add_func("/wire/door-opens-only-to-the-token", test_listener_opens_only_to_the_token);
    return g_test_run();
}
