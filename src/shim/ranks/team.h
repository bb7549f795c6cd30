/* A workload with a launcher: what its shim knows of the other members, and how it starts its ranks. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    const char *launcher;   /* a LAUNCH_AS_* of protocol.h, or NULL */
    int node, nodes, ranks; /* our number, how many there are, and the ranks on each */
} TeamOptions;

/* Why the ranks did not all succeed. */
typedef struct {
    int rank;              /* the one that is to blame, or -1 */
    int exit_code, signal; /* that rank's */
    int error;             /* an errno, if it could not be started */
    char detail[512];
} Blame;

/* Call this before the barrier. Returns the port that it has reserved, or -1 with errno set. */
int team_open(const TeamOptions *options);

/* Starts one process that runs all of this node's ranks, and exits with 0 only if they all do. ROSTER is what
 * came with "go". */
pid_t team_spawn(char **argv, const char *roster);

/* Call this once that process has exited or is about to be ended. Returns NULL if there is nothing to add to
 * its exit status. */
const Blame *team_blame(void);

void team_close(void);
