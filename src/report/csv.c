/* One row for each sample, as RFC 4180 has it. */
#include "base/quantity.h"
#include "base/text.h"
#include "report/report.h"

/* A spreadsheet would run a cell that starts like a formula, even a quoted one. */
static void add_text(GString *out, const char *text)
{
    g_autofree char *clean = text_printable(text ? text : "", text ? strlen(text) : 0);
    const char *start = clean + strspn(clean, " \t\n");
    bool formula = *start && strchr("=+-@", *start), quoted = formula || strpbrk(clean, ",;\"\t\n");
    g_string_append(out, formula ? "\"'" : quoted ? "\"" : "");
    for (const char *c = clean; *c; c++)
        g_string_append_len(out, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    g_string_append(out, quoted ? "\"," : ",");
}

char *report_csv(const Result *result, G_GNUC_UNUSED const char *dir)
{
    GString *out = g_string_new("workload,case,nodes,verdict,finished,metric,unit,better,sample,value\r\n");
    EACH(const CaseResult, each, result->cases) {
        g_autoptr(GString) start = g_string_new(NULL);
        g_autofree char *nodes = case_nodes(each->bench_case);
        add_text(start, each->bench_case->workload->name);
        add_text(start, each->bench_case->label);
        add_text(start, nodes);
        add_text(start, verdict_name(each->verdict));
        add_text(start, result->record->ended ? "true" : "false");
        EACH(const MetricResult, metric, each->metrics)
            for (guint i = 0; i < metric->samples->len; i++) {
                g_string_append(out, start->str);
                add_text(out, metric->name);
                add_text(out, metric->unit);
                g_string_append_printf(out, "%s,%u,%s\r\n", better_names[metric->better], i + 1,
                                       number_exact(g_array_index(metric->samples, double, i)).text);
            }
    }
    return g_string_free(out, FALSE);
}
