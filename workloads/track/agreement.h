/* Whether tracked particles are where they should be. */
#pragma once

#include "base/error.h"
#include "workloads/track/layout.h"

/* The value of Particle.lost for a particle that was lost at an unknown element. */
enum { LOST_ANYWHERE = -1 };

typedef struct {
    long compared;
    double worst; /* the largest difference so far, as a share of its tolerance */
} Agreement;

const char *coordinate_name(int coordinate);

/* Compares one particle and counts it. Of a lost one, only the turn and the element are compared. */
bool agreement_add(Agreement *agreement, const Particle *found, const Particle *expected,
                   const double tolerance[COORDINATES], Error **err);
