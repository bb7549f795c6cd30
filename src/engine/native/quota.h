/* The native engine's limits on CPUs and memory: a control group for each attempt, always beneath our own, so
 * that whatever limits us still holds. The shim enters it, reads the limits back, and removes it. */
#pragma once

#include "engine/engine.h"

/* Whether MEMBER's limits can be applied here. On cgroup v2 this may move us into a group of our own. */
bool quota_prepare(Session *session, const Member *member, Error **err);

/* Makes MEMBER's groups, and appends the shim's options for them. */
bool quota_create(const Session *session, const Member *member, GPtrArray *options, Error **err);

/* Removes MEMBER's groups if the shim was killed before it could do so. */
void quota_remove(const Session *session, const Member *member);

/* Operations of an Engine. They keep their state in the session. */
void quota_close(Session *session);
bool quota_clean(Session *session, int *count, Error **err);
