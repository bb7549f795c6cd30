/* Members on nodes that are reached by ssh. These are operations of an Engine. */
#pragma once

#include "engine/engine.h"

bool ssh_prepare(Session *session, const Member *member, CaseFacts *facts, Error **err);
bool ssh_start(Job *job, Error **err);
Adoption ssh_adopt(Job *job);
