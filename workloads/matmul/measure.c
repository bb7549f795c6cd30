#include "workloads/matmul/measure.h"

#include "base/os/clock.h"
#include "base/quantity.h"
#include "workloads/common/pages.h"
#include "workloads/matmul/traffic.h"

#include <math.h>

/* Products are queued in rounds of about this long, beside which launching and waiting take no time. */
#define ROUND_SECONDS 0.05

/* The phases that follow the scored one each take this share of its time, within these limits. */
#define PHASE_SHARE 0.1
#define LONGEST_PHASE 30.0
enum { FEWEST_PHASE_ROUNDS = 6 };

typedef struct {
    Multiplier *multiplier;
    const Problem *problem;
    char *first; /* the product that passed the check */
    double start;
    Measurement *out;
    Device *device;
    size_t count; /* of products in a round */
} MatmulRun;

static bool blame(const MatmulRun *run, size_t product, Error **err)
{
    error_prefix(err, "wrong answer in %s product %zu, after %s", formats[run->problem->precision].name,
                 product, duration_rounded(clock_now() - run->start).text);
    return error_hint(err,
                      "run again with --seed %" G_GUINT64_FORMAT
                      ": if the fault moves, suspect the hardware, "
                      "its cooling or its clocks; if not, the library or the driver",
                      run->problem->seed);
}

static const char *show(double value, Figure *figure)
{
    *figure = number_exact(isfinite(value) ? value : 0);
    return isfinite(value) ? figure->text : "unwritten or not finite";
}

static bool report_difference(const MatmulRun *run, Difference difference, Error **err)
{
    const Problem *problem = run->problem;
    size_t width = formats[problem->precision].output_bytes, index = difference.offset / width;
    size_t last = MIN(index + 16 / width, problem->n * problem->n) - 1;
    union {
        double fp64;
        float fp32;
    } found;
    for (;; index++) {
        if (!run->multiplier->read(run->multiplier, difference.slot, index * width, &found, width, err))
            return false;
        if (index >= last || memcmp(&found, run->first + index * width, width) != 0)
            break;
    }
    error_set(err, "row %zu, column %zu is %s, but was %s in the first product", index / problem->n,
              index % problem->n, show(problem_output(problem, &found, 0), &(Figure){ 0 }),
              number_exact(problem_output(problem, run->first, index)).text);
    return blame(run, run->out->products + difference.slot + 1, err);
}

static bool verify(const MatmulRun *run, size_t count, Error **err)
{
    Difference difference;
    if (!run->multiplier->compare(run->multiplier, count, &difference, err))
        return false;
    if (difference.found)
        return report_difference(run, difference, err);
    run->out->products += count;
    return true;
}

/* The first product also warms up whatever is lazy. */
static bool establish_first(const MatmulRun *run, Team *team, Error **err)
{
    Multiplier *multiplier = run->multiplier;
    if (!multiplier->multiply(multiplier, 1, err) ||
        !multiplier->read(multiplier, 0, 0, run->first, problem_output_size(run->problem), err))
        return false;
    if (!problem_check(run->problem, team, run->first, &run->out->residual, err))
        return blame(run, 1, err);
    /* A comparison leaves NaN in the slot, so a second one must find a difference. If it does not, the
     * comparing kernel is not running at all. */
    Difference difference;
    return multiplier->expect(multiplier, run->first, err) && verify(run, 1, err) &&
           multiplier->compare(multiplier, 1, &difference, err) &&
           (difference.found || error_set(err, "the device does not run the kernel that verifies products"));
}

/* TRAFFIC may be NULL. */
static bool time_round(const MatmulRun *run, const Traffic *traffic, double *seconds, Error **err)
{
    return device_timer_start(run->device, err) && (!traffic || traffic_start(traffic, err)) &&
           run->multiplier->multiply(run->multiplier, run->count, err) &&
           device_timer_stop(run->device, seconds, err) && verify(run, run->count, err) &&
           (!traffic || traffic_verify(traffic, err));
}

/* Each burst starts at a multiple of its period on the host's clock, so that all the GPUs of a node swing at
 * once, which is what strains its power supplies. */
static bool pulse(const MatmulRun *run, double duration, Error **err)
{
    static const double periods[] = { 0.1, 0.2, 0.4 };
    double start = clock_now(), seconds;
    while (run->out->swings < FEWEST_PHASE_ROUNDS || clock_now() - start < duration) {
        double now = clock_now(), period = periods[(size_t)now % G_N_ELEMENTS(periods)];
        g_usleep((gulong)(1e6 * (ceil(now / period + 0.25) * period - now)));
        run->out->swings++;
        if (!time_round(run, NULL, &seconds, err))
            return error_prefix(err, "in swing %d from idle to full load", run->out->swings);
    }
    return true;
}

/* Rounds with and without copies take turns, so that both meet the same heat. */
static bool overlap(const MatmulRun *run, const Traffic *traffic, double duration, Error **err)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(double));
    for (double start = clock_now();
         shares->len < FEWEST_PHASE_ROUNDS / 2 || clock_now() - start < duration;) {
        double alone, beside;
        if (!time_round(run, NULL, &alone, err) || !time_round(run, traffic, &beside, err))
            return error_prefix(err, "beside copies from and to the host");
        g_array_append_vals(shares, &(double){ alone / beside }, 1);
    }
    g_array_sort(shares, compare_doubles);
    run->out->overlap = g_array_index(shares, double, shares->len / 2);
    return true;
}

bool measure_products(Multiplier *multiplier, Device *device, const Problem *problem, Team *team,
                      Schedule schedule, Measurement *out, Error **err)
{
    g_autoptr(Pool) pool = pool_new();
    size_t input = problem_input_size(problem);
    char *inputs = pages_new(pool, 2 * input, PAGES_PRIVATE, err);
    char *first = inputs ? pages_new(pool, problem_output_size(problem), PAGES_PRIVATE, err) : NULL;
    if (!first)
        return false;
    problem_fill(problem, team, inputs, inputs + input);
    *out = (Measurement){ 0 };
    MatmulRun run = { multiplier, problem, first, clock_now(), out, device, 1 };
    if (!multiplier->load(multiplier, problem, inputs, inputs + input, pool, err) ||
        !establish_first(&run, team, err))
        return false;

    double seconds = ROUND_SECONDS, gigaflop = 2e-9 * pow((double)problem->n, 3);
    if (multiplier->slots > 1 && !time_round(&run, NULL, &seconds, err))
        return false;
    run.count = (size_t)fmin(ceil(ROUND_SECONDS / seconds), (double)multiplier->slots);
    for (double start = clock_now(); clock_now() - start < schedule.settling;)
        if (!time_round(&run, NULL, &seconds, err))
            return false;
    out->meter = meter_start(schedule.duration);
    do {
        if (!time_round(&run, NULL, &seconds, err))
            return false;
    } while (meter_add(&out->meter, (double)run.count * gigaflop, seconds, clock_now()));

    double phase = fmin(PHASE_SHARE * schedule.duration, LONGEST_PHASE);
    Traffic traffic;
    if (schedule.overlap && !(traffic_init(&traffic, device, inputs, input, seconds, pool, err) &&
                              overlap(&run, &traffic, phase, err)))
        return false;
    return !schedule.pulse || pulse(&run, phase, err);
}
