/* perftest's programs, such as ib_write_bw and ib_send_lat: their output, or the file of --out_json. The
 * server and the client both print a report, and a log that has the two is still one run. */
#include "base/text.h"
#include "readers/formats.h"
#include "readers/perftest-table.h"

#include <math.h>

/* --run_infinitely repeats one row until it is stopped, so its output has no end. Any other run can show two
 * equal rows, one from each end. */
enum { LEAST_ENDLESS_ROWS = 3 };

#define MOST_BYTES 0x1p62

/* The settings that change what is measured. */
static const struct {
    const char *name, *label, *key; /* in the text, and in JSON */
} settings[] = {
    { "device", "Device ", "Device" },
    { "qps", "Number of qps", "Number_of_qps" },
    { "connection", "Connection type", "Connection_type" },
    { "dual_port", "Dual-port", "Dual_port" },
    { "srq", "Using SRQ", "Using_SRQ" },
    { "relaxed_order", "PCIe relax order", "PCIe_relax_order" },
    { "tx_depth", "TX depth", "TX_depth" },
    { "post_list", "Post List ", "Post_List" },
    { "mtu", "Mtu ", "Mtu" },
    { "link", "Link type", "Link_type" },
    { "inline", "Max inline data", "Max_inline_data" },
    { "reads", "Outstand reads", "Outstand_reads" },
};

enum { LOCAL, REMOTE };

/* What one end printed, from its title on. */
typedef struct {
    ToolRun *run;
    PerftestLayout layout;
    const char *prefix; /* of its metrics: --report-both adds a table for each direction */
    char *queues[2];    /* the first of each end, as "QPN ... PSN ..." */
    char *ports[2];     /* its LID, or its GID */
    int side;           /* the side of the last address, or -1 if that was not the side's first */
    bool both_ends;     /* the lines of both ends are mixed in it */
    /* The lines of dashes since its last row, and the rows of the same size before that row. */
    int rules, repeats;
    double bytes, best; /* of its last row, or 0; and its highest bandwidth */
} EndReport;

static void add_row(ToolRun *run, const char *prefix, const PerftestRow *row, long line)
{
    const struct {
        const char *name;
        double value;
        Measure measure;
    } figures[] = {
        { "bandwidth", row->bandwidth, { "Gb/s", .detail = *prefix } },
        { "messages", row->messages * 1e6, { "1/s", .detail = true } },
        { "latency", row->latency, { "us", .lower = true } },
        { "mean_latency", row->mean_latency, { "us", .lower = true, .detail = true } },
        { "p99_latency", row->p99_latency, { "us", .lower = true, .detail = true } },
        { "max_latency", row->max_latency, { "us", .lower = true, .detail = true } },
    };
    Figure size = size_name((guint64)fmin(row->bytes, MOST_BYTES));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *name = g_strconcat(prefix, figures[i].name, NULL);
        tool_run_add_of(run, name, size.text, figures[i].value, figures[i].measure);
    }
    if (row->iterations == 0 || !(row->bandwidth > 0 || row->latency > 0))
        tool_run_fail(run, line, "nothing was moved at %s", size.text);
}

/* "RDMA_Write Bidirectional BW Test" is rdma_write_bidirectional_bw. */
static void label_test(ToolRun *run, Word title)
{
    g_autofree char *text = g_strndup(title.at, (size_t)title.length), *name = name_from(text);
    if (g_str_has_suffix(name, "_test"))
        name[strlen(name) - strlen("_test")] = '\0';
    tool_run_label(run->params, "test", name);
}

static void report_clear(EndReport *report)
{
    for (int side = LOCAL; side <= REMOTE; side++) {
        g_free(report->queues[side]);
        g_free(report->ports[side]);
    }
    *report = (EndReport){ 0 };
}

static void conclude(EndReport *report, long line)
{
    char *const *ports = report->ports;
    if (!report->run)
        return;
    if (!report->bytes)
        tool_run_cut_off(report->run, line, "its results");
    else if (report->rules < 1 && report->repeats + 1 < LEAST_ENDLESS_ROWS)
        tool_run_cut_off(report->run, line, "the line that ends its table");
    else if (report->best > 0)
        tool_run_add(report->run, "best_bandwidth", report->best, (Measure){ "Gb/s" });
    if (ports[LOCAL] && ports[REMOTE]) {
        int first = strcmp(ports[LOCAL], ports[REMOTE]) > 0;
        g_autofree char *path = g_strconcat(ports[first], " and ", ports[!first], NULL);
        tool_run_label(report->run->setting, "ports", path);
    }
    report_clear(report);
}

static bool are_two_ends(const EndReport *first, const EndReport *second)
{
    if (!first->run || first->run == second->run || !json_equal(first->run->params, second->run->params))
        return false;
    return first->queues[REMOTE] ? text_is(first->queues[REMOTE], second->queues[LOCAL]) && !first->both_ends
                                 : second->both_ends && !first->bytes;
}

/* Ends REPORT, whose run is the last in the log. EARLIER stays open for as long as the report of its other
 * end may still come. */
static void end_report(ToolLog *log, EndReport *earlier, EndReport *report, long line)
{
    if (are_two_ends(earlier, report)) {
        Attempt *whole = earlier->run->attempt, *other = report->run->attempt;
        g_array_append_vals(whole->samples, other->samples->data, other->samples->len);
        json_object_update_missing(earlier->run->setting, report->run->setting);
        whole->wrong_answer |= other->wrong_answer;
        if (whole->outcome == OUTCOME_OK && other->outcome != OUTCOME_OK) {
            whole->outcome = other->outcome;
            whole->reason = g_steal_pointer(&other->reason);
            whole->hint = g_steal_pointer(&other->hint);
        }
        g_ptr_array_remove_index(log->runs, log->runs->len - 1);
        report->run = earlier->run;
        report->best = fmax(report->best, earlier->best);
        report_clear(earlier);
        conclude(report, line);
    } else if (report->run) {
        conclude(earlier, line);
        *earlier = *report;
        *report = (EndReport){ 0 };
    }
}

static void read_address(EndReport *report, const char *line)
{
    const char *start = strstr(line, "QPN "), *end = start ? line_after(start, "PSN ") : NULL;
    Word lid = word_after(line, "LID "), gid = word_after(line, "GID: ");
    if (gid.length && report->side >= 0) {
        g_free(report->ports[report->side]);
        report->ports[report->side] = g_strndup(gid.at, (size_t)gid.length);
    }
    if (!end || !strstr(line, " address: "))
        return;
    int side = strstr(line, "remote address: ") ? REMOTE : LOCAL;
    g_autofree char *queue = g_strndup(start, (size_t)(end - start) + strcspn(end, " "));
    report->both_ends |= text_is(queue, report->queues[!side]);
    report->side = report->queues[side] ? -1 : side;
    if (report->side < 0)
        return;
    report->queues[side] = g_steal_pointer(&queue);
    g_free(report->ports[side]);
    report->ports[side] = g_strndup(lid.at, (size_t)lid.length);
}

static void read_table_line(EndReport *report, const Lines *lines)
{
    PerftestRow row;
    Word words[2];
    if (strstr(lines->text, "Local results:") || strstr(lines->text, "Remote results:")) {
        report->prefix = strstr(lines->text, "Local") ? "local_" : "remote_";
    } else if (strstr(lines->text, "--------------------")) {
        report->rules++;
    } else if (lines->ended && perftest_row(lines->text, &report->layout, &row)) {
        add_row(report->run, report->prefix, &row, lines->number);
        report->repeats = row.bytes == report->bytes && !report->rules ? report->repeats + 1 : 0;
        report->bytes = row.bytes;
        report->best = fmax(report->best, row.bandwidth);
        report->rules = 0;
        if (row.latency > 0) /* a timed run has only the mean */
            tool_run_label(report->run->setting, "latency", report->layout.median >= 0 ? "median" : "mean");
    } else if (report->layout.columns && line_words(lines->text, words, 2) == 2 &&
               word_number(words[0]) >= 0 && word_number(words[1]) >= 0) {
        tool_run_fail(report->run, lines->number, "a row is cut off, or mixed with other output");
    }
}

static void read_settings(ToolRun *run, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const char *rest = line_after(line, settings[i].label);
        Word value = rest && *rest == ':' ? word_after(rest, ":") : (Word){ "", 0 };
        if (!json_object_get(run->setting, settings[i].name))
            tool_run_label_word(run->setting, settings[i].name,
                                (Word){ value.at, (int)strcspn(value.at, " \t[") });
    }
}

static bool starts_with_any(const char *line, const char *const *starts)
{
    while (*starts && !g_str_has_prefix(line, *starts))
        starts++;
    return *starts;
}

static bool is_title(const char *line)
{
    return starts_with_any(line, WORDS("RDMA_", "Send", "Atomic ")) && strstr(line, " Test") &&
           (strstr(line, " BW ") || strstr(line, " Latency "));
}

static bool is_complaint(const char *line)
{
    return starts_with_any(line,
                           WORDS("Completion with error", "Failed ", "Couldn't ", "Unable to ",
                                 "Error: ", "Error occurred", "Did not get Message", "Can't produce a report",
                                 "VALIDATION: FAILED", "VALIDATION: ERROR", "VALIDATION: WARNING"));
}

static void read_text(ToolLog *log)
{
    EndReport earlier = { 0 }, report = { 0 };
    bool gpu = false;     /* the next report is of a GPU's memory */
    bool waiting = false; /* a server has started, and has no report yet */
    Lines lines = { log->text };
    while (lines_next(&lines)) {
        const char *line = lines.text + strspn(lines.text, " \t");
        PerftestLayout layout = report.layout;
        bool title = is_title(line), heading = perftest_heading(line, &layout) && layout.columns;
        if (title || (!report.run && (heading || is_complaint(line)))) {
            report.rules--; /* one line of dashes belongs to this title */
            end_report(log, &earlier, &report, lines.number);
            report = (EndReport){ tool_run_begin(log), .prefix = "", .side = -1 };
            label_test(report.run, (Word){ line, title ? (int)strlen(line) : 0 });
            report.run->line = lines.number;
            waiting = false;
        }
        waiting |= strstr(line, "Waiting for client to connect") != NULL;
        gpu |= strstr(line, "allocated ") && strstr(line, "GPU buffer");
        if (!report.run)
            continue;
        if (gpu && !report.bytes)
            tool_run_label(report.run->setting, "memory", "gpu");
        gpu &= report.bytes > 0;
        if (is_complaint(line))
            tool_run_fail(report.run, lines.number, "it reports '%s'", line);
        report.run->attempt->wrong_answer |= g_str_has_prefix(line, "VALIDATION: FAILED");
        report.layout = layout;
        read_settings(report.run, line);
        read_address(&report, line);
        read_table_line(&report, &lines);
    }
    end_report(log, &earlier, &report, lines.number);
    conclude(&earlier, lines.number);
    if (waiting)
        tool_run_fail(tool_run_begin(log), lines.number, "a server waited for its client, which never came");
}

/* Before 2024 the file was not JSON, since nothing was quoted, so it is searched and not parsed. */
static Word json_member(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *rest = at + strlen(key) + strspn(at + strlen(key), "\" ");
        if (*rest != ':' || (at > text && !strchr("\" \t\n", at[-1])))
            continue;
        rest += 1 + strspn(rest + 1, "\" ");
        return (Word){ rest, (int)strcspn(rest, "\",\n} ") };
    }
    return (Word){ "", 0 };
}

static double json_number_of(const char *text, const char *key)
{
    return word_number(json_member(text, key));
}

static void read_json_report(ToolRun *run, const char *text)
{
    const char *results = strstr(text, "results"), *end = results ? strchr(results, '}') : NULL;
    if (!end || !strchr(end + 1, '}') || !(json_number_of(results, "MsgSize") >= 0)) {
        tool_run_cut_off(run, 0, "its results");
        return;
    }
    double median = json_number_of(results, "t_typical"), mean = json_number_of(results, "t_avg");
    PerftestRow row = { .bytes = json_number_of(results, "MsgSize"),
                        .iterations = json_number_of(results, "n_iterations"),
                        .bandwidth = json_number_of(results, "BW_average"),
                        .messages = json_number_of(results, "MsgRate"),
                        .latency = isnan(median) ? mean : median,
                        .mean_latency = mean,
                        .p99_latency = json_number_of(results, "percentile_99"),
                        .max_latency = json_number_of(results, "t_max") };
    /* The file names no unit. Gb/s and MiB/s differ by a factor of 119, so the message rate shows which it
     * is. */
    if (row.bandwidth > 10 * (row.messages * row.bytes * 8 / 1e3))
        row.bandwidth *= PERFTEST_MIB_IN_GIGABITS;
    add_row(run, "", &row, 0);
    tool_run_add(run, "best_bandwidth", row.bandwidth, (Measure){ "Gb/s" });
    label_test(run, json_member(text, "test"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        tool_run_label_word(run->setting, settings[i].name, json_member(text, settings[i].key));
    if (json_member(text, "cuda_device").length || word_is(json_member(text, "Use_ROCm_memory"), "ON"))
        tool_run_label(run->setting, "memory", "gpu");
    if (row.latency > 0)
        tool_run_label(run->setting, "latency", isnan(median) ? "mean" : "median");
}

static void read_perftest(ToolLog *log)
{
    for (const char *at = strstr(log->text, "test_info"), *next; at; at = next) {
        next = strstr(at + 1, "test_info");
        g_autofree char *text = next ? g_strndup(at, (size_t)(next - at)) : g_strdup(at);
        if (json_member(text, "test").length)
            read_json_report(tool_run_begin(log), text);
    }
    read_text(log);
}

const ToolFormat format_perftest = { "perftest",
                                     { "#iterations", "Number of qps", "Number_of_qps" },
                                     "keep all that a program such as ib_write_bw prints, without --output",
                                     read_perftest };
