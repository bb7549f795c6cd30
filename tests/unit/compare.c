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

static void test_what_is_not_proven_is_in_doubt(void)
{
    static const struct {
        double base[3], new[3];
        Better better;
        Doubt doubt;
    } cases[] = {
        { { 100, 101, 99 }, { 10, 20, 40 }, BETTER_HIGHER, DOUBT_MEDIAN },
        { { 10, 20, 40 }, { 100, 101, 99 }, BETTER_LOWER, DOUBT_MEDIAN },
        { { 100, 101, 99 }, { 0, 0, 100 }, BETTER_HIGHER, DOUBT_MEDIAN },
        { { -100, -101, -99 }, { -110, -200, -400 }, BETTER_HIGHER, DOUBT_MEDIAN },
        { { 0, 0, 0 }, { 0, 1, 9 }, BETTER_LOWER, DOUBT_MEDIAN },
        { { 0, 0, 0 }, { 0, 0, 9 }, BETTER_LOWER, DOUBT_MEAN },
        { { 100, 101, 99 }, { 10, 100, 100 }, BETTER_HIGHER, DOUBT_TOO_FEW_RUNS },
        { { 100, 101, 99 }, { 0, 100, 100 }, BETTER_HIGHER, DOUBT_TOO_FEW_RUNS },
        { { 1, 100, 10000 }, { 100, 101, 99 }, BETTER_HIGHER, DOUBT_TOO_FEW_RUNS },
        { { 0, 0, 9 }, { 0, 0, 0 }, BETTER_LOWER, DOUBT_NONE },
        { { 0, 0, 0 }, { 0, 0, 0 }, BETTER_LOWER, DOUBT_NONE },
        { { -100, -101, -99 }, { -100, -102, -99 }, BETTER_HIGHER, DOUBT_NONE },
        { { 100, 101, 99 }, { 1e4, 2e4, 4e4 }, BETTER_HIGHER, DOUBT_NONE },
        { { 100, 101, 99 }, { 96, 98, 101 }, BETTER_HIGHER, DOUBT_NONE },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Pool) pool = pool_new();
        Change change = { .base = metric_of(cases[i].base, 3, cases[i].better, pool),
                          .new = metric_of(cases[i].new, 3, cases[i].better, pool) };
        compare_metrics(&change, 1, 0.03);
        g_assert_false(change.regression);
        g_assert_cmpint(change.doubt, ==, cases[i].doubt);
    }
}

static void test_many_slow_runs_do_not_hide_behind_the_median(void)
{
    g_autoptr(Pool) pool = pool_new();
    double steady[30], mixed[30];
    for (int i = 0; i < 30; i++) {
        steady[i] = 100;
        mixed[i] = i < 12 ? 50 : 100;
    }
    Change change = { .base = metric_of(steady, 30, BETTER_HIGHER, pool),
                      .new = metric_of(mixed, 30, BETTER_HIGHER, pool) };
    compare_metrics(&change, 1, 0.03);
    g_assert_cmpint(change.doubt, ==, DOUBT_MEAN);
}

static void test_a_pass_seldom_hides_more_than_it_says(void)
{
    static const double losses[] = { 0.04, 0.1, 0.3 }, noises[] = { 0.01, 0.05, 0.2 };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int most = 0;
    for (guint runs = 2; runs <= 8; runs *= 2)
        for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
            for (size_t j = 0; j < G_N_ELEMENTS(noises); j++) {
                int hidden = 0;
                for (int trial = 0; trial < TRIALS; trial++) {
                    g_autoptr(Pool) pool = pool_new();
                    Change change = { .base = noisy(random, 100, noises[j], runs, pool) };
                    change.new = noisy(random, 100 * (1 - losses[i]), noises[j], runs, pool);
                    compare_metrics(&change, 1, 0.03);
                    hidden += !change.regression && !change.doubt && change.detectable < losses[i];
                }
                most = MAX(most, hidden);
            }
    g_test_message("at most %.1f%% hidden", 100.0 * most / TRIALS);
    g_assert_cmpint(most, <=, TRIALS * 3 / 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compare/false-alarms", test_the_same_metrics_seldom_raise_an_alarm);
    g_test_add_func("/compare/regression", test_a_regression_among_them_is_caught);
    g_test_add_func("/compare/direction-zeros-threshold", test_direction_zeros_and_the_threshold);
    g_test_add_func("/compare/doubt", test_what_is_not_proven_is_in_doubt);
    g_test_add_func("/compare/slow-runs-behind-the-median",
                    test_many_slow_runs_do_not_hide_behind_the_median);
    g_test_add_func("/compare/detectable", test_a_pass_seldom_hides_more_than_it_says);
    return g_test_run();
}
