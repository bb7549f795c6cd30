/* The suites that are compiled in, from suites/. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

extern const Embedded builtin_suites[];

const Embedded *builtin_suite_find(const char *name, Error **err);
