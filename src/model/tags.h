/* The labels that a user puts on a run with --tag KEY=VALUE. They describe it, and change nothing. */
#pragma once

#include "base/data/json.h"

/* A key becomes the name of a field in other people's databases, which limit how many there may be. */
enum { TAGS_MOST = 32, TAG_LONGEST_KEY = 64, TAG_LONGEST_VALUE = 256 };

/* Adds ASSIGNMENTS, which may be NULL, to the object TAGS. A key that is there already gets the new value. */
bool tags_add(json_t *tags, const GPtrArray *assignments, Error **err);
