/* One flat JSON document on each line, for OpenSearch and similar stores (docs/grid.md). Such a store fixes a
 * field's type by the first value that it sees, and limits the number of fields. So only tags add field
 * names, no name has a dot, a figure always has a decimal point, and an unknown value is left out. */
#include "base/text.h"
#include "report/report.h"
#include "report/words.h"

#include <float.h>

enum { ID_DIGITS = 16 };

static void set_text(json_t *document, const char *name, const char *text)
{
    if (text)
        json_object_set_new(document, name, json_text(text));
}

/* A store that guesses types maps a figure to a 32-bit float, and would refuse a document whose figure is too
 * large for one. */
static void set_figure(json_t *document, const char *name, double value)
{
    if (fabs(value) <= FLT_MAX)
        json_object_set_new(document, name, json_real(value));
}

static void set_divisors(json_t *document, Divisor cores, Divisor watts)
{
    set_figure(document, "cores", cores.value);
    set_text(document, "cores_basis", cores.basis);
    set_figure(document, "watts", watts.value);
    set_text(document, "watts_basis", watts.basis);
}

/* The fields that every document of the run repeats, since such a store has no joins. */
static json_t *run_fields(const Result *result)
{
    const Record *record = result->record;
    const HostFacts *host = &record->header.start.host;
    g_autofree char *date = text_date(record->header.start.started);
    json_t *fields = json_pack("{ss sb}", "@timestamp", date, "finished", record->ended > 0), *value;
    set_text(fields, "run_id", record->header.id);
    set_text(fields, "added_gates", result->added_gates);
    set_text(fields, "suite", record->suite->name);
    set_text(fields, "suite_hash", record->suite->hash);
    set_text(fields, "config_hash", record->header.hep.config_hash);
    set_text(fields, "engine", record_engine_name(record));
    set_text(fields, "seatrial_version", record->header.start.version);
    if (!record->engine.place) { /* otherwise these are of the runner's machine, which was not measured */
        set_text(fields, "hostname", host->hostname);
        set_text(fields, "cpu_model", host->cpu_model);
        set_text(fields, "kernel", host->kernel);
    }
    const char *key;
    json_object_foreach(result->tags, key, value) {
        g_autofree char *name = g_strconcat("tag_", key, NULL);
        set_text(fields, name, json_string_value(value));
    }
    return fields;
}

static json_t *document_new(json_t *fields, const char *kind, const char *id)
{
    json_t *document = json_copy(fields);
    set_text(document, "kind", kind);
    set_text(document, "id", id);
    return document;
}

/* Python's style is the one that writes 2.0 for a figure that is whole. */
static void add_line(Page *page, const json_t *document)
{
    json_append(page->out, document, STYLE_PYTHON, 0);
    g_string_append_c(page->out, '\n');
}

/* The ID of a document that belongs to the one with the ID PARENT, and is about something called NAME. NAME
 * may be of any length. */
static char *id_within(const char *parent, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return g_strdup_printf("%s-%.*s", parent, ID_DIGITS, digest);
}

static void add_run(Page *page, const Result *result, json_t *fields, const char *run_id)
{
    json_auto_t *document = document_new(fields, "run", run_id);
    set_text(document, "verdict", verdict_name(result->verdict));
    set_text(document, "own_verdict", result->added_gates ? verdict_name(result->own_verdict) : NULL);
    set_figure(document, "score", result->score.value);
    set_figure(document, "score_low", result->score.low);
    set_figure(document, "score_high", result->score.high);
    set_figure(document, "score_per_core", score_per(result, result->cores));
    set_figure(document, "score_per_watt", score_per(result, result->watts));
    set_divisors(document, result->cores, result->watts);
    json_object_set_new(document, "warnings", json_integer(result->warnings->len));
    add_line(page, document);
}

static void add_metric(Page *page, const CaseResult *result, const MetricResult *metric, json_t *fields,
                       const char *case_id)
{
    g_autofree char *id = id_within(case_id, metric->name);
    json_auto_t *document = document_new(fields, "metric", id);
    set_text(document, "metric", metric->name);
    set_text(document, "unit", metric->unit);
    set_text(document, "better", better_names[metric->better]);
    set_figure(document, "value", metric->interval.value);
    set_figure(document, "value_low", metric->interval.low);
    set_figure(document, "value_high", metric->interval.high);
    set_figure(document, "value_per_core", metric_per(result, metric, result->cores));
    set_figure(document, "value_per_watt", metric_per(result, metric, result->power.watts));
    set_figure(document, "of_expected", metric_share(metric));
    add_line(page, document);
}

static json_t *case_fields(const CaseResult *result, json_t *of_run)
{
    const Case *bench_case = result->bench_case;
    json_t *fields = json_copy(of_run), *params = json_array(), *value;
    g_autofree char *nodes = case_nodes(bench_case);
    g_auto(GStrv) names = g_strsplit(nodes, " ", -1);
    const char *key;
    json_object_foreach(bench_case->params, key, value)
        json_array_append_new(params, json_sprintf("%s=%s", key, json_string_value(value)));
    set_text(fields, "workload", bench_case->workload->name);
    set_text(fields, "case", bench_case->label);
    json_object_set_new(fields, "params", params);
    json_object_set_new(fields, "nodes", json_words((const char *const *)names));
    set_text(fields, "image_digest", bench_case->facts.digest);
    if (case_has_revision(bench_case))
        json_object_set_new(fields, "revision", json_integer(bench_case->revision));
    set_text(fields, "device_name", bench_case->facts.device);
    set_text(fields, "verdict", verdict_name(result->verdict));
    json_object_set_new(fields, "runs", json_integer(bench_case->runs));
    set_divisors(fields, result->cores, result->power.watts);
    return fields;
}

static void add_case(Page *page, const CaseResult *result, json_t *of_run, const char *run_id)
{
    g_autofree char *id = g_strdup_printf("%s-%d", run_id, result->bench_case->index);
    json_auto_t *fields = case_fields(result, of_run);
    json_auto_t *document = document_new(fields, "case", id);
    set_text(document, "reason", result->reason);
    add_line(page, document);
    EACH(const MetricResult, metric, result->metrics)
        if (metric->samples->len)
            add_metric(page, result, metric, fields, id);
}

static void add_contrast(Page *page, const Contrast *contrast, json_t *of_run, const char *run_id)
{
    g_autofree char *parent = g_strdup_printf("%s-%d-ratio", run_id, contrast->result->bench_case->index),
                    *id = id_within(parent, contrast->metric->name);
    json_auto_t *fields = case_fields(contrast->result, of_run);
    json_auto_t *document = document_new(fields, "comparison", id);
    set_text(document, "base", contrast->base->bench_case->label);
    set_text(document, "metric", contrast->metric->name);
    set_text(document, "change", change_kind_name(contrast->kind));
    set_figure(document, "ratio", contrast->ratio.value);
    set_figure(document, "ratio_low", contrast->ratio.low);
    set_figure(document, "ratio_high", contrast->ratio.high);
    add_line(page, document);
}

static void add_node(Page *page, const NodeRuling *ruling, json_t *of_run, const char *run_id)
{
    g_autofree char *id = id_within(run_id, ruling->name);
    json_auto_t *document = document_new(of_run, "node", id);
    json_object_set_new(document, "nodes", json_words(WORDS(ruling->name)));
    set_text(document, "status", node_status_names[ruling->status]);
    set_text(document, "reason", ruling->why);
    add_line(page, document);
}

char *report_ndjson(const Result *result, const char *dir)
{
    Page page = page_begin(dir, false);
    json_auto_t *fields = run_fields(result);
    const char *run_id = result->record->header.id ?: "";
    if (result->added_gates) /* or these documents would take the place of the run's own */
        run_id = pool_keep(page.pool, id_within(run_id, result->added_gates), g_free);
    add_run(&page, result, fields, run_id);
    EACH(const CaseResult, each, result->cases)
        add_case(&page, each, fields, run_id);
    EACH(const Contrast, each, result->contrasts)
        add_contrast(&page, each, fields, run_id);
    EACH(const NodeRuling, ruling, result->acceptance ? result->acceptance->nodes : NULL)
        add_node(&page, ruling, fields, run_id);
    return page_end(&page);
}
