/* The engine for apptainer and for its predecessor, singularity. */
#pragma once

#include "engine/container/client.h"

bool apptainer_fetch(Session *session, Image *image, Error **err);
void apptainer_retire(Session *session, const Member *member, CaseFacts *facts);

/* NAME as apptainer takes it: an absolute path, or a URI. The caller frees it. */
char *apptainer_source(const Session *session, const char *name);
