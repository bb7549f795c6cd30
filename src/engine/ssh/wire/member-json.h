/* A Member as the runner sends it to a node, with all that the engines for one machine read of it. */
#pragma once

#include "model/member.h"

json_t *member_to_json(const Member *member, const Suite *suite);

/* SUITE is the node's copy, and SUITE_DIR takes the place of SUITE_DIR_TOKEN. POOL owns the result. */
Member *member_from_json(json_t *object, const Suite *suite, const char *suite_dir, Pool *pool);
