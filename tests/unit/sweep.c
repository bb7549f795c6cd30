/* How often noise misleads a sweep, in seeded simulations. */
#include "judge/stats.h"
#include "judge/studies.h"
#include "random.h"

#include <math.h>

enum { TRIALS = 2000, MOST_RUNS = 30 };

static const size_t run_counts[] = { 2, 3, 5, 10, MOST_RUNS };

/* A case like MODEL, which gave one of the SAMPLES of its metric in each round. */
static const CaseResult *taking_turns(const CaseResult *model, const double *samples, size_t runs)
{
    Pool *pool = model->pool;
    Case *bench_case = memcpy(pool_alloc(pool, sizeof *bench_case), model->bench_case, sizeof *bench_case);
    bench_case->steps = pool_array(pool);
    for (size_t round = 0; round < runs; round++) {
        Step *step = pool_alloc(pool, sizeof *step);
        *step = (Step){ (long)round, .bench_case = bench_case, .ended = true, .attempts = pool_array(pool) };
        Attempt *attempt = pool_keep(pool, attempt_new(), (GDestroyNotify)attempt_free);
        attempt_add_sample(attempt, case_main_metric(model)->name, samples[round], NULL);
        g_ptr_array_add(step->attempts, attempt);
        g_ptr_array_add(bench_case->steps, step);
    }
    CaseResult *result = memcpy(pool_alloc(pool, sizeof *result), model, sizeof *result);
    result->bench_case = bench_case;
    return result;
}

/* Runs a sweep whose points truly have SPEEDS, which end with 0. Returns the answer's speed, or NaN. */
static double answer_of(GRand *random, const double *speeds, bool sizes, double noise, size_t runs)
{
    g_autoptr(Pool) pool = pool_new();
    Suite suite = { 0 };
    Workload workload = { 0 };
    Case bench_case = { .workload = &workload, .runs = (long)runs, .by_round = true };
    MetricResult metric = { .name = "rate", .better = BETTER_HIGHER, .primary = true };
    CaseResult passed = { &bench_case, .measured = true, .metrics = pool_array(pool), .pool = pool };
    g_ptr_array_add(passed.metrics, &metric);
    Sweep sweep = { &workload, .axes = pool_array(pool), .sizes = sizes, .points = pool_array(pool),
                    .metric = &metric };
    g_ptr_array_add(sweep.axes, "cpus");
    for (const double *speed = speeds; *speed; speed++) {
        double samples[MOST_RUNS];
        for (size_t i = 0; i < runs; i++)
            samples[i] = *speed * exp(noise * random_normal(random));
        SweepPoint *point = pool_alloc(pool, sizeof *point);
        *point = (SweepPoint){ taking_turns(&passed, samples, runs), .copies = 1,
                               .throughput = stats_interval(samples, runs) };
        if (!sweep.top || point->throughput.value > sweep.top->throughput.value)
            sweep.top = point;
        g_ptr_array_add(sweep.points, point);
    }
    g_assert(sweep.top);
    EACH(SweepPoint, point, sweep.points)
        point->share = sweep_ratio(&sweep, point, sweep.top, 0.05);
    Result result = { &(Record){ &suite }, .sweeps = pool_array(pool) };
    g_ptr_array_add(result.sweeps, &sweep);
    judge_sweep_answers(&result);
    guint place;
    return g_ptr_array_find(sweep.points, sweep.answer, &place) ? speeds[place] : NAN;
}

static void test_identical_commands_seldom_have_a_winner(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(run_counts); i++) {
        int winners = 0;
        for (int trial = 0; trial < TRIALS; trial++)
            winners += !isnan(answer_of(random, (double[]){ 100, 100, 0 }, false, 0.03, run_counts[i]));
        g_test_message("%zu runs: %.2f%% have a winner", run_counts[i], 100.0 * winners / TRIALS);
        g_assert_cmpint(winners, <=, TRIALS * 16 / 1000); /* 1%, and what chance adds in so many trials */
    }
}

static void test_a_size_that_falls_short_is_seldom_recommended(void)
{
    static const double speeds[] = { 50, 90, 94, 100, 100, 0 }, noises[] = { 0.01, 0.05, 0.2 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(run_counts); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(noises); j++) {
            int wrong = 0;
            for (int trial = 0; trial < TRIALS; trial++)
                wrong += answer_of(random, speeds, true, noises[j], run_counts[i]) < 95;
            most = MAX(most, wrong);
        }
    g_test_message("at most %.2f%% fall short", 100.0 * most / TRIALS);
    g_assert_cmpint(most, <=, TRIALS / 100);
}

static void test_quiet_runs_have_an_answer(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int winners = 0, sizes = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        winners += answer_of(random, (double[]){ 100, 105, 0 }, false, 0.01, 5) == 105;
        sizes += answer_of(random, (double[]){ 50, 90, 100, 100, 0 }, true, 0.01, 5) == 100;
    }
    g_test_message("%.1f%% name the winner, and %.1f%% a size", 100.0 * winners / TRIALS,
                   100.0 * sizes / TRIALS);
    g_assert_cmpint(MIN(winners, sizes), >=, TRIALS * 95 / 100);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sweep/no-false-winner", test_identical_commands_seldom_have_a_winner);
    g_test_add_func("/sweep/no-short-size", test_a_size_that_falls_short_is_seldom_recommended);
    g_test_add_func("/sweep/quiet-runs-have-an-answer", test_quiet_runs_have_an_answer);
    return g_test_run();
}
