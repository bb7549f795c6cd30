/* Follows each suspect of a run through the retests after it. */
#pragma once

#include "model/chain.h"

/* Returns an array of Story in POOL. CHAIN must already have its runs and its rulings on the nodes. */
GPtrArray *stories_of(const Chain *chain, Pool *pool);
