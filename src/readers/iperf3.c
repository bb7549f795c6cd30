/* iperf3's JSON: the sums at its end. */
#include "readers/documents.h"
#include "readers/formats.h"

#include <math.h>

static void add_direction(ToolRun *run, const json_t *end, const char *suffix, const char *prefix)
{
    g_autofree char *sent_key = g_strconcat("sum_sent", suffix, NULL);
    g_autofree char *received_key = g_strconcat("sum_received", suffix, NULL);
    g_autofree char *sum_key = g_strconcat("sum", suffix, NULL);
    const json_t *sent = json_at(end, sent_key), *sum = json_at(end, sum_key);
    double out = json_figure_at(sent ? sent : sum, "bits_per_second");
    double in = json_figure_at(json_at(end, received_key), "bits_per_second");
    const struct {
        const char *name;
        double value;
        Measure measure;
    } figures[] = {
        { "received", in, { "bit/s" } },
        { "sent", out > 0 ? out : NAN, { "bit/s" } }, /* a server's log has 0 for what it does not know */
        { "retransmits", json_figure_at(sent, "retransmits"), { .lower = true } },
        { "jitter", json_figure_at(sum, "jitter_ms"), { "ms", .lower = true } },
        { "lost", json_figure_at(sum, "lost_percent"), { "%", .lower = true } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *name = g_strconcat(prefix, figures[i].name, NULL);
        tool_run_add(run, name, figures[i].value, figures[i].measure);
    }
    if (!*suffix && !(in > 0) && !(isnan(in) && out > 0))
        tool_run_fail(run, 0, "nothing was received");
}

static void read_iperf3(ToolLog *log)
{
    Documents documents = { log->text, "start" };
    while (documents_next(&documents)) {
        const json_t *test = documents.object;
        if (test && !json_is_object(json_at(test, "start")))
            continue; /* an interval, of a test that has been found broken */
        ToolRun *run = tool_run_begin(log);
        double streams = json_figure_at(test, "start.test_start.num_streams");
        documents_vouch(&documents, run);
        if (json_text_at(test, "error"))
            tool_run_fail(run, documents.line, "it reports '%s'", json_text_at(test, "error"));
        add_direction(run, json_at(test, "end"), "", "");
        add_direction(run, json_at(test, "end"), "_bidir_reverse", "reverse_");
        tool_run_label(run->params, "protocol", json_text_at(test, "start.test_start.protocol"));
        if (streams > 0)
            json_object_set_new(run->params, "streams", json_sprintf("%.0f", streams));
        tool_run_label(run->setting, "server", json_text_at(test, "start.connecting_to.host"));
        tool_run_label(run->setting, "reverse",
                       json_figure_at(test, "start.test_start.reverse") > 0 ? "yes" : "no");
    }
}

const ToolFormat format_iperf3 = {
    "iperf3", { "\"iperf 3", "[ ID] Interval", "iperf Done." }, "run iperf3 with --json", read_iperf3
};
