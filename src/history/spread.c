/* How much a figure varies from one run to another, for `compare --history`. */
#include "base/quantity.h"
#include "base/text.h"
#include "history/digest.h"
#include "history/fit.h"
#include "history/history.h"

/* If the figure has several variants of its settings, this takes the one with the most runs. */
static const PastFigure *find_figure(const History *history, const Case *bench_case,
                                     const MetricResult *metric)
{
    g_autofree char *key = figure_key(bench_case->workload->name, bench_case->revision, bench_case->params,
                                      metric->name, metric->unit, metric->better == BETTER_LOWER, false);
    const PastFigure *found = NULL;
    EACH(const PastFigure, figure, history->figures)
        if (text_is(figure->key, key) && (!found || figure->runs->len > found->runs->len))
            found = figure;
    return found;
}

/* The spread leaves out changes of level. It includes outliers, since either run of a comparison may be an
 * outlier. */
static void add_series(Spread *spread, const PastFigure *figure, PastSeries *series, Pool *pool)
{
    guint count = series->values->len;
    const SeriesFit *fit = fit_series(figure, series, FALSE_CHANGES, pool);
    for (guint i = 0; i < count; i++) {
        double residual = fabs(fit->scaled[i] - fit->levels.fitted[i]);
        g_array_append_val(spread->residuals, residual);
        spread->samples += (past_value(series, i)->samples - spread->samples) / spread->residuals->len;
    }
    spread->levels += fit->levels.shifts->len + 1;
    spread->correlation = fmax(spread->correlation, fit->levels.noise.correlation);
}

Spread history_spread(const void *history, const Record *record, const Case *bench_case,
                      const MetricResult *metric)
{
    Pool *pool = ((const History *)history)->pool;
    const PastFigure *figure = find_figure(history, bench_case, metric);
    Spread spread = { pool_values(pool, sizeof(double)), .logs = figure && figure->logs };
    if (!figure)
        return spread;
    const char *node = digest_owners(record, bench_case, pool)->pdata[0];
    EACH(PastSeries, series, figure->series)
        if (text_is(series->node, node) && series->values->len >= FEWEST_FOR_SPREAD)
            add_series(&spread, figure, series, pool);
    /* A node without enough history of its own is taken to vary as the other nodes do. */
    bool borrows = spread.residuals->len == 0;
    EACH(PastSeries, series, figure->series)
        if (borrows && series->values->len >= FEWEST_FOR_SPREAD)
            add_series(&spread, figure, series, pool);
    g_array_sort(spread.residuals, compare_doubles);
    return spread;
}
