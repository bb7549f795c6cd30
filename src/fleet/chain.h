/* Judges a chain, which is a fleet's run together with its retests. A node is accepted once it has passed all
 * of its stages after the last evidence against it. */
#pragma once

#include "model/chain.h"

/* RUNS is an array of ChainRun in any order, with only the result and the directory filled in. Fails unless
 * they are one run and retests that follow from it. POOL owns the chain, and the results must live as
 * long. */
Chain *chain_judge(const GPtrArray *runs, Pool *pool, Error **err);
