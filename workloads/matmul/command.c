/* matmul: does this device compute, how fast, and for how long? (docs/matmul.md) */
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/common/peak.h"
#include "workloads/matmul/measure.h"

#include <math.h>

#define FALLING 0.1 /* a burn-in that loses more of its rate than this says so */

typedef struct {
    const char *precisions, *blas, *max_fall;
    long size, seed;
    double duration;
} Options;

static const Option option_table[] = {
    { "precision", 'p', OPTION_TEXT, offsetof(Options, precisions), "LIST",
      "Of fp64, fp32 and, with cuBLAS, tf32, fp16, bf16 (default: all that the device has)" },
    { "size", 'n', OPTION_COUNT, offsetof(Options, size), "N",
      "Rows of each square matrix (default: enough to fill the device)", .min = 16, .max = 32768 },
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "Multiply for this long, shared among the precisions (default: 1 s for each)" },
    { "max-fall", 0, OPTION_TEXT, offsetof(Options, max_fall), "PERCENT",
      "Fail if a rate falls by more than this from its first tenth to its last" },
    { "blas", 0, OPTION_TEXT, offsetof(Options, blas), "FILE",
      "The CBLAS or cuBLAS to load, or 'own' for the kernel that OpenCL uses" },
    { "seed", 0, OPTION_COUNT, offsetof(Options, seed), "N",
      "For the matrices and the check (default: random)", .min = 1, .max = G_MAXINT32 },
    { 0 },
};

/* The options, settled for one device. */
typedef struct {
    DeviceInfo device;
    bool own_kernel;
    unsigned precisions; /* a bit for each */
    size_t n;
    double max_fall;
} MatmulPlan;

/* Why the plan's device cannot compute in PRECISION, or NULL. */
static const char *obstacle(const MatmulPlan *plan, Precision precision)
{
    int needed = formats[precision].capability;
    if (needed && (plan->device.kind != DEVICE_CUDA || plan->own_kernel))
        return "it needs --device cuda, with cuBLAS";
    return needed > plan->device.capability || (precision == FP64 && !plan->device.fp64)
               ? "the hardware lacks it"
               : NULL;
}

static bool choose_precisions(const char *list, MatmulPlan *plan, Error **err)
{
    const char *names[PRECISIONS + 1] = { 0 };
    for (Precision p = 0; p < PRECISIONS; p++) {
        names[p] = formats[p].name;
        if (!list && !obstacle(plan, p))
            plan->precisions |= 1U << p;
    }
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words; *word; word++) {
        Precision p = 0;
        while (p < PRECISIONS && g_ascii_strcasecmp(g_strstrip(*word), names[p]) != 0)
            p++;
        if (p == PRECISIONS) {
            g_autofree char *hint = text_suggest(*word, names, "the precisions are");
            error_set(err, "unknown precision '%s'", *word);
            return error_hint(err, "%s", hint);
        }
        if (obstacle(plan, p)) {
            error_set(err, "%s cannot multiply in %s: %s", plan->device.id, names[p], obstacle(plan, p));
            return error_hint(err, "leave --precision out to use all that it has");
        }
        plan->precisions |= 1U << p;
    }
    return plan->precisions || error_set(err, "--precision names none");
}

/* A, B, a product and the one that it is compared with. */
static double bytes_needed(const MatmulPlan *plan)
{
    return 4 * pow((double)plan->n, 2) * (plan->precisions & 1U << FP64 ? 8 : 4);
}

static bool choose_size(long asked, int threads, MatmulPlan *plan, Error **err)
{
    DeviceInfo host;
    if (!device_find(&(Trial){ .device = "cpu" }, &host, err))
        return false;
    double memory = (double)MIN(host.memory, plan->device.memory);
    if (asked)
        plan->n = (size_t)asked;
    else if (plan->device.kind == DEVICE_CPU) /* the same work for each thread */
        plan->n = 240 * (size_t)round(8 * cbrt(threads));
    else
        plan->n = text_is(plan->device.type, "cpu") ? 512 : plan->own_kernel ? 4096 : 8192;
    /* Shrinking the default instead would give a lower rate that looked like a slower device. */
    if (bytes_needed(plan) <= 0.9 * memory)
        return true;
    error_set(
        err, "matrices of %zu rows need %s, but %s has %s", plan->n, bytes_rounded(bytes_needed(plan)).text,
        host.memory <= plan->device.memory ? "this process" : plan->device.id, bytes_rounded(memory).text);
    return error_hint(err, "choose a smaller --size");
}

static bool settle(const Options *options, const Trial *trial, MatmulPlan *plan, Error **err)
{
    *plan = (MatmulPlan){ .max_fall = INFINITY };
    if (!device_find(trial, &plan->device, err))
        return false;
    DeviceKind kind = plan->device.kind;
    plan->own_kernel = options->blas ? text_is(options->blas, "own") : kind == DEVICE_OPENCL;
    if (kind == (plan->own_kernel ? DEVICE_CPU : DEVICE_OPENCL)) {
        error_set(err, "%s cannot use --blas %s", plan->device.id, options->blas);
        return error_hint(err, "the CPU uses a library, OpenCL uses 'own', and CUDA either");
    }
    if (options->max_fall)
        percent_parse(options->max_fall, &plan->max_fall, NULL);
    return choose_precisions(options->precisions, plan, err) &&
           choose_size(options->size, trial->threads, plan, err);
}

/* The precisions are tried on a device that has them all. */
static bool validate(const void *values, Error **err)
{
    const Options *options = values;
    MatmulPlan plan = { .device = { .kind = DEVICE_CUDA, .capability = G_MAXINT, .fp64 = true } };
    if (options->max_fall && !percent_parse(options->max_fall, &plan.max_fall, err))
        return error_prefix(err, "--max-fall");
    return choose_precisions(options->precisions, &plan, err);
}

static bool check(const void *options, const Trial *trial, Error **err)
{
    return settle(options, trial, &(MatmulPlan){ 0 }, err);
}

typedef struct {
    Simd simd;
    bool single;
    double *flops; /* of each member */
} Peak;

static void measure_peak(int member, void *data)
{
    Peak *peak = data;
    peak->flops[member] = peak_flops(peak->simd, peak->single, 0.03);
}

/* In GFLOP/s. All measure at once, so that two threads of one core do not count it twice. */
static double team_peak(Team *team, Precision precision)
{
    g_autofree double *flops = g_new(double, team_size(team));
    Peak peak = { .single = precision == FP32, .flops = flops };
    simd_choose("auto", &peak.simd, NULL);
    team_run(team, measure_peak, &peak);
    double total = 0;
    for (int i = 0; i < team_size(team); i++)
        total += flops[i];
    return 1e-9 * total;
}

/* PEAK is NaN where it is not known. */
static void publish(Trial *trial, const char *name, const Measurement *measured, double peak, bool burn_in)
{
    double rate = meter_rate(&measured->meter), fall = meter_fall(&measured->meter);
    bool falling = burn_in && fall > FALLING;
    json_object_set_new(trial->report, name,
                        json_pack("{sI so so so sb so}", "products", (json_int_t)measured->products,
                                  "residual", json_figure(measured->residual), "rates",
                                  meter_rates(&measured->meter), "fall", json_figure(fall), "falling",
                                  falling, "fraction_of_peak", json_figure(rate / peak)));
    trial_score(trial, name, rate, "GFLOP/s");
    g_string_append_printf(trial->text, "verified: %zu products in %s", measured->products, name);
    if (isfinite(peak))
        g_string_append_printf(trial->text, ", at %.0f%% of the FMA peak", 100 * rate / peak);
    if (burn_in)
        g_string_append_printf(trial->text, falling ? "; THE RATE FELL BY %.0f%%" : "; the rate held",
                               100 * fall);
    g_string_append_c(trial->text, '\n');
}

static bool run(const void *data, Trial *trial, Error **err)
{
    const Options *options = data;
    MatmulPlan plan;
    g_autoptr(Device) device = settle(options, trial, &plan, err) ? device_open(trial, err) : NULL;
    g_autoptr(Team) team = device ? team_new(trial->threads, err) : NULL;
    if (!team)
        return false;
    g_autoptr(Pool) pool = pool_new();
    bool on_cpu = plan.device.kind == DEVICE_CPU;
    Multiplier *multiplier = on_cpu            ? multiplier_cblas(options->blas, team, pool, err)
                             : plan.own_kernel ? multiplier_own(device, pool)
                                               : multiplier_cublas(options->blas, device, pool, err);
    if (!multiplier)
        return false;

    Problem problem = { .n = plan.n,
                        .seed = options->seed ? options->seed : g_random_int_range(1, G_MAXINT32) };
    double each = options->duration > 0 ? options->duration / __builtin_popcount(plan.precisions) : 1;
    json_object_set_new(trial->app, "blas", json_text(multiplier->library));
    json_object_set_new(trial->app, "kernel", json_text(multiplier->kernel));
    json_auto_t *run_info = json_pack("{sI si sI sf}", "size", (json_int_t)plan.n, "threads", trial->threads,
                                      "seed", (json_int_t)problem.seed, "seconds_each", each);
    json_object_update(trial->run_info, run_info);
    g_string_append_printf(trial->text, "blas: %s%s%s\nmatrices: %zu x %zu\n", multiplier->library,
                           multiplier->kernel ? ", kernel " : "",
                           multiplier->kernel ? multiplier->kernel : "", plan.n, plan.n);

    for (problem.precision = 0; problem.precision < PRECISIONS; problem.precision++) {
        if (!(plan.precisions & 1U << problem.precision))
            continue;
        const char *name = formats[problem.precision].name;
        Measurement measured;
        if (!measure_products(multiplier, &problem, team, each, &measured, err))
            return error_prefix(err, "%s", plan.device.id);
        double fall = meter_fall(&measured.meter);
        if (options->max_fall && measured.meter.count < 2) {
            error_set(err, "one %s product took all the time, so a fall in the rate cannot be seen", name);
            return error_hint(err, "choose a longer --duration or a smaller --size");
        }
        if (fall > plan.max_fall) {
            error_set(err, "the %s rate of %s fell by %.0f%% in %s, and --max-fall allows %s", name,
                      plan.device.id, 100 * fall, duration_rounded(each).text, options->max_fall);
            return error_hint(err, "look at its cooling and its power limit, and for other work on it");
        }
        publish(trial, name, &measured, on_cpu ? team_peak(team, problem.precision) : NAN,
                options->duration > 0 && measured.meter.count > 1);
    }
    return true;
}

const Builtin builtin_matmul = {
    .usage = { .name = "matmul",
               .summary = "Multiply large matrices, verifying every product",
               .about =
                   "With a long --duration it is a burn-in, which reports a wrong answer or a falling rate.",
               .options = option_table,
               .examples = "seatrial-workload matmul\n"
                           "seatrial-workload matmul --device cuda:1 --precision fp64,bf16\n"
                           "seatrial-workload matmul --device cuda --duration 30m --max-fall 10%\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
