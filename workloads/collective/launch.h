/* How this process was started: by mpirun, by the torchrun convention, or by itself. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

enum { MOST_RANKS = 1 << 16 };

typedef enum { LAUNCHER_NONE, LAUNCHER_TORCHRUN, LAUNCHER_MPI } Launcher;

typedef struct {
    Launcher launcher;
    long process, processes, local_process; /* as the launcher counts them; under MPI, only a forecast */
    long group;                             /* torchrun's number for its node, or 0 */
    const char *address;                    /* where rank 0 listens, except under MPI */
    long port;                              /* 0 for any */
    /* The launcher's process may start further ranks, its siblings (-g). `sibling` is this rank's number
     * among them, and is 0 in the process that the launcher started. */
    long ranks_per_process, sibling;
    char *const *argv;
} Launch;

/* Fills in what the environment says. */
bool launch_read(Launch *launch, Error **err);

static inline int launch_rank(const Launch *launch)
{
    return (int)(launch->process * launch->ranks_per_process + launch->sibling);
}

static inline int launch_ranks(const Launch *launch)
{
    return (int)(launch->processes * launch->ranks_per_process);
}

/* Whether RANKS is as many as ASKED (0: any), and as the environment promises. */
bool launch_expects(const Launch *launch, long ranks, long asked, Error **err);

/* Starts this program again for each sibling, who will find rank 0 at PORT. Freeing POOL waits for them. */
bool launch_siblings(const Launch *launch, long port, Pool *pool, Error **err);
