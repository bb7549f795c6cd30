#include "workloads/risk/verify.h"

#include "base/embedded.h"
#include "base/quantity.h"

extern const Embedded risk_answer_files[];

json_t *risk_answers(const char *name)
{
    return json_parse(name, embedded_find(risk_answer_files, name)->data, NULL);
}

/* Every test here is written so that a NaN fails it. */
static bool equal_prices(double got, double known)
{
    return fabs(got - known) <= 1e-9 * fabs(known);
}

static bool differs(Error **err, const char *what, double got, double known)
{
    return error_set(err, "%s is %s, but should be %s", what, number_rounded(got, 15).text,
                     number_rounded(known, 15).text);
}

static void read_words(const json_t *vector, const char *key, uint32_t *words)
{
    size_t i;
    const json_t *word;
    json_array_foreach(json_object_get(vector, key), i, word)
        words[i] = (uint32_t)g_ascii_strtoull(json_string_value(word), NULL, 16);
}

bool risk_verify_draws(Pricer *pricer, Error **err)
{
    json_auto_t *known = risk_answers("known_answers");
    size_t i;
    const json_t *vector;
    json_array_foreach(json_object_get(known, "philox4x32_10"), i, vector) {
        Draw draw = { 0 };
        uint32_t block[4] = { 0 };
        read_words(vector, "counter", draw.counter);
        read_words(vector, "key", draw.key);
        read_words(vector, "output", block);
        if (!pricer->draw(pricer, &draw, err))
            return false;
        if (memcmp(draw.block, block, sizeof block) != 0)
            return error_set(err, "the Philox block for counter %08x is not the known one", draw.counter[0]);
    }
    json_array_foreach(json_object_get(known, "draws"), i, vector) {
        uint64_t seed = json_integer_value(json_object_get(vector, "seed"));
        Draw draw = { .counter = { json_figure_at(vector, "path"), json_figure_at(vector, "step"),
                                   json_figure_at(vector, "asset") },
                      .key = { (uint32_t)seed, seed >> 32 } };
        if (!pricer->draw(pricer, &draw, err))
            return false;
        if (!(fabs(draw.z - json_figure_at(vector, "Z")) <= 1e-13))
            return differs(err, "a normal draw", draw.z, json_figure_at(vector, "Z"));
        if (!(fabs(draw.e - json_figure_at(vector, "E")) <= 1e-13))
            return differs(err, "a normal draw", draw.e, json_figure_at(vector, "E"));
    }
    return true;
}

static const json_t *known_job(json_t *known, RiskSize size)
{
    const char *name;
    json_t *job;
    json_object_foreach(known, name, job)
        if (json_figure_at(job, "assets") == (double)size.assets &&
            json_figure_at(job, "paths") == (double)size.paths &&
            json_figure_at(job, "steps") == (double)size.steps &&
            json_figure_at(job, "seed") == (double)size.seed)
            return job;
    return NULL;
}

/* Rounding can flip one path's decision to exercise, which changes every earlier regression a little. */
bool risk_verify_prices(const RiskJob *job, Agreement *out, Error **err)
{
    json_auto_t *answers = risk_answers("known_answers");
    const json_t *known = known_job(answers, job->problem->size);
    const Valuation *values = job->prices.values;
    *out = (Agreement){ 0 };
    if (!known)
        return true;
    const json_t *prices = json_object_get(known, "scenario_prices");
    double error = fmin(values[0].standard_error, json_figure_at(known, "standard_error"));
    for (size_t s = 0; s < (prices ? job->problem->n_scenarios : 1); s++) {
        g_autofree char *name = scenario_name(&job->problem->scenarios[s]);
        g_autofree char *what = g_strdup_printf("the price of scenario %s", name);
        double price =
            json_figure_value(prices ? json_object_get(prices, name) : json_object_get(known, "price"));
        if (!(fabs(values[s].price - price) <= 0.5 * error))
            return differs(err, what, values[s].price, price);
        out->compared++;
        out->flipped += !equal_prices(values[s].price, price);
    }
    if (out->flipped > MAX(1, out->compared / 50))
        return error_set(err, "%d of %d prices differ from the known ones by more than one part in a billion",
                         out->flipped, out->compared);
    double european = json_figure_at(known, "european_price");
    return isnan(european) || equal_prices(values[0].european, european) ||
           differs(err, "the European price", values[0].european, european);
}

bool risk_verify_repeat(const RiskJob *first, const RiskJob *again, Error **err)
{
    const RiskProblem *problem = first->problem;
    for (size_t s = 0; s < problem->n_scenarios; s++) {
        Valuation a = first->prices.values[s], b = again->prices.values[s];
        if (a.price == b.price && a.standard_error == b.standard_error && a.european == b.european)
            continue;
        g_autofree char *name = scenario_name(&problem->scenarios[s]);
        return error_set(err, "a repeated job gave another result for scenario %s: its price was %s, then %s",
                         name, number_exact(a.price).text, number_exact(b.price).text);
    }
    for (long i = 0; i < problem->size.assets * problem->size.paths; i++)
        if (first->prices.returns[i] != again->prices.returns[i])
            return error_set(err, "a repeated job ended path %ld of asset %ld at another price",
                             i % problem->size.paths, i / problem->size.paths);
    return true;
}

typedef struct {
    double count, sum, squares;
} Sample;

static void sample_add(Sample *sample, double value)
{
    *sample = (Sample){ sample->count + 1, sample->sum + value, sample->squares + value * value };
}

static double sample_error(Sample sample)
{
    return sqrt((sample.squares - sample.sum * sample.sum / sample.count) / (sample.count - 1) /
                sample.count);
}

static bool within(const char *what, double got, double expected, double error, int errors, Error **err)
{
    return (isfinite(error) && fabs(got - expected) <= errors * error) ||
           error_set(err, "%s is %s, which is not within %d standard errors (of %s) of %s", what,
                     number_rounded(got, 6).text, errors, number_rounded(error, 2).text,
                     number_rounded(expected, 6).text);
}

static bool mean_within(const char *what, Sample sample, double expected, int errors, Error **err)
{
    return within(what, sample.sum / sample.count, expected, sample_error(sample), errors, err);
}

bool risk_verify_bounds(const RiskJob *job, Error **err)
{
    RiskSize size = job->problem->size;
    for (size_t s = 0; s < job->problem->n_scenarios; s++) {
        Valuation value = job->prices.values[s];
        bool finite = isfinite(value.price) && isfinite(value.standard_error) && isfinite(value.european);
        if (finite && value.price >= value.european - 4 * value.standard_error)
            continue;
        g_autofree char *name = scenario_name(&job->problem->scenarios[s]);
        if (!finite)
            return error_set(err, "the result of scenario %s is not finite", name);
        return error_set(err, "scenario %s is worth %s with early exercise, but %s without", name,
                         number_rounded(value.price, 6).text, number_rounded(value.european, 6).text);
    }
    for (long i = 0; i < size.assets; i++) {
        Sample growth = { 0 };
        for (long path = 0; path < size.paths; path++)
            sample_add(&growth, exp(job->prices.returns[i * size.paths + path]));
        g_autofree char *what = g_strdup_printf("the mean discounted growth of asset %ld", i);
        if (!mean_within(what, growth, 1, 5, err))
            return false;
    }
    return true;
}

/* The single-asset cases */

/* Prices a plain put (SIGN -1) or call, with the first variance multiplied by SCALE. */
static RiskJob *price_plain(Pricer *pricer, const json_t *reference, double sign, double scale, Error **err)
{
    const json_t *given = json_object_get(reference, "parameters");
    RiskProblem *problem =
        risk_problem_new((RiskSize){ 1, (long)json_figure_at(reference, "simulation.paths"),
                                     (long)json_figure_at(reference, "simulation.steps"), 1 });
    problem->n_scenarios = 1;
    problem->maturity = json_figure_at(given, "maturity");
    problem->rate = json_figure_at(given, "rate");
    problem->strike = json_figure_at(given, "strike");
    problem->ratchet = 0;
    problem->sign = sign;
    *problem->assets = (RiskAsset){ json_figure_at(given, "spot"), json_figure_at(given, "dividend"),
                                    json_figure_at(given, "rho") };
    for (int input = 0; input < HESTON_INPUTS; input++)
        problem->assets->heston[input] = json_figure_at(given, heston_names[input]);
    problem->assets->heston[BUMP_V0] *= scale;
    return risk_job_run(pricer, problem, INFINITY, err);
}

/* The discounted European payoff of one path, with the spot multiplied by SCALE. */
static double payoff(const RiskJob *job, long path, double scale)
{
    const RiskProblem *problem = job->problem;
    double final =
        scale * problem->assets->spot *
        exp(job->prices.returns[path] + (problem->rate - problem->assets->dividend) * problem->maturity);
    return exp(-problem->rate * problem->maturity) * fmax(0, problem->sign * (final - problem->strike));
}

/* KIND is "european_put" or "european_call". */
static bool verify_european(const RiskJob *job, const json_t *reference, const char *kind, Error **err)
{
    const char *what = job->problem->sign < 0 ? "the European put" : "the European call";
    double price = job->prices.values->european;
    double simulated = json_figure_at(json_object_get(reference, "simulation"), kind);
    Sample payoffs = { 0 };
    for (long path = 0; path < job->problem->size.paths; path++)
        sample_add(&payoffs, payoff(job, path, 1));
    return within(what, price, json_figure_at(json_object_get(reference, kind), "price"),
                  sample_error(payoffs), 4, err) &&
           (equal_prices(price, simulated) || differs(err, what, price, simulated));
}

static bool verify_american(const RiskJob *put, const json_t *reference, Error **err)
{
    Valuation value = *put->prices.values;
    double american = json_figure_at(reference, "american_put.price");
    double simulated = json_figure_at(reference, "simulation.early_exercise_put");
    if (!(value.price >= 0.97 * american && value.price <= american + 4 * value.standard_error))
        return error_set(err, "the early-exercise put is %s, too far from the American price of %s",
                         number_rounded(value.price, 6).text, number_rounded(american, 6).text);
    return fabs(value.price - simulated) <= 0.5 * value.standard_error ||
           differs(err, "the early-exercise put", value.price, simulated);
}

static bool verify_greeks(Pricer *pricer, const RiskJob *put, const json_t *reference, Error **err)
{
    g_autoptr(RiskJob) up = price_plain(pricer, reference, -1, 1.1, err);
    g_autoptr(RiskJob) down = up ? price_plain(pricer, reference, -1, 0.9, err) : NULL;
    if (!down)
        return false;
    const RiskAsset *asset = put->problem->assets;
    Sample delta = { 0 }, vega = { 0 };
    for (long path = 0; path < put->problem->size.paths; path++) {
        sample_add(&delta, (payoff(put, path, 1.02) - payoff(put, path, 0.98)) / (0.04 * asset->spot));
        sample_add(&vega, (payoff(up, path, 1) - payoff(down, path, 1)) / (0.2 * asset->heston[BUMP_V0]));
    }
    return mean_within("the put's delta", delta, json_figure_at(reference, "european_put.delta"), 4, err) &&
           mean_within("the put's vega", vega, json_figure_at(reference, "european_put.vega_v0"), 4, err);
}

bool risk_verify_case(Pricer *pricer, const json_t *reference, Error **err)
{
    g_autoptr(RiskJob) put = price_plain(pricer, reference, -1, 1, err);
    g_autoptr(RiskJob) call = put ? price_plain(pricer, reference, +1, 1, err) : NULL;
    return (call && verify_european(put, reference, "european_put", err) &&
            verify_european(call, reference, "european_call", err) && verify_american(put, reference, err) &&
            verify_greeks(pricer, put, reference, err)) ||
           error_prefix(err, "case %s", json_text_at(reference, "name"));
}
