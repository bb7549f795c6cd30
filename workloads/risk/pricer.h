/* What prices scenarios: the CPU's threads, or a device. */
#pragma once

#include "workloads/common/simd.h"
#include "workloads/device/device.h"
#include "workloads/risk/problem.h"
#include "workloads/risk/scheme.h"

typedef struct {
    Valuation *values; /* one for each scenario */
    double *returns;   /* [asset][path]: the unbumped final log return, net of rate and dividend */
    int passes;        /* how many batches the scenarios were simulated in */
    bool late;         /* the deadline passed, and the rest is incomplete */
} Prices;

typedef struct Pricer Pricer;
struct Pricer {
    /* Fills in DRAW from its counter and key, with the code that PRICE uses. */
    bool (*draw)(Pricer *pricer, Draw *draw, Error **err);
    /* Keeps memory from one call to the next, but nothing that it computed. DEADLINE is by clock_now. */
    bool (*price)(Pricer *pricer, const RiskProblem *problem, double deadline, Prices *prices, Error **err);
    void (*free)(Pricer *pricer);
    /* Overwrites the memory that PRICE kept, so that a kernel which never ran cannot pass with an earlier
     * job's results. May be NULL. */
    bool (*wipe)(Pricer *pricer, Error **err);
};

static inline void pricer_free(Pricer *pricer)
{
    if (pricer)
        pricer->free(pricer);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pricer, pricer_free)

/* MEMORY is the most that it may use, in bytes. A pricer must be freed before its DEVICE is closed. */
Pricer *pricer_new_cpu(int threads, Simd simd, double memory, Error **err);
Pricer *pricer_new_device(Device *device, double memory, Error **err);

/* The least memory in which each can price a job. */
double pricer_cpu_need(RiskSize size, int threads);
double pricer_device_need(RiskSize size);
double pricer_device_buffer(RiskSize size); /* the largest single buffer of that */
