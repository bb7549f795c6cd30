/* Suites made from commands that were typed on the command line. Each runs in the current directory, or in
 * the image that OVERRIDES names. Each function returns NULL if it added an error to PROBLEMS. */
#pragma once

#include "suite/overrides.h"

/* One workload, which runs ARGV. */
Suite *suite_from_command(const char *const *argv, const Overrides *overrides, Problems *problems);

/* One workload for each of SCRIPTS, which are shell commands. If there are several, they are compared, with
 * the first as the base. */
Suite *suite_from_scripts(const GPtrArray *scripts, const Overrides *overrides, Problems *problems);
