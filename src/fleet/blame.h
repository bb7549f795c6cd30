/* Takes back the complaints that are not about the node: it was starved by other load, or every node failed
 * in the same way. */
#pragma once

#include "fleet/like.h"

/* Changes the claims and the standings of LIKE's cases, which must have been placed among their peers. */
void blame_review(const Record *record, const LikeCases *like);
