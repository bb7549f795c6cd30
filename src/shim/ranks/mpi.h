/* Lets an image's own mpirun, Open MPI's or Hydra, start ranks on the other nodes. For this the shim also
 * acts as mpirun's remote shell, and as the parent of each rank. */
#pragma once

#include "shim/ranks/rsh.h"

/* Make and remove a private directory for the remote shell, the lists of hosts and the secret. */
bool mpi_open(void);
void mpi_close(void);

/* Fills that directory and the environment, and returns the command to run. If ARGV calls mpirun ITSELF, that
 * is ARGV; otherwise it is an mpirun that starts ARGV RANKS times on each of PEERS. Returns NULL with errno
 * set on failure. */
char **mpi_prepare(char **argv, const Peer *peers, int ranks, bool itself);

/* If ARGV shows that mpirun started us as its remote shell or as a rank's parent, does that job and exits. */
void mpi_run_helper(char **argv);
