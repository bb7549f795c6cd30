/* The limit on open files. We raise it for ourselves alone: a workload is measured under the user's own, and
 * a program that uses select() breaks with a higher one. */
#pragma once

#include "base/error.h"

#include <sys/resource.h>

/* The limit with which we were started, and which every child gets. */
struct rlimit descriptors_given_limit(void);

/* How many more may be held open under that limit, beside those that are open only for a moment. */
long descriptors_spare(void);

/* Makes room to hold COUNT more open, by raising the soft limit if need be. If the hard one is too low, the
 * error says that WHAT takes so many. */
bool descriptors_reserve(long count, const char *what, Error **err);

/* Goes up to the hard limit, for a caller that cannot tell how many it will hold. */
void descriptors_raise_limit(void);

/* Fails if this process has ever run out of them. */
bool descriptors_have_sufficed(Error **err);
