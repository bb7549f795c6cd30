/* Choosing nodes by their labels, in kubectl's words. */
#pragma once

#include "model/node.h"

/* The terms that must all hold, which POOL owns. "all" has none. */
GPtrArray *selector_parse(Pool *pool, const char *text, Error **err);
bool selector_matches(const GPtrArray *terms, const Node *node);
