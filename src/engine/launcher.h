/* Telling the shim what to do, and understanding its report, whatever carries the two. */
#pragma once

#include "engine/engine.h"

/* Appends the shim's options for MEMBER: its deadlines, the limits to verify, whether to repeat. */
void launcher_add_options(GPtrArray *words, const Session *session, const Member *member);

/* Fills in JOB's attempt from the shim's REPORT. */
void launcher_conclude(Job *job, const json_t *report);
