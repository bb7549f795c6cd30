/* Follows each suspect of a run through the retests after it. */
#pragma once

#include "model/chain.h"

/* Of Story, in POOL. CHAIN must have its runs, and its rulings on the nodes. */
GPtrArray *stories_of(const Chain *chain, Pool *pool);
