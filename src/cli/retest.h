#pragma once

#include "suite/overrides.h"

/* The suite of the fleet's run in DIR, cut down to its suspects, or NULL after printing why not. */
Suite *retest_suite(const char *dir, const Overrides *overrides);
