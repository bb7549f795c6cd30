/* Works out why an engine's client failed, from what it printed. */
#pragma once

#include "base/error.h"

#define SUBORDINATE_IDS_HINT                                                                                 \
    "as root, give this user 65,536 IDs that nobody else has in /etc/subuid and /etc/subgid, with `usermod " \
    "--add-subuids FIRST-LAST --add-subgids FIRST-LAST USER`; then, as the user, run `podman system "        \
    "migrate`"
#define USER_SESSION_HINT                                                                                    \
    "a user's limits need cgroup v2 and a systemd session: log in as this user by ssh or at a console, not " \
    "by su "                                                                                                 \
    "or sudo"

/* If WORDS show a known cause, sets ERR to it and its fix, and returns true. */
bool diagnose_known(const char *program, const char *words, Error **err);

/* Sets ERR from the last thing that PROGRAM said. */
void diagnose_unknown(const char *program, int status, const char *words, Error **err);
