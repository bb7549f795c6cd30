/* What a history finds, and how often it finds what is not there. With "-m slow" the simulations are those of
 * docs/history.md; otherwise they are a small part of that. */
#include "history/history.h"
#include "base/text.h"
#include "history/figures.h"
#include "judge/compare.h"
#include "judge/conditions.h"
#include "judge/stats.h"
#include "past-noise.h"

#define NOISE 0.02

/* Nightly runs that are being made up. VALUES has a row of RUNS for each node of each figure. */
typedef struct {
    guint runs, nodes, figures;
    double *values;
    const json_t **kernels;              /* for each node and run */
    const json_t **versions, **settings; /* for each run */
    Pool *pool;
} Past;

static const Workload workload = { .name = "w" };

static double *row_of(const Past *past, guint figure, guint node)
{
    return past->values + ((size_t)figure * past->nodes + node) * past->runs;
}

static void set_from(const Past *past, const json_t **sets, guint from, const json_t *set)
{
    for (guint i = from; i < past->runs; i++)
        sets[i] = set;
}

static const json_t *set_of(const char *name, const char *value, Pool *pool)
{
    json_t *set = json_keep(pool, json_object());
    conditions_add(set, name, value);
    return set;
}

static Past past_new(guint runs, guint nodes, guint figures, const NoiseKind *kind, GRand *random, Pool *pool)
{
    size_t count = (size_t)runs * nodes * figures;
    Past past = { runs,
                  nodes,
                  figures,
                  pool_alloc(pool, count * sizeof(double)),
                  pool_alloc(pool, sizeof(void *) * runs * nodes),
                  pool_alloc(pool, runs * sizeof(void *)),
                  pool_alloc(pool, runs * sizeof(void *)),
                  pool };
    const json_t *kernel = set_of("kernel", "1", pool);
    for (guint node = 0; node < nodes; node++)
        set_from(&past, past.kernels + (size_t)node * runs, 0, kernel);
    set_from(&past, past.versions, 0, set_of("version", "1", pool));
    set_from(&past, past.settings, 0, set_of("args", "small", pool));
    for (size_t row = 0; row < count; row += runs)
        noise_fill(past.values + row, runs, kind, random);
    for (size_t i = 0; i < count; i++)
        past.values[i] = 100 * exp(NOISE * past.values[i]);
    return past;
}

/* Multiplies the first figure of NODE by FACTOR, by degrees from the run FIRST to the run LAST. */
static void plant(const Past *past, guint node, guint first, guint last, double factor)
{
    for (guint i = first; i < past->runs; i++)
        row_of(past, 0, node)[i] *= pow(factor, fmin(1, (i - first + 1.0) / (last - first + 1)));
}

/* A value that is NaN was not measured. */
static History *history_of(const Past *past)
{
    Pool *pool = past->pool;
    History *history = pool_alloc(pool, sizeof *history);
    *history = (History){ pool_array(pool), .changes = pool_array(pool), .pool = pool };
    PastFigure *figures = pool_alloc(pool, past->figures * sizeof *figures);
    const char **names = pool_alloc(pool, past->nodes * sizeof *names);
    for (guint i = 0; i < past->figures; i++)
        figures[i] = (PastFigure){ pool_printf(pool, "w\n{}\nm%u\n\n00\n0", i), "w", .label = "w",
                                   .better = BETTER_HIGHER };
    for (guint i = 0; i < past->nodes; i++)
        names[i] = pool_printf(pool, "n%u", i);
    GPtrArray *measurements = pool_array(pool);
    for (guint i = 0; i < past->runs; i++) {
        PastRun *run = pool_alloc(pool, sizeof *run);
        run->index = i;
        g_ptr_array_add(history->runs, run);
        for (guint figure = 0; figure < past->figures; figure++) {
            Measurement *made = pool_alloc(pool, sizeof *made);
            *made = (Measurement){ &figures[figure], past->settings[i],
                                   pool_alloc(pool, past->nodes * sizeof(char *)),
                                   pool_alloc(pool, past->nodes * sizeof(PastValue)) };
            for (guint node = 0; node < past->nodes; node++) {
                made->nodes[made->count] = names[node];
                made->values[made->count] =
                    (PastValue){ row_of(past, figure, node)[i], .run = run, .samples = 1,
                                 .conditions = { [CONDITIONS_NODE] = past->kernels[node * past->runs + i],
                                                 [CONDITIONS_SOFTWARE] = past->versions[i],
                                                 [CONDITIONS_SETTINGS] = past->settings[i] } };
                made->count += !isnan(made->values[made->count].value);
            }
            g_ptr_array_add(measurements, made);
        }
    }
    history->figures = figures_assemble(measurements, pool);
    return history;
}

static const GPtrArray *changes_of(const Past *past)
{
    History *history = history_of(past);
    history_find_changes(history);
    return history->changes;
}

static const LevelChange *only_change(const Past *past)
{
    const GPtrArray *changes = changes_of(past);
    g_assert_cmpuint(changes->len, ==, 1);
    return changes->pdata[0];
}

static const char *first_condition(const LevelChange *change)
{
    return change->conditions->len ? ((ConditionChange *)change->conditions->pdata[0])->difference.what
                                   : NULL;
}

typedef struct {
    guint runs, nodes, figures, trials;
} Size;

static guint trials_of(guint in_full)
{
    return g_test_slow() ? in_full : in_full / 25;
}

static const Size steady_sizes[] = { { 10, 1, 1, 500 },  { 30, 1, 1, 500 },  { 90, 1, 1, 500 },
                                     { 365, 1, 1, 200 }, { 30, 1, 20, 100 }, { 90, 1, 20, 100 },
                                     { 30, 64, 4, 25 },  { 365, 64, 4, 10 } };

static void test_steady_series_seldom_change(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const NoiseKind *kind = noise_kinds + 1; kind < noise_kinds + G_N_ELEMENTS(noise_kinds); kind++) {
        guint all_alarms = 0, all_trials = 0;
        for (const Size *size = steady_sizes; size < steady_sizes + G_N_ELEMENTS(steady_sizes); size++) {
            guint alarms = 0, trials = trials_of(size->trials);
            for (guint trial = 0; trial < trials; trial++) {
                g_autoptr(Pool) pool = pool_new();
                Past past = past_new(size->runs, size->nodes, size->figures, kind, random, pool);
                alarms += changes_of(&past)->len > 0;
            }
            g_test_message("%s, %u runs, %u nodes, %u figures: %u of %u", kind->name, size->runs, size->nodes,
                           size->figures, alarms, trials);
            all_alarms += alarms;
            all_trials += trials;
        }
        g_assert_cmpuint(all_alarms, <=, all_trials / 20);
    }
}

static const char *const recordings[] = { "gzip-busy", "track-busy" };

static GArray *read_recording(const char *name)
{
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/tests/fixtures/noise/%s.txt", name), *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));
    double value;
    for (char *at = text; (value = g_ascii_strtod(at, &at)) > 0;)
        g_array_append_val(values, value);
    return values;
}

/* Fills PAST with pieces of a recording, from anywhere in it, whose mean length is PIECE. */
static void replay(const Past *past, const GArray *recorded, guint piece, GRand *random)
{
    guint at = (guint)g_rand_int_range(random, 0, (int)(recorded->len - past->runs));
    for (size_t i = 0; i < (size_t)past->runs * past->nodes * past->figures; i++, at++) {
        if (g_rand_double(random) < 1.0 / piece)
            at = (guint)g_rand_int_range(random, 0, (int)recorded->len);
        past->values[i] = g_array_index(recorded, double, at % recorded->len);
    }
}

static guint count_alarms(Size size, const char *name, guint piece, GRand *random)
{
    g_autoptr(GArray) recorded = read_recording(name);
    guint alarms = 0, trials = trials_of(size.trials);
    for (guint trial = 0; trial < trials; trial++) {
        g_autoptr(Pool) pool = pool_new();
        Past past = past_new(size.runs, size.nodes, size.figures, &noise_kinds[0], random, pool);
        replay(&past, recorded, piece, random);
        alarms += changes_of(&past)->len > 0;
    }
    g_test_message("%s %s, %u runs, %u nodes, %u figures: %u of %u", name,
                   piece == G_MAXUINT ? "whole" : "in pieces", size.runs, size.nodes, size.figures, alarms,
                   trials);
    return alarms;
}

/* The load on the machine that was recorded really did change, threefold and for hundreds of runs. Pieces of
 * three runs keep its outliers and a memory of about 0.55, and are steady. So is most of a short stretch. */
static void test_real_noise_seldom_changes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (size_t i = 0; i < G_N_ELEMENTS(recordings); i++) {
        guint alarms = 0, trials = 0;
        for (const Size *size = steady_sizes; size < steady_sizes + G_N_ELEMENTS(steady_sizes); size++) {
            alarms += count_alarms(*size, recordings[i], 3, random);
            trials += trials_of(size->trials);
        }
        g_assert_cmpuint(alarms, <=, trials / 20);
        for (guint runs = 10; g_test_slow() && runs < 365; runs *= 3) {
            alarms = count_alarms((Size){ runs, 1, 1, 500 }, recordings[i], G_MAXUINT, random);
            g_assert_true(alarms <= 500 / 20 || runs > 10);
        }
    }
}

/* The change is in one node's first figure, and counts only if it is of the right kind, node and date. */
static void test_changes_are_found(void)
{
    static const struct {
        Size size;
        guint first, last;
        double noises, least;
    } cases[] = {
        { { 12, 1, 1, 500 }, 6, 6, 10, 0.75 },     { { 30, 1, 1, 500 }, 15, 15, 5, 0.6 },
        { { 90, 1, 1, 500 }, 45, 45, 3, 0.4 },     { { 90, 1, 1, 500 }, 85, 85, 10, 0.8 },
        { { 365, 1, 1, 250 }, 180, 180, 3, 0.85 }, { { 90, 1, 1, 500 }, 0, 89, 10, 0.75 },
        { { 365, 1, 1, 250 }, 0, 364, 5, 0.9 },    { { 30, 64, 4, 25 }, 15, 15, 10, 0.8 },
        { { 365, 64, 4, 10 }, 180, 180, 3, 0.8 },  { { 365, 64, 4, 10 }, 357, 357, 10, 0.8 },
        { { 365, 64, 4, 10 }, 0, 364, 5, 0.8 },
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Size size = cases[i].size;
        guint found = 0, trials = trials_of(size.trials), first = cases[i].first;
        for (guint trial = 0; trial < trials; trial++) {
            g_autoptr(Pool) pool = pool_new();
            Past past = past_new(size.runs, size.nodes, size.figures, USUAL_NOISE, random, pool);
            plant(&past, 0, first, cases[i].last, exp(-NOISE * cases[i].noises));
            bool right = false;
            EACH(const LevelChange, change, changes_of(&past))
                right |= text_is(change->nodes->pdata[0], "n0") &&
                         (first < cases[i].last ? change->gradual
                                                : !change->gradual && change->earliest->index <= first + 1 &&
                                                      change->latest->index + 1 >= first);
            found += right;
        }
        g_test_message("%g deviations over runs %u to %u of %u, %u nodes: %u of %u", cases[i].noises, first,
                       cases[i].last, size.runs, size.nodes, found, trials);
        g_assert_cmpfloat(found, >=, floor(cases[i].least * trials * (g_test_slow() ? 1 : 0.8)));
    }
}

#define QUIET_PAST(name, runs, nodes)                                                                        \
    g_autoptr(Pool) pool = pool_new();                                                                       \
    g_autoptr(GRand) random = g_rand_new_with_seed(3);                                                       \
    Past name = past_new(runs, nodes, 1, &noise_kinds[1], random, pool)

static void test_the_fleets_change_is_told_once_and_hides_no_nodes(void)
{
    QUIET_PAST(past, 120, 32);
    for (guint node = 0; node < 32; node++)
        plant(&past, node, 60, 60, 0.96);
    const LevelChange *change = only_change(&past);
    g_assert_true(change->of_fleet);
    g_assert_cmpuint(change->first->index, ==, 60);
    g_assert_cmpuint(change->nodes->len, ==, 32);

    plant(&past, 7, 60, 60, 0.6);
    plant(&past, 9, 20, 20, 0.85);
    const GPtrArray *changes = changes_of(&past);
    g_assert_cmpuint(changes->len, ==, 3);
    EACH(const LevelChange, each, changes)
        if (!each->of_fleet)
            g_assert_cmpstr(each->nodes->pdata[0], ==, each_index == 0 ? "n9" : "n7");
}

static void test_an_upgrade_node_by_node_is_one_change(void)
{
    QUIET_PAST(past, 120, 24);
    const json_t *kernel = set_of("kernel", "2", pool);
    for (guint node = 0; node < 24; node++) {
        plant(&past, node, 40 + node, 40 + node, 0.8);
        set_from(&past, past.kernels + (size_t)node * past.runs, 40 + node, kernel);
    }
    const LevelChange *change = only_change(&past);
    g_assert_false(change->gradual);
    g_assert_cmpuint(change->first->index, ==, 40);
    g_assert_cmpuint(change->last->index, ==, 63);
    g_assert_cmpuint(change->nodes->len, ==, 24);
    g_assert_cmpstr(first_condition(change), ==, "kernel");
}

static void test_faster_nodes_that_join_change_nothing(void)
{
    QUIET_PAST(past, 60, 20);
    for (guint node = 6; node < 20; node++) {
        plant(&past, node, 0, 0, 2);
        for (guint i = 0; i < 30; i++)
            row_of(&past, 0, node)[i] = NAN;
    }
    g_assert_cmpuint(changes_of(&past)->len, ==, 0);
}

static void test_a_decline_and_a_step_do_not_hide_each_other(void)
{
    QUIET_PAST(past, 80, 1);
    plant(&past, 0, 0, 79, 0.6);
    plant(&past, 0, 25, 25, 0.7);
    const GPtrArray *changes = changes_of(&past);
    g_assert_cmpuint(changes->len, ==, 2);
    EACH(const LevelChange, change, changes)
        g_assert_true(change->gradual ? change_index == 0 : change->first->index == 25);
}

/* However small the steps are, and so however badly they are placed, or taken for a slope. */
static void test_a_new_test_is_never_the_machines_change(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    guint told = 0, trials = trials_of(2000);
    for (guint trial = 0; trial < trials; trial++) {
        g_autoptr(Pool) pool = pool_new();
        Past past = past_new(60, trial % 4 ? 1 : 6, 1, &noise_kinds[0], random, pool);
        for (guint step = 0; step <= trial % 3; step++) {
            guint at = 12 + 15 * step + trial % 7;
            for (guint node = 0; node < past.nodes; node++)
                plant(&past, node, at, at, exp(-NOISE * (2 + trial % 5)));
            set_from(&past, trial % 2 ? past.versions : past.settings, at,
                     set_of("it", pool_printf(pool, "%u", step), pool));
        }
        EACH(const LevelChange, change, changes_of(&past)) {
            g_assert_true(change->test_changed);
            g_assert_true(((ConditionChange *)change->conditions->pdata[0])->of_test);
            told += change_index == 0;
        }
    }
    g_assert_cmpuint(told, >, trials / 2);
}

static void test_a_new_test_at_another_time_excuses_nothing(void)
{
    QUIET_PAST(past, 60, 1);
    set_from(&past, past.versions, 15, set_of("version", "2", pool));
    set_from(&past, past.kernels, 40, set_of("kernel", "2", pool));
    plant(&past, 0, 40, 40, 0.8);
    const LevelChange *change = only_change(&past);
    g_assert_false(change->test_changed);
    g_assert_cmpuint(change->conditions->len, ==, 1);
    g_assert_cmpstr(first_condition(change), ==, "kernel");
}

static void test_a_new_kernel_makes_a_short_level_believable(void)
{
    static const double values[] = { 65, 60, 52, 55, 62, 54, 106, 108, 100, 115, 105, 106 };
    QUIET_PAST(past, G_N_ELEMENTS(values), 1);
    memcpy(past.values, values, sizeof values);
    set_from(&past, past.kernels, 6, set_of("kernel", "2", pool));
    g_assert_cmpuint(only_change(&past)->first->index, ==, 6);
}

static void test_suites_that_take_turns_are_two_figures(void)
{
    QUIET_PAST(past, 40, 1);
    const json_t *large = set_of("args", "large", pool);
    for (guint i = 0; i < 40; i += 2) {
        past.settings[i] = large;
        row_of(&past, 0, 0)[i] *= 3;
    }
    plant(&past, 0, 20, 20, 0.7);
    const LevelChange *change = only_change(&past);
    g_assert_false(change->test_changed);
    g_assert_cmpuint(change->figures->len, ==, 2);
}

static void test_figures_without_noise(void)
{
    static const struct {
        double before, after;
        guint changes;
    } cases[] = { { 5, 5 },    { 0, 0 },      { 100, 101 },        { 100, 103, 1 },
                  { 0, 4, 1 }, { -3, -6, 1 }, { 1e-300, 1e100, 1 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        QUIET_PAST(past, 8, 1);
        for (guint run = 0; run < 8; run++)
            past.values[run] = run < 4 ? cases[i].before : cases[i].after;
        g_assert_cmpuint(changes_of(&past)->len, ==, cases[i].changes);
    }
}

/* Compares the last run with the one LAG before it, by one sample of each and the history before them. */
static bool differs_by_history(Past *past, guint lag, ChangeKind *first_kind)
{
    Pool *pool = past->pool;
    guint runs = past->runs;
    g_autofree double *values = g_new(double, (size_t)past->figures *runs);
    Past earlier = *past;
    earlier.runs = runs - lag - 1;
    earlier.values = values;
    for (guint figure = 0; figure < past->figures; figure++)
        memcpy(row_of(&earlier, figure, 0), row_of(past, figure, 0), earlier.runs * sizeof *values);
    const History *history = history_of(&earlier);
    Case bench_case = { .workload = &workload,
                        .params = json_keep(pool, json_object()),
                        .node.name = "n0",
                        .team = pool_array(pool) };
    g_ptr_array_add(bench_case.team, &bench_case.node);
    bool any = false;
    for (guint figure = past->figures; figure-- > 0;) {
        g_autofree MetricResult *sides = g_new0(MetricResult, 2);
        for (guint i = 0; i < 2; i++) {
            const double *value = &row_of(past, figure, 0)[i ? runs - 1 : earlier.runs];
            sides[i] =
                (MetricResult){ pool_printf(pool, "m%u", figure), .better = BETTER_HIGHER,
                                .samples = g_array_append_vals(pool_values(pool, sizeof *value), value, 1),
                                .interval = stats_interval(value, 1) };
        }
        Change change = { .base = &sides[0],
                          .new = &sides[1],
                          .spread = history_spread(history, &(Record){ 0 }, &bench_case, &sides[0]) };
        compare_metrics(&change, past->figures, NAN);
        any |= (*first_kind = change.kind) != CHANGE_NONE;
    }
    return any;
}

/* Returns the share of false alarms. RECORDED, unless NULL, takes the place of the KIND of noise. */
static double compare_often(Size size, const NoiseKind *kind, const GArray *recorded, GRand *random)
{
    guint alarms = 0, caught = 0, trials = trials_of(size.trials);
    for (guint trial = 0; trial < trials; trial++) {
        g_autoptr(Pool) pool = pool_new();
        Past past = past_new(size.runs + 8, 1, size.figures, kind, random, pool);
        if (recorded)
            replay(&past, recorded, G_MAXUINT, random);
        ChangeKind first_kind;
        alarms += differs_by_history(&past, 7, &first_kind);
        plant(&past, 0, past.runs - 1, past.runs - 1, exp(-10 * NOISE));
        differs_by_history(&past, 7, &first_kind);
        caught += first_kind == CHANGE_WORSE;
    }
    g_test_message("%s, %u runs, %u figures: %u false alarms and %u caught, of %u",
                   recorded ? "recorded" : kind->name, size.runs, size.figures, alarms, caught, trials);
    if (!recorded && !kind->outliers)
        g_assert_cmpuint(caught, >=, trials * 3 / 4);
    return (double)alarms / trials;
}

/* No history can allow for an outlier that it has not met, so with outliers the bound needs a long one. */
static void test_a_comparison_takes_its_spread_from_the_history(void)
{
    static const Size sizes[] = {
        { 5, 1, 1, 2000 }, { 30, 1, 1, 2000 }, { 100, 1, 1, 1000 }, { 30, 1, 10, 500 }
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    double bound = g_test_slow() ? 0.05 : 0.1;
    for (const Size *size = sizes; size < sizes + G_N_ELEMENTS(sizes); size++) {
        g_assert_cmpfloat(compare_often(*size, &noise_kinds[1], NULL, random), <=, bound);
        double share = compare_often(*size, USUAL_NOISE, NULL, random);
        g_assert_true(share <= bound || size->runs < 30 * size->figures);
        for (size_t i = 0; size->figures == 1 && i < G_N_ELEMENTS(recordings); i++) {
            g_autoptr(GArray) recorded = read_recording(recordings[i]);
            share = compare_often(*size, &noise_kinds[0], recorded, random);
            g_assert_true(share <= bound || size->runs < 30);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/history/fleet", test_the_fleets_change_is_told_once_and_hides_no_nodes);
    g_test_add_func("/history/in-turn", test_an_upgrade_node_by_node_is_one_change);
    g_test_add_func("/history/nodes-join", test_faster_nodes_that_join_change_nothing);
    g_test_add_func("/history/decline-and-step", test_a_decline_and_a_step_do_not_hide_each_other);
    g_test_add_func("/history/new-test", test_a_new_test_is_never_the_machines_change);
    g_test_add_func("/history/new-test-elsewhere", test_a_new_test_at_another_time_excuses_nothing);
    g_test_add_func("/history/short-level", test_a_new_kernel_makes_a_short_level_believable);
    g_test_add_func("/history/turns", test_suites_that_take_turns_are_two_figures);
    g_test_add_func("/history/no-noise", test_figures_without_noise);
    g_test_add_func("/history/false-changes", test_steady_series_seldom_change);
    g_test_add_func("/history/real-noise", test_real_noise_seldom_changes);
    g_test_add_func("/history/power", test_changes_are_found);
    g_test_add_func("/history/compare", test_a_comparison_takes_its_spread_from_the_history);
    return g_test_run();
}
