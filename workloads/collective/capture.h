/* Makes NCCL write a log, from which the transport is read. Whatever the user's own NCCL_DEBUG and
 * NCCL_DEBUG_FILE ask for is copied from that log as it grows. */
#pragma once

#include "base/error.h"
#include "transport/transport.h"

#include <stdio.h>

/* Call this before NCCL's first call, and after starting any other rank, since it changes the environment.
 * The log is in $SEATRIAL_RESULTS, and without that only in memory. OUT stands for NCCL's own stdout. */
bool capture_start(int rank, FILE *out, Error **err);

/* Adds to SEEN what the log shows so far. */
void capture_read(NodeTransport *seen);
