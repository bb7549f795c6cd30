#include "history/figures.h"

#include "base/text.h"
#include "judge/conditions.h"

#include <math.h>

/* A figure whose settings were changed and changed back keeps one history. If it returns to earlier settings
 * more than MOST_RETURNS times, different suites are taking turns, and each gets a history of its own. */
enum { MOST_RETURNS = 2, FEWEST_EPHEMERAL_NODES = 3 };

int compare_node_names(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static int by_node(const void *a, const void *b)
{
    return compare_node_names(&(*(PastSeries *const *)a)->node, &(*(PastSeries *const *)b)->node);
}

/* Where each run gets a new machine, as in most CI services, no node has a history of its own. */
static bool nodes_are_ephemeral(const GPtrArray *measurements)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH(const Measurement, each, measurements) {
        if (each->count != 1)
            return false;
        g_hash_table_add(names, (void *)each->nodes[0]);
    }
    return g_hash_table_size(names) >= FEWEST_EPHEMERAL_NODES &&
           2 * g_hash_table_size(names) > measurements->len;
}

static PastFigure *figure_of(const GPtrArray *measurements, Pool *pool)
{
    PastFigure *figure = pool_alloc(pool, sizeof *figure);
    *figure = *((Measurement *)measurements->pdata[0])->figure;
    figure->logs = true;
    figure->runs = pool_array(pool);
    figure->series = pool_array(pool);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    bool as_one = nodes_are_ephemeral(measurements);
    EACH(const Measurement, each, measurements) {
        g_ptr_array_add(figure->runs, (void *)each->values[0].run);
        for (guint i = 0; i < each->count; i++) {
            const char *node = as_one ? "any node" : each->nodes[i];
            PastSeries *series = g_hash_table_lookup(by_name, node);
            if (!series) {
                series = pool_alloc(pool, sizeof *series);
                *series = (PastSeries){ node, pool_values(pool, sizeof(PastValue)), NAN };
                g_hash_table_insert(by_name, (void *)node, series);
                g_ptr_array_add(figure->series, series);
            } else if (past_latest(series)->column == each_index) {
                continue;
            }
            g_array_append_val(series->values, each->values[i]);
            past_latest(series)->column = each_index;
            figure->logs &= each->values[i].value > 0;
        }
    }
    g_ptr_array_sort(figure->series, by_node);
    return figure;
}

/* Of arrays of Measurement, by what KEY gives for each, in order of their first appearance. */
static GPtrArray *grouped(const GPtrArray *measurements, const void *(*key)(const Measurement *), Pool *pool)
{
    GPtrArray *groups = pool_array(pool);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    EACH(Measurement, each, measurements) {
        GPtrArray *group = g_hash_table_lookup(by_key, key(each));
        if (!group) {
            g_hash_table_insert(by_key, (void *)key(each), group = pool_array(pool));
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, each);
    }
    return groups;
}

static const void *figure_as_key(const Measurement *measurement)
{
    return measurement->figure;
}

static const void *settings_as_key(const Measurement *measurement)
{
    return measurement->settings;
}

static guint count_switches(const GPtrArray *measurements)
{
    guint switches = 0;
    EACH(const Measurement, each, measurements)
        switches += each_index && each->settings != settings_as_key(measurements->pdata[each_index - 1]);
    return switches;
}

/* Adds a figure for each variant of the settings. Its label names the first setting in which it differs from
 * the previous variant. */
static void add_variants(GPtrArray *figures, const GPtrArray *variants, Pool *pool)
{
    EACH(const GPtrArray, variant, variants) {
        const GPtrArray *other = variants->pdata[variant_index ? variant_index - 1 : 1],
                        *differences = settings_differ(settings_as_key(other->pdata[0]),
                                                       settings_as_key(variant->pdata[0]), pool);
        const Difference *first = differences->len ? differences->pdata[0] : NULL;
        PastFigure *figure = figure_of(variant, pool);
        if (first)
            figure->label = pool_printf(pool, "%s with %s: %s", figure->label, first->what, first->new);
        g_ptr_array_add(figures, figure);
    }
}

GPtrArray *figures_assemble(const GPtrArray *measurements, Pool *pool)
{
    GPtrArray *figures = pool_array(pool);
    EACH(const GPtrArray, like, grouped(measurements, figure_as_key, pool)) {
        const GPtrArray *variants = grouped(like, settings_as_key, pool);
        if (count_switches(like) >= variants->len + MOST_RETURNS)
            add_variants(figures, variants, pool);
        else
            g_ptr_array_add(figures, figure_of(like, pool));
    }
    return figures;
}

static const PastRun *first_run(const PastFigure *figure)
{
    return figure->runs->pdata[0];
}

static int by_first_run(const void *a, const void *b)
{
    return (int)first_run(*(PastFigure *const *)a)->index - (int)first_run(*(PastFigure *const *)b)->index;
}

GPtrArray *figures_find_revision_changes(const GPtrArray *figures, Pool *pool)
{
    GPtrArray *changes = pool_array(pool), *in_order = pool_array(pool);
    GHashTable *latest = pool_text_table(pool), /* by workload, the first PastFigure of its latest revision */
        *seen = pool_text_table(pool), *revised = pool_text_table(pool);
    EACH(PastFigure, figure, figures)
        g_ptr_array_add(in_order, figure);
    g_ptr_array_sort(in_order, by_first_run);
    EACH(PastFigure, figure, in_order) {
        if (!g_hash_table_add(seen, pool_printf(pool, "%s %d", figure->workload, figure->revision)))
            continue;
        const PastFigure *before = g_hash_table_lookup(latest, figure->workload);
        g_hash_table_insert(latest, (void *)figure->workload, figure);
        if (!before)
            continue;
        RevisionChange *change = pool_alloc(pool, sizeof *change);
        *change = (RevisionChange){ figure->workload, before->revision, figure->revision, first_run(figure) };
        g_ptr_array_add(changes, change);
        g_hash_table_add(revised, (void *)figure->workload);
    }
    EACH(PastFigure, figure, figures)
        if (g_hash_table_contains(revised, figure->workload))
            figure->label = pool_printf(pool, "%s (revision %d)", figure->label, figure->revision);
    return changes;
}
