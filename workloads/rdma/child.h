/* One running perftest program. It cannot outlive us, since a server would wait for its client for ever. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 once it has ended */
    int output_fd;
    int status;   /* as waitpid gives it */
    bool overdue; /* we ended it */
} Child;

/* Runs ARGV on the CPUs near the PCI device at ADDRESS, which may be NULL. Freeing POOL ends it. */
Child *child_start(const char *const *argv, const char *address, Pool *pool, Error **err);

bool child_is_running(Child *child);
void child_end(Child *child);

/* The start of what it has printed, as printable text. The caller frees it. */
char *child_output(const Child *child);

/* Returns a free TCP port, which the system gives to nobody else until POOL is freed; or -1. */
int port_reserve(Pool *pool, Error **err);

/* Whether a server listens on PORT. This does not connect, since perftest takes only one call. */
bool port_has_server(int port);
