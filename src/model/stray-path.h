/* Finds relative paths that a command will not be able to open. A command runs in a new, empty directory
 * unless its workload has a workdir, which new users often overlook. */
#pragma once

#include "model/suite.h"

/* The first relative path in WORKLOAD's command that names a file beside the suite, where the command will
 * not look for it; or NULL. If OUTPUT is not NULL, the path must also be in that text. The caller frees it.
 */
char *stray_path_find(const Suite *suite, const Workload *workload, const char *output);

/* What to do about that PATH. The caller frees it. */
char *stray_path_hint(const char *path);
