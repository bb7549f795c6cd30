/* A particle, and the beam that it belongs to. docs/track.md defines the coordinates. */
#pragma once

#include <math.h>
#include <stdint.h>

#define SPEED_OF_LIGHT 299792458.0

typedef struct {
    double p0c, mass0; /* eV */
    double q0;         /* elementary charges */
} Beam;

#define BEAM_LHC ((Beam){ 7e12, 938.272046e6, 1 })

enum { X, PX, Y, PY, ZETA, DELTA, COORDINATES };

typedef struct {
    double at[COORDINATES];
    int32_t turns; /* completed */
    int32_t lost;  /* 0, or 1 + the lattice's index of the drift after which it was outside */
} Particle;

static inline const char *coordinate_name(int coordinate)
{
    return (const char *const[]){ "x", "px", "y", "py", "zeta", "delta" }[coordinate];
}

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
