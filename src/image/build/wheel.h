/* Python's wheels, in which NVIDIA publishes its libraries. */
#pragma once

#include "base/error.h"

/* Writes into DIR, without their folders, the files of the wheel at PATH that have one of NAMES. */
bool wheel_unpack(const char *path, const char *const *names, const char *dir, Error **err);
