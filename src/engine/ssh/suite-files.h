/* The nodes do not see the suite's directory, so each gets a copy of those files in it that its members name.
 */
#pragma once

#include "engine/ssh/ssh.h"

/* MEMBER as it is sent to a node, with SUITE_DIR_TOKEN for {{suite_dir}}. It lasts as long as POOL and
 * MEMBER. */
const Member *suite_files_portable(const Session *session, const Member *member, Pool *pool);

/* Reads the files that PORTABLE names, and sends HOST those that it lacks. HOST may be NULL. */
bool suite_files_send(Session *session, const Member *portable, Host *host, Error **err);
