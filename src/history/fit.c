#include "history/fit.h"

#define LEAST_CHANGE 0.015
enum { FEWEST_FOR_FLEET = 3, POLISHES = 3 };

static double *scaled_values(const PastFigure *figure, const PastSeries *series, Pool *pool)
{
    double *scaled = pool_alloc(pool, series->values->len * sizeof *scaled);
    for (guint i = 0; i < series->values->len; i++)
        scaled[i] = figure->logs ? log(past_value(series, i)->value) : past_value(series, i)->value;
    return scaled;
}

/* The values of one run, each less its node's offset. */
typedef struct {
    double *values;
    guint count;
    PastValue typical;
    guint votes[CONDITIONS_COUNT];
} Column;

/* One step of Boyer and Moore's majority vote, which finds the conditions that most nodes share, if there are
 * any. */
static void vote(Column *column, const PastValue *value)
{
    column->typical.run = value->run;
    column->typical.column = value->column;
    for (int kind = 0; kind < CONDITIONS_COUNT; kind++) {
        if (!column->votes[kind])
            column->typical.conditions[kind] = value->conditions[kind];
        column->votes[kind] += column->typical.conditions[kind] == value->conditions[kind] ? 1 : -1;
    }
}

/* Tukey's median polish models each value as an effect of its run plus an effect of its node. The plain
 * median of each run would move whenever faster nodes joined. */
static void polish(const PastFigure *figure, Column *columns, Pool *scratch)
{
    guint nodes = figure->series->len, runs = figure->runs->len;
    double **scaled = pool_alloc(scratch, nodes * sizeof *scaled),
           *offsets = pool_alloc(scratch, nodes * sizeof *offsets),
           *rest = pool_alloc(scratch, runs * sizeof *rest);
    EACH(const PastSeries, series, figure->series)
        scaled[series_index] = scaled_values(figure, series, scratch);
    for (int round = 0; round < POLISHES; round++) {
        for (guint i = 0; i < runs; i++)
            columns[i].count = 0;
        EACH(const PastSeries, series, figure->series) {
            const double *own = scaled[series_index];
            for (guint i = 0; i < series->values->len; i++)
                rest[i] = own[i] - columns[past_value(series, i)->column].typical.value;
            offsets[series_index] = values_quantile(rest, series->values->len, 0.5);
            for (guint i = 0; i < series->values->len; i++) {
                Column *column = &columns[past_value(series, i)->column];
                column->values[column->count++] = own[i] - offsets[series_index];
            }
        }
        for (guint i = 0; i < runs; i++)
            columns[i].typical.value = values_quantile(columns[i].values, columns[i].count, 0.5);
    }
    double usual = values_quantile(offsets, nodes, 0.5);
    for (guint i = 0; i < runs; i++)
        columns[i].typical.value = figure_unscaled(figure, columns[i].typical.value + usual);
}

void fit_add_fleet(PastFigure *figure, Pool *pool)
{
    if (figure->series->len < FEWEST_FOR_FLEET)
        return;
    g_autoptr(Pool) scratch = pool_new();
    guint runs = figure->runs->len;
    Column *columns = pool_alloc(scratch, runs * sizeof *columns);
    double *sizes = pool_alloc(scratch, runs * sizeof *sizes);
    EACH(const PastSeries, series, figure->series)
        for (guint i = 0; i < series->values->len; i++) {
            sizes[past_value(series, i)->column]++;
            vote(&columns[past_value(series, i)->column], past_value(series, i));
        }
    for (guint i = 0; i < runs; i++)
        columns[i].values = pool_alloc(scratch, (size_t)sizes[i] * sizeof(double));
    /* A run of just a few of the nodes, such as a retest, is left out of the fleet's series. */
    double fewest = fmax(FEWEST_FOR_FLEET, values_median(sizes, runs) / 4);
    polish(figure, columns, scratch);
    GArray *values = pool_values(pool, sizeof(PastValue));
    for (guint i = 0; i < runs; i++) {
        double value = columns[i].typical.value;
        if (sizes[i] >= fewest && (figure->logs ? isnormal(value) : isfinite(value)))
            g_array_append_val(values, columns[i].typical);
    }
    if (values->len == 0)
        return;
    figure->fleet = pool_alloc(pool, sizeof *figure->fleet);
    *figure->fleet = (PastSeries){ "the fleet", values, NAN };
}

/* The smallest change worth reporting is a share of the median. If the median is 0, as for a count of errors,
 * it is a share of the largest value. */
static double least_change(const PastFigure *figure, const SeriesFit *fit)
{
    if (figure->logs)
        return LEAST_CHANGE;
    double largest = 0;
    for (guint i = 0; i < fit->series->values->len; i++)
        largest = fmax(largest, fabs(fit->scaled[i]));
    return fmax(1e-150,
                LEAST_CHANGE * (fabs(values_median(fit->scaled, fit->series->values->len)) ?: largest));
}

/* Marks the values at which the conditions changed. Returns NULL if they change so often that a change of
 * level could coincide with one by chance. */
static const bool *mark_new_conditions(const PastSeries *series, Pool *pool)
{
    guint count = series->values->len, marks = 0;
    bool *marked = pool_alloc(pool, count * sizeof *marked);
    for (guint i = 1; i < count; i++) {
        for (int kind = 0; kind < CONDITIONS_COUNT; kind++)
            marked[i] |=
                past_value(series, i)->conditions[kind] != past_value(series, i - 1)->conditions[kind];
        marks += marked[i];
    }
    return marks * 2 * SHORTEST_LEVEL <= count ? marked : NULL;
}

static Levels find_levels(const PastFigure *figure, const SeriesFit *fit, double chance, Noise peers,
                          Pool *pool)
{
    return levels_find(
        fit->scaled, fit->series->values->len,
        (Sensitivity){ least_change(figure, fit), chance, peers, mark_new_conditions(fit->series, pool) },
        pool);
}

SeriesFit *fit_series(const PastFigure *figure, PastSeries *series, double chance, Pool *pool)
{
    SeriesFit *fit = pool_alloc(pool, sizeof *fit);
    fit->series = series;
    fit->scaled = scaled_values(figure, series, pool);
    fit->levels = find_levels(figure, fit, chance, (Noise){ 0 }, pool);
    return fit;
}

static void publish(const PastFigure *figure, const SeriesFit *fit)
{
    PastSeries *series = fit->series;
    for (guint i = 0; i < series->values->len; i++)
        past_value(series, i)->level = figure_unscaled(figure, fit->levels.fitted[i]);
    double noise = fit->levels.noise.deviation / (figure->logs ? 1 : fabs(past_latest(series)->level));
    series->noise = series->values->len >= 2 * SHORTEST_LEVEL && isfinite(noise) ? noise : NAN;
}

/* A first, lenient search gives each node's noise apart from its changes of level. The second search uses the
 * noise of all the nodes pooled, which is a far better estimate than that of any one node. */
FigureFit fit_figure(PastFigure *figure, double chance, Pool *pool)
{
    FigureFit whole = { figure, pool_array(pool) };
    GArray *noises = pool_values(pool, sizeof(Noise));
    EACH(PastSeries, series, figure->series) {
        SeriesFit *fit = fit_series(figure, series, FALSE_CHANGES, pool);
        g_ptr_array_add(whole.nodes, fit);
        if (series->values->len >= 2 * SHORTEST_LEVEL)
            g_array_append_val(noises, fit->levels.noise);
    }
    Noise peers = noises->len >= FEWEST_FOR_FLEET ? noise_pool(noises) : (Noise){ 0 };
    EACH(SeriesFit, fit, whole.nodes) {
        if (fit->levels.shifts->len)
            fit->levels = find_levels(figure, fit, chance, peers, pool);
        publish(figure, fit);
    }
    if (figure->fleet)
        publish(figure, whole.fleet = fit_series(figure, figure->fleet, chance, pool));
    return whole;
}
