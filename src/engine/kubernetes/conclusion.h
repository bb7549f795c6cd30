/* Fills in an attempt from what its pod sent. */
#pragma once

#include "engine/engine.h"
#include "engine/kubernetes/transfer.h"

/* Whether SIGTERM ended the workload. */
bool report_was_signalled(const char *report);

/* TRANSFER must have received a whole archive. This also closes its log file. */
void conclude_attempt(Job *job, const json_t *pod, Transfer *transfer);
