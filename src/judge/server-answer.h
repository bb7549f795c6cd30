/* The smallest allocation at which a server meets its client's gates. docs/sweeps.md has the rules. */
#pragma once

#include "model/answers.h"

/* Answers a sweep that is BY_GATES. Its points must have their disturbance set. Cases that only missed the
 * gates are excused, and one claim about the sweep takes the place of theirs. */
void server_answer(Result *result, Sweep *sweep);
