/* matmul: does this device compute, how fast, and for how long? (docs/matmul.md) */
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/common/peak.h"
#include "workloads/matmul/cblas.h"
#include "workloads/matmul/measure.h"

#include <math.h>

#define FALLING 0.1 /* a burn-in that loses more of its rate than this says so */

/* A healthy GPU starts cold and boosted. With --max-fall it is first given this share of the time to settle.
 */
#define SETTLING_SHARE 0.2
#define LONGEST_SETTLING 30.0

/* Below this many GFLOP/s on a thread, one product of the CPU's default size would take half a minute. */
#define CRAWLING 0.5
enum { CPU_ROWS = 240, FEWEST_ROWS = 16 };

typedef struct {
    const char *precisions, *blas, *max_fall;
    long size, seed;
    double duration;
    bool pulse, overlap;
} Options;

static const Option option_table[] = {
    { "precision", 'p', OPTION_TEXT, offsetof(Options, precisions), "LIST",
      "Of fp64, fp32 and, with cuBLAS, tf32, fp16, bf16; A|B is the first that the device has (default: "
      "all)" },
    { "size", 'n', OPTION_COUNT, offsetof(Options, size), "N",
      "Rows of each square matrix (default: enough to fill the device)", .min = FEWEST_ROWS, .max = 32768 },
    { "duration", 0, OPTION_DURATION, offsetof(Options, duration), "TIME",
      "Multiply for this long, shared among the precisions (default: 1 s for each)" },
    { "max-fall", 0, OPTION_TEXT, offsetof(Options, max_fall), "PERCENT",
      "Fail if a rate falls by more than this from its first tenth to its last" },
    { "pulse", 0, OPTION_FLAG, offsetof(Options, pulse),
      .help = "Afterwards swing between idle and full load, for a tenth as long" },
    { "overlap", 0, OPTION_FLAG, offsetof(Options, overlap),
      .help = "On CUDA, also score the share of the rate that is kept beside copies from and to the host" },
    { "blas", 0, OPTION_TEXT, offsetof(Options, blas), "FILE",
      "The CBLAS or cuBLAS to load, or 'own' for the kernel that OpenCL uses" },
    { "seed", 0, OPTION_COUNT, offsetof(Options, seed), "N",
      "For the matrices and the check (default: random)", .min = 1, .max = G_MAXINT32 },
    { 0 },
};

/* What will be run, once the options have been fitted to the device. */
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

static bool parse_precision(const char *word, Precision *out, Error **err)
{
    const char *names[PRECISIONS + 1] = { 0 };
    for (*out = 0; *out < PRECISIONS; ++*out) {
        names[*out] = formats[*out].name;
        if (g_ascii_strcasecmp(word, names[*out]) == 0)
            return true;
    }
    g_autofree char *hint = text_suggest(word, names, "the precisions are");
    error_set(err, "unknown precision '%s'", word);
    return error_hint(err, "%s", hint);
}

/* Adds the first of ALTERNATIVES, such as "bf16|fp16", that the device has. */
static bool choose_precision(const char *alternatives, MatmulPlan *plan, Error **err)
{
    g_auto(GStrv) words = g_strsplit(alternatives, "|", -1);
    Precision chosen = PRECISIONS, p = PRECISIONS;
    for (char **word = words; *word; word++) {
        if (!parse_precision(g_strstrip(*word), &p, err))
            return false;
        if (chosen == PRECISIONS && !obstacle(plan, p))
            chosen = p;
    }
    if (!*words)
        return parse_precision("", &p, err);
    if (chosen < PRECISIONS) {
        plan->precisions |= 1U << chosen;
        return true;
    }
    g_autofree char *wanted = g_strjoinv(" or ", words);
    error_set(err, "%s cannot multiply in %s: %s", plan->device.id, wanted, obstacle(plan, p));
    if (plan->device.kind == DEVICE_OPENCL && formats[p].capability)
        return error_hint(err, "--precision fp32 loads it without its matrix units; for those, run its "
                               "vendor's own tool, such as rocblas-bench, as a workload's command");
    return error_hint(err, "leave --precision out to use all that it has");
}

static bool choose_precisions(const char *list, MatmulPlan *plan, Error **err)
{
    for (Precision p = 0; p < PRECISIONS; p++)
        if (!list && !obstacle(plan, p))
            plan->precisions |= 1U << p;
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", -1);
    for (char **word = words; *word; word++)
        if (!choose_precision(*word, plan, err))
            return false;
    return plan->precisions || error_set(err, "--precision names none");
}

/* Counts four matrices: A, B, a product, and the first product, with which it is compared. */
static double bytes_needed(const MatmulPlan *plan)
{
    return 4 * pow((double)plan->n, 2) * (plan->precisions & 1U << FP64 ? 8 : 4);
}

/* A device that is too small for the default gets a size that is the same in every precision, and that leaves
 * room for a round of products. */
static void fit_device(MatmulPlan *plan)
{
    double memory = (double)plan->device.memory;
    if (bytes_needed(plan) <= 0.9 * memory)
        return;
    MatmulPlan widest = { .precisions = 1U << FP64, .n = plan->n };
    while (widest.n > FEWEST_ROWS && bytes_needed(&widest) > memory / 8)
        widest.n /= 2;
    plan->n = widest.n;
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
        plan->n = CPU_ROWS * (size_t)round(8 * cbrt(threads));
    else
        plan->n = text_is(plan->device.type, "cpu") ? 512 : plan->own_kernel ? 4096 : 8192;
    if (!asked && !text_is(plan->device.type, "cpu"))
        fit_device(plan);
    /* Shrinking the default for the host's sake would give a lower rate that looked like a slower device. */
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
    if (options->overlap && kind != DEVICE_CUDA) {
        error_set(err, "%s cannot copy beside its products", plan->device.id);
        return error_hint(err, "leave --overlap out, or give --device cuda");
    }
    if (options->max_fall)
        percent_parse(options->max_fall, &plan->max_fall, NULL);
    return choose_precisions(options->precisions, plan, err) &&
           choose_size(options->size, trial->threads, plan, err);
}

/* The real device is not known yet, so the precisions are checked against one that supports them all. */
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
    if (measured->swings) {
        json_object_set_new(json_object_get(trial->report, name), "swings", json_integer(measured->swings));
        g_string_append_printf(trial->text, "; %d swings from idle to full load", measured->swings);
    }
    g_string_append_c(trial->text, '\n');
}

static bool score_precision(const Options *options, const MatmulPlan *plan, const Problem *problem,
                            const Measurement *measured, Team *team, Trial *trial, Error **err)
{
    const char *name = formats[problem->precision].name;
    double fall = meter_fall(&measured->meter);
    if (options->max_fall && measured->meter.count < 2) {
        error_set(err, "one %s product took all the time, so a fall in the rate cannot be seen", name);
        return error_hint(err, "choose a longer --duration or a smaller --size");
    }
    if (fall > plan->max_fall) {
        error_set(err, "the %s rate of %s fell by %.0f%% in %s, and --max-fall allows %s", name,
                  plan->device.id, 100 * fall, duration_rounded(measured->meter.duration).text,
                  options->max_fall);
        return error_hint(err, "look at its cooling and its power limit, and for other work on it");
    }
    publish(trial, name, measured,
            plan->device.kind == DEVICE_CPU ? team_peak(team, problem->precision) : NAN,
            options->duration > 0 && measured->meter.count > 1);
    if (plan->own_kernel) {
        g_autofree char *figure = g_strconcat(name, "_own", NULL);
        trial_expect(trial, name, figure, 0);
    }
    return true;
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
    if (on_cpu && !options->size && cblas_is_slower_than(CRAWLING)) {
        plan.n = CPU_ROWS;
        g_string_append(trial->text, "warning: this CPU or its library is too slow for the default size\n");
    }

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

    bool settles = options->max_fall && !text_is(plan.device.type, "cpu");
    double settling = settles ? fmin(SETTLING_SHARE * each, LONGEST_SETTLING) : 0, overlap = INFINITY;
    Schedule schedule = { settling, each - settling, options->pulse, options->overlap };
    for (problem.precision = 0; problem.precision < PRECISIONS; problem.precision++) {
        if (!(plan.precisions & 1U << problem.precision))
            continue;
        Measurement measured;
        if (!measure_products(multiplier, device, &problem, team, schedule, &measured, err))
            return error_prefix(err, "%s", plan.device.id);
        if (!score_precision(options, &plan, &problem, &measured, team, trial, err))
            return false;
        overlap = fmin(overlap, measured.overlap);
    }
    if (options->overlap)
        trial_score(trial, "overlap", 100 * overlap, "%");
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
