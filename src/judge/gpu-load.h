/* What the sensors showed of a case's GPUs, held to what their model should do. */
#pragma once

#include "model/result.h"

/* A GPU that its hardware slowed down breaks a claim. Under a `sustained` workload, so does any other
 * slowdown but the power cap, and a GPU that did not come near its power. */
void judge_gpu_load(CaseResult *result, const Record *record);
