/* Turns SIGINT, SIGTERM and SIGHUP into something that a wait can poll, so that seatrial can stop cleanly. */
#pragma once

/* From now on SIGINT, SIGTERM and SIGHUP are noted instead of fatal, and a write to a closed pipe or
 * past a file size limit fails instead of killing. */
void interrupt_catch(void);

/* The first signal that came, or 0. */
int interrupt_signal(void);

/* Becomes readable, and stays so, once a signal has come. -1 before interrupt_catch. */
int interrupt_fd(void);
