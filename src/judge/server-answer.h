/* The smallest allocation at which a server meets its client's gates. docs/sweeps.md has the rules. */
#pragma once

#include "model/answers.h"

/* Answers a sweep that is BY_GATES, whose points know their disturbance. It excuses the cases that only
 * missed the gates, and makes one claim in their place. */
void server_answer(Result *result, Sweep *sweep);
