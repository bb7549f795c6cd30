/* The largest size that passes a test, by doubling and then bisection. */
#pragma once

#include "base/error.h"

/* Tries one size, and sets *PASSES. Returning false is an error, which ends the search. */
typedef bool (*CapacityTest)(long size, bool *passes, void *data, Error **err);

/* Tries START first, and stays between LEAST and MOST. *FOUND is within 2% of the largest size that passes,
 * or 0 if not even LEAST does. */
bool capacity_search(long least, long start, long most, CapacityTest test, void *data, long *found,
                     Error **err);
