/* Scenarios that are simulated together, reduced to the distinct work that they need. */
#pragma once

#include "workloads/risk/problem.h"
#include "workloads/risk/scheme.h"

enum { BATCH_MOST = 128 };

typedef struct {
    const RiskProblem *problem;
    int n_scenarios, n_variances, n_tracks, n_weights;
    Variance *variances; /* the unbumped assets' come first */
    Track *tracks;       /* one for each variance, in order, and then those of bumped correlations */
    double *weights;
    Leg *legs;    /* [scenario][asset] */
    bool *bumped; /* [scenario][asset]: whether that leg differs from the unbumped scenario's */
    Terms *terms;
    double gain, pull; /* exercise pays gain * x + pull * g, with x = best - 1 and g = peak - best */
    bool unstable;     /* some step could leave the range where the scheme is defined */
} Batch;

/* COUNT scenarios from FIRST on. Fails if the steps are too long for the scheme. */
Batch *batch_new(const RiskProblem *problem, size_t first, int count, Error **err);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* The most variances, tracks and weights that a batch of COUNT scenarios can have. */
int batch_most_variances(RiskSize size, int count);
int batch_most_tracks(RiskSize size, int count);
size_t batch_most_weights(RiskSize size, int count);

/* The length of the next batch, such that LEFT scenarios go in equal batches of at most WIDTH. */
int batch_length(size_t left, int width);

Valuation batch_valuation(const Batch *batch, Totals totals);
