/* The native engine's limits on CPUs and memory. Each attempt gets a control group beneath our own, so that
 * any limit on seatrial itself still applies. The shim enters the group, reads the limits back, and removes
 * the group at the end. */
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
