/* Asking the shim for telemetry. */
#pragma once

#include "engine/engine.h"

/* Appends the shim's options: whether to read sensors, and which GPUs to watch and wait for. */
void sensing_add_options(GPtrArray *words, const Session *session, const Member *member);

/* For a shim that runs on this machine, outside any container: has it ask NVML, not nvidia-smi. */
void sensing_add_sampler(GPtrArray *words);
