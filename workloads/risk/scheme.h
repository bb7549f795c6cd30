/* What the host, the CPU's kernels and the GPU's kernels must agree on. Prices are in units of the strike. */
#pragma once

#include "workloads/device/portable.h"

#define PHILOX_ROUNDS 10
#define PHILOX_MULTIPLIER_0 0xD2511F53u
#define PHILOX_MULTIPLIER_1 0xCD9E8D57u
#define PHILOX_INCREMENT_0 0x9E3779B9u
#define PHILOX_INCREMENT_1 0xBB67AE85u

/* One Philox block, and the two normal draws that are made of it. */
typedef struct {
    uint32_t counter[4], key[2];
    uint32_t block[4];
    double z, e;
} Draw;

/* Above this ratio of variance to squared mean, the scheme takes its exponential branch. */
#define CRITICAL_PSI 1.5

/* One asset's variance process, as the constants of one quadratic-exponential step. */
typedef struct {
    double start;
    double mean_base, mean_slope;     /* the next variance has mean m = base + slope * v */
    double spread_base, spread_slope; /* and variance s^2, likewise */
    double k2, k3, alpha;
    int asset;
    int tame; /* |2 alpha a| stays below 1/512, so short series give the martingale correction */
} Variance;

/* One asset's log return, net of rate and dividend. Scenarios share the tracks that they leave alone. */
typedef struct {
    int variance;
    int weights; /* where its row of the Cholesky factor starts */
} Track;

/* An asset in a scenario. After n steps its log price is its track + offset + n * slope. */
typedef struct {
    double offset, slope;
    int track, variance;
} Leg;

typedef struct {
    double peak;      /* the best price at time 0 */
    double step_rate; /* the interest rate times the length of a step */
} Terms;

/* Sums over the paths that are in the money: products of x, g, w and the value y. */
/* clang-format off */
enum {
    SUM_X, SUM_XX, SUM_XXX, SUM_XXXX, SUM_G, SUM_XG, SUM_XXG, SUM_XXXG, SUM_GG, SUM_XGG, SUM_XXGG,
    SUM_W, SUM_XW, SUM_XXW, SUM_GW, SUM_XGW, SUM_WW,
    SUM_Y, SUM_XY, SUM_XXY, SUM_GY, SUM_XGY, SUM_WY, /* in the order of the basis */
    SUM_1, SUMS
};
/* clang-format on */
enum { BASIS = 6, FEWEST_TO_FIT = 32 };

/* On a device, a group of threads sums a tile of paths. It also sums every value and its square. */
#define TILE_THREADS 128
#define FIT_THREADS 32
enum { TILE_PATHS = 1024, TILE_VALUE = SUMS, TILE_SQUARE, TILE_SUMS };

/* What every kernel on a device is told. Paths are simulated in slices of a few steps. */
typedef struct {
    uint64_t seed, paths;
    double gain, pull;
    int assets, steps, scenarios, variances, tracks;
    int slice; /* the most steps in one */
} Shape;

/* Over all paths: the discounted payoff, its square, and the discounted payoff at maturity. */
typedef struct {
    double sum, squares, european;
} Totals;

/* Fits the value of holding on to the basis (1, x, x^2, g, xg, w), by ridge regression. */
FUNCTION void fit_holding_value(const double *s, double *c)
{
    double a[BASIS][BASIS] = {
        { s[SUM_1] },
        { s[SUM_X], s[SUM_XX] },
        { s[SUM_XX], s[SUM_XXX], s[SUM_XXXX] },
        { s[SUM_G], s[SUM_XG], s[SUM_XXG], s[SUM_GG] },
        { s[SUM_XG], s[SUM_XXG], s[SUM_XXXG], s[SUM_XGG], s[SUM_XXGG] },
        { s[SUM_W], s[SUM_XW], s[SUM_XXW], s[SUM_GW], s[SUM_XGW], s[SUM_WW] },
    };
    for (int i = 0; i < BASIS; i++) {
        a[i][i] += 1e-9 * s[SUM_1];
        c[i] = s[SUM_Y + i];
    }
    for (int k = 0; k < BASIS; k++)
        for (int i = k + 1; i < BASIS; i++) {
            double ratio = a[i][k] / a[k][k];
            for (int j = k + 1; j <= i; j++)
                a[i][j] -= ratio * a[j][k];
            c[i] -= ratio * c[k];
        }
    for (int k = BASIS - 1; k >= 0; k--) {
        for (int i = k + 1; i < BASIS; i++)
            c[k] -= a[i][k] * c[i];
        c[k] /= a[k][k];
    }
}
