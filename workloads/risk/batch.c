#include "workloads/risk/batch.h"

#include <math.h>

int batch_most_variances(RiskSize size, int count)
{
    return 3 * (int)size.assets + count; /* the two maturities each need a whole set */
}

int batch_most_tracks(RiskSize size, int count)
{
    return (int)size.assets * (count + 1);
}

size_t batch_most_weights(RiskSize size, int count)
{
    return (size_t)(count + 1) * size.assets * (size.assets + 1) / 2;
}

int batch_length(size_t left, int width)
{
    size_t batches = (left + width - 1) / width;
    return (int)((left + batches - 1) / batches);
}

static int row_start(int asset)
{
    return asset * (asset + 1) / 2;
}

/* Adds the Cholesky factor of the correlations, with BUMP added between assets I and J > I. */
static int add_factor(Batch *batch, int i, int j, double bump)
{
    int start = batch->n_weights, assets = (int)batch->problem->size.assets;
    double *factor = batch->weights + start;
    memmove(factor, batch->weights, row_start(j) * sizeof *factor); /* earlier rows do not change */
    for (int r = j; r < assets; r++) {
        double *row = factor + row_start(r);
        for (int c = 0; c <= r; c++) {
            const double *above = factor + row_start(c);
            double rest = risk_correlation(r, c) + (r == j && c == i ? bump : 0);
            for (int k = 0; k < c; k++)
                rest -= row[k] * above[k];
            row[c] = c == r ? sqrt(rest) : rest / above[c];
        }
    }
    batch->n_weights += row_start(assets);
    return start;
}

static int add_variance(Batch *batch, int index, const RiskAsset *asset, double step)
{
    double kappa = asset->heston[BUMP_KAPPA], theta = asset->heston[BUMP_THETA], xi = asset->heston[BUMP_XI];
    double decay = exp(-kappa * step), rho = asset->rho;
    double reach = xi * xi * (1 - decay) / kappa; /* bounds s^2 / m, and so 3a and 1.2 / beta */
    double k2 = step / 2 * (kappa * rho / xi - 0.5) + rho / xi, k3 = step / 2 * (1 - rho * rho);
    double alpha = k2 + k3 / 2;
    if (!(alpha * reach < 1.2))
        batch->unstable = true;
    batch->variances[batch->n_variances] = (Variance){
        .start = asset->heston[BUMP_V0],
        .mean_base = theta * (1 - decay),
        .mean_slope = decay,
        .spread_base = reach * theta * (1 - decay) / 2,
        .spread_slope = reach * decay,
        .k2 = k2,
        .k3 = k3,
        .alpha = alpha,
        .asset = index,
        .tame = fabs(2 * alpha * reach / 3) < 1.0 / 512,
    };
    return batch->n_variances++;
}

static int add_track(Batch *batch, int variance, int factor)
{
    batch->tracks[batch->n_tracks] =
        (Track){ variance, factor + row_start(batch->variances[variance].asset) };
    return batch->n_tracks++;
}

static void add_scenario(Batch *batch, const Scenario *scenario)
{
    const RiskProblem *problem = batch->problem;
    BumpKind kind = scenario->kind;
    double bump = scenario_bump(problem, scenario, scenario->i);
    double step = (problem->maturity + (kind == BUMP_MATURITY ? bump : 0)) / (double)problem->size.steps;
    double rate = problem->rate + (kind == BUMP_RATE ? bump : 0), peak = 0;
    int factor = kind == BUMP_CORRELATION ? add_factor(batch, scenario->i, scenario->j, bump) : 0;
    for (int i = 0; i < problem->size.assets; i++) {
        RiskAsset asset = problem->assets[i];
        int track = i;
        if (kind == BUMP_MATURITY) {
            track = add_track(batch, add_variance(batch, i, &asset, step), 0);
        } else if (kind <= BUMP_XI && i == scenario->i) {
            asset.heston[kind] += bump;
            track = add_track(batch, add_variance(batch, i, &asset, step), 0);
        } else if (kind == BUMP_CORRELATION && i >= scenario->j) {
            track = add_track(batch, i, factor);
        } else if ((kind == BUMP_SPOT || kind == BUMP_TWO_SPOTS) && (i == scenario->i || i == scenario->j)) {
            asset.spot += scenario_bump(problem, scenario, i);
        }
        batch->legs[batch->n_scenarios * problem->size.assets + i] =
            (Leg){ log(asset.spot / problem->strike), (rate - asset.dividend) * step, track,
                   batch->tracks[track].variance };
        batch->bumped[batch->n_scenarios * problem->size.assets + i] =
            track != i || asset.spot != problem->assets[i].spot || kind == BUMP_RATE;
        peak = fmax(peak, asset.spot / problem->strike);
    }
    batch->terms[batch->n_scenarios++] = (Terms){ peak, rate * step };
}

Batch *batch_new(const RiskProblem *problem, size_t first, int count, Error **err)
{
    RiskSize size = problem->size;
    g_autoptr(Batch) batch = g_new(Batch, 1);
    *batch = (Batch){
        .problem = problem,
        .variances = g_new(Variance, batch_most_variances(size, count)),
        .tracks = g_new(Track, batch_most_tracks(size, count)),
        .weights = g_new(double, batch_most_weights(size, count)),
        .legs = g_new(Leg, count * size.assets),
        .bumped = g_new(bool, count *size.assets),
        .terms = g_new(Terms, count),
        .gain = problem->sign * (1 - problem->ratchet),
        .pull = -problem->sign * problem->ratchet,
    };
    add_factor(batch, 0, 0, 0);
    for (int i = 0; i < size.assets; i++)
        add_track(batch, add_variance(batch, i, &problem->assets[i], problem->maturity / (double)size.steps),
                  0);
    for (int s = 0; s < count; s++)
        add_scenario(batch, &problem->scenarios[first + s]);
    if (!batch->unstable)
        return g_steal_pointer(&batch);
    error_set(err, "the martingale correction does not exist with steps this long");
    error_hint(err, "raise --steps");
    return NULL;
}

void batch_free(Batch *batch)
{
    if (!batch)
        return;
    g_free(batch->variances);
    g_free(batch->tracks);
    g_free(batch->weights);
    g_free(batch->legs);
    g_free(batch->bumped);
    g_free(batch->terms);
    g_free(batch);
}

Valuation batch_valuation(const Batch *batch, Totals totals)
{
    double paths = (double)batch->problem->size.paths, strike = batch->problem->strike;
    return (Valuation){
        .price = strike * totals.sum / paths,
        .standard_error =
            strike * sqrt((totals.squares - totals.sum * totals.sum / paths) / (paths - 1) / paths),
        .european = strike * totals.european / paths,
    };
}
