/* Narrows a suspect down to its parts, and lists the figures that fall short. */
#pragma once

#include "model/answers.h"

/* Fills in the parts and the figures of SUSPECT, from the CASES that count against it. Its nodes must already
 * have their inventories, unless it is a rack or the fabric. */
void faulty_parts_find(Result *result, Suspect *suspect, const GPtrArray *cases);
