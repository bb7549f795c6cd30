/* The meanings of the errors that NVIDIA's GPUs (Xid) and NVSwitches (SXid) report by number. */
#pragma once

#include "check/health/log-rules.h"

const LogMeaning *xid_meaning(int code, const LogLine *line);
const LogMeaning *sxid_meaning(int code, const LogLine *line);
