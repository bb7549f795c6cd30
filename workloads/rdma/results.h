/* The rails' figures, as a table and as scores. */
#pragma once

#include "workloads/common/workload.h"
#include "workloads/rdma/measure.h"

/* Lists every rail, and every port of NICS, by rank, that was left out. Fails if a rail did, and names it. */
bool results_publish(const Bench *bench, const GPtrArray *rails, const GPtrArray *nics[2], Trial *trial,
                     Error **err);
