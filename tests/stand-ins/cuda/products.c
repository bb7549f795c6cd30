/* The stand-in driver's matrix products, with their speeds and faults. Every FP16, BF16 and TF32 sum is
 * rounded towards zero after four terms, as Volta does. */
#include "src/base/os/clock.h"
#include "tests/stand-ins/cuda/machine.h"

#include <math.h>
#include <string.h>

#define IDLE_SECONDS 0.02
enum { SWINGS_SURVIVED = 3 };

static const struct {
    const char *key, *own_key;
    double rate, own_rate;
    size_t bytes;
} types[] = {
    [NUMBER_FP64] = { "fp64", "fp64_own", 55000, 16000, 8 },
    [NUMBER_FP32] = { "fp32", "fp32_own", 51000, 33000, 4 },
    [NUMBER_TF32] = { "tf32", .rate = 370000, .bytes = 4 },
    [NUMBER_FP16] = { "fp16", .rate = 645000, .bytes = 2 },
    [NUMBER_BF16] = { "bf16", .rate = 665000, .bytes = 2 },
};

static double entry(const void *data, NumberType type, long i)
{
    if (type == NUMBER_FP64)
        return ((const double *)data)[i];
    if (types[type].bytes == 4)
        return ((const float *)data)[i];
    int bits = ((const uint16_t *)data)[i], kept = type == NUMBER_FP16 ? 10 : 7;
    int exponent = ((bits & 0x7fff) >> kept) - (type == NUMBER_FP16 ? 15 : 127);
    return (bits >> 15 ? -1 : 1) * ldexp(1 + ldexp(bits % (1 << kept), -kept), exponent);
}

static double *unpack(Operand operand, NumberType type, long lines, long k)
{
    double *numbers = g_new(double, lines *k);
    for (long i = 0; i < lines; i++)
        for (long l = 0; l < k; l++)
            numbers[i * k + l] = entry(operand.data, type, i * operand.across + l * operand.along);
    return numbers;
}

static double cut_to_float(double value)
{
    union {
        double number;
        uint64_t bits;
    } both = { value };
    both.bits &= ~UINT64_C(0) << (52 - 23);
    return both.number;
}

/* Writes the product into C with no gap between its columns. */
static void compute(const Product *it, void *c)
{
    g_autofree double *a = unpack(it->a, it->type, it->m, it->k), *b = unpack(it->b, it->type, it->n, it->k);
    bool tensor = it->type >= NUMBER_TF32;
    for (long j = 0; j < it->n; j++)
        for (long i = 0; i < it->m; i++) {
            double sum = 0;
            for (long l = 0; l < it->k; l++) {
                sum += a[i * it->k + l] * b[j * it->k + l];
                if (tensor && l % 4 == 3)
                    sum = cut_to_float(sum);
            }
            if (it->type == NUMBER_FP64)
                ((double *)c)[j * it->m + i] = sum;
            else
                ((float *)c)[j * it->m + i] = (float)sum;
        }
}

static GBytes *bytes_of(Operand operand, const Product *it, long lines)
{
    long count = (lines - 1) * operand.across + (it->k - 1) * operand.along + 1;
    return g_bytes_new_static(operand.data, count * types[it->type].bytes);
}

/* Whether KEPT held the same as FRESH, which it does afterwards. */
static bool remember(GBytes **kept, GBytes *fresh)
{
    bool same = *kept && g_bytes_equal(*kept, fresh);
    if (!same) {
        g_bytes_unref(*kept);
        *kept = g_bytes_new(g_bytes_get_data(fresh, NULL), g_bytes_get_size(fresh));
    }
    g_bytes_unref(fresh);
    return same;
}

/* A product is computed again only if its shape or a bit of its operands has changed. */
static void deliver(const Product *it)
{
    static GBytes *last_shape, *last_a, *last_b;
    static char *result;
    long shape[] = { it->type, it->m, it->n, it->k, it->a.across, it->a.along, it->b.across, it->b.along };
    size_t width = it->type == NUMBER_FP64 ? 8 : 4, column = it->m * width;
    int same = remember(&last_shape, g_bytes_new_static(shape, sizeof shape)) +
               remember(&last_a, bytes_of(it->a, it, it->m)) + remember(&last_b, bytes_of(it->b, it, it->n));
    if (same < 3) {
        result = g_realloc(result, it->n * column);
        compute(it, result);
    }
    for (long j = 0; j < it->n; j++)
        memcpy((char *)it->c + j * it->stride * width, result + j * column, column);
}

static double rate_of(const Product *it)
{
    double rate = it->own_kernel ? gpu_number(current, types[it->type].own_key, types[it->type].own_rate)
                                 : gpu_number(current, types[it->type].key, types[it->type].rate);
    double heat = fmin((clock_now() - current->opened) / gpu_number(current, "fall_seconds", 15), 1);
    return rate * gpu_number(current, "speed", 1) * (1 - heat * gpu_number(current, "fall", 0)) *
           (current->copying_beside ? gpu_number(current, "overlap", 1) : 1);
}

/* Counts the timed rounds in a row before which the host left the GPU idle. */
static int swings(void)
{
    static double round;
    static int count;
    if (round != machine_rested()) {
        round = machine_rested();
        count = clock_now() - round > IDLE_SECONDS ? count + 1 : 0;
    }
    return count;
}

void stand_in_gpu_multiply(const Product *it)
{
    static long products;
    current->launched = true;
    gpu_publish(current, types[it->type].bytes == 2 ? "tensor" : "busy");
    if (swings() > SWINGS_SURVIVED && gpu_has_fault(current, "swings"))
        current->error = LAUNCH_FAILED;
    deliver(it);
    long every = (long)gpu_number(current, "wrong_every", 0);
    if (every > 0 && ++products % every == 0)
        *(uint8_t *)it->c ^= 1 << 3;
    gpu_worked(2 * (double)it->m * (double)it->n * (double)it->k, rate_of(it));
}
