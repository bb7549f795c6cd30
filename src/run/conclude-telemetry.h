#pragma once

#include "engine/engine.h"

/* Fails an attempt whose figures its telemetry disproves. */
void telemetry_conclude(const Job *job);
