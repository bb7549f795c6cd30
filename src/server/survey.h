/* What a server says of its node. */
#pragma once

#include "server/state.h"

/* Returns the "welcome" message: the address at which other nodes can reach this one, and an ID for this
 * machine. */
json_t *server_introduce(void);

/* Answers the runner's QUESTION, and keeps the survey for the members that follow. */
json_t *server_survey(Server *server, const json_t *question);
