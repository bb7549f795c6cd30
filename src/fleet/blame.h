/* Withdraws the complaints that are not a node's own fault: other load starved it, or every node failed in
 * the same way. */
#pragma once

#include "fleet/like.h"

/* Changes the claims and the standings of LIKE's cases. peers_judge must have run first. */
void blame_review(const Record *record, const LikeCases *like);
