/* The Node that a row of sinfo describes. */
#pragma once

#include "engine/slurm/listing.h"
#include "model/node.h"
#include "model/suite.h"

/* LEAF is the name of its switch. That and OVERHEAD may be NULL. The result points into ROW and LEAF. */
Node *slurm_node(const SinfoRow *row, const char *leaf, const Overhead *overhead, const Suite *suite,
                 Pool *pool);
