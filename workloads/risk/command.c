/* risk: prices an option with all its Greeks by Monte Carlo, and checks the answer (docs/risk.md). */
#include "base/os/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "workloads/risk/capacity.h"
#include "workloads/risk/verify.h"

#include <stdio.h>

typedef struct {
    const char *size, *simd, *capacity;
    long assets, paths, steps, seed, jobs;
    double time_limit;
    bool verify;
} Options;

static const Option option_table[] = {
    { "size", 0, OPTION_TEXT, offsetof(Options, size), "SIZE",
      "small, baseline or large (default: baseline, or small with --verify)" },
    { "assets", 0, OPTION_COUNT, offsetof(Options, assets), "N", "Assets, in place of the size's", .min = 1,
      .max = RISK_MOST_ASSETS },
    { "paths", 0, OPTION_COUNT, offsetof(Options, paths), "N", "Paths, in place of the size's",
      .min = RISK_FEWEST_PATHS, .max = RISK_MOST_PATHS },
    { "steps", 0, OPTION_COUNT, offsetof(Options, steps), "N", "Time steps, in place of the size's", .min = 1,
      .max = RISK_MOST_STEPS },
    { "seed", 0, OPTION_COUNT, offsetof(Options, seed), "N", "Seed of the random numbers", "1",
      .max = LONG_MAX },
    { "jobs", 0, OPTION_COUNT, offsetof(Options, jobs), "N", "Jobs to run: one cold, the rest warm", "5",
      .min = 1, .max = 100000 },
    { "verify", 0, OPTION_FLAG, offsetof(Options, verify),
      .help = "Run all five verifications, with no score" },
    { "capacity", 0, OPTION_TEXT, offsetof(Options, capacity), "WHAT",
      "Find the most assets or paths whose cold job fits in memory and time" },
    { "time-limit", 0, OPTION_DURATION, offsetof(Options, time_limit), "TIME", "For each job of --capacity",
      "10m" },
    { "simd", 0, OPTION_TEXT, offsetof(Options, simd), "SET", "The CPU's instruction set", "auto" },
    { 0 },
};

static const char *const size_names[] = { "small", "baseline", "large", NULL };
static const RiskSize sizes[] = { { 5, 4096, 32 }, { 5, 25000, 252 }, { 10, 100000, 1260 } };

/* The options, resolved. */
typedef struct {
    const Options *options;
    RiskSize size;
    Simd simd;
    DeviceInfo info;
    bool more_paths; /* --capacity varies the paths, not the assets */
    Trial *trial;
} Request;

static bool choose(const char *option, const char *word, const char *const *choices, int *out, Error **err)
{
    for (*out = 0; choices[*out]; ++*out)
        if (g_ascii_strcasecmp(word, choices[*out]) == 0)
            return true;
    g_autofree char *hint = text_suggest(word, choices, "the choices are");
    error_set(err, "--%s cannot be '%s'", option, word);
    return error_hint(err, "%s", hint);
}

static bool read_choices(const Options *options, Request *request, Error **err)
{
    int size, what = 0;
    *request = (Request){ options };
    if (!choose("size", options->size ?: size_names[!options->verify], size_names, &size, err) ||
        (options->capacity && !choose("capacity", options->capacity, WORDS("assets", "paths"), &what, err)))
        return false;
    request->size = (RiskSize){ options->assets ?: sizes[size].assets, options->paths ?: sizes[size].paths,
                                options->steps ?: sizes[size].steps, options->seed };
    request->more_paths = what;
    if (!options->capacity || !options->verify)
        return true;
    error_set(err, "--capacity and --verify cannot be used together");
    return error_hint(err, "run one, and then the other");
}

static bool resolve(const Options *options, const Trial *trial, Request *request, Error **err)
{
    if (!read_choices(options, request, err) || !simd_choose(options->simd, &request->simd, err) ||
        !device_find(trial, &request->info, err))
        return false;
    if (request->info.kind != DEVICE_CPU && !text_is(options->simd, "auto")) {
        error_set(err, "--simd does not apply to %s", request->info.id);
        return error_hint(err, "leave it out, or use --device cpu");
    }
    if (!request->info.fp64) {
        error_set(err, "%s (%s) has no double precision", request->info.id, request->info.name);
        return error_hint(err, "choose another --device");
    }
    return true;
}

static bool validate(const void *options, Error **err)
{
    return read_choices(options, &(Request){ 0 }, err) &&
           simd_name_is_valid(((const Options *)options)->simd, err);
}

static bool check(const void *data, const Trial *trial, Error **err)
{
    const Options *options = data;
    Request request;
    return resolve(options, trial, &request, err) &&
           (options->capacity || risk_fits(&request.info, trial->threads, request.size, err));
}

/* Checking and reporting */

/* An error that already has a hint comes from a device that failed, and so is not reported as a wrong answer.
 */
static bool wrong(Error **err)
{
    if (err && (*err)->hint)
        return false;
    error_prefix(err, "verification failed");
    return error_hint(err,
                      "try another --device or --simd: if that passes, suspect this hardware or its driver");
}

static void passed(Trial *trial, const char *name, const char *text)
{
    if (!json_object_get(trial->report, "verified"))
        json_object_set_new(trial->report, "verified", json_array());
    json_array_append_new(json_object_get(trial->report, "verified"), json_string(name));
    g_string_append_printf(trial->text, "verified: %s\n", text);
}

static void report_job(const Request *request, const RiskJob *job)
{
    Trial *trial = request->trial;
    RiskSize size = job->problem->size;
    Valuation base = job->prices.values[0];
    json_t *prices = json_object();
    for (size_t s = 0; s < job->problem->n_scenarios; s++) {
        g_autofree char *name = scenario_name(&job->problem->scenarios[s]);
        json_object_set_new(prices, name, json_figure(job->prices.values[s].price));
    }
    json_auto_t *run_info =
        json_pack("{sI sI sI sI sI si}", "assets", (json_int_t)size.assets, "paths", (json_int_t)size.paths,
                  "steps", (json_int_t)size.steps, "seed", (json_int_t)size.seed, "scenarios",
                  (json_int_t)job->problem->n_scenarios, "passes", job->prices.passes);
    json_auto_t *report =
        json_pack("{so so so so sO}", "price", json_figure(base.price), "standard_error",
                  json_figure(base.standard_error), "european_price", json_figure(base.european),
                  "scenario_prices", prices, "greeks", job->greeks);
    json_object_update(trial->run_info, run_info);
    json_object_update(trial->report, report);
    g_string_append_printf(trial->text, "job: %ld assets, %ld paths, %ld steps, %zu scenarios", size.assets,
                           size.paths, size.steps, job->problem->n_scenarios);
    if (request->info.kind == DEVICE_CPU) {
        json_object_set_new(trial->run_info, "threads", json_integer(trial->threads));
        json_object_set_new(trial->app, "simd", json_string(simd_name(request->simd)));
        g_string_append_printf(trial->text, "; %d thread%s, %s", trial->threads, plural(trial->threads),
                               simd_name(request->simd));
    }
    g_string_append_printf(trial->text, "\nprice: %s, standard error %s; European %s\n",
                           number_rounded(base.price, 6).text, number_rounded(base.standard_error, 2).text,
                           number_rounded(base.european, 6).text);
    g_string_append_printf(trial->text, "Greeks: theta %s, rho %s; --json has them all\n",
                           number_rounded(json_figure_at(job->greeks, "theta"), 4).text,
                           number_rounded(json_figure_at(job->greeks, "rho"), 4).text);
}

/* Reports JOB, and puts it through the verifications that need no other job. */
static bool accept_job(const Request *request, Pricer *pricer, const RiskJob *job, Error **err)
{
    Trial *trial = request->trial;
    Agreement agreement;
    report_job(request, job);
    if (!risk_verify_draws(pricer, err) || !risk_verify_bounds(job, err) ||
        !risk_verify_prices(job, &agreement, err))
        return wrong(err);
    passed(trial, "draws", "the random numbers are the known ones");
    passed(trial, "bounds", "all values are finite and within bounds, and each asset is a martingale");
    if (!agreement.compared) {
        g_string_append(trial->text, "not compared: no prices are known for this size and seed\n");
        return true;
    }
    g_autofree char *text = g_strdup_printf(
        "%d of %d known prices match within 1e-9%s", agreement.compared - agreement.flipped,
        agreement.compared, agreement.flipped ? ", the rest within half a standard error" : "");
    passed(trial, "prices", text);
    return true;
}

/* The three things that the command does */

static RiskJob *run_job(const Request *request, Pricer *pricer, Error **err)
{
    return risk_job_run(pricer, risk_problem_new(request->size), INFINITY, err);
}

static bool repeat_job(const Request *request, Pricer *pricer, const RiskJob *first, double *seconds,
                       Error **err)
{
    if (pricer->wipe && !pricer->wipe(pricer, err))
        return false;
    double start = clock_now();
    g_autoptr(RiskJob) again = run_job(request, pricer, err);
    *seconds = clock_now() - start;
    return again && (risk_verify_repeat(first, again, err) || wrong(err));
}

static bool benchmark(const Request *request, Error **err)
{
    Trial *trial = request->trial;
    long jobs = request->options->jobs;
    double start = clock_now();
    g_autoptr(Device) device = device_open(trial, err);
    g_autoptr(Pricer) pricer = device ? risk_pricer(device, trial->threads, request->simd, err) : NULL;
    g_autoptr(RiskJob) first = pricer ? run_job(request, pricer, err) : NULL;
    double cold = clock_now() - start, total = 0, seconds;
    if (!first || !accept_job(request, pricer, first, err))
        return false;
    for (long job = 1; job < jobs; job++, total += seconds)
        if (!repeat_job(request, pricer, first, &seconds, err))
            return false;
    if (jobs > 1)
        passed(trial, "repeat", "every job gave the same bits");

    RiskSize size = request->size;
    double warm = jobs > 1 ? total / (double)(jobs - 1) : NAN, scored = jobs > 1 ? warm : cold;
    double rate = (double)(risk_scenarios(size) * size.assets) * (double)(size.paths * size.steps) / scored;
    json_object_set_new(trial->run_info, "jobs", json_integer(jobs));
    json_object_set_new(trial->report, "cold_seconds", json_figure(cold));
    json_object_set_new(trial->report, "warm_seconds", json_figure(warm));
    json_object_set_new(trial->report, "asset_steps_per_second", json_figure(rate));
    g_string_append_printf(
        trial->text, "cold: %s\nwarm: %s\nnominal asset-steps: %s million/s\n", duration_rounded(cold).text,
        jobs > 1 ? duration_rounded(warm).text : "not measured, so the score is of the cold job",
        number_rounded(rate / 1e6, 4).text);
    trial_score(trial, "risk", 1 / scored, "jobs/s");
    return true;
}

static bool verify(const Request *request, Error **err)
{
    Trial *trial = request->trial;
    g_autoptr(Device) device = device_open(trial, err);
    g_autoptr(Pricer) pricer = device ? risk_pricer(device, trial->threads, request->simd, err) : NULL;
    g_autoptr(RiskJob) first = pricer ? run_job(request, pricer, err) : NULL;
    if (!first || !accept_job(request, pricer, first, err))
        return false;

    json_auto_t *references = risk_answers("reference");
    const json_t *cases = json_object_get(references, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++)
        if (!risk_verify_case(pricer, json_array_get(cases, i), err))
            return wrong(err);
    g_autofree char *text = g_strdup_printf(
        "%zu single-asset cases agree with analytic and finite-difference values", json_array_size(cases));
    passed(trial, "analytic", text);

    double seconds;
    pricer_free(pricer);
    pricer = risk_pricer(device, trial->threads > 1 ? trial->threads - 1 : 2, request->simd, err);
    if (!pricer || !repeat_job(request, pricer, first, &seconds, err))
        return false;
    passed(trial, "repeat",
           request->info.kind == DEVICE_CPU ? "another number of threads gave the same bits"
                                            : "a second job gave the same bits");
    return true;
}

typedef struct {
    const Request *request;
    Device *device;
    json_t *tried;
    RiskJob *largest;
} Search;

/* Each job gets a pricer of its own, so that it pays for its memory. */
static bool try_size(long value, bool *passes, void *data, Error **err)
{
    Search *search = data;
    const Request *request = search->request;
    RiskSize size = request->size;
    *(request->more_paths ? &size.paths : &size.assets) = value;
    double start = clock_now(), seconds = NAN, limit = request->options->time_limit;
    const char *outcome = "memory";
    if (risk_fits(&request->info, request->trial->threads, size, NULL)) {
        g_autoptr(Pricer) pricer = risk_pricer(search->device, request->trial->threads, request->simd, err);
        g_autoptr(RiskJob) job =
            pricer ? risk_job_run(pricer, risk_problem_new(size), start + limit, err) : NULL;
        if (!job)
            return false;
        seconds = clock_now() - start;
        outcome = job->prices.late || seconds > limit ? "time" : "ok";
        if (text_is(outcome, "ok")) {
            if (!risk_verify_bounds(job, err))
                return wrong(err);
            risk_job_free(search->largest);
            search->largest = g_steal_pointer(&job);
        }
    }
    *passes = text_is(outcome, "ok");
    const char *what = request->more_paths ? "paths" : "assets";
    json_array_append_new(search->tried, json_pack("{sI ss so}", what, (json_int_t)value, "outcome", outcome,
                                                   "seconds", json_figure(*passes ? seconds : NAN)));
    fprintf(stderr, "%ld %s: %s%s\n", value, what, *passes ? "" : "out of ",
            *passes ? duration_rounded(seconds).text : outcome);
    return true;
}

static bool capacity(const Request *request, Error **err)
{
    Trial *trial = request->trial;
    g_autoptr(Device) device = device_open(trial, err);
    if (!device)
        return false;
    Search search = { request, device, json_array() };
    json_object_set_new(trial->report, "tried", search.tried);
    json_object_set_new(trial->run_info, "time_limit_seconds", json_figure(request->options->time_limit));
    long found;
    bool ended = request->more_paths ? capacity_search(RISK_FEWEST_PATHS, request->size.paths,
                                                       RISK_MOST_PATHS, try_size, &search, &found, err)
                                     : capacity_search(1, request->size.assets, RISK_MOST_ASSETS, try_size,
                                                       &search, &found, err);
    g_autoptr(RiskJob) largest = search.largest;
    if (!ended)
        return false;
    const char *what = request->more_paths ? "paths" : "assets";
    if (!found) {
        error_set(err, "no number of %s fits in memory and in %s", what,
                  duration_rounded(request->options->time_limit).text);
        return error_hint(err, "raise --time-limit, or choose a smaller --size");
    }
    g_autoptr(Pricer) pricer = risk_pricer(device, 1, request->simd, err);
    if (!pricer || !accept_job(request, pricer, largest, err))
        return false;
    trial_score(trial, request->more_paths ? "risk_paths" : "risk_assets", (double)found, what);
    return true;
}

static bool run(const void *data, Trial *trial, Error **err)
{
    const Options *options = data;
    Request request;
    if (!resolve(options, trial, &request, err))
        return false;
    request.trial = trial;
    return (options->verify ? verify : options->capacity ? capacity : benchmark)(&request, err);
}

const Builtin builtin_risk = {
    .usage = { .name = "risk",
               .operands = "",
               .summary = "Price an option and all its Greeks by Monte Carlo",
               .about =
                   "A job prices an early-exercise lookback put on the best of several Heston assets, once "
                   "for each bumped input. The score is warm jobs per second.",
               .options = option_table,
               .examples = "seatrial-workload risk\n"
                           "seatrial-workload risk --verify --device cuda\n"
                           "seatrial-workload risk --assets 8 --paths 10000 --jobs 3 --json\n"
                           "seatrial-workload risk --capacity assets --time-limit 1m\n" },
    .options_size = sizeof(Options),
    .validate = validate,
    .check = check,
    .run = run,
};
