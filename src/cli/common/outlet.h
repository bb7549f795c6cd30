/* Standard output and standard error, for a command that catches signals. Nobody may be reading them, as
 * with a full pipe or a stopped terminal, and that must hold up neither the run nor its end. So from
 * interrupt_catch on, text waits in a queue and a thread writes it. */
#pragma once

#include <stdbool.h>

/* Writes TEXT to FD, which is one of the two, and frees it. */
void outlet_write(int fd, char *text);

/* Whether text for FD is still waiting. */
bool outlet_is_behind(int fd);

/* Waits for the readers, just before exiting. Standard output has the result, and its reader may be a pager,
 * so only a signal ends that wait. Returns whether all of standard output was written. */
bool outlet_drain(void);
