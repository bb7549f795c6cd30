/* Asks the registry of each of a suite's images whether it has it. */
#pragma once

#include "model/checkup.h"

/* SECONDS is for each registry to answer. */
void check_images(const Suite *suite, double seconds, Subject *whole);
