/* The reference particle, whose species every particle has. */
#pragma once

#include <math.h>

#define SPEED_OF_LIGHT 299792458.0

typedef struct {
    double p0c, mass0; /* eV */
    double q0;         /* elementary charges */
} Beam;

#define BEAM_LHC ((Beam){ 7e12, 938.272046e6, 1 })

static inline double beam_beta0(const Beam *beam)
{
    return beam->p0c / sqrt(beam->p0c * beam->p0c + beam->mass0 * beam->mass0);
}

/* Energy in units of p0c. */
static inline double beam_energy(const Beam *beam, double delta)
{
    double beta0 = beam_beta0(beam);
    return sqrt(delta * delta + 2 * delta + 1 / (beta0 * beta0));
}

/* Speed in units of the reference particle's. */
static inline double beam_rvv(const Beam *beam, double delta)
{
    return (1 + delta) / beam_energy(beam, delta) / beam_beta0(beam);
}
