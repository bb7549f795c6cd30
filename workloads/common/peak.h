/* The most arithmetic that one core can do: the yardstick for workloads bound by the FMA units. */
#pragma once

#include "workloads/common/simd.h"

/* Flop/s of the calling thread's core, a multiply-add counting as two. It is the best of the bursts of
 * about a millisecond that fit into SECONDS, so other processes hardly lower it. SIMD must be supported. */
double peak_flops(Simd simd, bool single_precision, double seconds);

/* For peak.c: each loop does ROUNDS of independent multiply-adds in registers and returns their flop. */
typedef struct {
    double (*fp64)(long rounds), (*fp32)(long rounds);
} PeakLoops;
