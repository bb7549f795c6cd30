/* Compares what the sensors showed of a case's GPUs with what their model should do. */
#pragma once

#include "model/result.h"

/* A GPU breaks a claim if its power brake or its hardware's thermal limit slowed it down. Under a `sustained`
 * workload, a GPU also breaks one if anything but its power cap slowed it, or if it stayed well below its
 * expected power. */
void judge_gpu_load(CaseResult *result, const Record *record);
