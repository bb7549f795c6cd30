#pragma once

#include "engine/engine.h"

/* Turns the sensors' text, if the engine brought any, into the attempt's "telemetry" note, and fails an
 * attempt whose figures the note disproves. */
void telemetry_conclude(const Job *job);
