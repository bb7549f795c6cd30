/* The figures of the nodes that passed, as a file for --hardware. docs/expected.md has the rule. */
#include "base/quantity.h"
#include "base/text.h"
#include "model/answers.h"
#include "report/report.h"

#include <math.h>

#define MARGIN 0.2 /* from the median to the floor, unless the metric's own effect is larger */
#define SLACK 0.05 /* by which even the worst part that passed clears the floor */

typedef struct {
    const char *name; /* WORKLOAD.METRIC */
    const MetricResult *example;
    GArray *values;
    double applied_limit; /* the loosest floor or ceiling that applied to any of VALUES, or NaN if none did */
    int revision;         /* of the builtin that measured it; 0 for any other workload */
    bool mixed;           /* its parts are of several kinds, for which one number would not do */
} SavedFigure;

typedef struct {
    const Breakdown *origin; /* NULL for the workloads that name no device */
    GPtrArray *figures;      /* of SavedFigure */
} SavedModel;

static SavedModel *model_for(GPtrArray *models, const Breakdown *origin, Pool *pool)
{
    origin = origin && origin->device ? origin : NULL;
    EACH(SavedModel, model, models)
        if (origin && model->origin
                ? origin->device == model->origin->device && origin->units == model->origin->units
                : origin == model->origin)
            return model;
    SavedModel *model = pool_alloc(pool, sizeof *model);
    *model = (SavedModel){ origin, pool_array(pool) };
    g_ptr_array_add(models, model);
    return model;
}

static SavedFigure *add_value(SavedModel *model, const Case *bench_case, const MetricResult *metric,
                              double value, const Expectation *expectation, Pool *pool)
{
    g_autofree char *name = g_strconcat(bench_case->workload->name, ".", metric->name, NULL);
    SavedFigure *figure = NULL;
    EACH(SavedFigure, known, model->figures)
        figure = text_is(known->name, name) ? known : figure;
    if (!figure) {
        g_ptr_array_add(model->figures, figure = pool_alloc(pool, sizeof *figure));
        *figure = (SavedFigure){ pool_text(pool, name), metric, pool_values(pool, sizeof(double)), NAN,
                                 case_has_revision(bench_case) ? bench_case->revision : 0 };
    }
    if (expectation->basis)
        figure->applied_limit =
            (metric->better == BETTER_LOWER ? fmax : fmin)(figure->applied_limit, expectation->limit);
    g_array_append_val(figure->values, value);
    return figure;
}

static void add_metric(GPtrArray *models, const Case *bench_case, const MetricResult *metric, Pool *pool)
{
    EACH(const PartSeries, part, metric->parts) {
        SavedFigure *figure = add_value(model_for(models, part->origin, pool), bench_case, metric,
                                        part->interval.value, &part->expectation, pool);
        const PartSeries *first = figure->example->parts ? figure->example->parts->pdata[0] : part;
        figure->mixed |= part->kind != first->kind || part->link < first->link || part->link > first->link;
    }
    for (guint i = 0; !metric->parts && i < MAX(1, metric->copy_count); i++)
        add_value(model_for(models, case_breakdown(bench_case), pool), bench_case, metric,
                  metric->copy_count ? metric->copies[i].value : metric->interval.value, &metric->expectation,
                  pool);
}

/* A figure is known by its workload and its metric alone, so one that depends on a matrix's value or on the
 * size of the fleet cannot be saved. */
static bool represents_hardware(const CaseResult *each, GHashTable *suspects)
{
    const Case *bench_case = each->bench_case;
    EACH(const Node, node, bench_case->team)
        if (node->name && g_hash_table_contains(suspects, node->name))
            return false;
    return each->verdict == VERDICT_PASS && case_is_scored(bench_case) && bench_case->team->len <= 2 &&
           workload_points(bench_case->workload) == 1;
}

static void append_quoted(GString *out, const char *before, const char *text, const char *after)
{
    json_auto_t *string = json_text(text);
    g_autofree char *quoted = json_format(string, STYLE_COMPACT);
    g_string_append_printf(out, "%s%s%s", before, quoted, after);
}

/* Rounds VALUE to four digits, without the thousands separators that a report's numbers have. */
static Figure four_digits(double value)
{
    Figure figure;
    return number_exact(
        g_ascii_strtod(g_ascii_formatd(figure.text, sizeof figure.text, "%.4g", value), NULL));
}

static void append_figures(GString *out, const SavedModel *model, const char *indent)
{
    EACH(const SavedFigure, figure, model->figures) {
        g_array_sort(figure->values, compare_doubles);
        const double *values = doubles_of(figure->values);
        guint count = figure->values->len;
        double median = values[count / 2], margin = fmax(MARGIN, figure->example->declared->effect);
        bool lower = figure->example->better == BETTER_LOWER;
        double limit = lower ? fmax(median * (1 + margin), values[count - 1] * (1 + SLACK))
                             : fmin(median * (1 - margin), values[0] * (1 - SLACK));
        /* The file takes the place of the shipped table, so its limit must be at least as strict. */
        limit = (lower ? fmin : fmax)(limit, figure->applied_limit);
        if (figure->mixed || !(limit > 0 && median > 0))
            continue;
        append_quoted(out, indent, figure->name, ": ");
        g_string_append_printf(out, "{expected: %s, %s: %s", four_digits(median).text,
                               lower ? "ceiling" : "floor", four_digits(limit).text);
        if (figure->revision)
            g_string_append_printf(out, ", revision: %d", figure->revision);
        g_string_append(out, "}\n");
    }
}

/* Returns whether it has any figure. */
static bool append_model(GString *out, const SavedModel *model, const Record *record)
{
    const Breakdown *origin = model->origin;
    g_autoptr(GString) figures = g_string_new(NULL);
    append_figures(figures, model, origin ? "      " : "  ");
    if (figures->len && origin) {
        g_autofree char *title = origin->units > 0
                                     ? g_strdup_printf("%s with %d units", origin->device, origin->units)
                                     : g_strdup(origin->device);
        append_quoted(out, "  ", title, ":\n");
        append_quoted(out, "    names: [", origin->device, "]\n");
        if (origin->units > 0)
            g_string_append_printf(out, "    units: %d\n", origin->units);
        append_quoted(out, "    source: ", record->header.id, "\n    figures:\n");
    }
    g_string_append(out, figures->str);
    return figures->len;
}

char *report_hardware(const Result *result, G_GNUC_UNUSED const char *dir)
{
    g_autoptr(Pool) pool = pool_new();
    GHashTable *suspects = pool_text_table(pool);
    EACH(const Suspect, suspect, result->suspects)
        EACH(const Node, node, suspect->nodes)
            g_hash_table_add(suspects, (void *)(node->name ?: ""));
    GPtrArray *models = pool_array(pool);
    EACH(const CaseResult, each, result->cases)
        EACH(const MetricResult, metric, represents_hardware(each, suspects) ? each->metrics : NULL)
            if (metric->declared && metric->samples->len)
                add_metric(models, each->bench_case, metric, pool);

    g_autoptr(GString) named = g_string_new(NULL), unnamed = g_string_new(NULL);
    bool any = false;
    EACH(const SavedModel, model, models)
        any |= append_model(model->origin ? named : unnamed, model, result->record);
    return any ? g_strconcat("# What the nodes that passed have measured. To use these as floors: seatrial "
                             "run SUITE --hardware FILE\n",
                             named->len ? "models:\n" : "", named->str, unnamed->len ? "figures:\n" : "",
                             unnamed->str, NULL)
               : NULL;
}
