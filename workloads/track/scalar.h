/* The element maps as the textbook has them, one particle and one element at a time. This is what the
 * fast paths are checked against, so it shares none of their shortcuts. */
#pragma once

#include "workloads/track/lattice.h"

/* Takes PARTICLE on until it has completed TURNS or is lost. */
void scalar_track(const Lattice *lattice, Particle *particle, int turns);
