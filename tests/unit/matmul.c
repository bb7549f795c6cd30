/* The randomised check, in every precision, against products made here from the stored matrices. */
#include "workloads/common/meter.h"
#include "workloads/matmul/problem.h"

#include <math.h>

enum { N = 48 };

static double decode(Precision precision, const void *matrix, size_t index)
{
    if (precision == FP64)
        return ((const double *)matrix)[index];
    if (formats[precision].input_bytes == 4)
        return ((const float *)matrix)[index];
    unsigned bits = ((const uint16_t *)matrix)[index];
    double size = precision == FP16 ? ldexp(1024 + (bits & 1023), (int)(bits >> 10 & 31) - 25)
                                    : ldexp(128 + (bits & 127), (int)(bits >> 7 & 255) - 134);
    return bits >> 15 ? -size : size;
}

typedef union {
    double fp64[N * N];
    float fp32[N * N];
} Matrix;

static void set(const Problem *problem, Matrix *c, size_t index, double value)
{
    if (problem->precision == FP64)
        c->fp64[index] = value;
    else
        c->fp32[index] = (float)value;
}

static void multiply(const Problem *problem, Team *team, Matrix *c)
{
    static Matrix a, b;
    problem_fill(problem, team, &a, &b);
    for (size_t i = 0; i < N * N; i++) {
        set(problem, c, i, 0);
        for (size_t k = 0; k < N; k++)
            set(problem, c, i,
                problem_output(problem, c, i) + decode(problem->precision, &a, i / N * N + k) *
                                                    decode(problem->precision, &b, i % N * N + k));
    }
}

static void test_right_products_pass_and_one_wrong_entry_fails(void)
{
    g_autoptr(Team) team = team_new(2, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint64_t seed = 1; seed <= 100; seed++) {
        Problem problem = { seed % PRECISIONS, N, seed };
        static Matrix c;
        double residual;
        multiply(&problem, team, &c);
        g_assert_true(problem_check(&problem, team, &c, &residual, NULL));
        g_assert_cmpfloat(residual, <, 0.5);

        size_t index = (size_t)g_rand_int_range(random, 0, N * N);
        double error = seed % 7 == 0 ? NAN : problem.precision == FP64 ? 1e-11 : 2e-4;
        set(&problem, &c, index, problem_output(&problem, &c, index) + error);
        g_autoptr(Error) err = NULL;
        g_autofree char *words = g_strdup_printf("1 of its 48 rows failed the check; row %zu %s", index / N,
                                                 isnan(error) ? "was not all written" : "is off by");
        g_assert_false(problem_check(&problem, team, &c, &residual, &err));
        g_assert_true(g_str_has_prefix(err->message, words));
    }
}

/* A check by plain row sums would miss this. */
static void test_swapped_columns_fail(void)
{
    g_autoptr(Team) team = team_new(1, NULL);
    Problem problem = { FP32, N, 5 };
    static Matrix c;
    multiply(&problem, team, &c);
    for (float *row = c.fp32; row < c.fp32 + N * N; row += N) {
        float first = row[0];
        row[0] = row[1];
        row[1] = first;
    }
    g_assert_false(problem_check(&problem, team, &c, &(double){ 0 }, NULL));
}

static Meter metered(const double *rates, int count)
{
    Meter meter = { .duration = count };
    for (int i = 0; i < count; i++)
        g_assert_cmpint(meter_add(&meter, rates[i], 1, i + 1), ==, i + 1 < count);
    return meter;
}

static void test_meter_ignores_a_dip_and_sees_a_fall(void)
{
    Meter dip = metered((double[]){ 100, 100, 10, 100, 101 }, 5);
    g_assert_cmpfloat(meter_rate(&dip), ==, 100);
    g_assert_cmpfloat(meter_fall(&dip), ==, 0);

    double rates[1000];
    for (int i = 0; i < 1000; i++)
        rates[i] = i < 750 ? 100 : 75;
    Meter fall = metered(rates, 1000);
    g_assert_cmpint(fall.count, ==, METER_WINDOWS);
    g_assert_cmpfloat(meter_rate(&fall), ==, 100);
    g_assert_cmpfloat(meter_fall(&fall), ==, 0.25);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/matmul/right-products-pass-and-one-wrong-entry-fails",
                    test_right_products_pass_and_one_wrong_entry_fails);
    g_test_add_func("/matmul/swapped-columns-fail", test_swapped_columns_fail);
    g_test_add_func("/matmul/meter-ignores-a-dip-and-sees-a-fall", test_meter_ignores_a_dip_and_sees_a_fall);
    return g_test_run();
}
