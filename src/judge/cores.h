/* How many logical CPUs a case's figures were measured with. */
#pragma once

#include "model/result.h"

/* The CPUs that it was granted, or fewer if a batch slot or a number of threads says so. */
Divisor case_cores(const CaseResult *result, const Record *record);

/* How many CPUs it kept busy, if that is clearly more than ALLOWED; otherwise 0. */
double case_busy_beyond(const CaseResult *result, double allowed);
