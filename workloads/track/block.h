/* Tracking a block of particles on one core. */
#pragma once

#include "workloads/track/program.h"

/* A block stays in the first-level cache while the program, which does not fit there, streams past. */
enum { BLOCK_MOST = 240 };

typedef struct {
    int group; /* particles that move in step; a block costs as much as the next multiple of this */
    /* Takes COUNT fresh particles, BLOCK_MOST at most, through TURNS. */
    void (*track)(const Program *program, Particle *particles, int count, int turns);
} BlockKernel;
