/* Which of this machine's GPUs a member gets. */
#pragma once

#include "engine/engine.h"

/* The ones that it may use, as "0,1", or NULL for all that the machine has. Copies get different ones while
 * there are enough. The caller frees it. */
char *gpus_chosen(const Session *session, const Member *member);

/* NAME=VALUE that confines a process on the host's devices to gpus_chosen, or NULL if none is needed. */
char *gpus_variable(const Session *session, const Member *member);
