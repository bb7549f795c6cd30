/* iperf3's JSON, as one object or as the events of --json-stream. The figures are the sums at its end. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"

#include <math.h>

/* A sender may wait while its buffers drain, but not for as long as this many bytes take at its usual rate.
 */
#define STALL_BYTES 32e6

static void check_intervals(ToolRun *run, const json_t *test, const char *key, double rate)
{
    double stalled = 0;
    EACH_JSON(interval, json_at(test, "intervals")) {
        const json_t *sum = json_at(interval, key);
        bool idle = json_figure_at(sum, "bits_per_second") == 0 && !json_is_true(json_at(sum, "omitted"));
        stalled = idle ? stalled + json_figure_at(sum, "end") - json_figure_at(sum, "start") : 0;
        if (stalled > 0.9 && stalled * rate / 8 > STALL_BYTES)
            tool_run_fail(run, 0, "nothing moved for %.0f s, until second %.0f", stalled,
                          json_figure_at(sum, "end"));
    }
}

/* Each end knows at least its own count, so a stream that worked has bytes on at least one side. */
static void check_streams(ToolRun *run, const json_t *test, bool client)
{
    EACH_JSON(stream, json_at(test, "end.streams")) {
        double sent = json_figure_at(stream, "sender.bytes"),
               received = json_figure_at(stream, "receiver.bytes");
        bool counted = json_figure_at(test, "start.test_start.bytes") > 0 ||
                       json_figure_at(test, "start.test_start.blocks") > 0;
        if (!counted &&
            ((received == 0 && (client || sent == 0)) || json_figure_at(stream, "udp.lost_percent") >= 100))
            tool_run_fail(run, 0, "nothing was received on stream %zu", stream_index + 1);
    }
}

/* BLIND says that this is the log of a sending server. It is never told what its client received, and writes
 * 0 for that. */
static void add_direction(ToolRun *run, const json_t *test, const char *suffix, const char *prefix,
                          bool blind)
{
    const json_t *end = json_at(test, "end");
    g_autofree char *sent_key = g_strconcat("sum_sent", suffix, NULL);
    g_autofree char *received_key = g_strconcat("sum_received", suffix, NULL);
    g_autofree char *sum_key = g_strconcat("sum", suffix, NULL);
    const json_t *sent = json_at(end, sent_key), *sum = json_at(end, sum_key);
    double out = json_figure_at(sent ? sent : sum, "bits_per_second");
    double in = json_figure_at(json_at(end, received_key), "bits_per_second");
    blind &= !(in > 0);
    in = blind ? NAN : in;
    double lost = blind ? NAN : json_figure_at(sum, "lost_percent");
    const struct {
        const char *name;
        double value;
        Measure measure;
    } figures[] = {
        { "received", in, { "bit/s" } },
        { "sent", out > 0 ? out : NAN, { "bit/s" } }, /* a server's log has 0 for what it does not know */
        { "retransmits", out > 0 ? json_figure_at(sent, "retransmits") : NAN, { .lower = true } },
        { "jitter", blind ? NAN : json_figure_at(sum, "jitter_ms"), { "ms", .lower = true } },
        { "lost", lost, { "%", .lower = true } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *name = g_strconcat(prefix, figures[i].name, NULL);
        tool_run_add(run, name, figures[i].value, figures[i].measure);
    }
    if (*suffix && !sent && !sum)
        return;
    /* An older server's only sum for UDP has no rate, but it does count the packets received. */
    bool counted = isnan(in) && !sent && json_figure_at(sum, "packets") > 0;
    if ((!(in > 0) && !(isnan(in) && out > 0) && !counted) || lost >= 100)
        tool_run_fail(run, 0, "nothing was received%s", *suffix ? " in the reverse direction" : "");
    check_intervals(run, test, sum_key, fmax(in, out));
}

static void label_variant(ToolRun *run, const json_t *test)
{
    static const char *const numbers[][2] = {
        { "test_start.blksize", "length" }, { "test_start.duration", "time" },
        { "test_start.bytes", "bytes" },    { "test_start.blocks", "blocks" },
        { "test_start.omit", "omit" },      { "test_start.tos", "tos" },
        { "target_bitrate", "bitrate" },    { "test_start.target_bitrate", "bitrate" },
        { "test_start.fqrate", "fq_rate" }, { "test_start.gso", "gso" },
        { "test_start.gro", "gro" },        { "tcp_mss", "mss" },
        { "sock_bufsize", "window" },
    };
    const json_t *start = json_at(test, "start");
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        tool_run_label_number(run->variant, numbers[i][1], json_figure_at(start, numbers[i][0]));
    tool_run_label(
        run->variant, "bidir",
        json_at(test, "end.sum_sent_bidir_reverse") || json_figure_at(start, "test_start.bidir") > 0 ? "yes"
                                                                                                     : NULL);
    tool_run_label(run->variant, "congestion", json_text_at(test, "end.sender_tcp_congestion"));
    tool_run_label(run->variant, "client", json_text_at(start, "accepted_connection.host"));
    tool_run_label(run->variant, "local",
                   json_text_at(json_array_get(json_at(start, "connected"), 0), "local_host"));
}

static void read_test(ToolRun *run, const json_t *test, long line)
{
    const json_t *asked = json_at(test, "start.test_start");
    bool server = json_at(test, "start.accepted_connection"), reverse = json_figure_at(asked, "reverse") > 0;
    if (json_text_at(test, "error"))
        tool_run_fail(run, line, "it reports '%s'", json_text_at(test, "error"));
    add_direction(run, test, "", "", server && reverse);
    add_direction(run, test, "_bidir_reverse", "reverse_", server);
    check_streams(run, test, !server);
    double lasted = fmax(
               fmax(json_figure_at(test, "end.sum_sent.end"), json_figure_at(test, "end.sum_received.end")),
               json_figure_at(test, "end.sum.end")),
           duration = json_figure_at(asked, "duration");
    if (lasted < 0.9 * duration - 1 &&
        !(json_figure_at(asked, "bytes") > 0 || json_figure_at(asked, "blocks") > 0))
        tool_run_fail(run, line, "a test of %.0f s ended after %.0f s", duration, lasted);
    tool_run_label(run->params, "protocol", json_text_at(asked, "protocol"));
    tool_run_label_number(run->params, "streams", json_figure_at(asked, "num_streams"));
    tool_run_label(run->setting, "server", json_text_at(test, "start.connecting_to.host"));
    tool_run_label(run->setting, "reverse", reverse ? "yes" : "no");
    label_variant(run, test);
}

/* Stopping a server that waits for its next client is the usual end of its log. */
static bool is_server_shutdown(const ToolLog *log, const json_t *test)
{
    return log->runs->len && !json_at(test, "start.test_start") &&
           g_str_has_prefix(json_text_at(test, "error") ?: "", "interrupt - the server has terminated");
}

static void end_events(ToolLog *log, json_t **test, long line)
{
    json_auto_t *whole = g_steal_pointer(test);
    if (!whole || is_server_shutdown(log, whole))
        return;
    ToolRun *run = tool_run_begin(log);
    run->line = line;
    if (!json_at(whole, "end") && !json_at(whole, "error"))
        tool_run_cut_off(run, line, "the event 'end'");
    read_test(run, whole, line);
}

/* Gathers each test's events into the object that --json would have written, and adds its cookie to SEEN. */
static void read_events(ToolLog *log, json_t *seen)
{
    json_t *test = NULL;
    long line = 0;
    for (Documents documents = { log->text, "event" }; documents_next(&documents);) {
        const char *event = json_text_at(documents.object, "event");
        json_t *data = json_at(documents.object, "data");
        if (!documents.object) {
            end_events(log, &test, line);
            documents_check(&documents, tool_run_begin(log));
        }
        if (!event || !g_strv_contains(WORDS("start", "interval", "error", "end"), event))
            continue;
        if (text_is(event, "start"))
            end_events(log, &test, line);
        if (!test)
            test = json_pack("{s[]}", "intervals"), line = documents.line;
        if (text_is(event, "interval"))
            json_array_append(json_at(test, "intervals"), data);
        else
            json_object_set(test, event, data);
        json_object_set_new(seen, json_text_at(data, "cookie"), json_null());
        if (text_is(event, "end"))
            end_events(log, &test, line);
    }
    end_events(log, &test, line);
}

static void read_iperf3(ToolLog *log)
{
    json_auto_t *seen = json_object();
    guint before = log->runs->len;
    if (strstr(log->text, "{\"event\":"))
        read_events(log, seen);
    bool streamed = log->runs->len > before;
    for (Documents documents = { log->text, "start" }; documents_next(&documents);) {
        const json_t *test = documents.object;
        /* It may be an interval of a test that has been found broken, or --json-stream-full-output's repeat.
         */
        if (test ? !json_is_object(json_at(test, "start")) || is_server_shutdown(log, test) ||
                       json_object_get(seen, json_text_at(test, "start.cookie"))
                 : streamed)
            continue;
        ToolRun *run = tool_run_begin(log);
        run->line = documents.line;
        documents_check(&documents, run);
        read_test(run, test, documents.line);
    }
}

const ToolFormat format_iperf3 = { "iperf3",
                                   { "\"iperf 3", "[ ID] Interval", "iperf Done.",
                                     "{\"event\":\"error\",\"data\":" },
                                   "run iperf3 with --json",
                                   read_iperf3 };
