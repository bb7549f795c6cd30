#pragma once

#include <jansson.h>

/* Merges the object PATCH into TARGET much as `kubectl patch` does: null removes a key, and lists whose items
 * all have a mountPath or a name are merged by it. Any other list is replaced. PATCH may be NULL. */
void patch_apply(json_t *target, const json_t *patch);
