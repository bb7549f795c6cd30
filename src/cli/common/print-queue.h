/* Writes to standard output and standard error without blocking. A full pipe or a stopped terminal must delay
 * neither a run nor its clean-up. So once a command has called interrupt_catch, text goes into a queue, and a
 * thread writes it out. */
#pragma once

#include <stdbool.h>

/* Writes TEXT to FD, which is standard output or standard error, and frees TEXT. */
void print_queue_write(int fd, char *text);

/* Whether the queue still has text for FD. */
bool print_queue_is_behind(int fd);

/* Waits for the queues to empty; call it just before exiting. Standard output has the result and may go to a
 * pager, so only a signal cuts the wait for it short. Returns whether all of standard output was written. */
bool print_queue_drain(void);
