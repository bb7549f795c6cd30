/* The suites that are compiled in, from suites/. */
#pragma once

#include "base/embedded.h"
#include "base/error.h"

extern const Embedded builtin_suites[];
extern const Embedded builtin_containerfiles[]; /* by the name of their suite */

const Embedded *builtin_suite_find(const char *name, Error **err);

/* Finds NAME in TABLE, ignoring case. If it is missing, the error says that there is no such KIND, and the
 * hint is ADVICE followed by the names. */
const Embedded *builtin_find(const Embedded *table, const char *name, const char *kind, const char *advice,
                             Error **err);
