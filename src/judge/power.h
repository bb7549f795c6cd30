/* The power that a case drew. */
#pragma once

#include "model/result.h"

/* From the suite's power command if it has one, and otherwise from the sensors. */
Power case_power(const Case *bench_case, const Suite *suite);
