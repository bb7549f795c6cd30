/* Tells apart the ways in which an engine's client fails, from what it prints. */
#pragma once

#include "base/error.h"

/* If WORDS show a known cause, sets ERR to it and its fix, and returns true. */
bool diagnose_known(const char *program, const char *words, Error **err);

/* Sets ERR from the last thing that PROGRAM said. */
void diagnose_unknown(const char *program, int status, const char *words, Error **err);
