/* Decides which optional parts of seatrial's own image a suite's builtins need. Both the engines and `check`
 * use this. */
#pragma once

#include "image/build/build.h"
#include "model/survey.h"

/* For the nodes that SURVEY found, which may be NULL. */
ImageParts image_parts_for(const Suite *suite, const Survey *survey);

/* Gathers an image with those parts, as far as this host can supply them. POOL owns the result. */
const ImageContents *image_gather_for(const Suite *suite, const Survey *survey, Pool *pool, Error **err);

/* Returns a hint with the two commands that give a cluster's nodes an image with PARTS: the push, and then
 * COMMAND with --builtin-image added. The caller frees it. */
char *image_remedy(ImageParts parts, const char *command);
