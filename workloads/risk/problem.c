#include "workloads/risk/problem.h"

#include <math.h>

const char *const heston_names[] = { "v0", "kappa", "theta", "xi" };

static RiskAsset standard_asset(int i)
{
    return (RiskAsset){
        .spot = 96 + 2 * (i % 5),
        .dividend = 0.01 * (i % 3),
        .rho = -0.7 + 0.05 * (i % 6),
        .heston = { [BUMP_V0] = 0.04 + 0.005 * (i % 4),
                    [BUMP_KAPPA] = 1.5 + 0.25 * (i % 5),
                    [BUMP_THETA] = 0.045 + 0.005 * (i % 3),
                    [BUMP_XI] = 0.35 + 0.1 * (i % 5) },
    };
}

double risk_correlation(int i, int j)
{
    return 0.2 + 0.8 * ldexp(1, -abs(i - j));
}

size_t risk_scenarios(RiskSize size)
{
    return 5 + 10 * size.assets + 2 * size.assets * (size.assets - 1);
}

static void add_bump(RiskProblem *problem, BumpKind kind, int i, int j)
{
    problem->scenarios[problem->n_scenarios++] = (Scenario){ kind, i, j, +1 };
    problem->scenarios[problem->n_scenarios++] = (Scenario){ kind, i, j, -1 };
}

static void add_pairs(RiskProblem *problem, BumpKind kind)
{
    for (int i = 0; i < problem->size.assets; i++)
        for (int j = i + 1; j < problem->size.assets; j++)
            add_bump(problem, kind, i, j);
}

RiskProblem *risk_problem_new(RiskSize size)
{
    RiskProblem *problem = g_new(RiskProblem, 1);
    *problem = (RiskProblem){
        .size = size,
        .maturity = 1,
        .rate = 0.05,
        .strike = 100,
        .ratchet = 0.75,
        .sign = -1,
        .assets = g_new(RiskAsset, size.assets),
        .scenarios = g_new(Scenario, risk_scenarios(size)),
    };
    problem->scenarios[problem->n_scenarios++] = (Scenario){ BUMP_NOTHING, -1, -1, 0 };
    add_bump(problem, BUMP_MATURITY, -1, -1);
    add_bump(problem, BUMP_RATE, -1, -1);
    for (int i = 0; i < size.assets; i++) {
        problem->assets[i] = standard_asset(i);
        add_bump(problem, BUMP_SPOT, i, -1);
    }
    add_pairs(problem, BUMP_TWO_SPOTS);
    for (int i = 0; i < size.assets; i++)
        for (int input = 0; input < HESTON_INPUTS; input++)
            add_bump(problem, input, i, -1);
    add_pairs(problem, BUMP_CORRELATION);
    return problem;
}

void risk_problem_free(RiskProblem *problem)
{
    if (!problem)
        return;
    g_free(problem->assets);
    g_free(problem->scenarios);
    g_free(problem);
}

double scenario_bump(const RiskProblem *problem, const Scenario *scenario, int asset)
{
    switch (scenario->kind) {
    case BUMP_NOTHING:
        return 0;
    case BUMP_MATURITY:
        return scenario->direction * 0.02 * problem->maturity;
    case BUMP_RATE:
        return scenario->direction * 0.005;
    case BUMP_SPOT:
    case BUMP_TWO_SPOTS:
        return scenario->direction * 0.02 * problem->assets[asset].spot;
    case BUMP_CORRELATION:
        return scenario->direction * 0.05;
    default:
        return scenario->direction * 0.1 * problem->assets[asset].heston[scenario->kind];
    }
}

char *scenario_name(const Scenario *scenario)
{
    char way = scenario->direction > 0 ? '+' : '-';
    switch (scenario->kind) {
    case BUMP_NOTHING:
        return g_strdup("base");
    case BUMP_MATURITY:
        return g_strdup_printf("T%c", way);
    case BUMP_RATE:
        return g_strdup_printf("r%c", way);
    case BUMP_SPOT:
        return g_strdup_printf("S%d%c", scenario->i, way);
    case BUMP_TWO_SPOTS:
        return g_strdup_printf("S%d,%d%c", scenario->i, scenario->j, way);
    case BUMP_CORRELATION:
        return g_strdup_printf("C%d,%d%c", scenario->i, scenario->j, way);
    default:
        return g_strdup_printf("%s_%d%c", heston_names[scenario->kind], scenario->i, way);
    }
}

static void set_pair(json_t *greeks, const char *greek, const Scenario *scenario, double value)
{
    g_autofree char *pair = g_strdup_printf("%d,%d", scenario->i, scenario->j);
    json_object_set_new(json_object_get(greeks, greek), pair, json_figure(value));
}

json_t *risk_greeks(const RiskProblem *problem, const Valuation *values)
{
    json_t *greeks = json_pack("{sn sn s[] s[] s{} s{s[] s[] s[] s[]} s{}}", "theta", "rho", "delta", "gamma",
                               "cross_gamma", "model_vega", "v0", "kappa", "theta", "xi", "correlation_vega");
    g_autofree double *bends = g_new0(double, problem->size.assets);
    for (size_t s = 1; s < problem->n_scenarios; s += 2) {
        const Scenario *up = &problem->scenarios[s];
        double bump = scenario_bump(problem, up, up->i);
        double slope = (values[s].price - values[s + 1].price) / (2 * bump);
        double bend = values[s].price + values[s + 1].price - 2 * values[0].price;
        switch (up->kind) {
        case BUMP_MATURITY:
            json_object_set_new(greeks, "theta", json_figure(-slope));
            break;
        case BUMP_RATE:
            json_object_set_new(greeks, "rho", json_figure(slope));
            break;
        case BUMP_SPOT:
            bends[up->i] = bend;
            json_array_append_new(json_object_get(greeks, "delta"), json_figure(slope));
            json_array_append_new(json_object_get(greeks, "gamma"), json_figure(bend / (bump * bump)));
            break;
        case BUMP_TWO_SPOTS:
            set_pair(greeks, "cross_gamma", up,
                     (bend - bends[up->i] - bends[up->j]) / (2 * bump * scenario_bump(problem, up, up->j)));
            break;
        case BUMP_CORRELATION:
            set_pair(greeks, "correlation_vega", up, slope);
            break;
        case BUMP_NOTHING:
            break;
        case BUMP_V0 ... BUMP_XI:
            json_array_append_new(
                json_object_get(json_object_get(greeks, "model_vega"), heston_names[up->kind]),
                json_figure(slope));
        }
    }
    return greeks;
}
