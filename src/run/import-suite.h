#pragma once

#include "base/problems.h"
#include "run/import.h"

/* The suite of a run that is made of FILES (of Imported), whose `workloads` this fills in. It has the
 * metrics and weights of the suite NAME, if that is not NULL, or of ONLY those of its workloads. */
Suite *import_suite(const char *name, GPtrArray *only, const GPtrArray *files, Problems *problems);
