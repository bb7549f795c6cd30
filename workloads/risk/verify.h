/* The five verifications (docs/risk.md). Each failure says what differed, and by how much. */
#pragma once

#include "workloads/risk/job.h"

/* The file NAME.json of answers/, which is compiled in. */
json_t *risk_answers(const char *name);

/* Philox's blocks and the normal draws. */
bool risk_verify_draws(Pricer *pricer, Error **err);

typedef struct {
    int compared; /* 0 if no prices are known at this size */
    int flipped;  /* of those, the ones that are near but not equal, as a flipped decision leaves them */
} Agreement;

bool risk_verify_prices(const RiskJob *job, Agreement *out, Error **err);

/* Bit for bit. */
bool risk_verify_repeat(const RiskJob *first, const RiskJob *again, Error **err);

/* What holds at any size. */
bool risk_verify_bounds(const RiskJob *job, Error **err);

/* One of the cases of reference.json: a single asset, against analytic and finite-difference values. */
bool risk_verify_case(Pricer *pricer, const json_t *reference, Error **err);
