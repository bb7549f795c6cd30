/* Judges a fleet's run together with its retests. A node is accepted once it has passed every stage that it
 * owes, since anything last stood against it. */
#pragma once

#include "model/chain.h"

/* RUNS is of ChainRun, in any order, each with just its result and its directory. NULL unless they are one
 * run and retests that follow from it. POOL owns the chain, and the results must last as long. */
Chain *chain_judge(const GPtrArray *runs, Pool *pool, Error **err);
