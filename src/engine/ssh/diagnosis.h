/* Why an ssh connection ended, from what OpenSSH's client printed. The messages never name the node, so that
 * nodes with the same trouble are listed together. */
#pragma once

#include "base/error.h"

/* For a connection that never reached a shell. STATUS is the client's exit code, and SAID its last output. */
void diagnose_login(int status, const char *said, Error **err);

/* For a connection that had reached a shell. */
void diagnose_drop(int status, const char *said, Error **err);

/* Whether the server hung up before the login began, as sshd does to some connections when too many arrive at
 * once. */
bool diagnose_is_sshd_busy(int status, const char *said);
