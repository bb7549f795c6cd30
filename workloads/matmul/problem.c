#include "workloads/matmul/problem.h"

#include "base/quantity.h"
#include "workloads/device/portable.h"

const Format formats[PRECISIONS] = {
    [FP64] = { "fp64", 8, 8, 11, 52 },    [FP32] = { "fp32", 4, 4, 8, 23 },
    [TF32] = { "tf32", 4, 4, 8, 10, 80 }, [FP16] = { "fp16", 2, 4, 5, 10, 53 },
    [BF16] = { "bf16", 2, 4, 8, 7, 80 },
};

typedef enum { MATRIX_A, MATRIX_B, VECTOR_X } Source;

/* An entry has a random sign, a random mantissa and one of four exponents, so it lies between 1/16 and 1 in
 * size. Simpler numbers would leave part of each multiplier untested, and draw less power than real work. */
#define MEAN_SQUARE 0.1937

/* A step of SplitMix64. The sign is in bit 63, the exponent in the two below, the mantissa under those. */
static inline uint64_t random_bits(const Problem *problem, Source source, size_t index)
{
    uint64_t z = ((problem->seed << 32) + 3 * index + source) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* The number that RANDOM stands for, with the mantissa cut to KEPT bits, in the IEEE layout of FORMAT. */
static inline uint64_t encode(uint64_t random, int kept, Format format)
{
    int width = 8 * format.input_bytes, mantissa_bits = width - 1 - format.exponent_bits;
    uint64_t exponent = (UINT64_C(1) << (format.exponent_bits - 1)) - 2 - (random >> 61 & 3);
    uint64_t mantissa = random << 3 >> (64 - kept);
    return random >> 63 << (width - 1) | exponent << mantissa_bits | mantissa << (mantissa_bits - kept);
}

static inline double entry(const Problem *problem, Source source, size_t index)
{
    int kept = formats[problem->precision].random_bits;
    return bits_double(encode(random_bits(problem, source, index), kept, formats[FP64]));
}

typedef struct {
    Problem problem;
    void *matrices[2];
} Filling;

static void fill_row(size_t row, G_GNUC_UNUSED int member, void *data)
{
    const Filling filling = *(Filling *)data;
    const Format format = formats[filling.problem.precision];
    size_t n = filling.problem.n;
    for (Source source = MATRIX_A; source <= MATRIX_B; source++) {
        void *matrix = filling.matrices[source];
        for (size_t i = row * n; i < (row + 1) * n; i++) {
            uint64_t bits = encode(random_bits(&filling.problem, source, i), format.random_bits, format);
            if (format.input_bytes == 8)
                ((uint64_t *)matrix)[i] = bits;
            else if (format.input_bytes == 4)
                ((uint32_t *)matrix)[i] = (uint32_t)bits;
            else
                ((uint16_t *)matrix)[i] = (uint16_t)bits;
        }
    }
}

void problem_fill(const Problem *problem, Team *team, void *a, void *b)
{
    team_share(team, problem->n, fill_row, &(Filling){ *problem, { a, b } });
}

typedef struct {
    Problem problem;
    const void *c;
    double *x, *bx, *errors;
} Check;

static void multiply_column(size_t column, G_GNUC_UNUSED int member, void *data)
{
    const Check check = *(Check *)data;
    size_t n = check.problem.n;
    double sum = 0;
    for (size_t j = 0; j < n; j++)
        sum += entry(&check.problem, MATRIX_B, j * n + column) * check.x[j];
    check.bx[column] = sum;
}

static void compare_row(size_t row, G_GNUC_UNUSED int member, void *data)
{
    const Check check = *(Check *)data;
    size_t n = check.problem.n;
    double expected = 0, found = 0;
    for (size_t k = 0; k < n; k++) {
        expected += entry(&check.problem, MATRIX_A, row * n + k) * check.bx[k];
        found += problem_output(&check.problem, check.c, row * n + k) * check.x[k];
    }
    check.errors[row] = fabs(found - expected);
}

/* Rounding to nearest leaves an entry wrong by about 0.3 u MEAN_SQUARE n, and the check adds up a row of n
 * such errors with random signs: this allows 15 times that, which FP32 done as TF32 still exceeds. Tensor
 * cores round towards zero, so their errors add up along the sum instead of cancelling. FP64's unit u
 * is widened to cover the check's own rounding. */
static double tolerance(const Problem *problem)
{
    double n = (double)problem->n, unit = problem->precision == FP64 ? 0x1p-48 : 0x1p-24;
    double truncation = formats[problem->precision].capability ? sqrt(n) : 0;
    return (4 + truncation) * unit * MEAN_SQUARE * n * sqrt(n);
}

bool problem_check(const Problem *problem, Team *team, const void *c, double *residual, Error **err)
{
    size_t n = problem->n, wrong = 0, first = 0;
    g_autofree double *vectors = g_new(double, 3 * n);
    Check check = { *problem, c, vectors, vectors + n, vectors + 2 * n };
    /* No weight is near zero, where it would hide its column. */
    for (size_t j = 0; j < n; j++) {
        uint64_t random = random_bits(problem, VECTOR_X, j) & ~(UINT64_C(3) << 61);
        check.x[j] = bits_double(encode(random, 52, formats[FP64]));
    }
    team_share(team, n, multiply_column, &check);
    team_share(team, n, compare_row, &check);

    double allowed = tolerance(problem);
    *residual = 0;
    for (size_t row = 0; row < n; row++) {
        *residual = fmax(*residual, check.errors[row] / allowed);
        if (!(check.errors[row] <= allowed) && wrong++ == 0)
            first = row;
    }
    if (wrong == 0)
        return true;
    g_autofree char *how = isfinite(check.errors[first])
                               ? g_strdup_printf("is off by %s times what rounding explains",
                                                 number_rounded(check.errors[first] / allowed, 2).text)
                               : g_strdup("was not all written, or is not finite");
    return error_set(err, "%zu of its %zu rows failed the check; row %zu %s", wrong, n, first, how);
}
