/* One row for each sample, as RFC 4180 has it. */
#include "report/csv.h"

#include "base/quantity.h"
#include "base/text.h"
#include "report/report.h"

/* A spreadsheet would run a cell that starts like a formula, even a quoted one. */
void csv_add_text(GString *out, const char *text)
{
    g_autofree char *clean = text_printable(text ? text : "", text ? strlen(text) : 0);
    const char *start = clean + strspn(clean, " \t\n");
    bool formula = *start && strchr("=+-@", *start), quoted = formula || strpbrk(clean, ",;\"\t\n");
    g_string_append(out, formula ? "\"'" : quoted ? "\"" : "");
    for (const char *c = clean; *c; c++)
        g_string_append_len(out, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    g_string_append(out, quoted ? "\"," : ",");
}

static void add_number(GString *out, double value)
{
    g_string_append_printf(out, "%s,", isfinite(value) ? number_exact(value).text : "");
}

/* What every row says of the run, so that the rows of many runs can share a sheet. */
static char *run_columns(const Result *result)
{
    GString *out = g_string_new(NULL);
    add_number(out, result->score.value);
    for (int i = 0; i < 2; i++) {
        Divisor divisor = i ? result->watts : result->cores;
        add_number(out, score_per(result, divisor));
        add_number(out, divisor.value);
        csv_add_text(out, divisor.basis);
    }
    g_autofree char *date = text_date(result->record->header.start.started);
    csv_add_text(out, date);
    csv_add_text(out, result->record->header.id);
    return g_string_free(g_string_truncate(out, out->len - 1), FALSE);
}

char *report_csv(const Result *result, G_GNUC_UNUSED const char *dir)
{
    GString *out = g_string_new(
        "workload,case,nodes,verdict,finished,metric,unit,better,sample,value,"
        "score,score_per_core,cores,cores_basis,score_per_watt,watts,watts_basis,date,run_id\r\n");
    g_autofree char *end = run_columns(result);
    EACH(const CaseResult, each, result->cases) {
        g_autoptr(GString) start = g_string_new(NULL);
        g_autofree char *nodes = case_nodes(each->bench_case);
        csv_add_text(start, each->bench_case->workload->name);
        csv_add_text(start, each->bench_case->label);
        csv_add_text(start, nodes);
        csv_add_text(start, verdict_name(each->verdict));
        csv_add_text(start, result->record->ended ? "true" : "false");
        EACH(const MetricResult, metric, each->metrics)
            for (guint i = 0; i < metric->samples->len; i++) {
                g_string_append(out, start->str);
                csv_add_text(out, metric->name);
                csv_add_text(out, metric->unit);
                g_string_append_printf(out, "%s,%u,%s,%s\r\n", better_names[metric->better], i + 1,
                                       number_exact(g_array_index(metric->samples, double, i)).text, end);
            }
    }
    return g_string_free(out, FALSE);
}
