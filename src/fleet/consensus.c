#include "fleet/consensus.h"

#include "judge/stats.h"

#include <math.h>

#define CEILING 0.20            /* however noisy the peers are, the margin is no wider than this */
#define MOST_APART 0.25         /* figures that differ by more than this share cannot all pass */
#define LEAST_WINDOW 0.05       /* a narrower window would hide a group's noise */
#define MAD_TO_DEVIATION 1.4826 /* for normally distributed noise */
#define TAIL_TO_DEVIATION 1.25  /* so that four deviations also cover an exponential tail */
enum { DEVIATIONS = 4, SETTLING_STEPS = 3, FEWEST_FOR_A_MIDDLE = 3, FEW_PAIRS = 200 };

/* The figures, best first, and negated if lower is better. */
typedef struct {
    double *at;
    guint count;
} Ranking;

static double sign_of(const Peers *peers)
{
    return peers->better == BETTER_HIGHER ? 1 : -1;
}

static int best_first(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static bool is_behind(double value, double reference, double share, double slack)
{
    return value < reference - fmax(share * fabs(reference), slack);
}

/* Returns the group of figures near the one at index START. Its deviation is measured at the 90th percentile
 * of the slow side, because a benchmark's noise has a long tail there. */
static Consensus group_around(Ranking ranking, guint start, const ConsensusRules *rules)
{
    Consensus group = { 1, ranking.at[start], 0 };
    for (int step = 0; step < SETTLING_STEPS; step++) {
        double window = fmax(fmax(rules->effect, LEAST_WINDOW) * fabs(group.median), rules->slack);
        guint first = 0, end = ranking.count;
        while (first < end && ranking.at[first] > group.median + window)
            first++;
        while (end > first && ranking.at[end - 1] < group.median - window)
            end--;
        if (first == end)
            break;
        group.count = end - first;
        group.median = (ranking.at[first + (group.count - 1) / 2] + ranking.at[first + group.count / 2]) / 2;
        group.deviation = TAIL_TO_DEVIATION * (group.median - ranking.at[end - 1 - group.count / 10]);
    }
    return group;
}

/* The search starts a quarter of the way down the ranking, so that a few lucky nodes do not make all the
 * others look slow. Pairs are an exception: if a few are far ahead, they are the ones that no fault
 * touched. */
static Consensus best_group(Ranking ranking, const ConsensusRules *rules)
{
    guint quarter = ranking.count <= 2 ? 0 : MAX(1, (ranking.count - 1) / 4);
    Consensus usual = group_around(ranking, quarter, rules);
    if (!rules->of_pairs)
        return usual;
    Consensus top = group_around(ranking, ranking.count > FEW_PAIRS, rules);
    return is_behind(usual.median, top.median, fmax(CEILING, rules->effect), rules->slack) ? top : usual;
}

static void describe_all(Peers *peers)
{
    const double *all = (const double *)(const void *)peers->values->data;
    peers->count = peers->values->len;
    peers->median = peers->own_median = stats_median(all, peers->count);
    g_autofree double *distances = g_new(double, peers->count);
    for (guint i = 0; i < peers->count; i++) {
        distances[i] = fabs(all[i] - peers->median);
        peers->least = fmin(peers->least, all[i]);
        peers->most = fmax(peers->most, all[i]);
    }
    peers->deviation = MAD_TO_DEVIATION * stats_median(distances, peers->count);
}

/* Decides whether the figures within the limit differ too much to confirm each other. */
static void weigh_agreement(Peers *peers, Ranking ranking, const ConsensusRules *rules)
{
    guint within = 0;
    while (within < ranking.count && ranking.at[within] >= sign_of(peers) * peers->limit)
        within++;
    double apart = fmax(MOST_APART, rules->effect * MOST_APART / CEILING);
    peers->far_apart = within > 1 && is_behind(ranking.at[within - 1], ranking.at[0], apart, rules->slack);
    peers->at_odds = peers->far_apart || (within > 1 && peers->best.count == 1);
}

static void set_limit(Peers *peers, const ConsensusRules *rules)
{
    /* A single figure says nothing about the noise, so it gets the widest margin. */
    double size = fabs(peers->best.median), noise = peers->best.count > 1 || peers->from_baseline
                                                        ? DEVIATIONS * peers->best.deviation
                                                        : INFINITY;
    double margin = fmax(rules->effect * size, rules->primary ? fmin(noise, CEILING * size) : noise);
    peers->limit = peers->best.median - sign_of(peers) * fmax(margin, rules->slack);
}

void consensus_find(Peers *peers, const ConsensusRules *rules, const Consensus *baseline)
{
    describe_all(peers);
    peers->limit = NAN;
    peers->best = baseline ? *baseline : (Consensus){ peers->count, peers->median, peers->deviation };
    peers->from_baseline = baseline;
    if (baseline) {
        peers->count = baseline->count;
        peers->median = baseline->median;
        peers->deviation = baseline->deviation;
        set_limit(peers, rules);
    } else if (!rules->primary && peers->count >= FEWEST_FOR_A_MIDDLE) {
        set_limit(peers, rules);
    } else if (rules->primary && peers->count > 1) {
        g_autofree double *sorted = g_new(double, peers->count);
        for (guint i = 0; i < peers->count; i++)
            sorted[i] = sign_of(peers) * g_array_index(peers->values, double, i);
        qsort(sorted, peers->count, sizeof *sorted, best_first);
        Ranking ranking = { sorted, peers->count };
        peers->best = best_group(ranking, rules);
        peers->best.median *= sign_of(peers);
        set_limit(peers, rules);
        weigh_agreement(peers, ranking, rules);
    }
    /* Nodes that all report 0 agree, but prove nothing. */
    if (peers->best.median == 0 && peers->better == BETTER_HIGHER)
        peers->limit = NAN;
}

bool consensus_is_far_behind(const Peers *peers, double value)
{
    return is_behind(sign_of(peers) * value, sign_of(peers) * peers->best.median, CEILING, 0);
}
