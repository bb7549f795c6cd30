/* What the host and the device kernel both read. docs/track.md defines the coordinates. */
#pragma once

#include "workloads/device/portable.h"

enum { X, PX, Y, PY, ZETA, DELTA, COORDINATES };
enum { HIGHEST_ORDER = 30 };

typedef struct {
    double at[COORDINATES];
    int32_t turns; /* completed */
    int32_t lost;  /* 0, or 1 + the lattice's index of the drift after which it was outside */
} Particle;

/* Aligned so that a GPU fetches it with one load. */
typedef struct __attribute__((aligned(16))) {
    double re, im;
} Coefficient;

/* A compiled lattice measures lengths in half metres, which rounds nothing. A position is then outside
 * the aperture of 1 m, or NaN, exactly when the top bit of its exponent is set: many can be or-ed together
 * and tested at once, at no cost to the floating-point units. */
enum { PER_METRE = 2, OUTSIDE_BIT = 62 };

enum {
    ACT_NOTHING,
    ACT_KICK,   /* the polynomial alone */
    ACT_BEND,   /* the polynomial, then px += a delta - b x and zeta -= a x */
    ACT_BEND_Y, /* py += a delta - b y and zeta -= a y */
    ACT_CAVITY, /* the energy, in units of p0c, gains a sin(b - c tau) */
    ACT_SHIFT,  /* by a and b */
    ACT_ROTATE, /* a is the cosine, b the sine */
};

/* One step of a compiled lattice: an action, then perhaps a drift. */
typedef struct __attribute__((aligned(16))) {
    int32_t action;
    int32_t first; /* the number of coefficients that earlier steps use */
    int32_t order; /* its polynomial has one coefficient more than this, the highest leading */
    int32_t drift; /* 0 for none, or what Particle.lost becomes for a particle that it takes outside */
    double length; /* of the drift */
    double a, b, c;
} Step;

/* What one launch of the kernel is to do. */
typedef struct {
    double beta0, mass;          /* of the reference particle, the mass in units of p0c */
    int32_t steps, coefficients; /* how many the program has */
    int32_t first, end;          /* the particles */
    int32_t turns;               /* how many more */
} Launch;
