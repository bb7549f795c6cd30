/* fio's JSON. Jobs of one name and group, as numjobs makes without group_reporting, count as one. */
#include "base/text.h"
#include "readers/documents.h"
#include "readers/formats.h"

#include <errno.h>
#include <math.h>

typedef struct {
    char *name;
    const char *job;
    double group;
    double bw, iops, waited, p99; /* WAITED is the latency, weighted by IOPS */
} JobTotals;

/* In microseconds: fio 3 gives nanoseconds, under another key. */
static double latency(const json_t *side, const char *kind, const char *group, const char *key)
{
    g_autofree char *precise = g_strconcat(kind, "_ns", NULL);
    const json_t *found = json_at(side, precise) ? json_at(side, precise) : json_at(side, kind);
    return json_figure_value(json_object_get(group ? json_at(found, group) : found, key)) /
           (json_at(side, precise) ? 1000 : 1);
}

static const char *const directions[] = { "read", "write", "trim", "mixed" };

/* In a client's report there may be global options for each server. */
static const char *option_of(const json_t *report, const json_t *job, const char *name)
{
    const json_t *global = json_at(report, "global options");
    return json_text_at(json_at(job, "job options"), name)
               ?: json_text_at(json_is_array(global) ? json_array_get(global, 0) : global, name);
}

/* A final report has an estimate of 0, or of INT_MAX or more, which stands for none. */
static bool has_time_left(const json_t *job)
{
    double eta = json_figure_at(job, "eta");
    return eta > 0 && eta < G_MAXINT32;
}

static void check_job(ToolRun *run, const json_t *report, const json_t *job, long line)
{
    const char *name = json_text_at(job, "jobname") ?: "", *mode = option_of(report, job, "rw") ?: "",
               *engine = option_of(report, job, "ioengine");
    double error = json_figure_at(job, "error"), ignored = json_figure_at(job, "total_err"), moved = 0;
    if (!(error > 0) && ignored > 0) /* continue_on_error */
        error = fmax(json_figure_at(job, "first_error"), 1);
    run->attempt->wrong_answer |= error == EILSEQ; /* that is how fio reports a verify= mismatch */
    if (error > 0)
        tool_run_fail(run, line, "the job '%s' ended with error %.0f (%s)", name, error,
                      strerror((int)fmin(error, 1000)));
    if (has_time_left(job))
        tool_run_cut_off(run, line, "its final report");
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const json_t *side = json_at(job, directions[i]);
        double bw = json_figure_at(side, "bw"), iops = json_figure_at(side, "iops");
        if (side && !(bw >= 0 && iops >= 0 && isfinite(bw + iops)))
            tool_run_fail(run, line, "the job '%s' has no figure for its %s bandwidth or IOPS", name,
                          directions[i]);
        moved += bw > 0 || iops > 0;
    }
    /* These jobs only load the machine or create files, so they move no data. */
    bool idle = text_is(engine, "cpuio") || text_is(engine, "exec") || option_of(report, job, "create_only");
    if (!moved && !idle)
        tool_run_fail(run, line, "the job '%s' moved nothing", name);
    /* In an even mix of a thousand requests, reads or writes cannot be missing by chance. */
    bool even = (text_is(mode, "rw") || text_is(mode, "randrw") || text_is(mode, "readwrite")) &&
                !option_of(report, job, "rwmixread") && !option_of(report, job, "rwmixwrite") &&
                !option_of(report, job, "verify_only");
    double reads = json_figure_at(job, "read.total_ios"), writes = json_figure_at(job, "write.total_ios");
    if (even && reads * writes == 0 && reads + writes > 1000)
        tool_run_fail(run, line, "the job '%s' was to read and write, and did only one of them", name);
}

static void add_job(ToolRun *run, const json_t *job, GHashTable *by_name, GPtrArray *flows, Pool *pool)
{
    double group = fmax(json_figure_at(job, "groupid"), 0);
    g_autofree char *name = name_from(json_text_at(job, "jobname"));
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const json_t *side = json_at(job, directions[i]);
        double bw = json_figure_at(side, "bw"), iops = json_figure_at(side, "iops");
        if (!(bw > 0 || iops > 0))
            continue;
        char *key = pool_printf(pool, "%s_%s", *name ? name : "job", directions[i]);
        JobTotals *flow = g_hash_table_lookup(by_name, key);
        /* Groups run one after the other, or are meant to be reported apart. */
        if (flow && flow->group != group && text_is(flow->job, json_text_at(job, "jobname"))) {
            key = pool_printf(pool, "%s_group%.0f_%s", *name ? name : "job", fmin(group, 1e6), directions[i]);
            flow = g_hash_table_lookup(by_name, key);
        }
        if (!flow) {
            g_hash_table_insert(by_name, key, flow = pool_alloc(pool, sizeof *flow));
            *flow = (JobTotals){ key, json_text_at(job, "jobname"), group, .p99 = NAN };
            g_ptr_array_add(flows, flow);
        }
        if (g_strcmp0(flow->job, json_text_at(job, "jobname")) != 0) {
            tool_run_fail(
                run, 0, "two jobs would both be called %s: tell them apart by ASCII letters or digits", key);
            continue;
        }
        double mean = latency(side, "clat", NULL, "mean"),
               p99 = latency(side, "clat", "percentile", "99.000000");
        if (isnan(p99)) /* lat_percentiles puts them under this key */
            p99 = latency(side, "lat", "percentile", "99.000000");
        /* A latency of 0 was not measured, as with gtod_reduce. */
        flow->waited += mean > 0 ? mean * iops : NAN;
        flow->p99 = fmax(flow->p99, p99 > 0 ? p99 : NAN);
        flow->bw += bw;
        flow->iops += iops;
    }
}

static const json_t *jobs_of(const json_t *report)
{
    return json_at(report, "jobs") ?: json_at(report, "client_stats");
}

/* Any option may change what is measured, except those that only control the reporting. */
static void label_options(json_t *labels, const char *prefix, json_t *options)
{
    const char *name;
    json_t *value;
    json_object_foreach(options, name, value) {
        if (strstr(name, "log") || strstr(name, "percentile") ||
            g_strv_contains(
                WORDS("name", "description", "group_reporting", "randseed", "unlink", "hostname", "port"),
                name))
            continue;
        g_autofree char *whole = g_strconcat(prefix, " ", name, NULL), *key = name_from(whole);
        tool_run_label(labels, key, text_is(json_string_value(value), "") ? "yes" : json_string_value(value));
    }
}

static void label_variant(ToolRun *run, const json_t *report)
{
    json_t *global = json_at(report, "global options");
    json_auto_t *names = json_object(), *hosts = json_object();
    const json_t *first = json_array_get(jobs_of(report), 0);
    label_options(run->variant, "", json_is_array(global) ? json_array_get(global, 0) : global);
    EACH_JSON(job, jobs_of(report)) {
        const char *name = json_text_at(job, "jobname") ?: "";
        bool same_name = text_is(name, json_text_at(first, "jobname"));
        g_autofree char *prefix = !same_name ? g_strdup(name)
                                  : json_equal(json_at(job, "job options"), json_at(first, "job options"))
                                      ? g_strdup("")
                                      : g_strdup_printf("job%zu", job_index);
        label_options(run->variant, prefix, json_at(job, "job options"));
        json_object_set_new(names, name, json_null());
        if (!text_is(name, "All clients"))
            json_object_set_new(hosts, json_text_at(job, "hostname"), json_null());
    }
    g_autofree char *all_names = json_list_keys(names), *all_hosts = json_list_keys(hosts);
    tool_run_label(run->variant, "jobs", json_object_size(names) > 1 ? all_names : NULL);
    tool_run_label(run->variant, "hosts", json_object_size(hosts) ? all_hosts : NULL);
}

static void read_report(ToolRun *run, const json_t *report, long line)
{
    static const char *const options[] = { "rw", "bs", "iodepth", "numjobs", "ioengine", "direct" };
    const json_t *jobs = jobs_of(report);
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *flows = pool_array(pool);
    size_t i;
    json_t *job;
    json_array_foreach(jobs, i, job) {
        check_job(run, report, job, line);
        add_job(run, job, by_name, flows, pool);
    }
    EACH(const JobTotals, flow, flows) {
        tool_run_add_of(run, flow->name, "bw", flow->bw, (Measure){ "KiB/s" });
        tool_run_add_of(run, flow->name, "iops", flow->iops, (Measure){ "IO/s" });
        tool_run_add_of(run, flow->name, "latency", flow->waited / flow->iops,
                        (Measure){ "us", .lower = true });
        tool_run_add_of(run, flow->name, "latency_p99", flow->p99, (Measure){ "us", .lower = true });
    }
    job = json_array_get(jobs, 0);
    tool_run_label(run->setting, "job", json_text_at(job, "jobname"));
    for (i = 0; i < G_N_ELEMENTS(options); i++) {
        tool_run_label(run->setting, options[i], json_text_at(json_at(report, "global options"), options[i]));
        tool_run_label(run->setting, options[i], json_text_at(json_at(job, "job options"), options[i]));
    }
    label_variant(run, report);
}

/* Whether the job LATER continues the job EARLIER, which is in a report from GAP ms before. */
static bool job_goes_on(const json_t *earlier, const json_t *later, double gap, bool *outlasts)
{
    double began = json_figure_at(earlier, "job_start");
    if (!text_is(json_text_at(earlier, "jobname"), json_text_at(later, "jobname")) ||
        (json_at(earlier, "job options") &&
         !json_equal(json_at(earlier, "job options"), json_at(later, "job options"))) ||
        (began > 0 && began != json_figure_at(later, "job_start")))
        return false;
    bool unfinished = has_time_left(earlier);
    *outlasts |= began > 0;
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const json_t *before = json_at(earlier, directions[i]), *after = json_at(later, directions[i]);
        double time = json_figure_at(after, "runtime") / json_figure_at(before, "runtime") - 1,
               bytes = json_figure_at(after, "io_bytes") / json_figure_at(before, "io_bytes") - 1;
        /* More bytes in no more time mean that this is another machine's job, which ran at the same
         * moment. */
        if (!(began > 0) && !unfinished && (time < 0 || bytes < 0 || bytes > 10 * time + 0.001))
            return false;
        *outlasts |= json_figure_at(after, "runtime") > gap;
    }
    return true;
}

/* With --status-interval, each report covers the run so far. A run that began after the earlier report cannot
 * have lasted longer than the time between the two. */
static bool supersedes(const json_t *later, const json_t *earlier)
{
    double seconds = json_figure_at(later, "timestamp") - json_figure_at(earlier, "timestamp"),
           gap = json_figure_at(later, "timestamp_ms") - json_figure_at(earlier, "timestamp_ms");
    bool outlasts = false;
    if (!(seconds >= 0) || json_array_size(jobs_of(later)) != json_array_size(jobs_of(earlier)))
        return false;
    EACH_JSON(job, jobs_of(earlier))
        if (!job_goes_on(job, json_array_get(jobs_of(later), job_index),
                         isnan(gap) ? 1000 * (seconds + 1) : gap, &outlasts))
            return false;
    return outlasts;
}

/* A job that was stopped early, or that a signal killed, reports no error. */
static const char *find_complaint(const char *text)
{
    for (const char *at = text; (at = strstr(at, "fio: ")); at = strchrnul(at, '\n'))
        for (const char *const *sign =
                 WORDS("terminating on signal", "got signal=", " disappeared ", "hasn't exited in",
                       "failed to start", "failed to connect", "timed out", "timeout on cmd", "startup hung",
                       "io_u error", ", err=");
             *sign; sign++)
            if (g_strstr_len(at, (gssize)MIN(strcspn(at, "\n"), 400), *sign))
                return at;
    return NULL;
}

static void read_fio(ToolLog *log)
{
    Documents documents = { log->text, "fio version" };
    const char *complaint = find_complaint(log->text);
    json_auto_t *earlier = NULL;
    while (documents_next(&documents)) {
        if (supersedes(documents.object, earlier) && log->runs->len <= MOST_TOOL_RUNS)
            g_ptr_array_set_size(log->runs, (int)log->runs->len - 1);
        json_decref(earlier);
        earlier = json_incref(documents.object);
        ToolRun *run = tool_run_begin(log);
        run->line = documents.line;
        documents_check(&documents, run);
        read_report(run, documents.object, documents.line);
        if (complaint && g_str_has_prefix(complaint, "fio: terminating on signal"))
            tool_run_fail(run, 0, "fio was stopped by a signal");
        else if (complaint)
            tool_run_fail(run, 0, "it reports '%.*s'", (int)MIN(strcspn(complaint, "\n"), 400), complaint);
    }
}

const ToolFormat format_fio = {
    "fio", { "\"fio version\"", "Run status group " }, "run fio with --output-format=json", read_fio
};
