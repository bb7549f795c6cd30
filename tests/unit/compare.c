/* How often a comparison raises a false alarm, and how often it catches a regression. */
#include "judge/compare.h"
#include "judge/stats.h"
#include "random.h"

#include <math.h>

enum { METRICS = 20, TRIALS = 4000 };

static MetricResult *metric_of(const double *values, guint count, Better better, Pool *pool)
{
    MetricResult *metric = pool_alloc(pool, sizeof *metric);
    metric->samples =
        pool_keep(pool, g_array_new(FALSE, FALSE, sizeof(double)), (GDestroyNotify)g_array_unref);
    g_array_append_vals(metric->samples, values, count);
    metric->interval = stats_interval(values, count);
    metric->better = better;
    return metric;
}

static MetricResult *noisy(GRand *random, double centre, double noise, guint runs, Pool *pool)
{
    double values[30];
    for (guint i = 0; i < runs; i++)
        values[i] = centre * (1 + noise * random_normal(random));
    return metric_of(values, runs, BETTER_HIGHER, pool);
}

static void test_the_same_metrics_seldom_raise_an_alarm(void)
{
    static const struct {
        guint runs[2];
        double noise[2];
    } cases[] = { { { 2, 2 }, { 0.01, 0.01 } },   { { 3, 3 }, { 0.01, 0.01 } },
                  { { 5, 5 }, { 0.01, 0.01 } },   { { 5, 5 }, { 0.1, 0.1 } },
                  { { 5, 10 }, { 0.02, 0.02 } },  { { 3, 30 }, { 0.02, 0.02 } },
                  { { 10, 10 }, { 0.01, 0.05 } }, { { 30, 30 }, { 0.05, 0.05 } } };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        int alarms = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            g_autoptr(Pool) pool = pool_new();
            bool any = false;
            for (int m = 0; m < METRICS; m++) {
                Change change = { .base = noisy(random, 100, cases[c].noise[0], cases[c].runs[0], pool) };
                change.new = noisy(random, 100, cases[c].noise[1], cases[c].runs[1], pool);
                compare_metrics(&change, METRICS, 0.03);
                any |= change.kind != CHANGE_NONE;
            }
            alarms += any;
        }
        g_test_message("%u and %u runs: %.1f%% false alarms", cases[c].runs[0], cases[c].runs[1],
                       100.0 * alarms / TRIALS);
        g_assert_cmpint(alarms, <=, TRIALS / 20);
    }
}

static void test_a_regression_among_them_is_caught(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int caught = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(Pool) pool = pool_new();
        Change change = { .base = noisy(random, 100, 0.01, 5, pool) };
        change.new = noisy(random, 95, 0.01, 5, pool);
        compare_metrics(&change, METRICS, 0.03);
        caught += change.regression;
    }
    g_test_message("%.1f%% caught", 100.0 * caught / TRIALS);
    g_assert_cmpint(caught, >=, TRIALS * 95 / 100);
}

static void test_direction_zeros_and_the_threshold(void)
{
    static const struct {
        double base, new;
        Better better;
        ChangeKind kind;
        bool regression;
    } cases[] = {
        { 100, 100, BETTER_HIGHER, CHANGE_NONE },
        { 100, 110, BETTER_HIGHER, CHANGE_BETTER },
        { 100, 110, BETTER_LOWER, CHANGE_WORSE, true },
        { 100, 97, BETTER_HIGHER, CHANGE_WORSE },
        { 0, 0, BETTER_LOWER, CHANGE_NONE },
        { 0, 4, BETTER_LOWER, CHANGE_WORSE, true },
        { 100, 0, BETTER_HIGHER, CHANGE_WORSE, true },
        { -10, -20, BETTER_HIGHER, CHANGE_WORSE, true },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        Change change = { .base =
                              metric_of((double[]){ cases[i].base, cases[i].base }, 2, cases[i].better, pool),
                          .new =
                              metric_of((double[]){ cases[i].new, cases[i].new }, 2, cases[i].better, pool) };
        compare_metrics(&change, 1, 0.03);
        g_assert_cmpint(change.kind, ==, cases[i].kind);
        g_assert_cmpint(change.regression, ==, cases[i].regression);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/false-alarms", test_the_same_metrics_seldom_raise_an_alarm);
    g_test_add_func("/compare/regression", test_a_regression_among_them_is_caught);
    g_test_add_func("/compare/direction-zeros-threshold", test_direction_zeros_and_the_threshold);
    return g_test_run();
}
