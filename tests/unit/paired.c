/* Comparisons within one run, through the real plan and judge. The times come from recorded noise. */
#include "base/quantity.h"
#include "judge/judge.h"
#include "judge/stats.h"
#include "made-up-fleet.h"
#include "model/pairing.h"
#include "plan/plan.h"

#define TWO "against: {workload: a}\nworkloads: {a: {command: x}, b: {command: x}}\n"

/* The times of a machine, in the order in which it gave them. The last case's are scaled by FACTOR. */
typedef struct {
    const GArray *times;
    guint next;
    double factor;
} Replay;

static const char *const recordings[] = { "gzip-busy.txt", "track-busy.txt", "awk-shared.txt" };

static const GArray *read_recording(const char *name, Pool *pool)
{
    g_autofree char *path = g_build_filename(SOURCE_DIR, "tests/fixtures/noise", name, NULL), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    GArray *times = pool_values(pool, sizeof(double));
    for (char **line = lines; *line; line++)
        g_array_append_vals(times, &(double){ g_ascii_strtod(*line, NULL) }, 1);
    return times;
}

static Record *plan_suite(const char *text, Pool *pool)
{
    g_autoptr(Problems) problems = problems_new();
    const Suite *suite = suite_from_tree(yaml_parse("suite", text, YAML_STRICT, problems), pool);
    Record *record = pool_keep(pool, record_new(suite), (GDestroyNotify)record_free);
    GPtrArray *nodes = pool_array(pool);
    g_ptr_array_add(nodes, node_new(pool, NULL));
    json_t *cases = json_array();
    EACH(const Workload, workload, suite->workloads)
        g_assert_true(cases_expand(suite, workload, nodes, cases, NULL));
    apply(record, json_pack("{ss ss sb}", "event", "run", "id", "x", "by_round", true));
    apply(record, json_pack("{ss so}", "event", "plan", "cases", cases));
    return record;
}

static void end_step(Record *record, const Case *bench_case, double seconds, json_t *attempt)
{
    int step = (int)record->steps->len;
    apply(record, json_pack("{ss si si}", "event", "start", "step", step, "case", bench_case->index));
    apply(record, json_pack("{ss si sf s[o]}", "event", "step", "step", step, "seconds", seconds, "attempts",
                            attempt));
}

/* Runs what the plan asks for, up to MOST steps. */
static void replay(Record *record, Replay *machine, long most)
{
    g_autoptr(Plan) plan = plan_new(record, record->cases);
    for (Case *bench_case; most-- > 0 && (bench_case = plan_next(plan));) {
        double time = g_array_index(machine->times, double, machine->next++ % machine->times->len) *
                      (bench_case->index + 1 == (int)record->cases->len ? machine->factor : 1);
        end_step(record, bench_case, time,
                 json_pack("{ss si s{sf}}", "outcome", "ok", "exit_code", 0, "metrics", "wall_time", time));
        plan_step_ended(plan, bench_case);
    }
}

static const Result *judge(const Record *record, Pool *pool)
{
    Result *result = pool_keep(pool, judge_cases(record), (GDestroyNotify)result_free);
    judge_conclude(result);
    return result;
}

static const Result *run_on(const char *suite, Replay machine, Pool *pool)
{
    Record *record = plan_suite(suite, pool);
    replay(record, &machine, G_MAXLONG);
    return judge(record, pool);
}

typedef struct {
    double worse, different, passed, failed; /* shares of the trials */
} Rates;

static Rates try_on_recordings(const char *suite, double factor, guint trials)
{
    g_autoptr(Pool) recorded = pool_new();
    Rates rates = { 0 };
    double each = 1.0 / trials / G_N_ELEMENTS(recordings);
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        const GArray *times = read_recording(recordings[i], recorded);
        for (guint trial = 0; trial < trials; trial++) {
            g_autoptr(Pool) pool = pool_new();
            /* Odd and even starts alike, so that the same two runs are not always a pair. */
            const Result *result = run_on(
                suite, (Replay){ times, times->len / trials / 2 * 2 * trial + trial % 4, factor }, pool);
            const Contrast *contrast = result->contrasts->pdata[0];
            rates.worse += each * (contrast->kind == CHANGE_WORSE);
            rates.different += each * (contrast->kind != CHANGE_NONE);
            rates.passed += each * (result->verdict == VERDICT_PASS);
            rates.failed += each * (result->verdict == VERDICT_FAIL);
        }
    }
    g_test_message("x%g: different %.3f, worse %.3f, passed %.3f, failed %.3f", factor, rates.different,
                   rates.worse, rates.passed, rates.failed);
    return rates;
}

static void test_a_command_is_seldom_called_different_from_itself(void)
{
    g_assert_cmpfloat(try_on_recordings(TWO "repeat: 5", 1, 150).different, <=, 0.05);
    g_assert_cmpfloat(try_on_recordings(TWO "repeat: 20", 1, 40).different, <=, 0.05);
}

static void test_a_tenth_more_work_is_caught_and_never_passes(void)
{
    Rates rates = try_on_recordings(TWO "fail_on_regression: 3%", 1.1, 10);
    g_assert_cmpfloat(rates.failed, >=, 0.89);
    g_assert_cmpfloat(rates.passed, ==, 0);
}

/* The recordings hold only a dozen runs of this length, which is too few to count false alarms in. So each
 * trial tosses a coin for which case gets which time of a round. The sizes of the noise and of its bursts
 * stay real. */
static void test_stopping_early_finds_no_differences(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Pool) recorded = pool_new();
    enum { TRIALS = 300, MOST_STEPS = 200 };
    int different = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        const GArray *times = read_recording(recordings[i], recorded);
        for (guint trial = 0; trial < TRIALS / G_N_ELEMENTS(recordings); trial++) {
            g_autoptr(Pool) pool = pool_new();
            GArray *tossed = pool_values(pool, sizeof(double));
            guint start = (guint)g_rand_int_range(random, 0, (int)times->len - MOST_STEPS);
            for (guint step = 0, swap = 0; step < MOST_STEPS; step++) {
                swap = step % 2 ? swap : (guint)g_rand_boolean(random);
                g_array_append_vals(tossed, &g_array_index(times, double, start + (step ^ swap)), 1);
            }
            const Result *result =
                run_on(TWO "fail_on_regression: 3%\nrepeat: {precision: 10%, max: 100, until_clear: true}",
                       (Replay){ tossed, 0, 1 }, pool);
            different += ((Contrast *)result->contrasts->pdata[0])->kind != CHANGE_NONE;
        }
    }
    g_test_message("different: %d of %d", different, TRIALS);
    g_assert_cmpint(different, <=, TRIALS / 20);
}

/* The machine halves its speed over the run, which is far more than the 5% between the cases. */
static const GArray *drifting(guint count, Pool *pool)
{
    GArray *times = pool_values(pool, sizeof(double));
    for (guint i = 0; i < count; i++)
        g_array_append_vals(times, &(double){ 1 + (double)i / count }, 1);
    return times;
}

static void test_drift_cancels_in_comparisons_sweeps_and_slowdowns(void)
{
    g_autoptr(Pool) pool = pool_new();
    Replay machine = { drifting(80, pool), 0, 1.05 };
    const Contrast *contrast = run_on(TWO "repeat: 40", machine, pool)->contrasts->pdata[0];
    g_assert_cmpint(contrast->kind, ==, CHANGE_WORSE);
    g_assert_cmpfloat_with_epsilon(contrast->ratio.value, 1.05, 0.01);

    const char *swept = "repeat: 40\nworkloads: {w: {command: 'x {{n}}', matrix: {n: [1, 2]}}}\n";
    const Sweep *sweep = run_on(swept, machine, pool)->sweeps->pdata[0];
    g_assert_true(sweep->answer == sweep->points->pdata[0]);

    /* In sequence nothing makes a pair, and the two medians are all that there is. */
    sweep = run_on(pool_printf(pool, "%sorder: sequence", swept), machine, pool)->sweeps->pdata[0];
    g_assert_cmpfloat(((SweepPoint *)sweep->points->pdata[1])->share.value, <, 0.75);
}

static void test_a_few_very_slow_runs_keep_the_gate_from_passing(void)
{
    g_autoptr(Pool) pool = pool_new();
    GArray *times = pool_values(pool, sizeof(double));
    for (int i = 0; i < 8; i++) /* a b, b a, a b, b a */
        g_array_append_vals(times, &(double){ i == 1 ? 10 : 1 }, 1);
    const Result *result = run_on(TWO "fail_on_regression: 3%\nrepeat: 60", (Replay){ times, 0, 1 }, pool);
    g_assert_cmpfloat(((Contrast *)result->contrasts->pdata[0])->ratio.high, ==, 1);
    g_assert_cmpint(result->verdict, ==, VERDICT_INCONCLUSIVE);
    result = run_on(TWO "fail_on_regression: 3%", (Replay){ times, 0, 1 }, pool);
    g_assert_cmpint(result->verdict, ==, VERDICT_INCONCLUSIVE);
}

static void test_a_run_that_is_cut_anywhere_resumes_in_step(void)
{
    g_autoptr(Pool) recorded = pool_new();
    const GArray *times = read_recording(recordings[0], recorded);
    const char *suite = "against: {n: '2'}\nrepeat: {precision: 10%, max: 14}\n"
                        "workloads: {w: {command: 'x {{n}}', matrix: {n: [1, 2, 3]}}}";
    for (long cut = 1; cut < 30; cut++) {
        g_autoptr(Pool) pool = pool_new();
        Record *record = plan_suite(suite, pool);
        Replay machine = { times, 0, 1 };
        replay(record, &machine, cut);
        g_assert_cmpint(judge(record, pool)->verdict, ==, VERDICT_NOT_JUDGED);
        if (cut % 2)
            apply(record, json_pack("{ss si}", "event", "more", "runs", 3));
        replay(record, &machine, G_MAXLONG);
        const Result *result = judge(record, pool);
        g_assert_cmpint(result->verdict, ==, VERDICT_PASS);
        g_assert_cmpuint(result->contrasts->len, ==, 2);
        EACH(const Contrast, contrast, result->contrasts)
            g_assert_cmpuint(3 * contrast->ratios->len, ==, record->steps->len);
    }
}

static void test_a_long_series_stops_soon_after_it_is_precise(void)
{
    g_autoptr(Pool) pool = pool_new();
    const GArray *times = read_recording(recordings[0], pool);
    guint first = 3;
    while (!stats_precise((const double *)(const void *)times->data, first, 0.05))
        first++;
    g_assert_cmpuint(first, >, 64);
    const Result *result = run_on("repeat: {precision: 5%, max: 10000}\nworkloads: {w: {command: x}}",
                                  (Replay){ times, 0, 1 }, pool);
    const CaseResult *only = result->cases->pdata[0];
    g_assert_true(only->measured);
    g_assert_cmpint(only->bench_case->runs, >=, first);
    g_assert_cmpfloat(interval_precision(case_main_metric(only)->interval), <=, 0.05);
}

static void test_the_runs_that_are_advised_usually_settle_it(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int advised = 0, settled = 0;
    for (int trial = 0; trial < 400; trial++) {
        double samples[1005];
        for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
            samples[i] = 102 * exp(0.03 * random_normal(random));
        Interval first = stats_interval(samples, 5);
        long more = first.low < 100 ? stats_runs_to_settle(first, 5, 100) : 0;
        advised += more > 0;
        settled += more > 0 && stats_interval(samples, 5 + (size_t)more).low >= 100;
    }
    g_test_message("settled: %d of %d", settled, advised);
    g_assert_cmpint(advised, >, 200);
    g_assert_cmpfloat(settled, >, 0.6 * advised);
    g_assert_cmpint(stats_runs_to_settle((Interval){ 100, 95, 105 }, 5, 100.01), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/paired/equals", test_a_command_is_seldom_called_different_from_itself);
    g_test_add_func("/paired/more-work", test_a_tenth_more_work_is_caught_and_never_passes);
    g_test_add_func("/paired/stopping", test_stopping_early_finds_no_differences);
    g_test_add_func("/paired/drift", test_drift_cancels_in_comparisons_sweeps_and_slowdowns);
    g_test_add_func("/paired/slow-minority", test_a_few_very_slow_runs_keep_the_gate_from_passing);
    g_test_add_func("/paired/resume", test_a_run_that_is_cut_anywhere_resumes_in_step);
    g_test_add_func("/paired/long-series", test_a_long_series_stops_soon_after_it_is_precise);
    g_test_add_func("/paired/more-runs", test_the_runs_that_are_advised_usually_settle_it);
    return g_test_run();
}
