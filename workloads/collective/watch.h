/* Calls into MPI and NCCL have no deadline and cannot be interrupted. So a thread watches this process, and
 * ends it with exit 1 and a message when a step takes too long or another rank goes away. */
#pragma once

#include "base/error.h"

bool watch_start(int rank, double seconds, Error **err);

/* Starts the clock again, for a step that the text names, such as "starting MPI". */
void watch_step(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says what the step is waiting for just now, or with NULL that the wait is over. The clock runs on. */
void watch_detail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As watch_detail, for a wait for the rank called NAME. The deadline is then a little later, so that the rank
 * that is stuck ends first and gets the blame. */
void watch_await(const char *name);

/* The far end of FD closes when the rank called NAME ends. NAME must outlive the watch. */
void watch_rank(int fd, const char *name);

/* From now on, other ranks may end. */
void watch_release_ranks(void);

void watch_stop(void);

/* Waits a little, for a rank that has only lost touch with another. seatrial blames the first rank to end,
 * and the rank that really failed closes its sockets well before it has released its GPU and exited. */
void watch_outlast_cause(void);

#define RANK_ENDED "%s ended, or its connection broke"
#define RANK_ENDED_HINT "its own output says why"
