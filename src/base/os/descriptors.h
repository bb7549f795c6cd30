/* Manages the limit on open files. It is raised only for this process, because a workload should be measured
 * under the user's own limit, and a program that uses select() breaks with a higher one. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>

/* The limit with which we were started, and which every child gets. */
struct rlimit descriptors_given_limit(void);

/* How many more files may be kept open under that limit, leaving room for those that are opened only
 * briefly. */
long descriptors_spare(void);

/* Makes room to hold COUNT more open, by raising the soft limit if need be. If the hard one is too low, the
 * error says that WHAT takes so many. */
bool descriptors_reserve(long count, const char *what, Error **err);

/* Raises the soft limit to the hard limit, for a caller that cannot tell how many files it will need. */
void descriptors_raise_limit(void);

/* Fails if this process has ever run out of file descriptors. */
bool descriptors_have_sufficed(Error **err);
