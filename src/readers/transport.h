/* Finds in NCCL's own log which network a node of a team used. */
#pragma once

#include "readers/readers.h"

/* For any measured member of a team, however it ended: a node that fell back to sockets usually stops the
 * whole team, before there is a summary. */
void readers_read_transport(const AttemptOutput *output, Attempt *attempt);
