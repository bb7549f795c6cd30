/* Workloads as plain processes. */
#pragma once

#include "engine/engine.h"

/* The words of MEMBER, which has a command or is a builtin. The caller frees them. */
GPtrArray *native_command(const Session *session, const Member *member, Error **err);
