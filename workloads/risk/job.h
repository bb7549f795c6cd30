/* One job, from parameters to Greeks, and the device that it runs on. */
#pragma once

#include "workloads/risk/pricer.h"

/* Whether a job of SIZE fits in the memory of that device; if not, the error says what it needs. */
bool risk_fits(const DeviceInfo *info, int threads, RiskSize size, Error **err);

/* THREADS and SIMD apply to the CPU. */
Pricer *risk_pricer(Device *device, int threads, Simd simd, Error **err);

typedef struct {
    RiskProblem *problem;
    Prices prices;
    json_t *greeks; /* NULL if prices.late */
} RiskJob;

/* Runs a job, which then owns PROBLEM. If clock_now passes DEADLINE first, the job is returned unfinished,
 * with prices.late set. */
RiskJob *risk_job_run(Pricer *pricer, RiskProblem *problem, double deadline, Error **err);
void risk_job_free(RiskJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RiskJob, risk_job_free)
