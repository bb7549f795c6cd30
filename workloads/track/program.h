/* A lattice compiled for speed. Elements that do nothing are gone, neighbouring multipoles are added up,
 * and constants are worked out. Drifts are never joined, so a loss is found at the file's own element. */
#pragma once

#include "workloads/track/lattice.h"

typedef struct {
    Beam beam;
    GArray *steps;        /* of Step */
    GArray *coefficients; /* of Coefficient, in the order of use */
} Program;

Program *program_compile(const Lattice *lattice);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* The work in one particle-turn, counted as docs/track.md describes. */
long program_flop(const Program *program);
