/* Which of this machine's GPUs a member gets. */
#pragma once

#include "engine/engine.h"

/* Fails if the machine has fewer than MEMBER asks for. */
bool gpus_available(const Session *session, const Member *member, Error **err);

Vendor gpus_vendor(const Session *session, const Member *member);

/* The indexes that it may use, as "0,1", or NULL for all. Copies get different ones while there are
 * enough. The caller frees it. */
char *gpus_chosen(const Session *session, const Member *member);

/* The variable that says which of VENDOR's GPUs a process may use. */
const char *gpus_variable_name(Vendor vendor);

/* NAME=VALUE that confines a process on the host's devices to gpus_chosen, or NULL if none is needed. */
char *gpus_variable(const Session *session, const Member *member);
