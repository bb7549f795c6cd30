/* The suites that are compiled in, from suites/. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

extern const Embedded builtin_suites[];
extern const Embedded builtin_containerfiles[]; /* by the name of their suite */

const Embedded *builtin_suite_find(const char *name, Error **err);
