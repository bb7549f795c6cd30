/* Prometheus's text format. Names are fixed, and all that a user chose is in labels. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/check.h"
#include "report/report.h"
#include "report/words.h"

#include <math.h>

static const char *label(Page *page, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(name);
    g_string_append(text, "=\"");
    for (const char *c = page_clean(page, value ?: ""); *c; c++) {
        if (strchr("\\\"\n", *c))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *c == '\n' ? 'n' : *c);
    }
    return pool_printf(page->pool, "%s\"", text->str);
}

static void add_family(Page *page, const char *name, const char *help)
{
    page_add(page, "# HELP seatrial_%s %s\n# TYPE seatrial_%s gauge\n", name, help, name);
}

static void add_value(Page *page, const char *name, const char *labels, double value)
{
    if (isfinite(value))
        page_add(page, "seatrial_%s{%s} %s\n", name, labels, number_exact(value).text);
}

static void add_verdict(Page *page, const char *name, const char *labels, Verdict verdict)
{
    for (Verdict each = VERDICT_PASS; each <= VERDICT_FAIL; each++)
        page_add(page, "seatrial_%s{%s,verdict=\"%s\"} %d\n", name, labels, verdict_name(each),
                 each == verdict);
}

static void add_quotient(Page *page, const Result *result, const char *suite, const char *unit,
                         Divisor divisor)
{
    const char *quotient = pool_printf(page->pool, "score_per_%s", unit),
               *amount = pool_printf(page->pool, "score_%ss", unit),
               *labels = pool_printf(page->pool, "%s,%s", suite, label(page, "basis", divisor.basis));
    add_family(page, quotient, pool_printf(page->pool, "The score, divided by seatrial_%s.", amount));
    add_value(page, quotient, labels, score_per(result, divisor));
    add_family(page, amount, pool_printf(page->pool, "The %ss of the scored cases.", unit));
    add_value(page, amount, labels, divisor.value);
}

static const char *tag_labels(Page *page, const Result *result)
{
    const char *key, *labels = "";
    json_t *value;
    json_object_foreach(result->tags, key, value)
        labels = pool_printf(page->pool, "%s,tag_%s", labels, label(page, key, json_string_value(value)));
    return labels;
}

static void add_run(Page *page, const Result *result, const char *suite)
{
    const Record *record = result->record;
    const struct {
        const char *name, *help;
        double value;
    } figures[] = {
        { "run_finished", "0 while the run is unfinished.", record->ended > 0 },
        { "run_start_time_seconds", "When the run began.", record->header.start.started },
        { "run_steps_started", "Steps that have been started so far.", record->steps->len },
        { "score", "The score, once every case is measured.", result->score.value },
        { "score_low", "The lower bound of its 95% interval.", result->score.low },
        { "score_high", "The upper bound of its 95% interval.", result->score.high },
    };
    add_family(page, "run_info", "Which run this is.");
    page_add(page, "seatrial_run_info{%s,%s,%s,%s%s} 1\n", suite, label(page, "id", record->header.id),
             label(page, "engine", record_engine_name(record)),
             label(page, "suite_hash", record->suite->hash), tag_labels(page, result));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        add_family(page, figures[i].name, figures[i].help);
        add_value(page, figures[i].name, suite, figures[i].value);
    }
    add_quotient(page, result, suite, "core", result->cores);
    add_quotient(page, result, suite, "watt", result->watts);
    add_family(page, "verdict", "1 for the run's verdict.");
    add_verdict(page, "verdict", suite, result->verdict);
    if (result->added_gates) {
        add_family(page, "own_verdict", "1 for the verdict that the run had before gates were added to it.");
        add_verdict(page, "own_verdict", suite, result->own_verdict);
    }
    add_family(page, "claims", "How many of the claims behind the verdict are in each state.");
    for (ClaimState state = CLAIM_NOT_COVERED; state <= CLAIM_BROKEN; state++) {
        guint count = 0;
        EACH(const Claim, claim, result->all_claims)
            count += claim->state == state;
        page_add(page, "seatrial_claims{%s,state=\"%s\"} %u\n", suite, claim_state_names[state], count);
    }
    if (!result->acceptance)
        return;
    add_family(page, "nodes", "How many of a fleet's nodes have each status.");
    for (NodeStatus status = 0; status < NODE_STATUS_COUNT; status++)
        page_add(page, "seatrial_nodes{%s,status=\"%s\"} %u\n", suite, node_status_names[status],
                 acceptance_count(result->acceptance, status));
}

/* LABELS has the labels of each case, by its index. */
static void add_metrics(Page *page, const Result *result, const GPtrArray *labels)
{
    static const char *const families[][2] = {
        { "metric", "The median of a metric's samples so far." },
        { "metric_low", "The lower bound of its 95% interval." },
        { "metric_high", "The upper bound of its 95% interval." },
        { "metric_of_expected", "The figure of its worst part, as a share of what was expected." }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        add_family(page, families[i][0], families[i][1]);
        EACH(const CaseResult, each, result->cases)
            if (each->bench_case->runs)
                EACH(const MetricResult, metric, each->metrics) {
                    g_autofree char *all =
                        g_strjoin(",", labels->pdata[each_index], label(page, "metric", metric->name),
                                  label(page, "unit", metric->unit), NULL);
                    add_value(page, families[i][0], all,
                              (double[]){ metric->interval.value, metric->interval.low, metric->interval.high,
                                          metric_share(metric) }[i]);
                }
    }
}

static void add_ratios(Page *page, const Result *result, const GPtrArray *labels)
{
    static const char *const families[][2] = {
        { "ratio", "A metric over that of its base, as the median of the rounds." },
        { "ratio_low", "The lower bound of its interval." },
        { "ratio_high", "The upper bound of its interval." }
    };
    for (size_t i = 0; result->contrasts->len && i < G_N_ELEMENTS(families); i++) {
        add_family(page, families[i][0], families[i][1]);
        EACH(const Contrast, each, result->contrasts) {
            g_autofree char *all = g_strjoin(",", labels->pdata[each->result->bench_case->index],
                                             label(page, "metric", each->metric->name), NULL);
            add_value(page, families[i][0], all,
                      (double[]){ each->ratio.value, each->ratio.low, each->ratio.high }[i]);
        }
    }
}

char *report_prometheus(const Result *result, G_GNUC_UNUSED const char *dir)
{
    Page page = page_begin("", false);
    const char *suite = label(&page, "suite", result->record->suite->name);
    GPtrArray *labels = pool_array(page.pool);
    EACH(const CaseResult, each, result->cases)
        g_ptr_array_add(labels, pool_printf(page.pool, "%s,%s,%s,%s", suite,
                                            label(&page, "workload", each->bench_case->workload->name),
                                            label(&page, "case", each->bench_case->label),
                                            label(&page, "node", each->bench_case->node.name)));
    add_run(&page, result, suite);
    add_family(&page, "case_verdict", "1 for the case's verdict.");
    EACH(const CaseResult, each, result->cases)
        add_verdict(&page, "case_verdict", labels->pdata[each_index], each->verdict);
    add_family(&page, "case_runs", "Measured runs that have succeeded.");
    EACH(const CaseResult, each, result->cases)
        add_value(&page, "case_runs", labels->pdata[each_index], (double)each->bench_case->runs);
    add_family(&page, "case_revision",
               "A builtin's revision. Figures from different revisions cannot be compared.");
    EACH(const CaseResult, each, result->cases)
        if (case_has_revision(each->bench_case))
            add_value(&page, "case_revision", labels->pdata[each_index], each->bench_case->revision);
    add_metrics(&page, result, labels);
    add_ratios(&page, result, labels);
    return page_end(&page);
}

/* A node's worst finding in each layer that has any. Texts are left out, since each would be a new series. */
static void add_layers(Page *page, const Subject *subject)
{
    static const int levels[] = {
        [HEALTH_PASS] = 0, [HEALTH_UNKNOWN] = 1, [HEALTH_WARN] = 2, [HEALTH_UNVERIFIED] = 3, [HEALTH_FAIL] = 4
    };
    Layer last = LAYER_COUNT;
    EACH(const Finding, finding, subject->findings) {
        if (finding->layer != last)
            page_add(page, "seatrial_check_layer{%s,layer=\"%s\"} %d\n", label(page, "node", subject->name),
                     layer_name(finding->layer), levels[finding->health]);
        last = finding->layer;
    }
}

char *report_check_prometheus(const Checkup *checkup, double date)
{
    Page page = page_begin("", false);
    add_family(&page, "check_verdict", "1 for the verdict of the check.");
    for (Verdict each = VERDICT_PASS; each <= VERDICT_FAIL; each++)
        page_add(&page, "seatrial_check_verdict{verdict=\"%s\"} %d\n", verdict_name(each),
                 each == checkup->verdict);
    add_family(&page, "check_time_seconds", "When the check was made.");
    page_add(&page, "seatrial_check_time_seconds %.0f\n", date);
    add_family(&page, "check_layer",
               "How a layer stands: 0 passes, 1 is not covered, 2 warns, 3 is unproven, 4 fails.");
    add_layers(&page, checkup->whole);
    EACH(const Subject, node, checkup->nodes)
        add_layers(&page, node);
    return page_end(&page);
}
