/* How one node's shim has another's run a command. The run's secret never crosses the network: a caller
 * proves that it has it, for one command, by signing a challenge.
 *
 *   server: 16 random bytes
 *   caller: the command's length in 4 bytes; SipHash-2-4 of the challenge and the command, keyed with the
 *           secret, in 8; the command. Numbers are little-endian
 *   server: the command's output, and one byte of exit status. Or it hangs up
 *
 * An empty command tells the server that its work is done. */
#pragma once

#include <stdbool.h>

enum { RSH_FAILED = 255 };

typedef struct {
    const char *host;
    int port;
} Peer;

/* Moves the secret out of the environment, where the workload would see it. */
void rsh_take_secret(void);
bool rsh_has_secret(void); /* sets errno */

/* These pass the secret through a file to the remote shell that mpirun starts. */
bool rsh_save_secret(const char *path);
void rsh_load_secret(const char *path);

/* Runs COMMAND on PEER, copies its output to ours, and returns its exit status. On failure it prints the
 * reason and returns RSH_FAILED. */
int rsh_call(const Peer *peer, const char *command);

/* Serves callers at LISTENER until it is told to stop. Returns how many commands it ran. */
int rsh_serve(int listener);
