/* Lets an image's own mpirun, Open MPI's or Hydra, start ranks on the other nodes. The shim plays two more
 * parts for it: the remote shell and the parent of each rank. */
#pragma once

#include "shim/ranks/rsh.h"

/* Make and remove a private directory for the remote shell, the lists of hosts and the secret. */
bool mpi_open(void);
void mpi_close(void);

/* Fills that directory and the environment. Returns what to run: ARGV if it calls mpirun ITSELF, and
 * otherwise an mpirun that starts it RANKS times on each of PEERS. NULL with errno set on failure. */
char **mpi_prepare(char **argv, const Peer *peers, int ranks, bool itself);

/* If ARGV shows that mpirun started us as its remote shell or as a rank's parent, does that job and exits. */
void mpi_play_part(char **argv);
