/* Seeded simulations of the intervals' coverage, and known values. */
#include "judge/stats.h"
#include "random.h"

#include <math.h>

enum { TRIALS = 10000, MOST = 60 };
#define TRUTH 100.0

typedef enum { NORMAL, LOG_NORMAL } Noise;

/* Both kinds have TRUTH as their median. */
static double draw(GRand *random, Noise noise, double spread)
{
    double z = random_normal(random);
    return TRUTH * (noise == NORMAL ? 1 + spread * z : exp(spread * z));
}

static Interval measure(GRand *random, Noise noise, double spread, size_t n)
{
    double x[MOST];
    for (size_t i = 0; i < n; i++)
        x[i] = draw(random, noise, spread);
    return stats_interval(x, n);
}

static bool covers(Interval interval)
{
    g_assert_true(interval.low <= interval.value && interval.value <= interval.high);
    return interval.low <= TRUTH && TRUTH <= interval.high;
}

static const size_t sizes[] = { 3, 5, 10, 30 };

static void test_intervals_cover_the_median(void)
{
    static const double spreads[] = { 0.02, 0.2 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        for (Noise noise = NORMAL; noise <= LOG_NORMAL; noise++)
            for (size_t j = 0; j < G_N_ELEMENTS(spreads); j++) {
                double share = 0;
                for (int trial = 0; trial < TRIALS; trial++)
                    share += covers(measure(random, noise, spreads[j], sizes[i])) / (double)TRIALS;
                g_test_message("fixed: %zu runs, noise %d, spread %g: %.4f", sizes[i], noise, spreads[j],
                               share);
                g_assert_cmpfloat(share, >=, 0.93);
                g_assert_cmpfloat(share, <=, 0.99); /* or it would be easy to pass by being vague */
            }
}

static void test_intervals_cover_under_the_stopping_rule(void)
{
    static const double spreads[] = { 0.005, 0.01, 0.02, 0.03, 0.05 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (Noise noise = NORMAL; noise <= LOG_NORMAL; noise++)
        for (size_t j = 0; j < G_N_ELEMENTS(spreads); j++) {
            double share = 0, x[MOST];
            for (int trial = 0; trial < TRIALS; trial++) {
                size_t n = 0;
                while (n < 3 || (n < 30 && !stats_precise(x, n, 0.02)))
                    x[n++] = draw(random, noise, spreads[j]);
                share += covers(stats_interval(x, n)) / (double)TRIALS;
            }
            g_test_message("stopping: noise %d, spread %g: %.4f", noise, spreads[j], share);
            g_assert_cmpfloat(share, >=, 0.90);
        }
}

static void test_the_score_interval_covers_the_true_score(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        for (int terms = 2; terms <= 8; terms *= 4) {
            double share = 0;
            for (int trial = 0; trial < TRIALS / 4; trial++) {
                Blend blend = { 0 };
                for (int term = 0; term < terms; term++) {
                    blend_add(&blend, measure(random, term % 2, 0.02 * (1 + term % 3), sizes[i]),
                              1 + term % 2);
                    blend_next(&blend);
                }
                share += covers(blend_result(&blend)) * 4.0 / TRIALS;
            }
            g_test_message("score: %zu runs, %d workloads: %.4f", sizes[i], terms, share);
            g_assert_cmpfloat(share, >=, 0.93);
        }
}

static void test_metrics_of_one_case_do_not_narrow_the_score(void)
{
    Blend blend = { 0 };
    for (int i = 0; i < 4; i++)
        blend_add(&blend, (Interval){ 2, 1, 8 }, 0.25);
    Interval score = blend_result(&blend);
    g_assert_cmpfloat(fabs(score.low - 1) + fabs(score.high - 8), <, 1e-12);
}

static void test_order_statistics_match_the_binomial_tables(void)
{
    static const int ranks[][2] = { { 10, 2 }, { 20, 6 }, { 30, 10 }, { 100, 40 }, { 10000, 4902 } };
    static double x[10000];
    for (size_t i = 0; i < G_N_ELEMENTS(x); i++)
        x[i] = (double)i + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        Interval interval = stats_interval(x, ranks[i][0]);
        g_assert_cmpfloat(interval.low, ==, ranks[i][1]);
        g_assert_cmpfloat(interval.high, ==, ranks[i][0] + 1 - ranks[i][1]);
    }
}

static void test_few_equal_or_negative_samples(void)
{
    g_assert_true(isnan(stats_interval((double[]){ 7 }, 1).low));
    g_assert_cmpfloat(stats_interval((double[]){ 0.1, 0.1, 0.1 }, 3).low, ==, 0.1);
    g_assert_cmpfloat(fabs(stats_interval((double[]){ -1, 0, 1 }, 3).high - 4.30265273 / sqrt(3)), <, 1e-9);
}

static void test_only_a_very_wide_interval_is_vague(void)
{
    static const struct {
        Interval interval;
        bool vague;
    } cases[] = {
        { { 7.5, 2e-7, 7.9e7 }, true }, { { 1, 0, INFINITY }, true }, { { 500, -5853, 6853 }, true },
        { { -5, -90, -1 }, true },      { { 3, 1, 9 }, false },       { { 1, -1, 3 }, false },
        { { -5, -6, -4 }, false },      { { 0, 0, 0 }, false },       { { 7, NAN, NAN }, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(interval_is_vague(cases[i].interval), ==, cases[i].vague);
}

static void test_noise_alone_is_seldom_called_drift(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int alarms = 0, caught = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double level[10], falling[10];
        for (int i = 0; i < 10; i++)
            falling[i] = (level[i] = draw(random, NORMAL, 0.01)) - i;
        alarms += stats_drift(level, 10) != 0;
        caught += stats_drift(falling, 10) < -0.02;
    }
    g_assert_cmpint(alarms, <, TRIALS * 0.015);
    g_assert_cmpint(caught, >, TRIALS * 0.99);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stats/intervals-cover-the-median", test_intervals_cover_the_median);
    g_test_add_func("/stats/intervals-cover-under-the-stopping-rule",
                    test_intervals_cover_under_the_stopping_rule);
    g_test_add_func("/stats/the-score-interval-covers-the-true-score",
                    test_the_score_interval_covers_the_true_score);
    g_test_add_func("/stats/metrics-of-one-case-do-not-narrow-the-score",
                    test_metrics_of_one_case_do_not_narrow_the_score);
    g_test_add_func("/stats/order-statistics-match-the-binomial-tables",
                    test_order_statistics_match_the_binomial_tables);
    g_test_add_func("/stats/few-equal-or-negative-samples", test_few_equal_or_negative_samples);
    g_test_add_func("/stats/noise-alone-is-seldom-called-drift", test_noise_alone_is_seldom_called_drift);
    g_test_add_func("/stats/only-a-very-wide-interval-is-vague", test_only_a_very_wide_interval_is_vague);
    return g_test_run();
}
