/* fio's JSON. Jobs of one name, as numjobs makes without group_reporting, count as one. */
#include "readers/documents.h"
#include "readers/formats.h"

#include <errno.h>
#include <math.h>

typedef struct {
    char *name;
    const char *job;
    double bw, iops, waited, p99; /* WAITED is the latency, weighted by IOPS */
} Flow;

/* In microseconds: fio 3 gives nanoseconds, under another key. */
static double latency(const json_t *side, const char *kind, const char *group, const char *key)
{
    g_autofree char *precise = g_strconcat(kind, "_ns", NULL);
    const json_t *found = json_at(side, precise) ? json_at(side, precise) : json_at(side, kind);
    return json_figure_value(json_object_get(group ? json_at(found, group) : found, key)) /
           (json_at(side, precise) ? 1000 : 1);
}

static void add_job(ToolRun *run, const json_t *job, GHashTable *by_name, GPtrArray *flows, Pool *pool)
{
    static const char *const directions[] = { "read", "write", "trim", "mixed" };
    g_autofree char *name = name_from(json_text_at(job, "jobname"));
    for (size_t i = 0; i < G_N_ELEMENTS(directions); i++) {
        const json_t *side = json_at(job, directions[i]);
        double bw = json_figure_at(side, "bw"), iops = json_figure_at(side, "iops");
        if (!(bw > 0 || iops > 0))
            continue;
        char *key = pool_printf(pool, "%s_%s", *name ? name : "job", directions[i]);
        Flow *flow = g_hash_table_lookup(by_name, key);
        if (!flow) {
            g_hash_table_insert(by_name, key, flow = pool_alloc(pool, sizeof *flow));
            *flow = (Flow){ key, json_text_at(job, "jobname"), .p99 = NAN };
            g_ptr_array_add(flows, flow);
        }
        if (g_strcmp0(flow->job, json_text_at(job, "jobname")) != 0) {
            tool_run_fail(
                run, 0, "two jobs would both be called %s: tell them apart by ASCII letters or digits", key);
            continue;
        }
        double mean = latency(side, "clat", NULL, "mean"),
               p99 = latency(side, "clat", "percentile", "99.000000");
        if (isnan(p99)) /* lat_percentiles moves them */
            p99 = latency(side, "lat", "percentile", "99.000000");
        /* A latency of 0 was not measured, as with gtod_reduce. */
        flow->waited += mean > 0 ? mean * iops : NAN;
        flow->p99 = fmax(flow->p99, p99 > 0 ? p99 : NAN);
        flow->bw += bw;
        flow->iops += iops;
    }
}

static void read_report(ToolRun *run, const json_t *report, long line)
{
    static const char *const options[] = { "rw", "bs", "iodepth", "numjobs", "ioengine", "direct" };
    const json_t *jobs = json_at(report, "jobs") ? json_at(report, "jobs") : json_at(report, "client_stats");
    g_autoptr(Pool) pool = pool_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *flows = pool_array(pool);
    size_t i;
    json_t *job;
    json_array_foreach(jobs, i, job) {
        const char *name = json_text_at(job, "jobname");
        double error = json_figure_at(job, "error");
        run->attempt->wrong_answer |= error == EILSEQ; /* which is how verify= speaks */
        if (error > 0)
            tool_run_fail(run, line, "the job '%s' ended with error %.0f (%s)", name ? name : "", error,
                          strerror((int)fmin(error, 1000)));
        add_job(run, job, by_name, flows, pool);
    }
    EACH(const Flow, flow, flows) {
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
}

static void read_fio(ToolLog *log)
{
    Documents documents = { log->text, "fio version" };
    /* A job that was stopped early reports no error. */
    bool stopped = strstr(log->text, "fio: terminating on signal");
    while (documents_next(&documents)) {
        ToolRun *run = tool_run_begin(log);
        documents_vouch(&documents, run);
        read_report(run, documents.object, documents.line);
        if (stopped)
            tool_run_fail(run, 0, "fio was stopped by a signal");
    }
}

const ToolFormat format_fio = {
    "fio", { "\"fio version\"", "Run status group " }, "run fio with --output-format=json", read_fio
};
