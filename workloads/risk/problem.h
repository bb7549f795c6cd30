/* What a job prices: the market, the contract, and the scenarios that give the Greeks (docs/risk.md). */
#pragma once

#include "base/data/json.h"

#include <stdint.h>

enum { RISK_MOST_ASSETS = 512, RISK_FEWEST_PATHS = 64, RISK_MOST_PATHS = 1 << 30, RISK_MOST_STEPS = 100000 };

typedef struct {
    long assets, paths, steps;
    uint64_t seed;
} RiskSize;

/* The inputs that a scenario can bump. The first four index RiskAsset.heston. */
typedef enum {
    BUMP_V0,
    BUMP_KAPPA,
    BUMP_THETA,
    BUMP_XI,
    BUMP_NOTHING,
    BUMP_MATURITY,
    BUMP_RATE,
    BUMP_SPOT,
    BUMP_TWO_SPOTS,
    BUMP_CORRELATION,
} BumpKind;

enum { HESTON_INPUTS = BUMP_XI + 1 };
extern const char *const heston_names[HESTON_INPUTS];

typedef struct {
    double spot, dividend, rho, heston[HESTON_INPUTS];
} RiskAsset;

typedef struct {
    BumpKind kind;
    int i, j;      /* the assets concerned; j is -1 if there is only one */
    int direction; /* +1 or -1 */
} Scenario;

typedef struct {
    RiskSize size;
    double maturity, rate, strike;
    double ratchet; /* how far the strike follows the peak */
    double sign;    /* -1 for a put, +1 for a call */
    RiskAsset *assets;
    Scenario *scenarios; /* the unbumped one, then each bump up and down */
    size_t n_scenarios;  /* may be lowered, to price only the first few */
} RiskProblem;

/* The benchmark's problem at that size. */
RiskProblem *risk_problem_new(RiskSize size);
void risk_problem_free(RiskProblem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RiskProblem, risk_problem_free)

size_t risk_scenarios(RiskSize size);
double risk_correlation(int i, int j);

/* The signed amount that SCENARIO adds to its input; ASSET is the one whose input it is. */
double scenario_bump(const RiskProblem *problem, const Scenario *scenario, int asset);
char *scenario_name(const Scenario *scenario);

/* What pricing one scenario gives. */
typedef struct {
    double price, standard_error, european;
} Valuation;

/* The Greeks, from a valuation of every scenario. */
json_t *risk_greeks(const RiskProblem *problem, const Valuation *values);
