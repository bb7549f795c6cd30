/* Which form of seatrial's own image a suite's builtins need. The engines and `check` both decide here. */
#pragma once

#include "image/build/build.h"
#include "model/survey.h"

/* For the nodes that SURVEY found, which may be NULL. */
ImageParts image_parts_for(const Suite *suite, const Survey *survey);

/* The contents of that form, as far as this host can supply them. POOL owns them. */
const ImageContents *image_gather_for(const Suite *suite, const Survey *survey, Pool *pool, Error **err);

/* The two commands that give a cluster's nodes an image with PARTS. COMMAND is the second, without its
 * option. The caller frees the text. */
char *image_remedy(ImageParts parts, const char *command);
