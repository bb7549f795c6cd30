#pragma once

#include "base/problems.h"
#include "run/import.h"

/* Returns the suite for a run that is made of FILES, an array of Imported, and fills in their `workloads`. If
 * NAME is not NULL, the metrics and weights come from that suite, and ONLY, if given, chooses among its
 * workloads. */
Suite *import_suite(const char *name, GPtrArray *only, const GPtrArray *files, Problems *problems);
