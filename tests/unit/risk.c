/* The risk workload's pricers, against known answers and against the method as docs/risk.md states it. */
#include "workloads/risk/capacity.h"
#include "workloads/risk/verify.h"

static const RiskSize small = { 5, 4096, 32, 1 };

static Pricer *cpu_pricer(int threads, double memory)
{
    Simd simd;
    g_assert_true(simd_choose("auto", &simd, NULL));
    return pricer_new_cpu(threads, simd, memory, NULL);
}

static RiskJob *run(Pricer *pricer, RiskProblem *problem)
{
    g_autoptr(Error) err = NULL;
    RiskJob *job = risk_job_run(pricer, problem, INFINITY, &err);
    g_assert_cmpstr(err ? err->message : NULL, ==, NULL);
    return job;
}

static RiskJob *run_size(Pricer *pricer, RiskSize size)
{
    return run(pricer, risk_problem_new(size));
}

static void assert_near(double got, double expected, double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        g_error("%.17g is not within %g of %.17g", got, tolerance, expected);
}

static void assert_same_tree(json_t *got, json_t *known)
{
    const char *key;
    json_t *part;
    size_t i;
    g_assert_cmpuint(json_object_size(got), ==, json_object_size(known));
    g_assert_cmpuint(json_array_size(got), ==, json_array_size(known));
    json_object_foreach(known, key, part)
        assert_same_tree(json_object_get(got, key), part);
    json_array_foreach(known, i, part)
        assert_same_tree(json_array_get(got, i), part);
    if (json_is_number(known))
        assert_near(json_figure_value(got), json_number_value(known), 1e-9);
}

static void assert_known_answers(Pricer *pricer)
{
    json_auto_t *known = risk_answers("known_answers");
    g_autoptr(RiskJob) job = run_size(pricer, small);
    Agreement agreement;
    g_assert_true(risk_verify_draws(pricer, NULL));
    g_assert_true(risk_verify_prices(job, &agreement, NULL));
    g_assert_cmpint(agreement.compared, ==, 95);
    g_assert_cmpint(agreement.flipped, ==, 0);
    assert_near(job->prices.values->standard_error, json_figure_at(known, "small.standard_error"), 1e-12);
    assert_same_tree(job->greeks, json_at(known, "small.greeks"));
}

/* The method, written out with none of the pricers' rearrangements. */

enum { MOST = 7 };

static void plain_draw(uint64_t seed, uint32_t path, uint32_t step, uint32_t asset, double *z, double *e)
{
    uint64_t c[4] = { path, step, asset, 0 };
    uint32_t k0 = seed, k1 = seed >> 32;
    for (int round = 0; round < 10; round++, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
        uint64_t a = 0xD2511F53 * c[0], b = 0xCD9E8D57 * c[2];
        memcpy(c, (uint64_t[]){ b >> 32 ^ c[1] ^ k0, (uint32_t)b, a >> 32 ^ c[3] ^ k1, (uint32_t)a },
               sizeof c);
    }
    double u1 = ldexp((double)((c[0] << 32 | c[1]) >> 12) + 0.5, -52);
    double u2 = ldexp((double)((c[2] << 32 | c[3]) >> 12) + 0.5, -52);
    *z = sqrt(-2 * log(u1)) * cos(2 * M_PI * u2);
    *e = sqrt(-2 * log(u1)) * sin(2 * M_PI * u2);
}

static void plain_step(const RiskAsset *asset, double dt, double z, double w, double *x, double *v)
{
    double kappa = asset->heston[BUMP_KAPPA], theta = asset->heston[BUMP_THETA], xi = asset->heston[BUMP_XI];
    double rho = asset->rho, e = exp(-kappa * dt), k2 = dt / 2 * (kappa * rho / xi - 0.5) + rho / xi;
    double k3 = dt / 2 * (1 - rho * rho), alpha = k2 + k3 / 2, m = theta + (*v - theta) * e, next, g;
    double psi = (*v * e + theta * (1 - e) / 2) * xi * xi * (1 - e) / kappa / (m * m);
    if (psi <= 1.5) {
        double t = 2 / psi, b2 = t - 1 + sqrt(t * (t - 1)), a = m / (1 + b2);
        next = a * pow(sqrt(b2) + z, 2);
        g = alpha * a * b2 / (1 - 2 * alpha * a) - 0.5 * log(1 - 2 * alpha * a);
    } else {
        double p = (psi - 1) / (psi + 1), beta = (1 - p) / m;
        next = fmax(0, log((1 - p) / (0.5 * erfc(z / sqrt(2)))) / beta);
        g = log(p + beta * (1 - p) / (beta - alpha));
    }
    *x += -g - k3 * *v / 2 + k2 * next + sqrt(k3 * (*v + next)) * w;
    *v = next;
}

/* Checks every unbumped path's returns, and the European price. */
static void assert_plain_paths(const RiskJob *job)
{
    const RiskProblem *problem = job->problem;
    RiskSize size = problem->size;
    double factor[MOST][MOST], european = 0, dt = 1.0 / (double)size.steps;
    for (int i = 0; i < size.assets; i++)
        for (int j = 0; j <= i; j++) {
            double rest = 0.2 + 0.8 * pow(0.5, i - j);
            for (int k = 0; k < j; k++)
                rest -= factor[i][k] * factor[j][k];
            factor[i][j] = i == j ? sqrt(rest) : rest / factor[j][j];
        }
    for (long path = 0; path < size.paths; path++) {
        double x[MOST] = { 0 }, v[MOST], e[MOST], best = 0, peak = 0;
        for (int i = 0; i < size.assets; i++) {
            v[i] = problem->assets[i].heston[BUMP_V0];
            peak = fmax(peak, problem->assets[i].spot);
        }
        for (int step = 1; step <= size.steps; step++) {
            best = 0;
            for (int i = 0; i < size.assets; i++) {
                const RiskAsset *asset = &problem->assets[i];
                double z, w = 0;
                plain_draw(size.seed, path, step, i, &z, &e[i]);
                for (int j = 0; j <= i; j++)
                    w += factor[i][j] * e[j];
                plain_step(asset, dt, z, w, &x[i], &v[i]);
                best = fmax(best, asset->spot * exp(x[i] + (0.05 - asset->dividend) * dt * step));
            }
            peak = fmax(peak, best);
        }
        for (int i = 0; i < size.assets; i++)
            assert_near(job->prices.returns[i * size.paths + path], x[i], 1e-9);
        european += exp(-0.05) * fmax(0, 25 + 0.75 * peak - best) / (double)size.paths;
    }
    assert_near(job->prices.values->european, european, 1e-10);
}

/* Ragged blocks, tiles and slices; one step; both forms of the martingale correction; a seed of 63 bits. */
static const RiskSize odd_sizes[] = {
    { 1, 64, 1, 0 }, { 2, 257, 2, 7 }, { MOST, 1031, 17, (UINT64_C(1) << 62) + 5 }, { 5, 99, 300, 2 }
};

static void assert_odd_sizes(Pricer *pricer)
{
    g_autoptr(Pricer) other = pricer_new_cpu(1, SIMD_PLAIN, 1e9, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(odd_sizes); i++) {
        g_autoptr(RiskJob) job = run_size(pricer, odd_sizes[i]);
        g_autoptr(RiskJob) expected = run_size(other, odd_sizes[i]);
        assert_plain_paths(job);
        for (size_t s = 0; s < job->problem->n_scenarios; s++)
            assert_near(job->prices.values[s].price, expected->prices.values[s].price, 1e-9);
    }
}

static void test_every_instruction_set_is_right(void)
{
    for (Simd simd = 0; simd < SIMD_COUNT; simd++) {
        if (!simd_supported(simd))
            continue;
        g_autoptr(Pricer) pricer = pricer_new_cpu(2, simd, 1e9, NULL);
        assert_known_answers(pricer);
        assert_odd_sizes(pricer);
    }
}

static void test_opencl_is_right_in_one_pass_or_many(void)
{
    json_auto_t *app = json_object();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Device) device =
        device_open(&(Trial){ .device = "opencl", .threads = 2, .app = app, .text = text }, NULL);
    if (!device || !device_info(device)->fp64) {
        g_test_skip("no OpenCL device with double precision");
        return;
    }
    g_autoptr(Pricer) roomy = pricer_new_device(device, 1e9, NULL);
    assert_known_answers(roomy);
    assert_odd_sizes(roomy);

    RiskSize size = { 3, 1500, 9, 3 };
    g_autoptr(Pricer) tight = pricer_new_device(device, pricer_device_need(size), NULL);
    g_autoptr(RiskJob) one = run_size(roomy, size);
    g_autoptr(RiskJob) many = run_size(tight, size);
    g_assert_cmpint(one->prices.passes, ==, 1);
    g_assert_cmpint(many->prices.passes, ==, 47);
    g_assert_true(risk_verify_repeat(one, many, NULL));

    json_auto_t *references = risk_answers("reference");
    g_assert_true(risk_verify_case(roomy, json_array_get(json_object_get(references, "cases"), 4), NULL));
}

static void test_threads_and_memory_change_no_bit(void)
{
    RiskSize size = { 3, 3000, 40, 9 };
    g_autoptr(Pricer) roomy = cpu_pricer(1, 1e9);
    g_autoptr(RiskJob) first = run_size(roomy, size);
    g_assert_cmpint(first->prices.passes, ==, 1);
    for (int threads = 1; threads <= 17; threads += 4) {
        g_autoptr(Pricer) tight = cpu_pricer(threads, pricer_cpu_need(size, threads));
        g_autoptr(RiskJob) again = run_size(tight, size);
        g_assert_cmpint(again->prices.passes, >, 1);
        g_assert_true(risk_verify_repeat(first, again, NULL));
    }
}

/* Unbumped, this put is never in the money, which suggests that every scenario will fit. Two always are. */
static RiskProblem *deceptive_problem(RiskSize size)
{
    RiskProblem *problem = risk_problem_new(size);
    problem->rate = problem->ratchet = 0;
    *problem->assets = (RiskAsset){ .spot = 100.01, .heston = { 1e-10, 1, 1e-10, 1e-6 } };
    return problem;
}

static void test_an_overfull_pass_is_done_again_narrower(void)
{
    RiskSize size = { 1, 2048, 100, 1 };
    g_autoptr(Pricer) roomy = cpu_pricer(2, 1e9);
    g_autoptr(Pricer) tight = cpu_pricer(2, pricer_cpu_need(size, 2));
    g_autoptr(RiskJob) first = run(roomy, deceptive_problem(size));
    g_autoptr(RiskJob) again = run(tight, deceptive_problem(size));
    g_assert_cmpint(again->prices.passes, >, 1);
    g_assert_true(risk_verify_repeat(first, again, NULL));
}

static void test_a_job_stops_at_its_deadline(void)
{
    g_autoptr(Pricer) pricer = cpu_pricer(2, 4e9);
    g_autoptr(RiskJob) job =
        risk_job_run(pricer, risk_problem_new((RiskSize){ 50, 100000, 252, 1 }), 0, NULL);
    g_assert_true(job->prices.late);
    g_assert_null(job->greeks);
}

#define assert_refused(call, words)                                                                          \
    do {                                                                                                     \
        g_autoptr(Error) err = NULL;                                                                         \
        g_assert_false(call);                                                                                \
        if (!strstr(err->message, words))                                                                    \
            g_error("'%s' lacks '%s'", err->message, words);                                                 \
    } while (0)

static void test_steps_too_long_for_the_scheme_are_refused(void)
{
    g_autoptr(Pricer) pricer = cpu_pricer(1, 1e9);
    RiskProblem *problem = risk_problem_new((RiskSize){ 1, 64, 1, 1 });
    problem->assets->rho = 0.9;
    problem->assets->heston[BUMP_XI] = 3;
    assert_refused(risk_job_run(pricer, problem, INFINITY, &err), "martingale correction does not exist");
}

static void test_wrong_prices_fail(void)
{
    g_autoptr(Pricer) pricer = cpu_pricer(2, 1e9);
    g_autoptr(RiskJob) job = run_size(pricer, small);
    Valuation *values = job->prices.values;
    Agreement agreement;

    values[5].price += 0.02;
    g_assert_true(risk_verify_prices(job, &agreement, NULL));
    g_assert_cmpint(agreement.flipped, ==, 1);
    values[0].european += 1e-8;
    assert_refused(risk_verify_prices(job, &agreement, &err), "the European price is 1.52723856");
    values[6].price += 1e-8;
    assert_refused(risk_verify_prices(job, &agreement, &err), "2 of 95 prices differ");
    values[5].price += 0.02;
    values[0].standard_error = 1;
    assert_refused(risk_verify_prices(job, &agreement, &err), "scenario S0+ is 3.00352950");
    values[1].price = NAN;
    assert_refused(risk_verify_prices(job, &agreement, &err), "scenario T+ is");
}

static void test_unequal_or_impossible_results_fail(void)
{
    RiskSize size = { 2, 4096, 4, 5 };
    g_autoptr(Pricer) pricer = cpu_pricer(2, 1e9);
    g_autoptr(RiskJob) first = run_size(pricer, size);
    g_autoptr(RiskJob) job = run_size(pricer, size);
    Valuation *values = job->prices.values;
    g_assert_true(risk_verify_bounds(job, NULL));

    for (long path = 0; path < size.paths; path++)
        job->prices.returns[size.paths + path] += 0.04;
    assert_refused(risk_verify_repeat(first, job, &err), "ended path 0 of asset 1 at another price");
    assert_refused(risk_verify_bounds(job, &err), "growth of asset 1");
    values[4].price = nextafter(values[4].price, 0);
    assert_refused(risk_verify_repeat(first, job, &err), "another result for scenario r-");
    values[3].price = values[3].european / 2;
    assert_refused(risk_verify_bounds(job, &err), "scenario r+ is worth");
    values[2].price = INFINITY;
    assert_refused(risk_verify_bounds(job, &err), "scenario T- is not finite");
}

static Pricer sound;

static bool draw_with_stuck_bit(Pricer *pricer, Draw *draw, Error **err)
{
    sound.draw(pricer, draw, err);
    draw->block[3] |= 1;
    return true;
}

static bool draw_in_single_precision(Pricer *pricer, Draw *draw, Error **err)
{
    sound.draw(pricer, draw, err);
    draw->e = (float)draw->e;
    return true;
}

static void test_wrong_random_numbers_fail(void)
{
    g_autoptr(Pricer) pricer = cpu_pricer(1, 1e9);
    sound = *pricer;
    pricer->draw = draw_with_stuck_bit;
    assert_refused(risk_verify_draws(pricer, &err), "the Philox block for counter 00000000");
    pricer->draw = draw_in_single_precision;
    assert_refused(risk_verify_draws(pricer, &err), "a normal draw is 0.8784157");
}

static void test_disagreement_with_theory_fails(void)
{
    static const char *const cases[][3] = {
        { "european_put", "price",
          "case clarke-parrott: the European put is 0.500396, which is not within 4" },
        { "european_call", "price", "the European call is" },
        { "american_put", "price", "too far from the American price" },
        { "simulation", "early_exercise_put", "the early-exercise put is 0.51451378" },
        { "european_put", "delta", "the put's delta is" },
        { "european_put", "vega_v0", "the put's vega is" },
    };
    g_autoptr(Pricer) pricer = cpu_pricer(2, 1e9);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *references = risk_answers("reference");
        json_t *reference = json_array_get(json_object_get(references, "cases"), 4);
        json_t *figure = json_object_get(json_object_get(reference, cases[i][0]), cases[i][1]);
        json_real_set(figure, 1.1 * json_real_value(figure));
        assert_refused(risk_verify_case(pricer, reference, &err), cases[i][2]);
    }
}

static void test_a_size_past_a_limit_says_what_it_needs(void)
{
    RiskSize large = { 10, 100000, 1260, 1 };
    DeviceInfo cpu = { .kind = DEVICE_CPU, .type = "cpu", .memory = 256 << 20 };
    DeviceInfo gpu = { DEVICE_OPENCL, "opencl:0", .type = "gpu", .memory = 8UL << 30,
                       .largest_buffer = 1 << 29 };
    g_assert_true(risk_fits(&cpu, 1, small, NULL));
    assert_refused(risk_fits(&cpu, 1, large, &err), "need 3.02 GiB of memory, but this process has 256");
    assert_refused(risk_fits(&gpu, 1, large, &err), "need a buffer of 961");
}

static bool at_most(long size, bool *passes, void *limit, G_GNUC_UNUSED Error **err)
{
    g_assert_true(size >= 64 && size <= 1000000);
    *passes = size <= *(long *)limit;
    return true;
}

static void test_capacity_is_found_within_two_percent(void)
{
    for (long limit = 1; limit < 3000000; limit += limit / 20 + 1) {
        long found, largest = limit < 64 ? 0 : MIN(limit, 1000000);
        g_assert_true(capacity_search(64, 25000, 1000000, at_most, &limit, &found, NULL));
        g_assert_cmpint(found, <=, largest);
        g_assert_cmpint(found, >=, largest - largest / 50);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name) g_test_add_func("/risk/" #name, test_##name)
    ADD(every_instruction_set_is_right);
    ADD(opencl_is_right_in_one_pass_or_many);
    ADD(threads_and_memory_change_no_bit);
    ADD(an_overfull_pass_is_done_again_narrower);
    ADD(a_job_stops_at_its_deadline);
    ADD(steps_too_long_for_the_scheme_are_refused);
    ADD(wrong_prices_fail);
    ADD(unequal_or_impossible_results_fail);
    ADD(wrong_random_numbers_fail);
    ADD(disagreement_with_theory_fails);
    ADD(a_size_past_a_limit_says_what_it_needs);
    ADD(capacity_is_found_within_two_percent);
    return g_test_run();
}
