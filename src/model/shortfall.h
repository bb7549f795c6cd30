/* Compares what an attempt really got with what its case was planned for. A figure from less hardware than it
 * claims to describe must not be judged. docs/running.md describes the rules. */
#pragma once

#include "model/record.h"

typedef enum {
    SHORTFALL_NONE,
    SHORTFALL_UNSURE, /* only the scheduler says that it got its GPUs, so the figure stands with a warning */
    SHORTFALL_NOTED,  /* it got less, but nobody had promised more, so the figure stands with a warning */
    SHORTFALL_DISQUALIFIES, /* its case is not judged */
} Shortfall;

/* Says in ERR what ATTEMPT lacked. STEP must already have the attempts that come before ATTEMPT. */
Shortfall shortfall_of(const Record *record, const Step *step, const Attempt *attempt, Error **err);

/* The UUID of the one GPU that ATTEMPT computed on. NULL if that is unknown, or if it may have used several.
 */
const char *attempt_gpu(const Case *bench_case, const Attempt *attempt);
