/* Ending a process tree. The caller is a subreaper, so every descendant that loses its parent, such as
 * a daemon, becomes its child: killing children until there are none leaves nothing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Sends SIGNAL to each child for which CHOSEN returns true, or to all if it is NULL, and reaps those that
 * have ended. Returns how many it signalled. */
int tree_signal_children(int signal, bool (*chosen)(pid_t pid));

/* Kills those children, and the ones that this orphans, for up to SECONDS. Returns whether all went. */
bool tree_kill(double seconds, bool (*chosen)(pid_t pid));
